"""Breakpoints: conditions at which the playback of an episode pauses."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from worldloom_studio.models.inspect.tracks import TimelineTracks

BreakpointKind = Literal["falls", "rises", "used", "death", "stage"]


@dataclass(frozen=True)
class Breakpoint:
    kind: BreakpointKind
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

    def hit_indices(self, tracks: "TimelineTracks") -> list[int]:
        """Return the indices of the moments at which the condition has just become true."""
        events = tracks.events
        match self.kind:
            case "falls" | "rises":
                values = next((curve.values for curve in tracks.curves if curve.name == self.name), np.zeros(0))
                # Worlds keep single precision, in which a meter at 0.3 is a little above that number.
                gaps = values.astype(np.float32) - np.float32(self.value)
                is_met = gaps <= 0 if self.kind == "falls" else gaps >= 0
                return (np.flatnonzero(is_met[1:] & ~is_met[:-1]) + 1).tolist()
            case "used":
                return [event.index for event in events if event.kind == "used" and self.name in ("", event.affordance)]
            case "death":
                moments = tracks.episode.moments
                return [len(moments) - 1] if moments[-1].scene.died else []
            case "stage":
                return [event.index for event in events if event.kind == "stage"]


@dataclass
class Breakpoints:
    enabled: dict[Breakpoint, bool] = field(default_factory=dict)
    """Whether each breakpoint is enabled."""

    @property
    def active(self) -> tuple[Breakpoint, ...]:
        return tuple(entry for entry, is_on in self.enabled.items() if is_on)

    @property
    def pauses_training(self) -> bool:
        return self.enabled.get(Breakpoint("stage"), False)


def find_hits(breakpoints: tuple[Breakpoint, ...], tracks: "TimelineTracks") -> dict[int, str]:
    """Return a description of the breakpoints that are hit at each moment, by index and in order."""
    found: dict[int, list[str]] = {}
    for entry in breakpoints:
        for index in entry.hit_indices(tracks):
            found.setdefault(index, []).append(str(entry))
    return {index: " and ".join(found[index]) for index in sorted(found)}
