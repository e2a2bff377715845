"""Paint a ragdoll's limbs as shaded capsules and boxes, and its shadow, its ghost and the pillars."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from typing import Self

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QGradient, QLinearGradient, QPainterPath, QPen, QRadialGradient

from worldloom.kinds.ragdoll.scene import Ground, Limb
from worldloom_studio.render.canvas import Canvas, Color, mix, translucent
from worldloom_studio.render.ragdoll.camera import LIGHT, NEAR_PLANE, UP, Array, PerspectiveCamera, polygon
from worldloom_studio.render.ragdoll.terrain import drop_to_ground, heights_at

DrawCall = tuple[float, Callable[[], None]]
"""A depth, and a function that paints the thing at that depth. Draw calls run from far to near."""

_BOX_FACES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
"""The corner indices of each face, anticlockwise from outside, for a box whose corners count in binary."""
_HALF_TURN = np.linspace(-np.pi / 2, np.pi / 2, 7)
_VISOR_COLOR = "#1b2230"


@dataclass(frozen=True, eq=False)
class PosedBody:
    """A body in one pose, with a capsule in world coordinates for each bone. A box gets the capsule that fits best."""

    limbs: Sequence[Limb]
    pose: Array  # [bones, 3, 4]
    capsules: Array  # [bones, 2, 3]
    radii: Array  # [bones]

    @classmethod
    def from_pose(cls, limbs: tuple[Limb, ...], pose: Array) -> Self:
        capsules, radii = _capsules(limbs)
        return cls(limbs, pose, capsules @ pose[:, :, :3].mT + pose[:, None, :, 3], radii)

    @property
    def midpoints(self) -> Array:
        return self.capsules.mean(1)

    def to_world(self, bone: int, positions: Array) -> Array:
        """Transform positions from a bone's frame to the world's."""
        return positions @ self.pose[bone, :, :3].T + self.pose[bone, :, 3]

    def bone_at(self, camera: PerspectiveCamera, point: QPointF, tolerance: float = 0) -> str | None:
        """Return the bone nearest to the camera among those within `tolerance` pixels of `point`."""
        ends, depths = camera.project(self.capsules)
        along, towards = ends[:, 1] - ends[:, 0], (point.x(), point.y()) - ends[:, 0]
        fractions = ((along * towards).sum(1) / (along**2).sum(1).clip(1e-9)).clip(0, 1)
        gaps = np.linalg.norm(
            towards - fractions[:, None] * along, axis=1
        ) - self.radii * camera.focal_length / depths.mean(1)
        near = np.flatnonzero(gaps <= tolerance)
        return self.limbs[near[depths[near].mean(1).argmin()]].name if len(near) else None


@lru_cache(maxsize=8)
def _capsules(limbs: tuple[Limb, ...]) -> tuple[Array, Array]:
    capsules, radii = (
        np.array([(limb.start, limb.end) for limb in limbs], float),
        np.array([limb.radius for limb in limbs]),
    )
    for box in np.flatnonzero(radii == 0):
        middle, half = capsules[box].mean(0), np.ptp(capsules[box], axis=0) / 2
        radii[box], reach = half[1], max(half[0] - half[1], 0)
        capsules[box] = middle + np.outer((-1, 1), (reach, 0, 0))
    return capsules, radii


def _capsule_outlines(ends: Array, radii: Array) -> Array:
    """Return the outlines [N, corners, 2] of 2-D capsules with ends [N, 2, 2] and radii [N], all wound the same way."""
    along = ends[:, 1] - ends[:, 0]
    angles = np.arctan2(along[:, 1], along[:, 0])[:, None, None] + [_HALF_TURN + np.pi, _HALF_TURN]
    rims = ends[:, :, None] + radii[:, None, None, None] * np.stack([np.cos(angles), np.sin(angles)], -1)
    return rims.reshape(len(ends), -1, 2)


def _fill_union(canvas: Canvas, outlines: Array, color: QColor) -> None:
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    for outline in outlines.tolist():
        path.addPolygon(polygon(outline))
    canvas.painter.fillPath(path, color)


def paint_shadow(canvas: Canvas, camera: PerspectiveCamera, ground: Ground, capsules: Array, radii: Array) -> None:
    above = (capsules[..., 2] - heights_at(ground, capsules)).clip(0)
    outlines = _capsule_outlines((capsules - above[..., None] * LIGHT / LIGHT[2])[..., :2], radii)
    points, depths = camera.project(drop_to_ground(ground, np.concatenate([outlines, outlines[..., :1]], 2)))
    _fill_union(canvas, points[camera.in_view(points, depths)], translucent("black", 0.24))


def ghost_draw_call(canvas: Canvas, camera: PerspectiveCamera, ghost: PosedBody) -> DrawCall:
    """Return the draw call for the teacher's pose, as a translucent silhouette."""
    ends, depths = camera.project(ghost.capsules)
    outlines = _capsule_outlines(ends, ghost.radii * camera.focal_length / depths.mean(1))[depths.min(1) > NEAR_PLANE]
    return depths.mean(), partial(_fill_union, canvas, outlines, translucent(canvas.theme.accent, 0.34))


def limb_draw_calls(
    canvas: Canvas, camera: PerspectiveCamera, body: PosedBody, color: str, highlighted: Collection[str]
) -> Iterator[DrawCall]:
    """Yield a draw call for each limb. Farther limbs are darker, which tells the left from the right."""
    ends, depths = camera.project(body.capsules)
    mean_depths, nearest, light_direction = (
        depths.mean(1).tolist(),
        depths.min(1).tolist(),
        (camera.axes[:2] @ LIGHT).tolist(),
    )
    for bone, (limb, (start, end), depth) in enumerate(zip(body.limbs, ends.tolist(), mean_depths, strict=True)):
        if nearest[bone] <= NEAR_PLANE:
            continue
        shade = QColor(canvas.theme.accent if limb.name in highlighted else color)
        shade = shade.darker(round(100 + min(max(110 * (depth - mean_depths[0]), -8), 35)))
        segment, radius = QLineF(*start, *end), limb.radius * camera.focal_length / depth
        if not limb.radius:
            corners = body.to_world(bone, np.array(list(product(*zip(limb.start, limb.end, strict=True)))))
            yield depth, partial(_paint_box, canvas, camera, corners, shade)
        else:
            yield depth, partial(paint_capsule, canvas, segment, radius, shade, light_direction)
        if limb.name == "head":
            yield depth, partial(_paint_visor, canvas, camera, body, bone)


def paint_capsule(
    canvas: Canvas, segment: QLineF, radius: float, color: Color, light_direction: Sequence[float]
) -> None:
    """Paint a shaded capsule. `light_direction` points towards the sun, on screen."""
    middle, gradient = segment.center(), QGradient()
    if segment.length() < radius:
        gradient = QRadialGradient(
            middle + QPointF(*light_direction) * 0.6 * radius, 1.7 * radius + segment.length() / 2
        )
        stops = [0.0, 0.45, 1.0]
    else:
        across = QPointF(-segment.dy(), segment.dx()) / segment.length()
        lit = across.x() * light_direction[0] + across.y() * light_direction[1]
        gradient = QLinearGradient(middle - across * radius, middle + across * radius)
        gradient.setColorAt(0 if lit < 0 else 1, QColor(color).darker(round(150 - 60 * abs(lit))))
        stops = [0.5 + 0.35 * lit, *((0.72 + 0.15 * lit, 1.0) if lit < 0 else (0.28 + 0.15 * lit, 0.0))]
    for stop, shade in zip(stops, _shades(QColor(color).rgb()), strict=True):
        gradient.setColorAt(stop, shade)
    canvas.painter.setPen(QPen(gradient, 2 * radius, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
    canvas.painter.drawLine(segment)


@lru_cache(maxsize=256)
def _shades(rgb: int) -> tuple[QColor, QColor, QColor]:
    """Return a colour's highlight, the colour itself, and its shadow."""
    return mix(color := QColor(rgb), "white", 0.28), color, color.darker(185)


def _paint_box(canvas: Canvas, camera: PerspectiveCamera, corners: Array, color: QColor) -> None:
    faces = corners[_BOX_FACES]
    normals = faces.mean(1) - corners.mean(0)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    facing = (normals * (camera.eye - faces[:, 0])).sum(1) > 0
    for points, light in zip(
        camera.project(faces[facing])[0].tolist(), (normals[facing] @ LIGHT).tolist(), strict=True
    ):
        shade = color.darker(round(150 - 50 * light))
        canvas.stroke(shade, 1).setBrush(shade)
        canvas.painter.drawConvexPolygon(polygon(points))


def _paint_visor(canvas: Canvas, camera: PerspectiveCamera, body: PosedBody, head: int) -> None:
    """Paint a band at the height of the eyes, which shows where the head faces."""
    limb, angles = body.limbs[head], np.linspace(-1, 1, 9)
    outwards = np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1)
    middle, band = body.to_world(head, np.array(limb.end)), body.to_world(head, limb.end + 0.9 * limb.radius * outwards)
    points, depths = camera.project(band[(band - middle) @ (camera.eye - middle) > 0])
    if len(points) > 1:
        canvas.stroke(_VISOR_COLOR, 0.36 * limb.radius * camera.focal_length / depths[0]).drawPolyline(
            polygon(points.tolist())
        )


def pillar_draw_call(
    canvas: Canvas, camera: PerspectiveCamera, foot: Array, radius: float, height: float, body_depth: float
) -> DrawCall:
    """Return the draw call for a pillar, which is translucent if it is nearer than `body_depth`."""
    ends, depths = camera.project([foot, foot + (height - radius) * UP])
    (start, end), depth = ends.tolist(), float(depths.mean())

    def paint() -> None:
        width, squash = radius * camera.focal_length / depth, abs(camera.axes[2, 2]) + 0.05
        bounds = QRectF(QPointF(*start), QPointF(*end)).normalized().adjusted(-width, -width, width, width)
        if depths.min() <= NEAR_PLANE + radius or not bounds.intersects(camera.rect):
            return
        clip = QPainterPath()
        clip.setFillRule(Qt.FillRule.WindingFill)
        clip.addRect(camera.rect.adjusted(0, 0, 0, start[1] - camera.rect.bottom()))
        clip.addEllipse(QPointF(*start), width, width * squash)
        with canvas.saved_state(0.45 if depth < body_depth else 1):
            canvas.painter.setClipPath(clip, Qt.ClipOperation.IntersectClip)
            paint_capsule(canvas, QLineF(*start, *end), width, canvas.theme.wall, (camera.axes[:2] @ LIGHT).tolist())

    return depth, paint
