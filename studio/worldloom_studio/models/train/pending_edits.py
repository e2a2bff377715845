"""The edits of the pack that have not been applied to the open run."""

from dataclasses import dataclass
from functools import lru_cache

from worldloom.universe import Universe
from worldloom.universe.compatibility import find_incompatibilities
from worldloom.universe.diff import diff_packs
from worldloom_studio.models.train.session import RejectedEdit


@dataclass(frozen=True)
class PendingEdits:
    changes: tuple[str, ...]
    incompatibilities: tuple[str, ...]
    """Why the run's network cannot take the changes; empty if it can, as far as is known."""


@lru_cache(maxsize=1)
def edits_between(trained: Universe, edited: Universe, rejected: RejectedEdit | None) -> PendingEdits:
    obstacles = (
        rejected.differences if rejected and rejected.hash == edited.hash else find_incompatibilities(trained, edited)
    )
    return PendingEdits(tuple(map(str, diff_packs(trained, edited))), tuple(obstacles))
