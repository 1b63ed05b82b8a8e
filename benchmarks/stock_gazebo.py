"""The baseline for flight speed: quadrotors as Gazebo ships them, on bare ground, with no ROS.

Each has five links, four MulticopterMotorModel systems, MulticopterVelocityControl and
OdometryPublisher, on DART at 4 ms. `python stock_gazebo.py VEHICLES` prints the real-time factor.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

STEP_S, TIMED_S = 0.004, 4.0
ARM_M, FORCE_CONSTANT, MOMENT_CONSTANT = 0.22, 8.5e-6, 0.016
ROTORS = ((1, -1, 1), (-1, 1, 1), (1, 1, -1), (-1, -1, -1))


def system(library: str, name: str, settings: str = "") -> str:
    return f'<plugin filename="gz-sim-{library}-system" name="gz::sim::systems::{name}">{settings}</plugin>'


def tags(**values: object) -> str:
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def link(name: str, pose: str, mass: float, inertia: tuple[float, ...], size: str) -> str:
    moments = tags(ixx=inertia[0], iyy=inertia[1], izz=inertia[2])
    shape = f'<collision name="shape">{tags(geometry=tags(box=tags(size=size)))}</collision>'
    body = tags(pose=pose, inertial=tags(mass=mass, inertia=moments))
    return f'<link name="{name}">{body}{shape}</link>'


def quadrotor(index: int) -> str:
    name, mixer = f"uav{index}", ""
    parts = link("body", "0 0 0 0 0 0", 2.0, (0.026, 0.026, 0.046), "0.35 0.35 0.16")
    for number, (forward, left, turn) in enumerate(ROTORS):
        rotor, joint = f"rotor{number}", f"joint{number}"
        pose = f"{forward * ARM_M} {left * ARM_M} 0.1 0 0 0"
        parts += link(rotor, pose, 0.01, (4e-7, 6e-5, 6e-5), "0.28 0.02 0.002")
        axis = tags(xyz="0 0 1", limit=tags(lower=-1e16, upper=1e16))
        hinge = tags(parent="body", child=rotor, axis=axis)
        parts += f'<joint name="{joint}" type="revolute">{hinge}</joint>'
        motor = tags(
            robotNamespace=name, jointName=joint, linkName=rotor, actuator_number=number,
            turningDirection="ccw" if turn > 0 else "cw", timeConstantUp=0.0125,
            timeConstantDown=0.025, maxRotVelocity=1150, motorConstant=FORCE_CONSTANT,
            momentConstant=MOMENT_CONSTANT, commandSubTopic="motors", rotorDragCoefficient=8e-5,
            rollingMomentCoefficient=1e-6, rotorVelocitySlowdownSim=10, motorType="velocity",
        )  # fmt: skip
        parts += system("multicopter-motor-model", "MulticopterMotorModel", motor)
        constants = {"forceConstant": FORCE_CONSTANT, "momentConstant": MOMENT_CONSTANT}
        mixer += tags(rotor=tags(jointName=joint, direction=turn, **constants))
    control = tags(
        robotNamespace=name, commandSubTopic="twist", enableSubTopic="enable", comLinkName="body",
        velocityGain="2.7 2.7 2.7", attitudeGain="2 3 0.15", angularRateGain="0.4 0.52 0.18",
        maximumLinearAcceleration="5 5 3", rotorConfiguration=mixer,
    )  # fmt: skip
    parts += system("multicopter-control", "MulticopterVelocityControl", control)
    parts += system("odometry-publisher", "OdometryPublisher", tags(dimensions=3))
    return f'<model name="{name}">{tags(pose=f"0 {10 * index} 0.08 0 0 0")}{parts}</model>'


def world(vehicles: int) -> str:
    plane = tags(geometry=tags(plane=tags(normal="0 0 1", size="1000 1000")))
    return (
        f'<sdf version="1.9"><world name="stock"><physics name="stock" type="dart">'
        f"{tags(max_step_size=STEP_S, real_time_factor=0)}</physics>{system('physics', 'Physics')}"
        # As in our own world, Gazebo adds no scene broadcaster.
        f"<gz:policies>{tags(include_server_config_plugins='false')}</gz:policies>"
        f'<model name="ground"><static>true</static><link name="ground"><collision name="ground">{plane}'
        f"</collision></link></model>{''.join(map(quadrotor, range(vehicles)))}</world></sdf>"
    )


def real_time_factor(vehicles: int) -> float:
    os.environ |= {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"stock-{os.getpid()}"}
    from uav_secure.vehicles.gazebo.bindings import gz

    gz("math"), gz("common").set_verbosity(1)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "stock.sdf"
        file.write_text(world(vehicles))
        fixture = gz("sim").TestFixture(str(file))
        fixture.finalize()
        server = fixture.server()
        server.run(True, 10, False)
    node, twist = gz("transport").Node(), gz("msgs", "twist_pb2").Twist()
    twist.linear.x, twist.linear.z = 1.0, 0.5
    for index in range(vehicles):
        node.advertise(f"/uav{index}/twist", type(twist)).publish(twist)
    time.sleep(0.5)
    server.run(True, 500, False)
    began, steps = time.perf_counter(), 0
    while time.perf_counter() - began < TIMED_S:
        server.run(True, 500, False)
        steps += 500
    factor = steps * STEP_S / (time.perf_counter() - began)

    # Only now is Python let into the loop, to see that what was timed was a flight.
    heights: list[float] = []
    odometry = gz("msgs", "odometry_pb2").Odometry
    node.subscribe(
        odometry, f"/model/uav{vehicles - 1}/odometry", lambda m: heights.append(m.pose.position.z)
    )
    server.run(False, 100, False)
    time.sleep(1.0)
    expected_m = 0.5 * (steps + 500) * STEP_S
    assert heights and abs(heights[-1] / expected_m - 1) < 0.25, (heights[-1:], expected_m)
    return factor


if __name__ == "__main__":
    print(real_time_factor(int(sys.argv[1])), flush=True)
    os._exit(0)  # Gazebo's threads outlive the interpreter's teardown.
