"""Perturbations that the user applies to a ragdoll while watching it: a push, or a new target."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, runtime_checkable

from worldloom.worlds import World


class Shove(NamedTuple):
    """A push, as a velocity in metres a second."""

    x: float
    y: float


class Aim(NamedTuple):
    """A position for the body to walk to."""

    x: float
    y: float


Meddling = Shove | Aim


@runtime_checkable
class Tangible(Protocol):
    def push(self, index: int, velocity: tuple[float, float]) -> None: ...

    def aim(self, index: int, point: tuple[float, float]) -> None: ...


def meddle_with(world: World, deeds: Iterable[Meddling]) -> None:
    """Apply the perturbations to the first body of a batch."""
    for deed in deeds:
        if isinstance(world, Tangible):
            (world.push if isinstance(deed, Shove) else world.aim)(0, deed)
