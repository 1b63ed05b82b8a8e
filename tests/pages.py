"""Reads the code blocks, headings and commands of the README and the manual."""

import re
import subprocess
import textwrap
from dataclasses import dataclass

from support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    @property
    def file_name(self):
        named = re.match(r"# ([\w/]+\.(?:yaml|py))\n", self.text)
        return named and named[1]


def blocks_of(page):
    found = FENCED.findall(page.read_text())
    return [Block(language, textwrap.dedent(text)) for _, language, text in found]


def prose_of(page):
    return FENCED.sub("", page.read_text())


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def words_of(command):
    script = f"shopt -s failglob\nprintf '%s\\0' {command}"
    split = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert not split.stderr, f"a shell refuses `{command}`: {split.stderr}"
    return split.stdout.split("\0")[:-1]


def commands_of(block):
    """Each as its words, without `./run`."""
    lines = block.text.replace("\\\n", " ").splitlines()
    commands = (words_of(part) for line in lines for part in line.split(" && "))
    return [[word for word in words if word != "./run"] for words in commands if any(words)]
