"""Paint a ragdoll's scene from back to front, and keep what is needed for hit testing."""

from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt

from worldloom.kinds.ragdoll.scene import RagdollScene
from worldloom.worlds.scene import FrozenArray, Scene
from worldloom_studio.models.camera import OrbitCamera
from worldloom_studio.models.ragdoll.perturbations import Push
from worldloom_studio.render.canvas import CENTER, Canvas, translucent
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.ragdoll import aids
from worldloom_studio.render.ragdoll.body import (
    PosedBody,
    ghost_draw_call,
    limb_draw_calls,
    paint_shadow,
    pillar_draw_call,
)
from worldloom_studio.render.ragdoll.brain_rig import BrainRig
from worldloom_studio.render.ragdoll.camera import UP, Array, PerspectiveCamera, unit_circle
from worldloom_studio.render.ragdoll.terrain import heights_at, paint_landscape, raycast_ground
from worldloom_studio.render.world_painter import WorldPainter

_DEFAULT_STANDING_HEIGHT = 0.9
_GROUND_SAMPLES = 0.5 * unit_circle(8)
"""The camera's height follows the mean of the ground at these offsets, so that it ignores small bumps."""
_MIN_CAPTIONED_HEIGHT = 150
_MAX_PUSH = 3.0


class HighlightedBones(frozenset[str]):
    """An extra of a frame: the names of the bones to draw in the accent colour."""


@dataclass(frozen=True, eq=False)
class PaintedRagdoll:
    """The camera and the body as they were last painted, for finding what is under the pointer."""

    camera: PerspectiveCamera
    ragdoll: RagdollScene
    body: PosedBody
    centre: Array

    def bone_at(self, point: QPointF, tolerance: float = 0) -> str | None:
        return self.body.bone_at(self.camera, point, tolerance)

    def ground_at(self, point: QPointF) -> tuple[float, float] | None:
        position = raycast_ground(self.ragdoll.ground, self.camera, point) if self.camera.rect.contains(point) else None
        return None if position is None else (float(position[0]), float(position[1]))

    def push_for_drag(self, drag: QPointF) -> tuple[float, float]:
        """Return the push, in metres a second, for a mouse drag. Dragging up pushes away from the camera."""
        camera = self.camera
        metres = (
            (drag.x() * camera.right - drag.y() * camera.ground_forward)
            * camera.project(self.centre)[1]
            / camera.focal_length
        )
        velocity = metres / (aids.PUSH_ARROW_SCALE * self.ragdoll.standing_height)
        x, y, _ = velocity * _MAX_PUSH / max(float(np.linalg.norm(velocity)), _MAX_PUSH)
        return float(x), float(y)


class RagdollPainter(WorldPainter):
    has_caption: ClassVar[bool] = True

    def __init__(self) -> None:
        self.painted: PaintedRagdoll | None = None

    def aspect_ratio(self, frame: Frame) -> float:
        return 1.5

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        ragdoll, orbit = _ragdoll_of(frame.scene), _orbit_of(frame)
        centre = np.array(ragdoll.centre_of_mass) * frame.blend + np.array(
            _ragdoll_of(frame.start_scene).centre_of_mass
        ) * (1 - frame.blend)
        body = PosedBody.from_pose(
            ragdoll.limbs,
            _collapse_pose(ragdoll, frame.steps_past_end)
            if ragdoll.fall_poses and frame.steps_past_end
            else _interpolated(frame, "pose"),
        )
        target = np.array([*(orbit.fixed_target or centre[:2]), 0])
        target[2] = heights_at(ragdoll.ground, target + _GROUND_SAMPLES).mean() + 1.08 * ragdoll.standing_height
        distance = orbit.distance * ragdoll.standing_height / _DEFAULT_STANDING_HEIGHT
        self.painted = painted = PaintedRagdoll(
            PerspectiveCamera(rect, target, orbit.bearing, orbit.elevation, distance), ragdoll, body, centre
        )
        with canvas.saved_state():
            canvas.painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
            _paint_ground(canvas, painted, frame)
            _paint_solids(canvas, painted, frame)
            if not frame.steps_past_end:
                _paint_aids(canvas, painted, frame)
            if rect.height() > _MIN_CAPTIONED_HEIGHT:
                _paint_caption(canvas, rect, frame.scene)


def _orbit_of(frame: Frame) -> OrbitCamera:
    return frame.extra(OrbitCamera) or OrbitCamera()


def _ragdoll_of(scene: Scene) -> RagdollScene:
    assert isinstance(scene.stage, RagdollScene)
    return scene.stage


def _interpolated(frame: Frame, name: str) -> Array:
    before: FrozenArray = getattr(frame.start_scene.stage, name)
    now: FrozenArray = getattr(frame.scene.stage, name)
    return now.array if before.shape != now.shape else before.array + (now.array - before.array) * frame.blend


def _collapse_pose(ragdoll: RagdollScene, steps_past_end: float) -> Array:
    poses, (step, fraction) = ragdoll.fall_poses.array, divmod(steps_past_end, 1)
    before, after = (poses[min(int(step) + ahead, len(poses) - 1)] for ahead in range(2))
    return before + (after - before) * fraction


def _paint_ground(canvas: Canvas, painted: PaintedRagdoll, frame: Frame) -> None:
    camera, ragdoll, body = painted.camera, painted.ragdoll, painted.body
    paint_landscape(canvas, camera, ragdoll.ground)
    pillars = ragdoll.pillars.array.reshape(-1, 5)
    pillar_capsules = np.stack([pillars[:, :3], pillars[:, :3] + (pillars[:, 4:] - pillars[:, 3:4]) * UP], 1)
    paint_shadow(
        canvas,
        camera,
        ragdoll.ground,
        np.concatenate([body.capsules, pillar_capsules]),
        np.append(body.radii, pillars[:, 3]),
    )
    if "target" in _orbit_of(frame).aids:
        aids.paint_target(canvas, camera, ragdoll, painted.centre)


def _paint_solids(canvas: Canvas, painted: PaintedRagdoll, frame: Frame) -> None:
    camera, ragdoll, shown = painted.camera, painted.ragdoll, _orbit_of(frame).aids
    depth = float(camera.project(painted.centre)[1])
    draw_calls = list(limb_draw_calls(canvas, camera, painted.body, ragdoll.color, frame.extra(HighlightedBones) or ()))
    for pillar in ragdoll.pillars.array:
        draw_calls.append(
            pillar_draw_call(canvas, camera, pillar[:3], float(pillar[3]), float(pillar[4]), body_depth=depth)
        )
    if "ghost" in shown and ragdoll.ghost:
        draw_calls.append(
            ghost_draw_call(canvas, camera, PosedBody.from_pose(ragdoll.limbs, _interpolated(frame, "ghost")))
        )
    if "brain" in shown and ragdoll.activity:
        step = frame.lerp(frame.start_scene.step, frame.scene.step)
        action_magnitudes = _interpolated(frame, "action_magnitudes") * (not frame.steps_past_end)
        rig = BrainRig(painted.body, ragdoll.standing_height, _interpolated(frame, "activity"), action_magnitudes, step)
        draw_calls.append((float(camera.project(rig.position)[1]), partial(rig.paint, canvas, camera)))
    for _, paint in sorted(draw_calls, key=itemgetter(0), reverse=True):
        paint()


def _paint_aids(canvas: Canvas, painted: PaintedRagdoll, frame: Frame) -> None:
    camera, ragdoll, shown = painted.camera, painted.ragdoll, _orbit_of(frame).aids
    if "torques" in shown:
        aids.paint_torques(canvas, camera, ragdoll, _interpolated(frame, "torques"))
    if "contacts" in shown:
        aids.paint_contacts(canvas, camera, ragdoll)
    if "centre" in shown:
        aids.paint_centre_of_mass(canvas, camera, ragdoll, painted.centre)
    for push, color in ((ragdoll.last_push, canvas.theme.danger), (frame.extra(Push), canvas.theme.text)):
        if push and camera.rect.height() > _MIN_CAPTIONED_HEIGHT:
            aids.paint_push(canvas, camera, ragdoll, painted.centre, push, color)


def _paint_caption(canvas: Canvas, rect: QRectF, scene: Scene) -> None:
    theme = canvas.theme
    canvas.text(
        QRectF(rect.x() + 12, rect.y() + 8, rect.width() - 56, 22),
        _ragdoll_of(scene).caption,
        14,
        theme.text,
        bold=True,
    )
    if scene.ending:
        width = min(canvas.fonts.text_width(ending := scene.ending.capitalize(), 14, True) + 28, rect.width())
        badge = QRectF(rect.center().x() - width / 2, rect.bottom() - 38, width, 28)
        canvas.rounded_rect(badge, translucent(theme.window, 0.85), 14)
        canvas.text(badge, ending, 14, theme.danger if scene.died else theme.good, CENTER, bold=True)
