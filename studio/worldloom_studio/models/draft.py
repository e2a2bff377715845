"""A pack as the visual editors see it: each file as it last fitted its schema."""

from typing import Any

from worldloom.universe import PackError, PackSource
from worldloom.universe.parse import parse_file
from worldloom.universe.schema.base import File


class Draft:
    """Only what the schema can tell is checked here, file by file, so it keeps up with a drag. Whether the files
    agree with each other is the checker's question, and a draft may well not compile."""

    def __init__(self) -> None:
        self.pack: Any = None
        """The `parsed` record of the pack's kind; None until each of its files has been good once."""
        self.edition = 0
        """Goes up whenever `pack` changes."""
        self.broken: dict[str, PackError] = {}
        """By stem: the files whose present text is not what `pack` holds."""
        self._read: dict[str, bytes | None] = {}
        self._good: dict[str, File] = {}

    def follow(self, source: PackSource) -> None:
        schemas, changed = source.kind.schemas, False
        for stem in schemas:
            content = source.files.get(source.file_name(stem))
            if stem not in self._read or self._read[stem] != content:
                self._read[stem] = content
                self.broken.pop(stem, None)
                try:
                    self._good[stem], changed = parse_file(source, stem), True
                except PackError as error:
                    self.broken[stem] = error
        if changed and self._good.keys() >= schemas.keys():
            self.edition += 1
            self.pack = source.kind.parsed(**{stem: self._good[stem] for stem in schemas})
