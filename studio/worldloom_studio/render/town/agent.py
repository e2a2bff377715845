"""Paint a town's agent: its face, and the speech bubbles with its cues or its ending."""

from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor

from worldloom.worlds.scene import Scene
from worldloom_studio.render.canvas import CENTER, Canvas, clamp, mix, square, translucent
from worldloom_studio.render.town.scene import town_of

_SKIN_COLOR, _FEATURE_COLOR, _DEAD_COLOR = "#ffffff", "#161a23", "#9aa3b5"
_CUE_COLOR = "#f0b948"
_HALO_RADIUS = 1.42
_MAX_CUES = 2


@dataclass(frozen=True)
class AgentPose:
    """Where and how large the agent is drawn on screen."""

    center: QPointF
    radius: float
    gaze: QPointF = field(default_factory=QPointF)
    """Where the face is turned, as a vector of length up to 1."""
    tile_width: float = 0.0
    """The width of the tile on whose top right corner the agent stands, or 0."""


def paint_agent(canvas: Canvas, pose: AgentPose, scene: Scene) -> None:
    theme = canvas.theme
    halo_color = theme.accent if scene.ending is None else theme.danger if scene.died else theme.good
    with canvas.saved_state():
        canvas.painter.translate(pose.center)
        canvas.painter.scale(pose.radius, pose.radius)
        canvas.disc(QPointF(), _HALO_RADIUS, translucent(halo_color, 0.34))
        canvas.disc(QPointF(), 1.07, halo_color)
        canvas.disc(QPointF(), 1, _DEAD_COLOR if scene.died else _SKIN_COLOR)
        canvas.painter.translate(pose.gaze * 0.2)
        _paint_face(canvas, scene)


def _paint_face(canvas: Canvas, scene: Scene) -> None:
    """Paint the eyes and mouth, in units of the head's radius."""
    for eye in (QPointF(-0.34, -0.16), QPointF(0.34, -0.16)):
        if scene.died:
            box = square(eye, 0.3)
            cross = [QLineF(box.topLeft(), box.bottomRight()), QLineF(box.topRight(), box.bottomLeft())]
            canvas.stroke(_FEATURE_COLOR, 0.12).drawLines(cross)
        elif scene.ending is not None:
            canvas.stroke(_FEATURE_COLOR, 0.12).drawArc(square(eye + QPointF(0, 0.08), 0.34), 0, 180 * 16)
        else:
            canvas.disc(eye, 0.15, _FEATURE_COLOR)
    painter = canvas.stroke(_FEATURE_COLOR, 0.1)
    if scene.died:
        painter.drawArc(QRectF(-0.3, 0.34, 0.6, 0.5), 30 * 16, 120 * 16)
    elif scene.ending is not None:
        painter.drawArc(QRectF(-0.4, -0.1, 0.8, 0.66), 200 * 16, 140 * 16)
    elif town_of(scene).cues:
        painter.drawLine(QLineF(-0.18, 0.38, 0.18, 0.38))
    else:
        painter.drawArc(QRectF(-0.28, 0.02, 0.56, 0.42), 215 * 16, 110 * 16)


def paint_bubbles(canvas: Canvas, pose: AgentPose, scene: Scene, world_rect: QRectF) -> None:
    """Paint the ending, or else the first cues, above the agent's head if they fit and otherwise beside it."""
    theme = canvas.theme
    size = int(clamp(world_rect.width() / 36, 9, 12))
    if scene.ending is not None:
        size += 2
        bubbles = [(scene.ending, QColor(theme.danger if scene.died else theme.good), theme.on_accent)]
    else:
        styles = [(QColor(_CUE_COLOR), _FEATURE_COLOR), (mix(theme.panel, _CUE_COLOR, 0.3), theme.text)]
        cues = town_of(scene).cues[: _MAX_CUES if min(world_rect.width(), world_rect.height()) > 420 else 1]
        bubbles = [(cue.replace("_", " "), *style) for cue, style in zip(cues, styles, strict=False)]

    height, clearance = 1.7 * size, _HALO_RADIUS * pose.radius + 3
    pitch = height + 2
    widths = [min(canvas.fonts.text_width(text, size, True) + 1.4 * size, 22 * size) for text, *_ in bubbles]
    x, top = pose.center.x(), pose.center.y() - clearance - pitch * len(bubbles)
    available = QRectF(world_rect)
    if top < world_rect.top():
        top = max(world_rect.top(), pose.center.y() - pitch * len(bubbles) / 2)
        if x + clearance + max(widths, default=0) <= world_rect.right() or x < world_rect.center().x():
            available.setLeft(x + clearance)
        else:
            available.setRight(x - max(clearance, pose.tile_width))
    for row, (preferred_width, (text, fill, text_color)) in enumerate(zip(widths, bubbles, strict=True)):
        width = min(preferred_width, available.width())
        box = QRectF(
            clamp(x - width / 2, available.left(), available.right() - width), top + row * pitch, width, height
        )
        canvas.pill(box, fill)
        canvas.text(box.adjusted(0.5 * size, 0, -0.5 * size, 0), text, size, text_color, CENTER, bold=True)
