"""Explain a YAML syntax error by the common mistake that caused it.

The parser says where it gave up, which is often a line after the mistake, and in its own terms.
"""

import re
from typing import NamedTuple

import yaml

ODD_SPACE = r"[^\S\t\n ]"
"""Matches what looks like a space but is a letter to YAML. Text copied from web pages is full of these."""


class SyntaxMistake(NamedTuple):
    """A mistake in YAML text, with a hint and its range in code points."""

    message: str
    hint: str
    start: int
    end: int


_COMMON_MISTAKES = [
    (r"[ \-]*(\t)", "a tab is used for indentation", "indent with spaces only"),
    (r" *(```)", "a Markdown code fence is not YAML", "delete the lines with ```"),
    (r"(<{7}|={7}|>{7})", "a merge conflict is not resolved", "keep one version, and delete the marker lines"),
    (rf"[ \-]*(?:\w+:)?({ODD_SPACE})", "this is a no-break or wide space", "replace it with an ordinary space"),
    (r".*: +(>=?|!=) *(?:[,}#]|$)", "YAML gives {0} a meaning of its own", 'put it in quotes: "{0}"'),
    (r"[ \-]*\w+(:)[^\s/]", "a colon needs a space after it", "write `key: value`"),
    (r" *(-)[^\W\d]", "a dash needs a space after it", "write `- key: value`"),
    (r"[ \-]*\w+ *(=|\uff1a)", "a key is followed by {0}, not by a colon", "write `key: value`"),
]
"""For each mistake, a pattern for the start of its line, the message and the hint. The group is what to underline."""


def find_common_mistake(text: str, *offsets: int) -> SyntaxMistake | None:
    """Return the first common mistake on a line that holds one of the offsets, or None."""
    for pattern, message, hint in _COMMON_MISTAKES:
        for offset in offsets:
            if found := re.compile(pattern, re.MULTILINE).match(text, _line_start(text, offset)):
                return SyntaxMistake(message.format(found[1]), hint.format(found[1]), *found.span(1))
    return None


def explain(text: str, error: yaml.MarkedYAMLError) -> SyntaxMistake:
    """Return the likely cause of a PyYAML error, or else the parser's own message with a general hint."""
    at = error.problem_mark.index if error.problem_mark else 0
    problem, context, context_mark = str(error.problem), error.context or "", error.context_mark
    if "simple key" in context and context_mark:
        at, problem, context_mark = context_mark.index, "this line is neither `key: value` nor an entry of a list", None
    # A line that lacks its colon runs on into the next, and the parser fails only at that one's colon.
    line_above = [len(text[: _line_start(text, at)].rstrip())] if problem.startswith("mapping values") else []
    if mistake := find_common_mistake(text, at, *line_above):
        return mistake
    hint = "check the indentation, and put quotes round text that holds a colon"
    if "escape" in problem or "hexdecimal" in problem:
        hint = "a backslash is special between double quotes; use single quotes"
    elif "flow" in context or "quoted" in context:
        hint = "check that every bracket and quote is closed"
    return SyntaxMistake(
        f"{problem} {context} that starts on line {context_mark.line + 1}" if context_mark else problem,
        hint,
        at,
        at + 1,
    )


def _line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1
