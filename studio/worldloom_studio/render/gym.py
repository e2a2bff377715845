"""Paint a Gymnasium environment: its rendered image, or else its observation as bars."""

from dataclasses import replace
from typing import ClassVar

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QImage, QPainter, QTransform

from worldloom.worlds.scene import GymStage, Picture, Scene
from worldloom_studio.render.canvas import CENTER, RIGHT, Canvas, Layer, clamp, inset, mix
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.readouts import GaugeGrid, GaugePainter

_BARS_ASPECT = 4.0
"""The aspect ratio of the bars, which is so wide that nothing is put beside them."""
_CAPTION_HEIGHT = 30
_RADIUS = 8
_BLOCKY = 4
"""A picture that is magnified more than this shows its pixels, rather than a blur."""


class GymPainter:
    has_caption: ClassVar[bool] = False

    def __init__(self) -> None:
        self._picture = Layer()
        self._bars = GaugePainter()

    def aspect(self, frame: Frame) -> float:
        picture = _stage(frame.scene).picture
        return picture.width / picture.height if picture else _BARS_ASPECT

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        stage = _stage(frame.scene)
        line = _CAPTION_HEIGHT if rect.height() > 150 else 0
        below = 2 * line if stage.note else line
        room = rect.adjusted(0, 0, 0, -below)
        if stage.picture:
            shown = self._paint_picture(canvas, room, stage.picture)
        else:
            shown = self._paint_bars(canvas, room, frame)
        if line:
            _paint_caption(canvas, QRectF(shown.x(), shown.bottom(), shown.width(), line), frame.scene)
            note = QRectF(rect.x(), shown.bottom() + line, rect.width(), line)
            canvas.text(note, stage.note, 13 if rect.width() > 480 else 11, canvas.theme.muted, CENTER)

    def _paint_picture(self, canvas: Canvas, room: QRectF, picture: Picture) -> QRectF:
        size = QSizeF(picture.width, picture.height).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        shown = QRectF(0, 0, size.width(), size.height())
        shown.moveCenter(room.center())

        def draw(canvas: Canvas) -> None:
            scale, rgb = shown.width() / picture.width, picture.rgb()
            brush = QBrush(QImage(rgb, picture.width, picture.height, 3 * picture.width, QImage.Format.Format_RGB888))
            brush.setTransform(QTransform(scale, 0, 0, scale, shown.x(), shown.y()))
            with canvas.saved():
                canvas.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, scale < _BLOCKY)
                canvas.stroke(canvas.theme.line, 1).setBrush(brush)
                canvas.painter.drawRoundedRect(inset(shown, 1), _RADIUS, _RADIUS)

        self._picture.paint(canvas, shown, picture, draw)
        return shown

    def _paint_bars(self, canvas: Canvas, room: QRectF, frame: Frame) -> QRectF:
        margin = clamp(0.04 * room.width(), 6, 24)
        width = min(room.width(), 900) - 2 * margin
        bars = _stage(frame.scene).bars
        grid = GaugeGrid.fit(len(bars), width, room.height() - 2 * margin, columns=1, row_height=44)
        shown = QRectF(0, 0, width + 2 * margin, grid.height + 2 * margin)
        shown.moveCenter(room.center())
        canvas.box(shown, mix(canvas.theme.panel, canvas.theme.raised, 0.3), _RADIUS)
        now, before = (replace(scene, gauges=_stage(scene).bars) for scene in (frame.scene, frame.origin))
        self._bars.paint(canvas, inset(shown, margin), grid, replace(frame, scene=now, previous=before))
        return shown


def _stage(scene: Scene) -> GymStage:
    assert isinstance(scene.stage, GymStage)
    return scene.stage


def _paint_caption(canvas: Canvas, line: QRectF, scene: Scene) -> None:
    theme, score = canvas.theme, f"Return {_stage(scene).score:z,.1f}"
    canvas.text(line, score, 14, theme.text, bold=True)
    if scene.ending:
        rest = line.adjusted(canvas.type.width(score, 14, True) + 12, 0, 0, 0)
        canvas.text(rest, scene.ending.capitalize(), 14, theme.danger if scene.died else theme.accent, RIGHT, bold=True)
