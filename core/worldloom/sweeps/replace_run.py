"""Replace a run's folder with another, so that a crash at any moment leaves one of the two whole.

The user's own files in the run, and the recordings saved by hand, pass to its successor.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.files import move, remove, wrap_io_errors
from worldloom.ownership import refuse_links, refuse_links_in_run
from worldloom.runs.own_files import remove_manual_recordings, transfer_user_files
from worldloom.runs.storage.lock import is_locked


@contextmanager
def replacing_run(folder: Path) -> Iterator[Path]:
    """Yield a path at which to build the successor, which then takes the place of `folder`."""
    if is_locked(folder):
        raise WorldloomError(f"{folder} is being trained outside its sweep. Stop that training first.")
    draft = _hidden_sibling(folder, "draft")
    with wrap_io_errors(f"replace {folder}"):
        refuse_links([folder])
        refuse_links_in_run(folder)
        remove(draft)
        yield draft
        remove_manual_recordings(draft)  # They are another run's, or copies of those that are about to be handed over.
        move(draft, _hidden_sibling(folder, "successor"))
    finish_replacement(folder)


def finish_replacement(folder: Path) -> None:
    """Complete a replacement that is pending or was interrupted. Do nothing if there is none."""
    successor, old = _hidden_sibling(folder, "successor"), _hidden_sibling(folder, "old")
    with wrap_io_errors(f"replace {folder}"):
        refuse_links([folder, successor, old])
        if successor.exists():
            if folder.exists():
                if old.exists():
                    transfer_user_files(old, folder)
                move(folder, old)
            move(successor, folder)
        if old.exists() and folder.exists():
            transfer_user_files(old, folder)


def _hidden_sibling(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.{role}")
