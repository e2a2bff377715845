"""Paint a Gymnasium environment: its rendered image, or else its observation as bars."""

from dataclasses import replace

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QBrush, QImage, QPainter, QTransform

from worldloom.worlds.scene import GymStage, Picture, Scene
from worldloom_studio.render.canvas import CENTER, RIGHT, CachedLayer, Canvas, clamp, inset, mix
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.gauges import GaugeGrid, GaugePainter
from worldloom_studio.render.world_painter import WorldPainter

_BARS_ASPECT = 4.0
"""The aspect ratio of the bars, which is so wide that nothing is put beside them."""
_CAPTION_HEIGHT = 30
_RADIUS = 8
_MAX_SMOOTH_SCALE = 4
"""A picture that is magnified more than this shows its pixels, rather than a blur."""


class GymPainter(WorldPainter):
    def __init__(self) -> None:
        self._picture_layer = CachedLayer()
        self._gauge_painter = GaugePainter()

    def aspect_ratio(self, frame: Frame) -> float:
        picture = _gym_stage_of(frame.scene).picture
        return picture.width / picture.height if picture else _BARS_ASPECT

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        stage = _gym_stage_of(frame.scene)
        line_height = _CAPTION_HEIGHT if rect.height() > 150 else 0
        footer_height = 2 * line_height if stage.note else line_height
        available = rect.adjusted(0, 0, 0, -footer_height)
        if stage.picture:
            target = self._paint_picture(canvas, available, stage.picture)
        else:
            target = self._paint_bars(canvas, available, frame)
        if line_height:
            _paint_caption(canvas, QRectF(target.x(), target.bottom(), target.width(), line_height), frame.scene)
            note = QRectF(rect.x(), target.bottom() + line_height, rect.width(), line_height)
            canvas.text(note, stage.note, 13 if rect.width() > 480 else 11, canvas.theme.muted, CENTER)

    def _paint_picture(self, canvas: Canvas, available: QRectF, picture: Picture) -> QRectF:
        size = QSizeF(picture.width, picture.height).scaled(available.size(), Qt.AspectRatioMode.KeepAspectRatio)
        target = QRectF(0, 0, size.width(), size.height())
        target.moveCenter(available.center())

        def draw(canvas: Canvas) -> None:
            scale, rgb = target.width() / picture.width, picture.rgb()
            brush = QBrush(QImage(rgb, picture.width, picture.height, 3 * picture.width, QImage.Format.Format_RGB888))
            brush.setTransform(QTransform(scale, 0, 0, scale, target.x(), target.y()))
            with canvas.saved_state():
                canvas.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, scale < _MAX_SMOOTH_SCALE)
                canvas.stroke(canvas.theme.line, 1).setBrush(brush)
                canvas.painter.drawRoundedRect(inset(target, 1), _RADIUS, _RADIUS)

        self._picture_layer.paint(canvas, target, picture, draw)
        return target

    def _paint_bars(self, canvas: Canvas, available: QRectF, frame: Frame) -> QRectF:
        margin = clamp(0.04 * available.width(), 6, 24)
        width = min(available.width(), 900) - 2 * margin
        bars = _gym_stage_of(frame.scene).bars
        grid = GaugeGrid.fit(len(bars), width, available.height() - 2 * margin, columns=1, row_height=44)
        target = QRectF(0, 0, width + 2 * margin, grid.height + 2 * margin)
        target.moveCenter(available.center())
        canvas.rounded_rect(target, mix(canvas.theme.panel, canvas.theme.raised, 0.3), _RADIUS)
        now, before = (replace(scene, gauges=_gym_stage_of(scene).bars) for scene in (frame.scene, frame.start_scene))
        self._gauge_painter.paint(canvas, inset(target, margin), grid, replace(frame, scene=now, previous=before))
        return target


def _gym_stage_of(scene: Scene) -> GymStage:
    assert isinstance(scene.stage, GymStage)
    return scene.stage


def _paint_caption(canvas: Canvas, rect: QRectF, scene: Scene) -> None:
    theme, return_text = canvas.theme, f"Return {_gym_stage_of(scene).score:z,.1f}"
    canvas.text(rect, return_text, 14, theme.text, bold=True)
    if scene.ending:
        ending_rect = rect.adjusted(canvas.fonts.text_width(return_text, 14, True) + 12, 0, 0, 0)
        canvas.text(
            ending_rect, scene.ending.capitalize(), 14, theme.danger if scene.died else theme.accent, RIGHT, bold=True
        )
