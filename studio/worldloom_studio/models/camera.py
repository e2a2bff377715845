"""The orbit camera of a world in three dimensions, and the visual aids drawn with a body. Views and films share it."""

from dataclasses import dataclass, replace
from typing import Self

VISUAL_AIDS = {
    "target": "Target",
    "contacts": "Contacts",
    "centre": "Centre of mass",
    "torques": "Torques",
    "ghost": "Teacher's ghost",
    "brain": "Brain rig",
}
ELEVATION_RANGE, DISTANCE_RANGE = (2.0, 85.0), (2.0, 25.0)


@dataclass(frozen=True)
class OrbitCamera:
    bearing: float = 55.0
    """The azimuth in degrees, clockwise. At 0 the camera faces a body as it begins, and at 90 its right side."""
    elevation: float = 14.0
    distance: float = 5.0
    """The distance from the body in metres, for a body of the default size."""
    aids: frozenset[str] = frozenset({"target", "brain"})
    fixed_target: tuple[float, float] | None = None
    """The ground position that the camera stays on. With None, it tracks the body."""

    def orbited(self, bearing: float, elevation: float) -> Self:
        elevation = min(max(self.elevation + elevation, ELEVATION_RANGE[0]), ELEVATION_RANGE[1])
        return replace(self, bearing=(self.bearing + bearing) % 360, elevation=elevation)

    def zoomed(self, factor: float) -> Self:
        return replace(self, distance=min(max(self.distance / factor, DISTANCE_RANGE[0]), DISTANCE_RANGE[1]))

    def with_aid_toggled(self, aid: str) -> Self:
        return replace(self, aids=self.aids ^ {aid})


class SharedCamera:
    """A mutable holder of the camera, which several views share."""

    def __init__(self, camera: OrbitCamera | None = None) -> None:
        self.camera = self.initial_camera = camera or OrbitCamera()
