"""A curve plot with its legend, shown on screen or saved as PNG or SVG."""

import html
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QLabel, QSizePolicy, QWidget

from worldloom.errors import WorldloomError
from worldloom.runs.records import write_export
from worldloom_studio.controls import Button, Label, column
from worldloom_studio.models.chart import Chart, Line
from worldloom_studio.models.wording import shorter
from worldloom_studio.panels.plot import Plot
from worldloom_studio.style import apply_theme
from worldloom_studio.theme import Theme

PICTURE_SUFFIXES = (".png", ".svg")

_PICTURE_SIZE = QSize(800, 450)
_PIXELS_PER_POINT = 2
_LONGEST_NAME = 28


class ChartView(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.plot = Plot(name)
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.legend.setProperty("tone", "small")
        self.legend.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(layout := column(self.plot, self.legend, gap=2))
        layout.setStretch(0, 1)

    def draw(self, chart: Chart) -> None:
        self.plot.draw(chart)
        self.legend.setVisible(chart.has_legend)
        self.legend.setText(" &nbsp; ".join([*map(_legend_entry, chart.lines), html.escape(chart.remark)]))

    def save(self, path: Path, theme: Theme) -> None:
        """Save the visible range, under the chart's title, as an image whose size does not depend on the window."""
        if path.suffix.lower() not in PICTURE_SUFFIXES:
            raise WorldloomError(f"A plot is saved as {' or '.join(PICTURE_SUFFIXES)}, not as {path.name}.")
        page, view, content = QWidget(), ChartView(""), QBuffer()
        page.setObjectName("page")
        page.setLayout(layout := column(Label(self.plot.chart.title, "title"), view, margins=(16, 12, 16, 12)))
        layout.setStretch(1, 1)
        page.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        page.setFixedSize(_PICTURE_SIZE)
        apply_theme(page, theme)
        is_svg = path.suffix.lower() == ".svg"
        view.plot.zoom, view.plot.pixel_ratio = self.plot.zoom, 1 if is_svg else _PIXELS_PER_POINT
        view.plot.setAntialiasing(True)
        view.plot.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)  # or the background is a bitmap
        view.draw(self.plot.chart)
        view.legend.show()
        for button in view.findChildren(Button):
            button.hide()
        page.show()
        (_write_svg if is_svg else _write_png)(page, content)
        page.hide()
        page.deleteLater()
        write_export(path, bytes(content.data().data()))


def _write_png(page: QWidget, content: QBuffer) -> None:
    image = QImage(_PICTURE_SIZE * _PIXELS_PER_POINT, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PIXELS_PER_POINT)
    page.render(image)
    image.save(content, "PNG")  # type: ignore[call-overload]  # The stubs ask for bytes, which PySide refuses.


def _write_svg(page: QWidget, content: QBuffer) -> None:
    drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # The default, SVG Tiny, cannot clip a zoomed curve.
    drawing.setOutputDevice(content)
    drawing.setResolution(page.logicalDpiX())
    drawing.setSize(_PICTURE_SIZE)
    drawing.setViewBox(page.rect())
    with QPainter(drawing) as painter:
        page.render(painter, QPoint())


def _legend_entry(line: Line) -> str:
    name = shorter(line.label, _LONGEST_NAME)
    seeds = f" ({len(line.curves)} seeds)" if len(line.curves) > 1 else ""
    return f"<span style='color: {line.color}'>●</span>&nbsp;{html.escape(name + seeds).replace(' ', '&nbsp;')}"
