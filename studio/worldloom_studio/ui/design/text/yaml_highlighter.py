"""Syntax highlighting for YAML, line by line, whether or not it parses."""

import re

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextDocument

from worldloom_studio.theme import Theme

_TOKEN = re.compile(
    r"""
      (?P<comment> (?<!\S) \# .* )
    | (?P<key>     (?<![^\s{,]) [\w.][\w.-]* (?= : (?:\s|$) ) )
    | (?P<string>  (?<![^\s\[{,]) (?: " (?:[^"\\]|\\.)*+ "? | ' (?:[^']|'')*+ '? ) )
    | (?P<literal> (?<![^\s\[{,]) (?: [-+]? \.? \d [\d._]*+ (?:[eE][-+]?\d+)? | true | false | null )
                   (?= \s* (?: [,\]}\#] | $ ) ) )
    | (?P<mark>    ^ [ ]* - (?=\s|$) | [\[\]{}] )
    """,
    re.VERBOSE,
)
_OPENS_BLOCK_SCALAR = re.compile(r"[:-]\s+[|>][-+\d]*\s*(?:\#.*)?$")

_MAX_LINE_LENGTH = 2_000
"""Only this many characters of a line are highlighted."""


def utf16_length(text: str) -> int:
    """Return the length in UTF-16 units, as Qt counts positions. Python and diagnostics count code points."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class YamlHighlighter(QSyntaxHighlighter):
    """Highlights YAML. A line's block state is the indent of the key whose block scalar it is in, or -1."""

    def __init__(self, document: QTextDocument, theme: Theme) -> None:
        super().__init__(document)
        self.restyle(theme)

    def restyle(self, theme: Theme) -> None:
        colors = {
            "comment": theme.muted,
            "key": theme.accent,
            "string": theme.good,
            "literal": theme.warning,
            "mark": theme.muted,
        }
        self._colors = {kind: QColor(color) for kind, color in colors.items()}
        self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        text = text[:_MAX_LINE_LENGTH]
        indent, block_indent = len(text) - len(text.lstrip(" -")), self.previousBlockState()
        if block_indent >= 0 and (indent > block_indent or not text.strip()):
            self.setFormat(0, utf16_length(text), self._colors["string"])
            self.setCurrentBlockState(block_indent)
            return
        for token in _TOKEN.finditer(text):
            start = utf16_length(text[: token.start()])
            self.setFormat(start, utf16_length(token[0]), self._colors[str(token.lastgroup)])
        self.setCurrentBlockState(indent if _OPENS_BLOCK_SCALAR.search(text) else -1)
