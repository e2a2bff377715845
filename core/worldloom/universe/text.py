"""A YAML file's bytes as text, and the way back to the same kind of bytes."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

from yaml.reader import Reader

_BOM = "\ufeff"
_ENDING = re.compile(r"\r\n?|\n")


class _Decoder(Reader):
    def check_printable(self, data: str) -> None:
        """A forbidden character is reported when the text is read, with its line and column."""


@dataclass(frozen=True)
class Text:
    content: str
    """With no byte-order mark, and LF for every line ending."""
    encoding: str = "utf-8"
    bom: str = ""
    newline: str = "\n"
    """The commonest line ending, which new lines get."""
    endings: tuple[str, ...] = ()
    """That of each line, in a file that mixes them."""

    @classmethod
    def decode(cls, data: bytes) -> "Text":
        """Raises `yaml.reader.ReaderError` for bytes that are neither UTF-8 nor marked as UTF-16."""
        reader = _Decoder(data)
        raw = reader.buffer.removesuffix("\0")
        endings = _ENDING.findall(raw)
        kinds = [ending for ending, _ in Counter(endings).most_common()]
        return cls(
            content=_ENDING.sub("\n", raw.removeprefix(_BOM)),
            encoding=reader.encoding or "utf-8",
            bom=_BOM if raw.startswith(_BOM) else "",
            newline=kinds[0] if kinds else "\n",
            endings=tuple(endings) if len(kinds) > 1 else (),
        )

    def encode(self, content: str) -> bytes:
        """New content, saved the way this file was."""
        kept: defaultdict[str, deque[str]] = defaultdict(deque)
        for line, ending in zip(self.content.split("\n"), self.endings, strict=False):
            kept[line].append(ending)
        *lines, last = content.split("\n")
        ended = (line + (kept[line].popleft() if kept.get(line) else self.newline) for line in lines)
        return "".join([self.bom, *ended, last]).encode(self.encoding)
