"""The input of the renderer: a scene, how far it is interpolated from the previous one, and its overlays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from worldloom.worlds.scene import Point, Scene

TRAIL_STEPS = 16
"""How many of a trail's newest positions are drawn."""

T = TypeVar("T")


@dataclass(frozen=True)
class Frame:
    """Everything needed to paint one frame of the live view or a video."""

    scene: Scene
    previous: Scene | None = None
    blend: float = 1.0
    """The agent and gauges are drawn this fraction of the way from `previous` to `scene`."""
    trail: Sequence[Point] = ()
    """Where the agent was before `scene`, oldest first."""
    axes: tuple[int, int] = (0, 1)
    """Which axes run rightwards and downwards, in a space that has more than two."""
    title: str = ""
    visits: Mapping[int, int] = field(default_factory=dict)
    """In a game, the search's visit count for each action."""
    variation: Sequence[int] = ()
    """In a game for two, a sequence of moves that might follow. It is shown in place of the visit counts."""
    hovered_action: int | None = None
    """The move under the pointer, while the user may take it."""
    players: tuple[str, str] | None = None
    """In a match that the user plays, the names of the first and the second player."""
    has_status: bool = True
    steps_past_end: float = 0.0
    """The steps since the episode ended, for a scene that `plays_on`."""
    extras: tuple[object, ...] = ()
    """What a view adds for one kind's painter, such as a camera or a heat map. Other painters ignore it."""

    def extra(self, extra_type: type[T]) -> T | None:
        """Return the first of the extras that is of this class."""
        return next((extra for extra in self.extras if isinstance(extra, extra_type)), None)

    @property
    def start_scene(self) -> Scene:
        """The scene to interpolate from: `previous`, or `scene` itself after a change of episode or universe."""
        before, now = self.previous, self.scene
        if before is None or before.step >= now.step or len(before.gauges) != len(now.gauges):
            return now
        return before if type(before.stage) is type(now.stage) else now

    def lerp(self, start: float, end: float) -> float:
        """Interpolate linearly from `start` to `end` by `blend`."""
        return start + (end - start) * self.blend
