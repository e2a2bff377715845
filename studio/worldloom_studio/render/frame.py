"""One moment to paint: a scene, and how far the picture has come from the scene before it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from worldloom.worlds.scene import Point, Scene
from worldloom_studio.models.outlook import Outlook

if TYPE_CHECKING:
    from worldloom_studio.render.town.wash import Wash

TRAIL_STEPS = 16
"""How many of a trail's newest positions are drawn."""


@dataclass(frozen=True)
class Frame:
    scene: Scene
    previous: Scene | None = None
    blend: float = 1.0
    """The agent and gauges are drawn this share of the way from `previous` to `scene`."""
    trail: Sequence[Point] = ()
    """Where the agent was before `scene`, oldest first."""
    axes: tuple[int, int] = (0, 1)
    """Which axes run rightwards and downwards, in a space that has more than two."""
    title: str = ""
    wash: "Wash | None" = None
    """Laid over a town's map."""
    visits: Mapping[int, int] = field(default_factory=dict)
    """In a game: how often a search tried each action."""
    line: Sequence[int] = ()
    """On a board: moves that might follow, by turns. They are shown in place of the visits."""
    pointed: int | None = None
    """On a board: the move under the pointer."""
    has_status: bool = True
    outlook: Outlook = Outlook()
    """On a ragdoll."""
    marked: Collection[str] = ()
    """The bones of a ragdoll that stand out."""
    pull: tuple[float, float] | None = None
    """The shove that the pointer is about to give it, in metres a second."""
    overtime: float = 0.0
    """Steps since the episode ended."""

    @property
    def origin(self) -> Scene:
        """The scene that movement starts from. Nothing moves in from another episode or universe."""
        before, now = self.previous, self.scene
        if before is None or before.step >= now.step or len(before.gauges) != len(now.gauges):
            return now
        return before if type(before.stage) is type(now.stage) else now

    def between(self, start: float, end: float) -> float:
        return start + (end - start) * self.blend
