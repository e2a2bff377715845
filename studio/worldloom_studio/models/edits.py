"""The edits of the pack that have not been applied to the open run."""

from dataclasses import dataclass
from functools import lru_cache

from worldloom.universe import Universe
from worldloom.universe.differences import differences
from worldloom.universe.fit import misfits
from worldloom_studio.models.session import Refusal


@dataclass(frozen=True)
class Edits:
    changes: tuple[str, ...]
    obstacles: tuple[str, ...]
    """Why the run's network cannot take the changes; empty if it can, as far as is known."""


@lru_cache(maxsize=1)
def edits_between(trained: Universe, edited: Universe, refusal: Refusal | None) -> Edits:
    obstacles = refusal.differences if refusal and refusal.hash == edited.hash else misfits(trained, edited)
    return Edits(tuple(map(str, differences(trained, edited))), tuple(obstacles))
