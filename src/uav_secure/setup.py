"""The colcon build. Wheels are built from pyproject.toml in the repository's root."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

setup(
    name="uav_secure",
    version=ElementTree.parse("package.xml").findtext("version"),
    packages=find_packages(),
    package_data={
        "uav_secure": ["py.typed", "data/**/*", "**/*.jinja", "**/*.xml", "console/page/*"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/uav_secure"]),
        ("share/uav_secure", ["package.xml"]),
        ("lib/uav_secure", ["resource/uav-secure"]),
        ("share/uav_secure/launch", [str(path) for path in Path("launch").glob("*.launch.py")]),
    ],
    extras_require={"test": ["pytest"]},  # Tells colcon to run pytest.
    entry_points={"console_scripts": ["uav-secure = uav_secure.cli.main:main"]},
)
