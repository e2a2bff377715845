"""A pack as the visual editors see it: each file as it last fitted its schema."""

from collections.abc import Generator, Iterable, Iterator
from typing import Any

from worldloom.universe import PackError, PackSource, editing
from worldloom.universe.parse import parse_file
from worldloom.universe.schema.base import File
from worldloom_studio.models.job import Job

_LONG_BYTES = 30_000
"""Typed text longer than this is parsed on a thread, since it takes longer than a key takes to repeat."""

_Reading = tuple[str, bytes | None, File | PackError]


class Draft:
    """The parsed files of a pack, each validated by its schema alone, which is quick enough to follow a drag. Whether
    the files agree with each other is left to `PackChecker`, so a draft may not compile."""

    def __init__(self) -> None:
        self.pack: Any = None
        """The `parsed` record of the pack's kind; None until each of its files has been valid once."""
        self.edition = 0
        """A counter that goes up whenever `pack` changes."""
        self.broken: dict[str, PackError] = {}
        """The error of each file whose current text is invalid, by stem. `pack` holds an earlier version of those."""
        self._read: dict[str, bytes | None] = {}
        self._good: dict[str, File] = {}
        self._job: Job[list[_Reading]] | None = None

    @property
    def is_behind(self) -> bool:
        return self._job is not None

    def follow(self, source: PackSource, *, may_lag: bool = False) -> None:
        """Parse the changed files. With `allow_background`, a long text goes to a thread, for a later call."""
        if self._job and (self._job.done or not may_lag):
            job, self._job = self._job, None
            if may_lag:
                self._take(source, job.latest or _readings(source, self._unread(source)))
        stems = self._unread(source)
        if may_lag and sum(len(_content(source, stem) or b"") for stem in stems) > _LONG_BYTES:
            self._job = self._job or Job(_reading_aside(source, stems))
        elif stems:
            self._take(source, _readings(source, stems))

    def _unread(self, source: PackSource) -> list[str]:
        stems = source.kind.schemas
        return [stem for stem in stems if stem not in self._read or self._read[stem] != _content(source, stem)]

    def _take(self, source: PackSource, readings: Iterable[_Reading]) -> None:
        schemas, changed = source.kind.schemas, False
        for stem, content, outcome in readings:
            self._read[stem] = content
            if isinstance(outcome, PackError):
                self.broken[stem] = outcome
            else:
                self.broken.pop(stem, None)
                self._good[stem], changed = outcome, True
        if changed and self._good.keys() >= schemas.keys():
            self.edition += 1
            self.pack = source.kind.parsed(**{stem: self._good[stem] for stem in schemas})


def _content(source: PackSource, stem: str) -> bytes | None:
    return source.files.get(source.file_name(stem))


def _readings(source: PackSource, stems: list[str]) -> Iterator[_Reading]:
    for stem in stems:
        try:
            yield stem, _content(source, stem), parse_file(source, stem)
        except PackError as error:
            yield stem, _content(source, stem), error


def _reading_aside(source: PackSource, stems: list[str]) -> Generator[list[_Reading], None, None]:
    for stem in stems:
        editing.can_edit(source, stem)  # This caches the spans of the values, which the editors ask for next.
    yield list(_readings(source, stems))
