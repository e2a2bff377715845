"""A problem in a pack: what, where, and what to try.

One record feeds the terminal, `--json` and the editor's underline.
"""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from worldloom.errors import WorldloomError

Severity = Literal["error", "warning"]

_EXCERPT_WIDTH = 100


@dataclass(frozen=True)
class Diagnostic:
    severity: Severity
    code: str
    message: str
    file: str
    """The file's name within the pack."""
    line: int
    column: int
    """Lines and columns count from 1; columns count code points."""
    hint: str
    length: int = 1
    excerpt: str = ""
    """The text of the offending line."""

    def as_json(self) -> dict[str, str | int]:
        return {key: getattr(self, key) for key in ("severity", "code", "message", "file", "line", "column", "hint")}

    def __str__(self) -> str:
        gutter = " " * len(str(self.line))
        lines = [f"{self.severity}[{self.code}]: {self.message}", f"{gutter}--> {self.file}:{self.line}:{self.column}"]
        if self.excerpt:
            first = max(0, self.column - 1 - _EXCERPT_WIDTH // 2) if len(self.excerpt) > _EXCERPT_WIDTH else 0
            shown = "".join(c if c.isprintable() else " " for c in self.excerpt[first : first + _EXCERPT_WIDTH])
            indent = self.column - 1 - first
            marker = " " * indent + "^" * max(1, min(self.length, len(shown) - indent))
            lines += [f"{gutter} |", f"{self.line} | {shown}", f"{gutter} | {marker}"]
        return "\n".join([*lines, f"hint: {self.hint}"])


class PackError(WorldloomError):
    """A pack does not compile. Its text is the report of every error."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(str(problem) for problem in self.diagnostics if problem.severity == "error")


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` most likely is a slip for, ignoring case."""
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:200].casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str], otherwise: str) -> str:
    """A hint that offers the closest choice, if any is close, before `otherwise`."""
    match = closest(word, choices)
    return f'did you mean "{match}"? {otherwise}' if match else otherwise


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names for a message, cut short if there are many."""
    names = list(names)
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")
