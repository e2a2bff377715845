"""Breakpoints: conditions at which the playback of an episode pauses."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from worldloom_studio.models.inspect.tracks import Tracks

Kind = Literal["falls", "rises", "used", "death", "stage"]


@dataclass(frozen=True)
class Breakpoint:
    kind: Kind
    name: str = ""
    """The name of the curve or the affordance. If empty, any affordance matches."""
    value: float = 0.0

    def __str__(self) -> str:
        match self.kind:
            case "falls" | "rises":
                return f"{self.name} {self.kind} to {self.value:g}"
            case "used":
                return f"{self.name or 'any affordance'} is used"
            case "death":
                return "the agent dies"
            case "stage":
                return "the stage changes"

    def indices(self, tracks: "Tracks") -> list[int]:
        """Return the indices of the moments at which the condition has just become true."""
        events = tracks.events
        match self.kind:
            case "falls" | "rises":
                values = next((curve.values for curve in tracks.curves if curve.name == self.name), np.zeros(0))
                # Worlds keep single precision, in which a meter at 0.3 is a little above that number.
                gaps = values.astype(np.float32) - np.float32(self.value)
                is_there = gaps <= 0 if self.kind == "falls" else gaps >= 0
                return (np.flatnonzero(is_there[1:] & ~is_there[:-1]) + 1).tolist()
            case "used":
                return [event.index for event in events if event.kind == "used" and self.name in ("", event.affordance)]
            case "death":
                moments = tracks.episode.moments
                return [len(moments) - 1] if moments[-1].scene.died else []
            case "stage":
                return [event.index for event in events if event.kind == "stage"]


@dataclass
class Breakpoints:
    switches: dict[Breakpoint, bool] = field(default_factory=dict)
    """Whether each breakpoint is enabled."""

    @property
    def active(self) -> tuple[Breakpoint, ...]:
        return tuple(point for point, is_on in self.switches.items() if is_on)

    @property
    def pause_training(self) -> bool:
        return self.switches.get(Breakpoint("stage"), False)


def hits(points: tuple[Breakpoint, ...], tracks: "Tracks") -> dict[int, str]:
    """Return a description of the breakpoints that are hit at each moment, by index and in order."""
    found: dict[int, list[str]] = {}
    for point in points:
        for index in point.indices(tracks):
            found.setdefault(index, []).append(str(point))
    return {index: " and ".join(found[index]) for index in sorted(found)}
