"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ScenarioName = Annotated[
    str, Argument(metavar="SCENARIO", help="A shipped scenario or a YAML file.")
]
PolicyName = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE",
        help="A baseline, planner, a shipped policy, a policy file or module:object.",
    ),
]
Seed = Annotated[int | None, Option(help="Replaces the scenario's seed.")]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="KEY=VALUE", help="Changes a scenario key, such as alice.start=[200,200]."
    ),
]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="A new folder. By default one under runs/.")
]
Algorithm = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="ddqn, dqn, dqn-no-target or actor-critic; with paper- in front, or q-learning, as "
        "the papers train them. By default the mission's best.",
    ),
]
Rounds = Annotated[int | None, Option(help="Batches of episodes, or episodes for the papers'.")]
Resume = Annotated[bool, Option("--resume", help="Goes on with the unfinished work in --out.")]
Workers = Annotated[int | None, Option(help="How many jobs run at once. By default one a core.")]
Ray = Annotated[str | None, Option(metavar="HOST:PORT", help="Runs the jobs on this Ray cluster.")]
Episodes = Annotated[int, Option(help="How many episodes to run.")]
Vehicles = Annotated[str, Option(metavar="gazebo|kinematic", help="What moves the vehicles.")]
Speed = Annotated[
    str | None, Option(metavar="N|max", help="Times real time. By default max, or 1 when watched.")
]
Gui = Annotated[bool, Option("--gui", help="Opens Gazebo's window.")]
External = Annotated[
    str, Option(metavar="NODE,...", help="Nodes that you run yourself, such as alice.")
]
Lan = Annotated[bool, Option("--lan", help="Lets ROS traffic leave this machine.")]


def listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
