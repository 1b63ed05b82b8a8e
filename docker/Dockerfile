# Build from the repository's root: docker build -f docker/Dockerfile -t uav_secure .
FROM ros:jazzy-ros-base
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/uav_secure

# The manifests come first, so that a change to the code keeps these layers.
COPY src/uav_secure/package.xml src/uav_secure/
COPY src/uav_secure_msgs/package.xml src/uav_secure_msgs/
# Ubuntu and ROS keep only their latest versions, so a pin would soon name nothing.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rosdep update --rosdistro jazzy \
    && rosdep install -y --rosdistro jazzy --from-paths src --ignore-src --skip-keys rviz2 \
    && rm -rf /var/lib/apt/lists/*

# Ubuntu refuses a system-wide pip. ROS's binaries need NumPy 1, and colcon setuptools below 80.
COPY pyproject.toml ./
RUN python3 -m venv --system-site-packages /opt/venv \
    && python3 -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
extras = p['optional-dependencies']; \
print(*p['dependencies'], *extras['px4'], *extras['console'], *extras['sites'], sep='\n')" \
        > /opt/venv/requirements.txt \
    && /opt/venv/bin/pip install --no-cache-dir -r /opt/venv/requirements.txt \
        numpy==1.26.4 setuptools==79.0.1
ENV PATH=/opt/venv/bin:$PATH

COPY . .
# hadolint ignore=SC1091
RUN . /opt/ros/jazzy/setup.bash \
    && python -m colcon build --base-paths src --merge-install \
    && rm -rf build log

WORKDIR /data
ENTRYPOINT ["/opt/uav_secure/docker/entrypoint.sh"]
CMD ["ros2", "launch", "uav_secure", "dual_uav.launch.py"]
