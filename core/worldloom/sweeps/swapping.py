"""Put another folder in a run's place, so that a crash at any moment leaves one of the two whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.runs.lock import is_locked
from worldloom.runs.records import explained


@contextmanager
def swapped_in(folder: Path) -> Iterator[Path]:
    """Give a path at which to make the successor."""
    if is_locked(folder):
        raise WorldloomError(f"{folder} is being trained outside its sweep. Stop that training first.")
    draft = _beside(folder, "draft")
    with explained(f"replace {folder}"):
        shutil.rmtree(draft, ignore_errors=True)
        yield draft
        draft.rename(_beside(folder, "successor"))
    finish_swap(folder)


def finish_swap(folder: Path) -> None:
    """If one was cut short."""
    successor, old = _beside(folder, "successor"), _beside(folder, "old")
    with explained(f"replace {folder}"):
        if successor.exists():
            if folder.exists():
                folder.rename(old)
            successor.rename(folder)
        shutil.rmtree(old, ignore_errors=True)


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.{role}")
