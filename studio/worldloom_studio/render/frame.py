"""The input of the renderer: a scene, how far it is interpolated from the previous one, and its overlays."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from worldloom.worlds.scene import Point, Scene
from worldloom_studio.models.ragdoll.camera import OrbitCamera

if TYPE_CHECKING:
    from worldloom_studio.render.town.overlay import MapOverlay

TRAIL_STEPS = 16
"""How many of a trail's newest positions are drawn."""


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
    overlay: "MapOverlay | None" = None
    """A heat map or arrows to draw over a town's map."""
    visits: Mapping[int, int] = field(default_factory=dict)
    """In a game, the search's visit count for each action."""
    variation: Sequence[int] = ()
    """On a board, a sequence of moves that might follow. It is shown in place of the visit counts."""
    hovered_action: int | None = None
    """On a board, the move under the pointer."""
    has_status: bool = True
    camera: OrbitCamera = OrbitCamera()
    """The camera from which a ragdoll is seen."""
    highlighted_bones: Collection[str] = ()
    """The names of the ragdoll's bones to draw in the accent colour."""
    pending_push: tuple[float, float] | None = None
    """The push that the user's drag is about to give a ragdoll, in metres a second."""
    steps_past_end: float = 0.0
    """The steps since the episode ended, during which a fallen ragdoll collapses."""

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
