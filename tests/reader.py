"""Does what a page's code blocks say, from top to bottom and in one folder, as its reader would.

- A block whose first line is a comment with a file's name is saved under that name.
- A YAML block must load as a scenario. A Python block without a name is run.
- A shell block is split into words by bash, and a glob that matches nothing fails, as in zsh.
- A `uav-secure` command goes through the real command line, and its scenario is loaded as typed.
  The work is then shrunk to `MOST`, two values of a swept key, maps `MAP_CELLS` wide, and `SLOTS`
  slots. A scenario that is refused with so few gets `LONG_SLOTS` longer ones, or else keeps its own.
- A flight is planned up to its take-off. With PX4 or a window, only its options are checked.
- A command that needs Docker, Jazzy, a cluster or minutes is checked for what it names.
"""

import ast
import contextlib
import inspect
import re
from pathlib import Path

import typer
from pages import blocks_of, commands_of
from support import ROOT
from typer.testing import CliRunner

from uav_secure import api
from uav_secure.api.common import resolve, setting_texts
from uav_secure.cli.main import app
from uav_secure.cli.rehearsing import NO_GO
from uav_secure.commands.support.planning import flight_options, plan_flight, require_ros
from uav_secure.missions import SHIPPED
from uav_secure.nodes.graph import Flight
from uav_secure.nodes.options import FlightOptions

MOST = {"episodes": 2, "rounds": 1, "seeds": 1, "confirm": 0, "workers": 1}
SLOTS, LONG_SLOTS, MAP_CELLS = 4, 20, 40
COMMAND_LINE = typer.main.get_command(app)
NODES = ROOT / "src/uav_secure/uav_secure/nodes"
# Their arguments mean nothing to this project, beyond the paths that they name.
OTHER_TOOLS = {"source", "rosdep", "python3", "pip", "docker", "rviz2", "pytest", "tensorboard"}


class NotRun(Exception):
    """Ends a command whose arguments have been checked."""


def parsed(words):
    """The values of a command's arguments. It raises what the command line would."""
    command, words = COMMAND_LINE, list(words)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    return command.make_context(command.name, words).params


def shrunk(function):
    """One of the API's functions, which does little work."""

    def call(*args, **kwargs):
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        given = bound.arguments
        settings = given["settings"]
        scenario = api.load_scenario(given["scenario"], settings)
        if given.get("ray"):
            raise NotRun
        trains = function.__name__ == "train" or any(map(given.get, ("train", "algo", "rounds")))
        # To give a sweep rounds is to make it train.
        for key in MOST.keys() & given.keys() - (set() if trains else {"rounds"}):
            given[key] = MOST[key] if given[key] is None else min(given[key], MOST[key])
        if given.get("slot"):
            assert given["slot"] < scenario.slots
            given["slot"] = min(given["slot"], SLOTS - 1)
        if "cell_m" in given:
            given["cell_m"] = scenario.extent_m[0] / MAP_CELLS
        if given.get("vary"):
            given["vary"] = {key: values[:2] for key, values in given["vary"].items()}
        longer = {"slots": LONG_SLOTS, "slot_s": scenario.slots * scenario.slot_s / LONG_SLOTS}
        for fewer in ({"slots": SLOTS}, longer):
            smaller = (
                settings | fewer
                if isinstance(settings, dict)
                else [*settings, *setting_texts(fewer)]
            )
            with contextlib.suppress(api.BadInput):
                api.load_scenario(given["scenario"], smaller)
                given["settings"] = smaller
                break
        return function(**given)

    return call


def planned(scenario, *, settings=(), policy=None, seed=None, out=None, **options):
    """Takes the place of `api.fly`."""
    resolved = resolve(scenario, settings, policy, seed)
    chosen = flight_options(resolved, **{k: options.get(k) for k in FlightOptions.model_fields})
    if chosen.vehicles == "px4" or chosen.gui:
        Flight(Path(), resolved, chosen).sources  # noqa: B018  # It parses the autopilots.
    elif has_ros():
        plan_flight(resolved, chosen.model_copy(update={"vehicles": "kinematic"}), out)
    elif out:
        Path(out).mkdir(parents=True)
    raise NotRun


def has_ros():
    try:
        require_ros()
    except api.BadInput:
        return False
    return True


def topics_of(name):
    """Those of a shipped scenario's flight, with every option that adds one."""
    options = FlightOptions(vehicles="px4", wait=True)
    return Flight(Path(), api.load_scenario(name), options).topics


def launch_arguments():
    """Those that take a value and pass it to `fly`, and the switches. `launch` may be missing."""
    tree = ast.parse((NODES / "launching.py").read_text())
    tables = {ast.unparse(a.targets): a.value for a in tree.body if isinstance(a, ast.Assign)}
    return ast.literal_eval(tables["VALUES"]), ast.literal_eval(tables["SWITCHES"])


class Reader:
    def __init__(self, monkeypatch):
        self._monkeypatch, self._names = monkeypatch, {"__name__": "__main__"}
        for name in ("simulate", "train", "compare", "sweep", "rehearse", "site_coverage"):
            monkeypatch.setattr(api, name, shrunk(getattr(api, name)))
        monkeypatch.setattr(api.sites, "site_coverage", api.site_coverage)
        monkeypatch.setattr(api, "fly", planned)
        monkeypatch.setenv("UAV_SECURE_PLUGINS", "")
        Path("examples").symlink_to(ROOT / "examples")

    def follow(self, page):
        blocks = blocks_of(page)
        for block in blocks:
            assert block.language, f"say what language this block is in:\n{block.text}"
            if block.file_name and "/" not in block.file_name:
                Path(block.file_name).write_text(block.text)
        for block in blocks:
            if block.language == "yaml":
                file = Path(block.file_name or "unnamed.yaml")
                file.write_text(block.text)
                api.load_scenario(file)
            elif block.language == "python":
                code = compile(block.text, page.name, "exec")
                if not block.file_name:
                    with contextlib.suppress(NotRun):
                        exec(code, self._names)
            elif block.language == "sh":
                for words in commands_of(block):
                    self.type(words)

    def type(self, words):
        while re.match(r"[A-Z_0-9]+=", words[0]):
            words = words[1:]
        match words:
            case ["export", *settings]:
                for name, _, value in (setting.partition("=") for setting in settings):
                    if name == "UAV_SECURE_PLUGINS":
                        self._monkeypatch.setenv(name, value)
            case ["uav-secure", "replay", *_]:
                assert Path(parsed(words[1:])["run"]).is_dir(), words
            case ["uav-secure", "reproduce", *_]:
                assert parsed(words[1:])["paper"] in SHIPPED, words
            case ["uav-secure", "doctor" | "restore", *_]:
                parsed(words[1:])
            case ["uav-secure", *arguments]:
                self._run(arguments)
            case ["ros2", *arguments]:
                self._check_ros(arguments)
            case ["python", "benchmarks/run.py", *names]:
                assert all((ROOT / f"benchmarks/bench_{name}.py").exists() for name in names), words
            case ["python", "-m", *_]:
                pass
            case ["python", script, *_]:  # The examples have tests of their own.
                assert Path(script).is_file() or (ROOT / script).is_file(), words
            case [tool, *arguments]:
                assert Path(tool).name in OTHER_TOOLS or (ROOT / tool).is_file(), words
                ours = (word for word in arguments if re.match("(tests|docker|config)/", word))
                assert all((ROOT / path).exists() for path in ours), words

    def _run(self, arguments):
        result = CliRunner().invoke(app, arguments)
        if isinstance(result.exception, NotRun):
            return
        if not isinstance(result.exception, SystemExit | None):
            raise result.exception
        # Two episodes prove nothing, so a shrunk rehearsal is a no-go.
        expected = NO_GO if arguments[0] == "rehearse" else 0
        assert result.exit_code == expected, f"uav-secure {' '.join(arguments)}\n{result.output}"

    def _check_ros(self, words):
        match words:
            case ["launch", "uav_secure", file, *arguments]:
                self._launch(file, dict(argument.split(":=") for argument in arguments))
            case ["service", "call", service, kind, *_]:
                assert f"| `{service}` | `" in (ROOT / "docs/topics.md").read_text()
                package, _, name = kind.split("/")
                assert package == "std_srvs" or (ROOT / f"src/{package}/srv/{name}.srv").exists()
            case ["topic", "echo", topic]:
                assert topic in topics_of("dual_uav") | topics_of("wildfire")
            case ["param", "set", _node, parameter, _value]:
                sources = [*NODES.glob("*.py"), *ROOT.glob("examples/*.py")]
                assert any(f'"{parameter}"' in source.read_text() for source in sources)
            case _:
                assert words[:2] == ["bag", "play"], f"no rule for `ros2 {' '.join(words)}`"

    def _launch(self, file, given):
        """Checks it as the `fly` command that it stands for."""
        (default,) = re.findall(r'describe\("(\w+)"\)', (ROOT / "launch" / file).read_text())
        values, switches = launch_arguments()
        command = ["fly", given.pop("scenario", default)]
        command += [f"--set={setting}" for setting in given.pop("set", "").split()]
        for name, value in given.items():
            assert name in {*values, *switches, "namespace", "composed"}, f"{name}:= is unknown"
            if name not in ("composed", "rviz"):
                command += (
                    [f"--{name}"] * (value == "true") if name in switches else [f"--{name}={value}"]
                )
        self._run(command)
