"""Paint a ragdoll's limbs as shaded capsules and boxes, and its shadow, its ghost and the pillars."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from typing import Self

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QGradient, QLinearGradient, QPainterPath, QPen, QRadialGradient

from worldloom.worlds.scene import Ground, Limb
from worldloom_studio.render.canvas import Canvas, Color, mix, translucent
from worldloom_studio.render.ragdoll.land import heights_at, laid_on
from worldloom_studio.render.ragdoll.lens import LIGHT, NEAREST, UP, Array, Lens, polygon

Stroke = tuple[float, Callable[[], None]]
"""A depth, and a function that paints the thing at that depth. Draw calls run from far to near."""

_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
"""The corner indices of each face, anticlockwise from outside, for a box whose corners count in binary."""
_HALF_TURN = np.linspace(-np.pi / 2, np.pi / 2, 7)
_VISOR = "#1b2230"


@dataclass(frozen=True, eq=False)
class Figure:
    """A body in one pose, with a capsule in world coordinates for each bone. A box gets the capsule that fits best."""

    limbs: Sequence[Limb]
    pose: Array  # [bones, 3, 4]
    rods: Array  # [bones, 2, 3]
    radii: Array  # [bones]

    @classmethod
    def of(cls, limbs: tuple[Limb, ...], pose: Array) -> Self:
        rods, radii = _rods(limbs)
        return cls(limbs, pose, rods @ pose[:, :, :3].mT + pose[:, None, :, 3], radii)

    @property
    def middles(self) -> Array:
        return self.rods.mean(1)

    def placed(self, bone: int, places: Array) -> Array:
        """Transform positions from a bone's frame to the world's."""
        return places @ self.pose[bone, :, :3].T + self.pose[bone, :, 3]

    def bone_at(self, lens: Lens, spot: QPointF, slack: float = 0) -> str | None:
        """Return the bone nearest to the camera among those within `tolerance` pixels of `point`."""
        ends, depths = lens.project(self.rods)
        along, towards = ends[:, 1] - ends[:, 0], (spot.x(), spot.y()) - ends[:, 0]
        shares = ((along * towards).sum(1) / (along**2).sum(1).clip(1e-9)).clip(0, 1)
        gaps = np.linalg.norm(towards - shares[:, None] * along, axis=1) - self.radii * lens.focal / depths.mean(1)
        near = np.flatnonzero(gaps <= slack)
        return self.limbs[near[depths[near].mean(1).argmin()]].name if len(near) else None


@lru_cache(maxsize=8)
def _rods(limbs: tuple[Limb, ...]) -> tuple[Array, Array]:
    rods, radii = np.array([(limb.start, limb.end) for limb in limbs], float), np.array([limb.radius for limb in limbs])
    for box in np.flatnonzero(radii == 0):
        middle, half = rods[box].mean(0), np.ptp(rods[box], axis=0) / 2
        radii[box], reach = half[1], max(half[0] - half[1], 0)
        rods[box] = middle + np.outer((-1, 1), (reach, 0, 0))
    return rods, radii


def _outlines(ends: Array, radii: Array) -> Array:
    """Return the outlines [N, corners, 2] of 2-D capsules with ends [N, 2, 2] and radii [N], all wound the same way."""
    along = ends[:, 1] - ends[:, 0]
    angles = np.arctan2(along[:, 1], along[:, 0])[:, None, None] + [_HALF_TURN + np.pi, _HALF_TURN]
    rims = ends[:, :, None] + radii[:, None, None, None] * np.stack([np.cos(angles), np.sin(angles)], -1)
    return rims.reshape(len(ends), -1, 2)


def _fill_as_one(canvas: Canvas, outlines: Array, color: QColor) -> None:
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    for outline in outlines.tolist():
        path.addPolygon(polygon(outline))
    canvas.painter.fillPath(path, color)


def paint_shadow(canvas: Canvas, lens: Lens, ground: Ground, rods: Array, radii: Array) -> None:
    above = (rods[..., 2] - heights_at(ground, rods)).clip(0)
    outlines = _outlines((rods - above[..., None] * LIGHT / LIGHT[2])[..., :2], radii)
    spots, depths = lens.project(laid_on(ground, np.concatenate([outlines, outlines[..., :1]], 2)))
    _fill_as_one(canvas, spots[lens.sees(spots, depths)], translucent("black", 0.24))


def ghost_stroke(canvas: Canvas, lens: Lens, ghost: Figure) -> Stroke:
    """Return the draw call for the teacher's pose, as a translucent silhouette."""
    ends, depths = lens.project(ghost.rods)
    outlines = _outlines(ends, ghost.radii * lens.focal / depths.mean(1))[depths.min(1) > NEAREST]
    return depths.mean(), partial(_fill_as_one, canvas, outlines, translucent(canvas.theme.accent, 0.34))


def limb_strokes(canvas: Canvas, lens: Lens, figure: Figure, color: str, marked: Collection[str]) -> Iterator[Stroke]:
    """Yield a draw call for each limb. Farther limbs are darker, which tells the left from the right."""
    ends, depths = lens.project(figure.rods)
    middles, nearest, sun = depths.mean(1).tolist(), depths.min(1).tolist(), (lens.axes[:2] @ LIGHT).tolist()
    for bone, (limb, (start, end), depth) in enumerate(zip(figure.limbs, ends.tolist(), middles, strict=True)):
        if nearest[bone] <= NEAREST:
            continue
        tone = QColor(canvas.theme.accent if limb.name in marked else color)
        tone = tone.darker(round(100 + min(max(110 * (depth - middles[0]), -8), 35)))
        rod, radius = QLineF(*start, *end), limb.radius * lens.focal / depth
        if not limb.radius:
            corners = figure.placed(bone, np.array(list(product(*zip(limb.start, limb.end, strict=True)))))
            yield depth, partial(_paint_box, canvas, lens, corners, tone)
        else:
            yield depth, partial(paint_rod, canvas, rod, radius, tone, sun)
        if limb.name == "head":
            yield depth, partial(_paint_visor, canvas, lens, figure, bone)


def paint_rod(canvas: Canvas, rod: QLineF, radius: float, color: Color, sun: Sequence[float]) -> None:
    """Paint a shaded capsule. `light_direction` points towards the sun, on screen."""
    middle, gradient = rod.center(), QGradient()
    if rod.length() < radius:
        gradient = QRadialGradient(middle + QPointF(*sun) * 0.6 * radius, 1.7 * radius + rod.length() / 2)
        stops = [0.0, 0.45, 1.0]
    else:
        across = QPointF(-rod.dy(), rod.dx()) / rod.length()
        lit = across.x() * sun[0] + across.y() * sun[1]
        gradient = QLinearGradient(middle - across * radius, middle + across * radius)
        gradient.setColorAt(0 if lit < 0 else 1, QColor(color).darker(round(150 - 60 * abs(lit))))
        stops = [0.5 + 0.35 * lit, *((0.72 + 0.15 * lit, 1.0) if lit < 0 else (0.28 + 0.15 * lit, 0.0))]
    for stop, tone in zip(stops, _tones(QColor(color).rgb()), strict=True):
        gradient.setColorAt(stop, tone)
    canvas.painter.setPen(QPen(gradient, 2 * radius, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
    canvas.painter.drawLine(rod)


@lru_cache(maxsize=256)
def _tones(rgb: int) -> tuple[QColor, QColor, QColor]:
    """Return a colour's highlight, the colour itself, and its shadow."""
    return mix(color := QColor(rgb), "white", 0.28), color, color.darker(185)


def _paint_box(canvas: Canvas, lens: Lens, corners: Array, color: QColor) -> None:
    faces = corners[_FACES]
    normals = faces.mean(1) - corners.mean(0)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    facing = (normals * (lens.eye - faces[:, 0])).sum(1) > 0
    for spots, light in zip(lens.project(faces[facing])[0].tolist(), (normals[facing] @ LIGHT).tolist(), strict=True):
        tone = color.darker(round(150 - 50 * light))
        canvas.stroke(tone, 1).setBrush(tone)
        canvas.painter.drawConvexPolygon(polygon(spots))


def _paint_visor(canvas: Canvas, lens: Lens, figure: Figure, head: int) -> None:
    """Paint a band at the height of the eyes, which shows where the head faces."""
    limb, angles = figure.limbs[head], np.linspace(-1, 1, 9)
    outwards = np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1)
    middle, band = figure.placed(head, np.array(limb.end)), figure.placed(head, limb.end + 0.9 * limb.radius * outwards)
    spots, depths = lens.project(band[(band - middle) @ (lens.eye - middle) > 0])
    if len(spots) > 1:
        canvas.stroke(_VISOR, 0.36 * limb.radius * lens.focal / depths[0]).drawPolyline(polygon(spots.tolist()))


def pillar_stroke(canvas: Canvas, lens: Lens, foot: Array, radius: float, height: float, hides: float) -> Stroke:
    """Return the draw call for a pillar, which is translucent if it is nearer than `body_depth`."""
    ends, depths = lens.project([foot, foot + (height - radius) * UP])
    (start, end), depth = ends.tolist(), float(depths.mean())

    def paint() -> None:
        width, squash = radius * lens.focal / depth, abs(lens.axes[2, 2]) + 0.05
        bounds = QRectF(QPointF(*start), QPointF(*end)).normalized().adjusted(-width, -width, width, width)
        if depths.min() <= NEAREST + radius or not bounds.intersects(lens.rect):
            return
        clip = QPainterPath()
        clip.setFillRule(Qt.FillRule.WindingFill)
        clip.addRect(lens.rect.adjusted(0, 0, 0, start[1] - lens.rect.bottom()))
        clip.addEllipse(QPointF(*start), width, width * squash)
        with canvas.saved(0.45 if depth < hides else 1):
            canvas.painter.setClipPath(clip, Qt.ClipOperation.IntersectClip)
            paint_rod(canvas, QLineF(*start, *end), width, canvas.theme.wall, (lens.axes[:2] @ LIGHT).tolist())

    return depth, paint
