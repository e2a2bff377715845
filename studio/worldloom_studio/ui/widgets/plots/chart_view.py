"""A curve plot with its legend, shown on screen or saved as PNG or SVG."""

import html
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QLabel, QSizePolicy, QWidget

from worldloom.errors import WorldloomError
from worldloom.ownership import write_export
from worldloom_studio.models.formatting import elide
from worldloom_studio.models.plots.chart import Chart, ChartLine
from worldloom_studio.theme import Theme
from worldloom_studio.ui.widgets.controls import Button, Label, vbox
from worldloom_studio.ui.widgets.plots.plot import CurvePlot
from worldloom_studio.ui.widgets.style import apply_theme

IMAGE_SUFFIXES = (".png", ".svg")

_IMAGE_SIZE = QSize(800, 450)
_PIXELS_PER_POINT = 2
_MAX_NAME_LENGTH = 28


class ChartView(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.plot = CurvePlot(name)
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.legend.setProperty("tone", "small")
        self.legend.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(layout := vbox(self.plot, self.legend, spacing=2))
        layout.setStretch(0, 1)

    def set_chart(self, chart: Chart) -> None:
        self.plot.set_chart(chart)
        self.legend.setVisible(chart.has_legend)
        self.legend.setText(" &nbsp; ".join([*map(_legend_entry, chart.lines), html.escape(chart.legend_note)]))

    def save(self, path: Path, theme: Theme) -> None:
        """Save the visible range, under the chart's title, as an image whose size does not depend on the window."""
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            raise WorldloomError(f"A plot is saved as {' or '.join(IMAGE_SUFFIXES)}, not as {path.name}.")
        page, view, buffer = QWidget(), ChartView(""), QBuffer()
        page.setObjectName("page")
        page.setLayout(layout := vbox(Label(self.plot.chart.title, "title"), view, margins=(16, 12, 16, 12)))
        layout.setStretch(1, 1)
        page.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        page.setFixedSize(_IMAGE_SIZE)
        apply_theme(page, theme)
        is_svg = path.suffix.lower() == ".svg"
        view.plot.zoom, view.plot.pixel_ratio = self.plot.zoom, 1 if is_svg else _PIXELS_PER_POINT
        view.plot.setAntialiasing(True)
        view.plot.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)  # or the background is a bitmap
        view.set_chart(self.plot.chart)
        view.legend.show()
        for button in view.findChildren(Button):
            button.hide()
        page.show()
        (_write_svg if is_svg else _write_png)(page, buffer)
        page.hide()
        page.deleteLater()
        write_export(path, bytes(buffer.data().data()))


def _write_png(page: QWidget, buffer: QBuffer) -> None:
    image = QImage(_IMAGE_SIZE * _PIXELS_PER_POINT, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PIXELS_PER_POINT)
    page.render(image)
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # The stubs ask for bytes, which PySide refuses.


def _write_svg(page: QWidget, buffer: QBuffer) -> None:
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # The default, SVG Tiny, cannot clip a zoomed curve.
    generator.setOutputDevice(buffer)
    generator.setResolution(page.logicalDpiX())
    generator.setSize(_IMAGE_SIZE)
    generator.setViewBox(page.rect())
    with QPainter(generator) as painter:
        page.render(painter, QPoint())


def _legend_entry(line: ChartLine) -> str:
    name = elide(line.label, _MAX_NAME_LENGTH)
    seeds = f" ({len(line.curves)} seeds)" if len(line.curves) > 1 else ""
    return f"<span style='color: {line.color}'>●</span>&nbsp;{html.escape(name + seeds).replace(' ', '&nbsp;')}"
