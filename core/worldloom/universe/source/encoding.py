"""Decode a file's bytes, and encode edited text with the same encoding, byte-order mark and line endings."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

from yaml.reader import Reader

_BOM = "\ufeff"
_LINE_ENDING = re.compile(r"\r\n?|\n")


class _Decoder(Reader):
    def check_printable(self, data: str) -> None:
        """Do nothing: `read_document` reports a forbidden character, with its line and column."""


@dataclass(frozen=True)
class DecodedText:
    """A file's text, with what is needed to write it back in the same form."""

    content: str
    """The text, with no byte-order mark and with LF for every line ending."""
    encoding: str = "utf-8"
    bom: str = ""
    newline: str = "\n"
    """The commonest line ending, which new lines get."""
    line_endings: tuple[str, ...] = ()
    """The ending of each line if the file mixes them, and otherwise empty."""

    @classmethod
    def decode(cls, data: bytes) -> "DecodedText":
        """Decode UTF-8, or UTF-16 with a byte-order mark. Raises `yaml.reader.ReaderError` for other bytes."""
        reader = _Decoder(data)
        raw = reader.buffer.removesuffix("\0")
        endings = _LINE_ENDING.findall(raw)
        kinds = [ending for ending, _ in Counter(endings).most_common()]
        return cls(
            content=_LINE_ENDING.sub("\n", raw.removeprefix(_BOM)),
            encoding=reader.encoding or "utf-8",
            bom=_BOM if raw.startswith(_BOM) else "",
            newline=kinds[0] if kinds else "\n",
            line_endings=tuple(endings) if len(kinds) > 1 else (),
        )

    def encode(self, content: str) -> bytes:
        """Encode new content with this file's encoding, byte-order mark and line endings."""
        kept: defaultdict[str, deque[str]] = defaultdict(deque)
        for line, ending in zip(self.content.split("\n"), self.line_endings, strict=False):
            kept[line].append(ending)
        *lines, last = content.split("\n")
        ended = (line + (kept[line].popleft() if kept.get(line) else self.newline) for line in lines)
        return "".join([self.bom, *ended, last]).encode(self.encoding)
