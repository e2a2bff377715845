"""A YAML file's bytes as text, and the way back to the same kind of bytes."""

from dataclasses import dataclass

from yaml.reader import Reader

_BOM = "\ufeff"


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

    @classmethod
    def decode(cls, data: bytes) -> "Text":
        """Raises `yaml.reader.ReaderError` for bytes that are neither UTF-8 nor marked as UTF-16."""
        reader = _Decoder(data)
        raw = reader.buffer.removesuffix("\0")
        return cls(
            content=raw.removeprefix(_BOM).replace("\r\n", "\n").replace("\r", "\n"),
            encoding=reader.encoding or "utf-8",
            bom=_BOM if raw.startswith(_BOM) else "",
            newline="\r\n" if "\r\n" in raw else "\n",
        )

    def encode(self, content: str) -> bytes:
        """New content, saved the way this file was."""
        return (self.bom + content.replace("\n", self.newline)).encode(self.encoding)
