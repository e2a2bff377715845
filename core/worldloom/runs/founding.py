"""Claim a folder for a new run.

Until a run has both its run.json and a checkpoint, its folder holds a marker file. A folder that a crash
left in that state holds no work, so the next attempt may have it. No other folder with anything in it is touched.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.runs.checkpoints import list_checkpoints
from worldloom.runs.demonstrations import DEMONSTRATIONS
from worldloom.runs.lock import is_locked, locked
from worldloom.runs.recordings import drop_recordings
from worldloom.runs.run import CHECKPOINTS, METRICS
from worldloom.universe.source import RUN_MANIFEST, RUN_PACKS

_UNFINISHED = "unfinished-run.marker"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the lock of a folder that is ready for a run."""
    _refuse_if_taken(folder)
    if is_locked(folder):
        raise _holds_run(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _UNFINISHED).touch()
    with locked(folder):
        _refuse_if_taken(folder)  # Another process may have been quicker.
        drop_recordings(folder)
        for file in (folder / RUN_MANIFEST, *folder.glob(f"{METRICS}*")):
            file.unlink(missing_ok=True)
        for name in (RUN_PACKS, CHECKPOINTS, DEMONSTRATIONS):
            shutil.rmtree(folder / name, ignore_errors=True)
        yield


def mark_finished(folder: Path) -> None:
    (folder / _UNFINISHED).unlink(missing_ok=True)


def _refuse_if_taken(folder: Path) -> None:
    unfinished = (folder / _UNFINISHED).is_file()
    if (folder / RUN_MANIFEST).exists() and (not unfinished or list_checkpoints(folder / CHECKPOINTS)):
        raise _holds_run(folder)
    if not unfinished and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WorldloomError(f"{folder} is in use. A run needs a folder that is new or empty.")


def _holds_run(folder: Path) -> WorldloomError:
    return WorldloomError(
        f"{folder} already holds a run. Choose another folder, or continue it with `worldloom train --resume`."
    )
