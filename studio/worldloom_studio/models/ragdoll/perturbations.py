"""Perturbations that the user applies to a ragdoll while watching it: a push, or a new target."""

from typing import NamedTuple, Protocol, runtime_checkable

from worldloom.worlds import World


class Push(NamedTuple):
    """A push, as a velocity in metres a second."""

    x: float
    y: float

    def __call__(self, world: World) -> None:
        if isinstance(world, Perturbable):
            world.push(0, self)


class WalkTarget(NamedTuple):
    """A position for the body to walk to."""

    x: float
    y: float

    def __call__(self, world: World) -> None:
        if isinstance(world, Perturbable):
            world.aim(0, self)


@runtime_checkable
class Perturbable(Protocol):
    def push(self, index: int, velocity: tuple[float, float]) -> None: ...

    def aim(self, index: int, point: tuple[float, float]) -> None: ...
