"""A minimal diff between two texts, as replacements of spans."""

from difflib import SequenceMatcher
from itertools import accumulate, compress, count
from operator import ne
from typing import NamedTuple

_MOST_COMPARED_LINES = 2_000
"""The most lines to match between the first difference and the last. Matching takes quadratic time, so more are
replaced at once."""


class Change(NamedTuple):
    """A replacement of the old text from `start` to `end`, counted in code points."""

    start: int
    end: int
    text: str


def changes_between(old: str, new: str) -> list[Change]:
    """Return the replacements that turn `old` into `new`, in the order of the text."""
    whole = _trimmed(old, new, 0)
    before, after = old[whole.start : whole.end].splitlines(True), whole.text.splitlines(True)
    if len(before) + len(after) > _MOST_COMPARED_LINES:
        return [whole]
    starts = list(accumulate(map(len, before), initial=whole.start))
    return [
        _trimmed("".join(before[first:last]), "".join(after[new_first:new_last]), starts[first])
        for kind, first, last, new_first, new_last in SequenceMatcher(None, before, after).get_opcodes()
        if kind != "equal"
    ]


def _trimmed(old: str, new: str, offset: int) -> Change:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    return Change(offset + head, offset + len(old) - tail, new[head : len(new) - tail])


def _shared_start(one: str, other: str) -> int:
    return next(compress(count(), map(ne, one, other)), min(len(one), len(other)))
