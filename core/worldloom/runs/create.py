"""Claim and prepare the folder of a new run.

Until a run has both its run.json and a checkpoint, its folder holds a marker file. A folder that a crash
left in that state holds no work, so the next attempt may have it. No other folder with anything in it is touched.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.files import remove
from worldloom.ownership import (
    CHECKPOINTS,
    LOCKS,
    RECORDINGS,
    RUN_MANIFEST,
    UNFINISHED,
    refuse_if_owned,
    refuse_links_in_run,
)
from worldloom.runs.checkpoints import list_checkpoints
from worldloom.runs.own_files import remove_own_files
from worldloom.runs.storage.lock import is_locked, writer_lock


@contextmanager
def claim_run_folder(folder: Path) -> Iterator[None]:
    """Make a folder ready for a new run and hold its lock. Raises WorldloomError if it is in use."""
    refuse_if_owned(folder)
    if folder.name.casefold() == RECORDINGS and (folder.parent / RUN_MANIFEST).is_file():
        raise WorldloomError(f"{folder} is where that run keeps its recordings. Choose another place.")
    _refuse_if_taken(folder)
    refuse_links_in_run(folder)
    if is_locked(folder):
        raise _run_exists_error(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / UNFINISHED).touch()
    with writer_lock(folder):
        _refuse_if_taken(folder)  # Another process may have been quicker.
        remove_own_files(folder)
        yield


def mark_created(folder: Path) -> None:
    """Remove the marker of an unfinished folder, once it has both its run.json and a checkpoint."""
    (folder / UNFINISHED).unlink(missing_ok=True)


def remove_unfinished_run(folder: Path) -> None:
    """Delete a run folder whose creation failed. Call it once its lock is released."""
    if (folder / UNFINISHED).is_file():
        with suppress(OSError):
            remove_own_files(folder)
            for name in (*LOCKS, UNFINISHED):
                remove(folder / name)
            with suppress(FileNotFoundError):
                (folder / RECORDINGS).rmdir()
            folder.rmdir()


def _refuse_if_taken(folder: Path) -> None:
    unfinished = (folder / UNFINISHED).is_file()
    if (folder / RUN_MANIFEST).exists() and (not unfinished or list_checkpoints(folder / CHECKPOINTS)):
        raise _run_exists_error(folder)
    if not unfinished and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WorldloomError(f"{folder} is in use. A run needs a folder that is new or empty.")


def _run_exists_error(folder: Path) -> WorldloomError:
    return WorldloomError(
        f"{folder} already holds a run. Choose another folder, or continue it with `worldloom train --resume`."
    )
