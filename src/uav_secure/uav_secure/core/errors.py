"""The failures that a user sees as a message, not as a traceback."""

import difflib
from collections.abc import Iterable


class BadInput(Exception):
    """Something that the user gave is wrong, and nothing has started. Exit status 2."""


class RunFailure(Exception):
    """The work started and could not go on. Exit status 1."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The remedy for a misspelt name."""
    names = sorted(known)
    nearest = difflib.get_close_matches(word, names, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"use one of: {', '.join(names)}"
