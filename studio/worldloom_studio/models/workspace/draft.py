"""A pack as the visual editors see it: each file as it last fitted its schema."""

from collections.abc import Generator, Iterable, Iterator
from typing import Any

from worldloom.universe import PackError, PackSource, editing
from worldloom.universe.parse import parse_file
from worldloom.universe.schema.base import File
from worldloom_studio.models.jobs.job import Job

_BACKGROUND_PARSE_BYTES = 30_000
"""Typed text longer than this is parsed on a thread, since it takes longer than a key takes to repeat."""

_ParseResult = tuple[str, bytes | None, File | PackError]


class Draft:
    """The parsed files of a pack, each validated by its schema alone, which is quick enough to follow a drag. Whether
    the files agree with each other is left to `PackChecker`, so a draft may not compile."""

    def __init__(self) -> None:
        self.pack: Any = None
        """The `parsed` record of the pack's kind; None until each of its files has been valid once."""
        self.revision = 0
        """A counter that goes up whenever `pack` changes."""
        self.errors: dict[str, PackError] = {}
        """The error of each file whose current text is invalid, by stem. `pack` holds an earlier version of those."""
        self._parsed_content: dict[str, bytes | None] = {}
        self._last_valid: dict[str, File] = {}
        self._job: Job[list[_ParseResult]] | None = None

    @property
    def is_stale(self) -> bool:
        return self._job is not None

    def sync(self, source: PackSource, *, allow_background: bool = False) -> None:
        """Parse the changed files. With `allow_background`, a long text goes to a thread, for a later call."""
        if self._job and (self._job.done or not allow_background):
            job, self._job = self._job, None
            if allow_background:
                self._apply_results(source, job.latest or _parse_files(source, self._changed_stems(source)))
        stems = self._changed_stems(source)
        if allow_background and sum(len(_content(source, stem) or b"") for stem in stems) > _BACKGROUND_PARSE_BYTES:
            self._job = self._job or Job(_parse_job(source, stems))
        elif stems:
            self._apply_results(source, _parse_files(source, stems))

    def _changed_stems(self, source: PackSource) -> list[str]:
        stems = source.kind.schemas
        return [
            stem
            for stem in stems
            if stem not in self._parsed_content or self._parsed_content[stem] != _content(source, stem)
        ]

    def _apply_results(self, source: PackSource, results: Iterable[_ParseResult]) -> None:
        schemas, changed = source.kind.schemas, False
        for stem, content, parsed in results:
            self._parsed_content[stem] = content
            if isinstance(parsed, PackError):
                self.errors[stem] = parsed
            else:
                self.errors.pop(stem, None)
                self._last_valid[stem], changed = parsed, True
        if changed and self._last_valid.keys() >= schemas.keys():
            self.revision += 1
            self.pack = source.kind.parsed(**{stem: self._last_valid[stem] for stem in schemas})


def _content(source: PackSource, stem: str) -> bytes | None:
    return source.files.get(source.file_name(stem))


def _parse_files(source: PackSource, stems: list[str]) -> Iterator[_ParseResult]:
    for stem in stems:
        try:
            yield stem, _content(source, stem), parse_file(source, stem)
        except PackError as error:
            yield stem, _content(source, stem), error


def _parse_job(source: PackSource, stems: list[str]) -> Generator[list[_ParseResult], None, None]:
    for stem in stems:
        editing.can_edit(source, stem)  # This caches the spans of the values, which the editors ask for next.
    yield list(_parse_files(source, stems))
