"""The Weights view: one layer's weights, their histogram, and their change between two checkpoints."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QSizePolicy

from worldloom.analysis.anatomy import Anatomy, layer_name
from worldloom_studio.commands import Commands
from worldloom_studio.controls import ElidedLabel, Picker, column, menu_text, row
from worldloom_studio.models.inspect.brain.weighing import Weighed, Weighing
from worldloom_studio.models.inspect.inspection import Subject
from worldloom_studio.models.inspect.pursuit import Pursuit
from worldloom_studio.models.wording import compact, signed
from worldloom_studio.panels.inspect.heat_map import HeatMap, Picture, Sheet
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.render import heat
from worldloom_studio.render.canvas import CENTER, LEFT, RIGHT, Canvas


class WeightsView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.weighing: Weighing | None = None
        self._layers: dict[str, str] = {}
        self._pursuit = Pursuit[Weighed](self.inspection)
        self._pickers = {"layer": Picker("Layer"), "at": Picker("Weights of"), "since": Picker("Change since")}
        for field, picker in self._pickers.items():
            picker.picked.connect(partial(self._choose, field))
            picker.menu().aboutToShow.connect(self._offer)
            picker.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
            picker.setMinimumWidth(70)
        self.map, self.histogram = HeatMap("Weights", "From {row} to {column}"), Histogram()
        self.summary = ElidedLabel("small")
        self.setLayout(layout := column(self.map, self.histogram, self.summary, gap=5))
        layout.insertLayout(0, row(*self._pickers.values(), None))
        layout.setStretch(1, 1)

    def open_layer(self, key: str) -> None:
        self._choose("layer", key)
        self.map.setFocus()

    def show_subject(self, subject: Subject) -> None:
        parts = Anatomy.of(subject.episode.policy.network).parts
        self._layers = {part.key: menu_text(layer_name(part.key)) for part in parts if part.kind != "input"}
        last = self.weighing
        is_same_run = last and last.subject.run.path == subject.run.path
        self.weighing = (
            replace(last, subject=subject) if last and is_same_run else Weighing(subject, next(iter(self._layers)))
        )
        self._offer()

    def refresh(self) -> None:
        super().refresh()
        assert self.weighing
        weighed = self._pursuit.latest(self.weighing.subject.run.path, self.weighing, partial(_weigh, self.weighing))
        if weighed is not self.histogram.weighed:
            self.histogram.show_counts(weighed)
            self.map.show_sheet(_sheet(weighed) if weighed else None)
        summary = weighed.summary if weighed else "These weights cannot be read."
        self.summary.setText(summary if self._pursuit.is_current else "Reading the weights…")

    def _choose(self, field: str, choice: object) -> None:
        assert self.weighing
        self.weighing = replace(self.weighing, **{field: choice})  # type: ignore[arg-type]
        self._offer()
        self.refresh()

    def _offer(self) -> None:
        """Fill the pickers, dropping a selected checkpoint that training has since deleted."""
        assert self.weighing
        kept = {
            saved.steps: f"Checkpoint at {saved.steps:,} steps" for saved in self.weighing.subject.run.checkpoints()
        }
        at, since = (steps if steps in kept else None for steps in (self.weighing.at, self.weighing.since))
        self.weighing = replace(self.weighing, at=at, since=since)
        steps = self.weighing.subject.steps if at is None else at
        self._pickers["layer"].offer(self._layers, self.weighing.layer)
        self._pickers["at"].offer({None: "The weights that play this episode", **kept}, at, f"At {compact(steps)}")
        label = "Compare" if since is None else f"Change since {compact(since)}"
        self._pickers["since"].offer({None: "Show the weights themselves", **kept}, since, label)


class Histogram(Picture):
    """A histogram of the weights, drawn above the colour scale so that it is also the heat map's legend."""

    def __init__(self) -> None:
        super().__init__("Histogram of the weights")
        self.weighed: Weighed | None = None
        self.setFixedHeight(52)

    def show_counts(self, weighed: Weighed | None) -> None:
        self.weighed = weighed
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if not self.weighed:
            return
        counts, limit, floor = self.weighed.counts, self.weighed.limit, rect.bottom() - 21
        width = rect.width() / len(counts)
        for index, count in enumerate(counts.tolist()):
            height = max(floor * count / counts.max(), 1 if count else 0)
            canvas.box(QRectF(index * width + 0.5, floor - height, width - 1, height), canvas.theme.wall, 1)
        heat.paint_heat(canvas, QRectF(0, floor + 2, rect.width(), 5), np.linspace(-1, 1, 255)[None], 1)
        line = QRectF(0, floor + 9, rect.width(), 12)
        for text, side in ((f"≤ −{limit:.3g}", LEFT), ("0", CENTER), (f"≥ +{limit:.3g}", RIGHT)):
            canvas.text(line, text, 10, canvas.theme.muted, side)

    def tip_at(self, point: QPointF) -> str:
        if not self.weighed:
            return ""
        counts = self.weighed.counts
        index = min(int(point.x() / self.width() * len(counts)), len(counts) - 1)
        return f"{counts[index]:,} near {signed(self.weighed.limit * ((2 * index + 1) / len(counts) - 1))}"


def _weigh(weighing: Weighing) -> Weighed:
    table, summary = weighing.table()
    limit = heat.limit_of(table.values)
    return Weighed(table, summary, limit, table.histogram(limit))


def _sheet(weighed: Weighed) -> Sheet:
    return Sheet(weighed.table.values, weighed.limit, weighed.table.rows, weighed.table.columns)
