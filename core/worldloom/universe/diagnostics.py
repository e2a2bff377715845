"""Errors and warnings about a pack, each with its location and a hint.

One record feeds the terminal, `--json` and the editor's underline.
"""

import difflib
from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len

from worldloom.errors import WorldloomError

Severity = Literal["error", "warning"]

_EXCERPT_WIDTH = 100
_MAX_FULL_SEARCH = 50


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning, at a line and column of one of the pack's files."""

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
            shown = _printable(self.excerpt[first : first + _EXCERPT_WIDTH])
            at = self.column - 1 - first
            marker = " " * cell_len(shown[:at]) + "^" * max(1, cell_len(shown[at : at + self.length]))
            lines += [f"{gutter} |", f"{self.line} | {shown}", f"{gutter} | {marker}"]
        return "\n".join(map(_printable, [*lines, f"hint: {self.hint}"]))


def _printable(text: str) -> str:
    """Replace control characters with spaces, so that a pack's text cannot steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


class PackError(WorldloomError):
    """Raised when a pack does not compile. Its text is the report of every error."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(str(problem) for problem in self.diagnostics if problem.severity == "error")


def closest_match(word: str, choices: Iterable[str]) -> str | None:
    """Return the choice that `word` is most likely a misspelling of, ignoring case, or None if none is close."""
    word = word[:200].casefold()
    by_folded = {choice.casefold(): choice for choice in choices}
    candidates = list(by_folded)
    if len(candidates) > _MAX_FULL_SEARCH:
        # Comparing is slow. A typo leaves the start or the end of a name intact, so it sorts near its original.
        by_suffix = _sorted_neighbours(word[::-1], [name[::-1] for name in candidates])
        candidates = _sorted_neighbours(word, candidates) + [name[::-1] for name in by_suffix]
    matches = difflib.get_close_matches(word, candidates, n=1)
    return by_folded[matches[0]] if matches else None


def _sorted_neighbours(word: str, names: list[str]) -> list[str]:
    names = sorted(names)
    at = bisect(names, word)
    return names[max(0, at - 4) : at + 4]


def suggest(word: str, choices: Iterable[str], fallback: str) -> str:
    """Return the hint `fallback`, preceded by "did you mean ...?" if one of the choices is close to `word`."""
    match = closest_match(word, choices)
    return f'did you mean "{match}"? {fallback}' if match else fallback


def join_names(names: Iterable[str], limit: int = 12) -> str:
    """Join names with commas for a message, cut short after `limit` of them."""
    names = list(names)
    return ", ".join(names[:limit]) + (", ..." if len(names) > limit else "")
