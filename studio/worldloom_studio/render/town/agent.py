"""Paint a town's agent: its face, and the speech bubbles with its cues or its ending."""

from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor

from worldloom.worlds.scene import Scene
from worldloom_studio.render.canvas import CENTER, Canvas, clamp, mix, square, translucent
from worldloom_studio.render.town.stage import town_of

_SKIN, _FEATURES, _PALLOR = "#ffffff", "#161a23", "#9aa3b5"
_CUE = "#f0b948"
_HALO = 1.42
_MOST_CUES = 2


@dataclass(frozen=True)
class Pose:
    """Where and how large the agent is drawn on screen."""

    center: QPointF
    radius: float
    gaze: QPointF = field(default_factory=QPointF)
    """Where the face is turned, as a vector of length up to 1."""
    perch: float = 0.0
    """The width of the tile on whose top right corner the agent stands, or 0."""


def paint_agent(canvas: Canvas, pose: Pose, scene: Scene) -> None:
    theme = canvas.theme
    aura = theme.accent if scene.ending is None else theme.danger if scene.died else theme.good
    with canvas.saved():
        canvas.painter.translate(pose.center)
        canvas.painter.scale(pose.radius, pose.radius)
        canvas.disc(QPointF(), _HALO, translucent(aura, 0.34))
        canvas.disc(QPointF(), 1.07, aura)
        canvas.disc(QPointF(), 1, _PALLOR if scene.died else _SKIN)
        canvas.painter.translate(pose.gaze * 0.2)
        _paint_face(canvas, scene)


def _paint_face(canvas: Canvas, scene: Scene) -> None:
    """Paint the eyes and mouth, in units of the head's radius."""
    for eye in (QPointF(-0.34, -0.16), QPointF(0.34, -0.16)):
        if scene.died:
            box = square(eye, 0.3)
            cross = [QLineF(box.topLeft(), box.bottomRight()), QLineF(box.topRight(), box.bottomLeft())]
            canvas.stroke(_FEATURES, 0.12).drawLines(cross)
        elif scene.ending is not None:
            canvas.stroke(_FEATURES, 0.12).drawArc(square(eye + QPointF(0, 0.08), 0.34), 0, 180 * 16)
        else:
            canvas.disc(eye, 0.15, _FEATURES)
    painter = canvas.stroke(_FEATURES, 0.1)
    if scene.died:
        painter.drawArc(QRectF(-0.3, 0.34, 0.6, 0.5), 30 * 16, 120 * 16)
    elif scene.ending is not None:
        painter.drawArc(QRectF(-0.4, -0.1, 0.8, 0.66), 200 * 16, 140 * 16)
    elif town_of(scene).cues:
        painter.drawLine(QLineF(-0.18, 0.38, 0.18, 0.38))
    else:
        painter.drawArc(QRectF(-0.28, 0.02, 0.56, 0.42), 215 * 16, 110 * 16)


def paint_bubbles(canvas: Canvas, pose: Pose, scene: Scene, stage: QRectF) -> None:
    """Paint the ending, or else the first cues, above the agent's head if they fit and otherwise beside it."""
    theme = canvas.theme
    size = int(clamp(stage.width() / 36, 9, 12))
    if scene.ending is not None:
        size += 2
        bubbles = [(scene.ending, QColor(theme.danger if scene.died else theme.good), theme.on_accent)]
    else:
        styles = [(QColor(_CUE), _FEATURES), (mix(theme.panel, _CUE, 0.3), theme.text)]
        cues = town_of(scene).cues[: _MOST_CUES if min(stage.width(), stage.height()) > 420 else 1]
        bubbles = [(cue.replace("_", " "), *style) for cue, style in zip(cues, styles, strict=False)]

    height, clearance = 1.7 * size, _HALO * pose.radius + 3
    pitch = height + 2
    widths = [min(canvas.type.width(text, size, True) + 1.4 * size, 22 * size) for text, *_ in bubbles]
    x, top = pose.center.x(), pose.center.y() - clearance - pitch * len(bubbles)
    room = QRectF(stage)
    if top < stage.top():
        top = max(stage.top(), pose.center.y() - pitch * len(bubbles) / 2)
        if x + clearance + max(widths, default=0) <= stage.right() or x < stage.center().x():
            room.setLeft(x + clearance)
        else:
            room.setRight(x - max(clearance, pose.perch))
    for row, (wanted, (text, fill, ink)) in enumerate(zip(widths, bubbles, strict=True)):
        width = min(wanted, room.width())
        box = QRectF(clamp(x - width / 2, room.left(), room.right() - width), top + row * pitch, width, height)
        canvas.pill(box, fill)
        canvas.text(box.adjusted(0.5 * size, 0, -0.5 * size, 0), text, size, ink, CENTER, bold=True)
