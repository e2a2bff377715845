"""Replace a run's folder with another, so that a crash at any moment leaves one of the two whole.

The user's own files in the run, and the recordings saved by hand, pass to its successor.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.files import move, remove
from worldloom.ownership import refuse_links, refuse_links_in_run
from worldloom.runs.contents import drop_by_hand, hand_over
from worldloom.runs.lock import is_locked
from worldloom.runs.records import explained


@contextmanager
def swapped_in(folder: Path) -> Iterator[Path]:
    """Yield a path at which to build the successor, which then takes the place of `folder`."""
    if is_locked(folder):
        raise WorldloomError(f"{folder} is being trained outside its sweep. Stop that training first.")
    draft = _beside(folder, "draft")
    with explained(f"replace {folder}"):
        refuse_links([folder])
        refuse_links_in_run(folder)
        remove(draft)
        yield draft
        drop_by_hand(draft)  # They are another run's, or copies of those that are about to be handed over.
        move(draft, _beside(folder, "successor"))
    finish_swap(folder)


def finish_swap(folder: Path) -> None:
    """Complete a replacement that is pending or was interrupted. Do nothing if there is none."""
    successor, old = _beside(folder, "successor"), _beside(folder, "old")
    with explained(f"replace {folder}"):
        refuse_links([folder, successor, old])
        if successor.exists():
            if folder.exists():
                if old.exists():
                    hand_over(old, folder)
                move(folder, old)
            move(successor, folder)
        if old.exists() and folder.exists():
            hand_over(old, folder)


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.{role}")
