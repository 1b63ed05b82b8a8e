"""The README and the manual: their examples run, their links lead somewhere, and nothing is left out."""

import re
import runpy
import shutil
import sys
import typing
from pathlib import Path

import flight_logs as logs
import pytest
from pages import PAGES, anchors_of, blocks_of, commands_of, prose_of, words_of
from pydantic import BaseModel
from reader import COMMAND_LINE, Reader, parsed, topics_of
from support import ROOT, needs, needs_ros

from uav_secure import api
from uav_secure.core import shipped
from uav_secure.nodes.network import dds_environment
from uav_secure.runs.slots import read_slots

DOCS = ROOT / "docs"
MANUAL = "\n".join(page.read_text() for page in PAGES if page.name != "CHANGELOG.md")
reference = runpy.run_path(str(DOCS / "make_reference.py"))
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def flights():
    for name, height_m in (("low", 30), ("high", 90), ("another", 60)):
        offsets = logs.survey(height_m, rows=150, turn_deg=height_m)
        table = logs.table_of(offsets, logs.noisy(logs.plain_db(offsets), height_m))
        logs.write_csv(f"{name}.csv", table)


def trained_elsewhere():
    shutil.copy(ROOT / "config/policies/dual_uav.safetensors", "ppo.safetensors")


# What stands in for the files that a page expects of its reader, or of a script that is not run.
BROUGHT = {"channels.md": flights, "extending.md": trained_elsewhere}


@needs("rasterio")
@needs("aiohttp")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda p: p.name)
def test_the_examples_run_as_typed(page, monkeypatch):
    monkeypatch.setattr(logs, "STATION", (35.727451, -78.695974, 10.0))
    BROUGHT.get(page.name, lambda: None)()
    Reader(monkeypatch).follow(page)


@pytest.mark.parametrize(
    "command",
    [
        "uav-secure simulate dual_uav --set random_layout={eves: [40, 40]}",
        "uav-secure simulate dual_uav --set eves.0.at=[300,300]",
        "uav-secure fly dual_uav --set alice.hieght_m=20",
        "uav-secure site import helsinki.osm.pbf",
        "ros2 launch uav_secure dual_uav.launch.py vehicle:=px4",
        "python benchmarks/run.py nothing",
    ],
)
def test_an_example_that_would_fail_is_caught(command, monkeypatch):
    page = Path("page.md")
    page.write_text(f"```sh\n{command}\n```\n")
    with pytest.raises(AssertionError):
        Reader(monkeypatch).follow(page)


@each_page
def test_the_commands_in_sentences_and_tables_parse(page):
    """Such a command may leave out what it requires, and have capitals for the reader's values."""
    names = "|".join(COMMAND_LINE.commands)
    spans = re.findall(r"`([^`]+)`", prose_of(page).replace("\n", " "))
    for span in spans:
        found = re.fullmatch(rf"(?:\w+=\S+ )?(?:\./run )?(?:uav-secure )?((?:{names}) \S.*)", span)
        if not found or re.search(r"\bN\b|\.\.\.", span):
            continue
        try:
            given = parsed(words_of(found[1]))
        except Exception as error:
            lacks = type(error).__name__ in ("MissingParameter", "BadOptionUsage")
            assert lacks, f"`{span}`: {error!r}"
            continue
        if given.get("scenario") in shipped.scenarios():
            api.load_scenario(given["scenario"], given.get("settings") or ())


@needs_ros
def test_the_tutorials_node_flies_alice_to_bob(programs, domain):
    blocks = blocks_of(DOCS / "tutorial-px4.md")
    (node,) = (block for block in blocks if block.file_name)
    Path(node.file_name).write_text(node.text)
    commands = (words for block in blocks if block.language == "sh" for words in commands_of(block))
    fly = next(words for words in commands if "--external" in words)
    quicker = "--vehicles=kinematic", "--speed=5", "--set=slots=18", f"--domain={domain}"
    flight = programs.start(*fly, *quicker, "--out=run")
    environment = dds_environment(False, None) | {"ROS_DOMAIN_ID": str(domain)}
    agent = programs.start(sys.executable, node.file_name, **environment)
    assert flight.wait(180) == 0, flight.output() + agent.output()
    agent.terminate()
    table = read_slots(Path("run"))
    assert table["alice_x"][-1] > 275 and table["secrecy"][0] == 0 < table["secrecy"][-1]


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        if not link.startswith("https://"):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(link)
    assert not broken


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert not [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name}" not in readme]


def test_the_pages_that_the_source_names_exist():
    folders = "src/uav_secure/uav_secure", "config", "examples", "docker", "benchmarks"
    files = (
        f for folder in folders for f in (ROOT / folder).rglob("*") if f.suffix in (".py", ".yaml")
    )
    named = {name for file in files for name in re.findall(r"docs/[\w-]+\.md", file.read_text())}
    assert named and not [name for name in named if not (ROOT / name).exists()]


def keys_of(kind):
    """The names of a scenario's keys, at any depth."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = kind.model_fields
        return set(fields).union(*(keys_of(field.annotation) for field in fields.values()))
    return set().union(*map(keys_of, typing.get_args(kind)))


@pytest.mark.parametrize("name", ["dual_uav", "wildfire_watch"])
def test_every_scenario_key_and_topic_is_in_the_manual(name):
    spans = " ".join(re.findall(r"`([^`\n]+)`", MANUAL))
    assert not keys_of(type(api.load_scenario(name))) - set(re.findall(r"\w+", spans))
    listed = (DOCS / "topics.md").read_text()
    general = {re.sub(r"/(alice|jammer|bs\d*|ue\d+)/", "/<uav>/", t): t for t in topics_of(name)}
    assert not [
        t for each, t in general.items() if f"`{each}`" not in listed and f"`{t}`" not in listed
    ]


def test_every_shipped_scenario_is_listed():
    listed = (DOCS / "scenarios.md").read_text()
    assert not [name for name in shipped.scenarios() if f"`{name}`" not in listed]


def test_the_reference_is_current():
    is_current = (DOCS / "reference.md").read_text() == reference["page"]()
    assert is_current, "run `python docs/make_reference.py`"


@pytest.mark.parametrize("name", [name for name in api.__all__ if name.islower()])
def test_each_function_of_the_api_explains_its_arguments(name):
    function = reference["definition"]("uav_secure.api", name)
    _, meanings = reference["documented"](function)
    assert list(meanings) == [argument for argument, *_ in reference["parameters"](function)]
