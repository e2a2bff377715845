"""Collect a pack's diagnostics, and locate each in the text."""

from collections import Counter

from worldloom.universe import limits
from worldloom.universe.diagnostics import Diagnostic, PackError, Severity
from worldloom.universe.parsing.yaml_tree import Key, TextSpan, YamlDocument
from worldloom.universe.source.pack_source import PackSource

PackPath = tuple[Key, ...]
"""A file's stem, then the keys and indices that lead to a value: ("bars", "bars", 0, "initial")."""
KEY = "[key]"
"""Appended to a path to point at the key instead of its value, as in pydantic's errors."""


class Findings:
    """The diagnostics of one compilation, with the pack's source and the YAML documents parsed so far."""

    def __init__(self, source: PackSource) -> None:
        self.source = source
        self.documents: dict[str, YamlDocument] = {}
        self._diagnostics: dict[Diagnostic, None] = {}
        self._counts: Counter[Severity] = Counter()

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The diagnostics so far: errors first, then in the order of files and lines."""
        return tuple(sorted(self._diagnostics, key=lambda d: (d.severity, d.file, d.line, d.column)))

    def is_full(self, severity: Severity = "error") -> bool:
        """Whether the limit on diagnostics of this severity is reached, so that further ones are dropped."""
        return self._counts[severity] >= limits.DIAGNOSTICS

    def error(self, code: str, path: PackPath, message: str, hint: str) -> None:
        self.add("error", code, path, message, hint)

    def warn(self, code: str, path: PackPath, message: str, hint: str) -> None:
        self.add("warning", code, path, message, hint)

    def add(self, severity: Severity, code: str, path: PackPath, message: str, hint: str) -> None:
        self.add_at(severity, code, str(path[0]), self._span(path), message, hint)

    def line_of(self, path: PackPath) -> int:
        return self.line_and_column(path)[0]

    def line_and_column(self, path: PackPath) -> tuple[int, int]:
        """Return the line and column of the value at `path`, counting from 1."""
        document = self.documents.get(str(path[0]))
        before = document.text[: self._span(path).start] if document else ""
        return before.count("\n") + 1, len(before) - before.rfind("\n")

    def _span(self, path: PackPath) -> TextSpan:
        """Return the span to underline: the value if it is inline, or else its key. KEY asks for the key."""
        if path[0] not in self.documents:
            return TextSpan(0, 0)
        entry, value = self.documents[str(path[0])].find(path[1:])
        inline = isinstance(value, str) or getattr(value, "flow", False)
        return entry.value if inline and path[-1] != KEY else entry.key

    def add_at(self, severity: Severity, code: str, stem: str, span: TextSpan, message: str, hint: str) -> None:
        """Add a diagnostic at a span of a file, instead of at a path."""
        if self.is_full(severity):
            return
        text = self.documents[stem].text if stem in self.documents else ""
        at = min(span.start, len(text.rstrip("\n")))
        line_start, line_end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
        file = self.source.file_name(stem)
        diagnostic = Diagnostic(
            severity=severity,
            code=code,
            message=message,
            file=file,
            line=text.count("\n", 0, at) + 1,
            column=at - line_start + 1,
            hint=f"{hint} (This file is in the folder above the pack.)" if file in self.source.inherited else hint,
            length=max(1, span.end - at),
            excerpt=text[line_start : line_end if line_end >= 0 else None],
        )
        self._counts[severity] += diagnostic not in self._diagnostics
        self._diagnostics[diagnostic] = None

    def raise_if_errors(self) -> None:
        """Raise PackError if any error has been reported. Each pass ends with this, as later ones rely on it."""
        if self._counts["error"]:
            raise PackError(self.diagnostics)
