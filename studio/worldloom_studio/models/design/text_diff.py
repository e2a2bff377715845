"""A minimal diff between two texts, as replacements of spans."""

from difflib import SequenceMatcher
from itertools import accumulate, compress, count
from operator import ne
from typing import NamedTuple

_MAX_DIFF_LINES = 2_000
"""The most lines to match between the first difference and the last. Matching takes quadratic time, so more are
replaced at once."""


class TextChange(NamedTuple):
    """A replacement of the old text from `start` to `end`, counted in code points."""

    start: int
    end: int
    text: str


def changes_between(old: str, new: str) -> list[TextChange]:
    """Return the replacements that turn `old` into `new`, in the order of the text."""
    whole = _trimmed_change(old, new, 0)
    before, after = old[whole.start : whole.end].splitlines(True), whole.text.splitlines(True)
    if len(before) + len(after) > _MAX_DIFF_LINES:
        return [whole]
    starts = list(accumulate(map(len, before), initial=whole.start))
    return [
        _trimmed_change("".join(before[first:last]), "".join(after[new_first:new_last]), starts[first])
        for kind, first, last, new_first, new_last in SequenceMatcher(None, before, after).get_opcodes()
        if kind != "equal"
    ]


def _trimmed_change(old: str, new: str, offset: int) -> TextChange:
    head = _common_prefix_length(old, new)
    tail = _common_prefix_length(old[head:][::-1], new[head:][::-1])
    return TextChange(offset + head, offset + len(old) - tail, new[head : len(new) - tail])


def _common_prefix_length(one: str, other: str) -> int:
    return next(compress(count(), map(ne, one, other)), min(len(one), len(other)))
