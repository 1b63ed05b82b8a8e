"""Writes docs/reference.md from the source's docstrings: ./run python docs/make_reference.py"""

import ast
import inspect
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

DOCS = Path(__file__).resolve().parent
SOURCE = DOCS.parent / "src/uav_secure"
PAGE = DOCS / "reference.md"

INTRODUCTION = """\
# Python reference

This page lists the functions of `uav_secure.api` and the types that your own code meets.
[Extending](extending.md) shows how to use them. `./run python docs/make_reference.py` writes it from
the docstrings, so change those and not this page.

`Floats`, `Ints` and `Bools` are NumPy arrays, whose shapes stand in parentheses. `PathLike` is a path
or a text. Positions are east, north and up in metres, in the frame [`map`](glossary.md).
"""
# For each heading, the modules under `uav_secure` and their names. None is the module's `__all__`.
CONTENTS: dict[str, dict[str, str | None]] = {
    "Commands": {"api": None},
    "What the commands return": {
        "commands.support.result": "Run",
        "commands.train": "Training",
        "commands.compare": "Comparison Standing",
        "commands.sweep": "Sweep Point",
        "commands.reproduce": "Reproduction",
        "commands.rehearse": "Rehearsal",
        "commands.site": "ImportedSite Coverage",
        "commands.channel": "Fitted Checked Written",
        "commands.doctor": "Check",
    },
    "A secrecy policy or reward": {
        "missions.secrecy.simulator": "View Outcome",
        "missions.steered": "Commands",
        "missions.secrecy.eves": "Eves",
        "missions.secrecy.belief": "Possibilities",
    },
    "A wildfire policy or reward": {
        "missions.wildfire.dispatch": "View Commands",
        "missions.wildfire.fires": "Fires",
        "missions.wildfire.scoring": "Outcome",
    },
    "Channels": {"radio.channel": "ChannelModel"},
    "Environments": {"environments": None, "environments.sb3": "Sb3VecEnv save_model"},
    "A mission of your own": {
        "missions.spec": "Mission Outcome Learning",
        "missions.steered": "SteeredScene",
        "missions.controls": "Controls",
        "missions.commitments": "Commitment",
        "missions.measuring": "Measures",
        "missions.display": "Display",
    },
    "Jobs": {"jobs": "run_jobs Job Cluster"},
}
Definition = ast.FunctionDef | ast.ClassDef


def statements(module: str) -> list[ast.stmt]:
    """Those of a module, which is read and not imported, so that no extra is needed."""
    path = SOURCE.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return ast.parse(file.read_text()).body


def exported(module: str) -> list[str]:
    """The module's `__all__`."""
    assignments = (one for one in statements(module) if isinstance(one, ast.Assign))
    return next(
        ast.literal_eval(a.value) for a in assignments if ast.unparse(a.targets) == "__all__"
    )


def definition(module: str, name: str) -> Definition:
    """That of a name, in the module itself or in the one from which it was imported."""
    for one in statements(module):
        if isinstance(one, Definition) and one.name == name:
            return one
        if isinstance(one, ast.ImportFrom) and any(alias.name == name for alias in one.names):
            return definition(one.module, name)
    raise LookupError(f"{module} has no {name}")


def documented(node: Definition) -> tuple[str, dict[str, str]]:
    """Its docstring without the `Args:` section, and what that section says of each argument."""
    text = ast.get_docstring(node) or ""
    section = re.search(r"^Args:\n((?:    .*\n?)+)", text, re.MULTILINE)
    if not section:
        return text, {}
    meanings = dict(re.findall(r"^    (\w+): (.*(?:\n     .*)*)", section[1], re.MULTILINE))
    rest = text.replace(section[0], "")
    return re.sub(r"\n+Returns:\n +", "\n\nIt returns ", rest).strip(), meanings


def parameters(function: ast.FunctionDef) -> list[tuple[str, ast.expr | None, ast.expr | None]]:
    """The name, type and default of each but `self`."""
    given = function.args
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
    pairs = [*zip(given.args, defaults, strict=True), *[(given.vararg, None)] * bool(given.vararg)]
    pairs += zip(given.kwonlyargs, given.kw_defaults, strict=True)
    return [(one.arg, one.annotation, default) for one, default in pairs if one.arg != "self"]


def code(node: ast.expr | None) -> str:
    return f"`{ast.unparse(node)}`" if node else ""


def type_code(node: ast.expr | None) -> str:
    return code(node).replace("'", "")


def call(function: ast.FunctionDef) -> str:
    """How it is called, up to the arguments that must be named."""
    given = function.args
    names = [one.arg for one in given.args if one.arg != "self"]
    names += [f"*{given.vararg.arg}"] if given.vararg else []
    return f"{function.name}({', '.join(names + ['...'] * bool(given.kwonlyargs))})"


def table(heading: list[str], rows: list[list[str]]) -> Iterator[str]:
    """A Markdown table without its empty columns, or nothing if there are no rows."""
    if rows:
        kept = [column for column in zip(heading, *rows, strict=True) if any(column[1:])]
        first, *others = (
            "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |"
            for row in zip(*kept, strict=True)
        )
        yield "\n".join([first, "|" + "---|" * len(kept), *others])


def argument_table(function: ast.FunctionDef, meanings: dict[str, str]) -> Iterator[str]:
    rows = [
        [f"`{name}`", type_code(kind), code(default), meanings.get(name, "")]
        for name, kind, default in parameters(function)
    ]
    return table(["Argument", "Type", "Default", "Meaning"], rows)


def members(node: ast.ClassDef) -> Iterator[list[str]]:
    """A row for each public field, property and documented method."""
    for one, following in itertools.zip_longest(node.body, node.body[1:]):
        if isinstance(one, ast.AnnAssign) and not one.target.id.startswith("_"):
            note = following.value.value if isinstance(following, ast.Expr) else ""
            yield [code(one.target), type_code(one.annotation), inspect.cleandoc(note)]
        elif isinstance(one, ast.FunctionDef) and not one.name.startswith("_"):
            marks, (text, meanings) = ast.unparse(one.decorator_list), documented(one)
            if "classmethod" not in marks and (text or "property" in marks):
                name = one.name if "property" in marks else call(one)
                notes = [f"`{argument}`: {meaning}" for argument, meaning in meanings.items()]
                notes += ["You must write this method."] * ("abstract" in marks)
                yield [f"`{name}`", type_code(one.returns), " ".join([text, *notes])]


def entry(module: str, name: str) -> Iterator[str]:
    """The paragraphs on one function or class."""
    node = definition(f"uav_secure.{module}", name)
    text, meanings = documented(node)
    yield f"### {module}.{name}"
    if isinstance(node, ast.FunctionDef):
        yield f"`{call(node)}` returns {type_code(node.returns)}."
        yield text
        yield from argument_table(node, meanings)
        return
    yield text
    bases = [b for b in node.bases if not re.match("ABC|Generic|Protocol", ast.unparse(b))]
    if bases:
        yield f"It extends {' and '.join(map(code, bases))}."
    for one in node.body:
        if isinstance(one, ast.FunctionDef) and one.name == "__init__":
            yield from argument_table(one, meanings)
    yield from table(["Member", "Type", "Meaning"], list(members(node)))


def page() -> str:
    """The whole of reference.md."""
    paragraphs = [INTRODUCTION.strip()]
    for heading, modules in CONTENTS.items():
        paragraphs.append(f"## {heading}")
        for module, names in modules.items():
            for name in names.split() if names else exported(f"uav_secure.{module}"):
                paragraphs += filter(None, entry(module, name))
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
