"""The Weights view: one layer's weights, their histogram, and their change between two checkpoints."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QSizePolicy

from worldloom.analysis.network.layer_graph import layer_name
from worldloom.analysis.weights import weight_keys
from worldloom_studio.models.formatting import format_compact, format_signed
from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.models.inspect.network.weights import WeightsModel, WeightsSummary
from worldloom_studio.models.inspect.throttled_job import ThrottledJob
from worldloom_studio.render import colormap
from worldloom_studio.render.canvas import CENTER, LEFT, RIGHT, Canvas
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.network.heat_map import HeatMap, HeatMapMatrix
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget
from worldloom_studio.ui.widgets.controls import ElidedLabel, Picker, hbox, menu_text, vbox


class WeightsView(InspectView):
    def __init__(self, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__(inspection, inspect_commands)
        self.model: WeightsModel | None = None
        self._layer_labels: dict[str, str] = {}
        self._job = ThrottledJob[WeightsSummary](self.inspection)
        self._pickers = {"layer": Picker("Layer"), "at": Picker("Weights of"), "since": Picker("Change since")}
        for field, picker in self._pickers.items():
            picker.picked.connect(partial(self._select, field))
            picker.menu().aboutToShow.connect(self._update_pickers)
            picker.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
            picker.setMinimumWidth(70)
        self.heat_map, self.histogram = HeatMap("Weights", "From {row} to {column}"), WeightHistogram()
        self.summary = ElidedLabel("small")
        self.setLayout(layout := vbox(self.heat_map, self.histogram, self.summary, spacing=5))
        layout.insertLayout(0, hbox(*self._pickers.values(), None))
        layout.setStretch(1, 1)

    def open_layer(self, key: str) -> None:
        """Show a layer's weights. A plug-in encoder has many parameters, and opens at the first."""
        self._select("layer", key if key in self._layer_labels else next(iter(self._layer_labels)))
        self.heat_map.setFocus()

    def on_episode_changed(self, inspected: InspectedEpisode) -> None:
        self._layer_labels = {key: menu_text(layer_name(key)) for key in weight_keys(inspected.episode.policy)}
        last = self.model
        is_same_run = last and last.inspected.run.path == inspected.run.path
        self.model = (
            replace(last, inspected=inspected)
            if last and is_same_run
            else WeightsModel(inspected, next(iter(self._layer_labels)))
        )
        self._update_pickers()

    def refresh(self) -> None:
        super().refresh()
        assert self.model
        weights_summary = self._job.latest(
            self.model.inspected.run.path, self.model, partial(_read_weights, self.model)
        )
        if weights_summary is not self.histogram.summary:
            self.histogram.set_summary(weights_summary)
            self.heat_map.set_matrix(_to_matrix(weights_summary) if weights_summary else None)
        summary = weights_summary.summary if weights_summary else "These weights cannot be read."
        self.summary.setText(summary if self._job.is_current else "Reading the weights…")

    def _select(self, field: str, choice: object) -> None:
        assert self.model
        self.model = replace(self.model, **{field: choice})  # type: ignore[arg-type]
        self._update_pickers()
        self.refresh()

    def _update_pickers(self) -> None:
        """Fill the pickers, dropping a selected checkpoint that training has since deleted."""
        assert self.model
        checkpoints = {
            checkpoint.steps: f"Checkpoint at {checkpoint.steps:,} steps"
            for checkpoint in self.model.inspected.run.checkpoints()
        }
        at, since = (steps if steps in checkpoints else None for steps in (self.model.at, self.model.since))
        self.model = replace(self.model, at=at, since=since)
        steps = self.model.inspected.steps if at is None else at
        self._pickers["layer"].set_choices(self._layer_labels, self.model.layer)
        self._pickers["at"].set_choices(
            {None: "The weights that play this episode", **checkpoints}, at, f"At {format_compact(steps)}"
        )
        label = "Compare" if since is None else f"Change since {format_compact(since)}"
        self._pickers["since"].set_choices({None: "Show the weights themselves", **checkpoints}, since, label)


class WeightHistogram(CanvasWidget):
    """A histogram of the weights, drawn above the colour scale so that it is also the heat map's legend."""

    def __init__(self) -> None:
        super().__init__("Histogram of the weights")
        self.summary: WeightsSummary | None = None
        self.setFixedHeight(52)

    def set_summary(self, weights_summary: WeightsSummary | None) -> None:
        self.summary = weights_summary
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if not self.summary:
            return
        counts, limit, baseline = self.summary.histogram, self.summary.limit, rect.bottom() - 21
        width = rect.width() / len(counts)
        for index, count in enumerate(counts.tolist()):
            height = max(baseline * count / counts.max(), 1 if count else 0)
            canvas.rounded_rect(QRectF(index * width + 0.5, baseline - height, width - 1, height), canvas.theme.wall, 1)
        colormap.paint_heatmap(canvas, QRectF(0, baseline + 2, rect.width(), 5), np.linspace(-1, 1, 255)[None], 1)
        label_rect = QRectF(0, baseline + 9, rect.width(), 12)
        for text, alignment in ((f"≤ −{limit:.3g}", LEFT), ("0", CENTER), (f"≥ +{limit:.3g}", RIGHT)):
            canvas.text(label_rect, text, 10, canvas.theme.muted, alignment)

    def tooltip_at(self, point: QPointF) -> str:
        if not self.summary:
            return ""
        counts = self.summary.histogram
        index = min(int(point.x() / self.width() * len(counts)), len(counts) - 1)
        return f"{counts[index]:,} near {format_signed(self.summary.limit * ((2 * index + 1) / len(counts) - 1))}"


def _read_weights(model: WeightsModel) -> WeightsSummary:
    table, summary = model.table()
    limit = colormap.color_limit(table.values)
    return WeightsSummary(table, summary, limit, table.histogram(limit))


def _to_matrix(weights_summary: WeightsSummary) -> HeatMapMatrix:
    return HeatMapMatrix(
        weights_summary.table.values, weights_summary.limit, weights_summary.table.rows, weights_summary.table.columns
    )
