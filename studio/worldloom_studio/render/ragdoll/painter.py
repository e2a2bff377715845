"""Paint a ragdoll's scene from back to front, and keep what is needed for hit testing."""

from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt

from worldloom.worlds.scene import Numbers, RagdollStage, Scene
from worldloom_studio.render.canvas import CENTER, Canvas, translucent
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.ragdoll import aids
from worldloom_studio.render.ragdoll.figure import Figure, ghost_stroke, limb_strokes, paint_shadow, pillar_stroke
from worldloom_studio.render.ragdoll.land import heights_at, paint_land, place_at
from worldloom_studio.render.ragdoll.lens import UP, Array, Lens, circle
from worldloom_studio.render.ragdoll.rig import Rig

_USUAL_STATURE = 0.9
_AROUND = 0.5 * circle(8)
"""The camera's height follows the mean of the ground at these offsets, so that it ignores small bumps."""
_LOWEST_CAPTIONED = 150
_HARDEST_PULL = 3.0


@dataclass(frozen=True, eq=False)
class Sight:
    """The camera and the body as they were last painted, for finding what is under the pointer."""

    lens: Lens
    stage: RagdollStage
    figure: Figure
    centre: Array

    def bone_at(self, spot: QPointF, slack: float = 0) -> str | None:
        return self.figure.bone_at(self.lens, spot, slack)

    def ground_at(self, spot: QPointF) -> tuple[float, float] | None:
        place = place_at(self.stage.ground, self.lens, spot) if self.lens.rect.contains(spot) else None
        return None if place is None else (float(place[0]), float(place[1]))

    def shove_for(self, drag: QPointF) -> tuple[float, float]:
        """Return the push, in metres a second, for a mouse drag. Dragging up pushes away from the camera."""
        lens = self.lens
        metres = (drag.x() * lens.right - drag.y() * lens.away) * lens.project(self.centre)[1] / lens.focal
        velocity = metres / (aids.METRES_PER_SHOVE * self.stage.stature)
        x, y, _ = velocity * _HARDEST_PULL / max(float(np.linalg.norm(velocity)), _HARDEST_PULL)
        return float(x), float(y)


class RagdollPainter:
    has_caption: ClassVar[bool] = True

    def __init__(self) -> None:
        self.sight: Sight | None = None

    def aspect(self, frame: Frame) -> float:
        return 1.5

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        stage, outlook = _stage(frame.scene), frame.outlook
        centre = np.array(stage.centre) * frame.blend + np.array(_stage(frame.origin).centre) * (1 - frame.blend)
        figure = Figure.of(
            stage.limbs,
            _collapsed(stage, frame.overtime) if stage.collapse and frame.overtime else _blended(frame, "pose"),
        )
        focus = np.array([*(outlook.fixed_on or centre[:2]), 0])
        focus[2] = heights_at(stage.ground, focus + _AROUND).mean() + 1.08 * stage.stature
        distance = outlook.distance * stage.stature / _USUAL_STATURE
        self.sight = sight = Sight(
            Lens(rect, focus, outlook.bearing, outlook.elevation, distance), stage, figure, centre
        )
        with canvas.saved():
            canvas.painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
            _paint_ground(canvas, sight, frame)
            _paint_solids(canvas, sight, frame)
            if not frame.overtime:
                _paint_aids(canvas, sight, frame)
            if rect.height() > _LOWEST_CAPTIONED:
                _paint_words(canvas, rect, frame.scene)


def _stage(scene: Scene) -> RagdollStage:
    assert isinstance(scene.stage, RagdollStage)
    return scene.stage


def _blended(frame: Frame, name: str) -> Array:
    before: Numbers = getattr(frame.origin.stage, name)
    now: Numbers = getattr(frame.scene.stage, name)
    return now.array if before.shape != now.shape else before.array + (now.array - before.array) * frame.blend


def _collapsed(stage: RagdollStage, overtime: float) -> Array:
    poses, (step, share) = stage.collapse.array, divmod(overtime, 1)
    before, after = (poses[min(int(step) + ahead, len(poses) - 1)] for ahead in range(2))
    return before + (after - before) * share


def _paint_ground(canvas: Canvas, sight: Sight, frame: Frame) -> None:
    lens, stage, figure = sight.lens, sight.stage, sight.figure
    paint_land(canvas, lens, stage.ground)
    pillars = stage.pillars.array.reshape(-1, 5)
    posts = np.stack([pillars[:, :3], pillars[:, :3] + (pillars[:, 4:] - pillars[:, 3:4]) * UP], 1)
    paint_shadow(
        canvas, lens, stage.ground, np.concatenate([figure.rods, posts]), np.append(figure.radii, pillars[:, 3])
    )
    if "target" in frame.outlook.aids:
        aids.paint_target(canvas, lens, stage, sight.centre)


def _paint_solids(canvas: Canvas, sight: Sight, frame: Frame) -> None:
    lens, stage, shown = sight.lens, sight.stage, frame.outlook.aids
    depth = float(lens.project(sight.centre)[1])
    strokes = list(limb_strokes(canvas, lens, sight.figure, stage.color, frame.marked))
    for pillar in stage.pillars.array:
        strokes.append(pillar_stroke(canvas, lens, pillar[:3], float(pillar[3]), float(pillar[4]), hides=depth))
    if "ghost" in shown and stage.ghost:
        strokes.append(ghost_stroke(canvas, lens, Figure.of(stage.limbs, _blended(frame, "ghost"))))
    if "brain" in shown and stage.activity:
        step = frame.between(frame.origin.step, frame.scene.step)
        signals = _blended(frame, "signals") * (not frame.overtime)
        rig = Rig(sight.figure, stage.stature, _blended(frame, "activity"), signals, step)
        strokes.append((float(lens.project(rig.place)[1]), partial(rig.paint, canvas, lens)))
    for _, paint in sorted(strokes, key=itemgetter(0), reverse=True):
        paint()


def _paint_aids(canvas: Canvas, sight: Sight, frame: Frame) -> None:
    lens, stage, shown = sight.lens, sight.stage, frame.outlook.aids
    if "torques" in shown:
        aids.paint_torques(canvas, lens, stage, _blended(frame, "torques"))
    if "contacts" in shown:
        aids.paint_contacts(canvas, lens, stage)
    if "centre" in shown:
        aids.paint_centre(canvas, lens, stage, sight.centre)
    for shove, color in ((stage.shove, canvas.theme.danger), (frame.pull, canvas.theme.text)):
        if shove and lens.rect.height() > _LOWEST_CAPTIONED:
            aids.paint_shove(canvas, lens, stage, sight.centre, shove, color)


def _paint_words(canvas: Canvas, rect: QRectF, scene: Scene) -> None:
    theme = canvas.theme
    canvas.text(
        QRectF(rect.x() + 12, rect.y() + 8, rect.width() - 56, 22), _stage(scene).caption, 14, theme.text, bold=True
    )
    if scene.ending:
        width = min(canvas.type.width(ending := scene.ending.capitalize(), 14, True) + 28, rect.width())
        badge = QRectF(rect.center().x() - width / 2, rect.bottom() - 38, width, 28)
        canvas.box(badge, translucent(theme.window, 0.85), 14)
        canvas.text(badge, ending, 14, theme.danger if scene.died else theme.good, CENTER, bold=True)
