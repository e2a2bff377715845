"""The versioned JSON files of a run, and getting files safely onto the disk."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from worldloom.errors import WorldloomError
from worldloom.universe.source import RUN_FORMAT

FORMAT = RUN_FORMAT


class NewerFormat(WorldloomError):
    """A file that a later release wrote. It is not damaged, so it is never passed over or repaired."""


def refuse_if_newer(path: Path, found: int) -> None:
    if found > FORMAT:
        raise NewerFormat(
            f"{path} is in run format {found}, and this Worldloom reads up to format {FORMAT}. "
            "Update Worldloom to open it."
        )


class Record(BaseModel):
    """A JSON file that says which format it is in."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    format: int = Field(default=FORMAT, ge=1)

    @classmethod
    def read(cls, path: Path) -> Self:
        with explained(f"read {path}"):
            return cls.parse(path.read_bytes(), path)

    @classmethod
    def parse(cls, content: bytes, path: Path) -> Self:
        try:
            data = json.loads(content)
            refuse_if_newer(path, Record.model_validate(data).format)
            return cls.model_validate(data)
        except (ValueError, RecursionError) as error:
            raise WorldloomError(f"{path} is damaged") from error

    def write(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
            sync(draft)


@contextmanager
def replacing(path: Path, draft: Path | None = None) -> Iterator[Path]:
    """Give a draft to write, which then takes the file's place. Readers see the whole file or none of it."""
    draft = draft or path.with_name(f"{path.name}.partial")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sync(file: Path) -> None:
    """Wait until a file's content would outlast a power cut."""
    with file.open("r+b") as opened:  # Windows syncs only files that are open for writing
        os.fsync(opened.fileno())


@contextmanager
def explained(action: str, *others: type[Exception]) -> Iterator[None]:
    """Report a failure of the disk, or of a library that uses it, as "cannot <action>: <reason>"."""
    failures: tuple[type[Exception], ...] = (OSError, *others)
    try:
        yield
    except failures as error:
        raise WorldloomError(f"cannot {action}: {getattr(error, 'strerror', None) or error}") from error
