"""Perturbations that the user applies to a ragdoll while watching it: a push, or a new target."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, runtime_checkable

from worldloom.worlds import World


class Push(NamedTuple):
    """A push, as a velocity in metres a second."""

    x: float
    y: float


class WalkTarget(NamedTuple):
    """A position for the body to walk to."""

    x: float
    y: float


Perturbation = Push | WalkTarget


@runtime_checkable
class Perturbable(Protocol):
    def push(self, index: int, velocity: tuple[float, float]) -> None: ...

    def aim(self, index: int, point: tuple[float, float]) -> None: ...


def apply_perturbations(world: World, perturbations: Iterable[Perturbation]) -> None:
    """Apply the perturbations to the first body of a batch."""
    for perturbation in perturbations:
        if isinstance(world, Perturbable):
            (world.push if isinstance(perturbation, Push) else world.aim)(0, perturbation)
