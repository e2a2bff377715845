"""The Reward tab's plots: the reward against a meter, and each term's contribution to a sample episode."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from worldloom.worlds.reward_curve import RewardCurve
from worldloom_studio.models.design.reward.preview import RewardPreview, RewardPreviewModel
from worldloom_studio.models.design.reward.summaries import term_titles
from worldloom_studio.models.formatting import elide, format_signed, join_dotted, pluralise
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.plots.chart import Chart, ChartLine
from worldloom_studio.models.plots.curve import Curve
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.reward.term_bars import TermBar, TermBars, term_color
from worldloom_studio.ui.widgets.controls import (
    Button,
    ElidedLabel,
    Label,
    Picker,
    hbox,
    menu_text,
    set_style_property,
    vbox,
)
from worldloom_studio.ui.widgets.editor_widgets import container
from worldloom_studio.ui.widgets.panel import Placeholder
from worldloom_studio.ui.widgets.plots.plot import CurvePlot
from worldloom_studio.ui.workspace.navigation import Navigation
from worldloom_studio.ui.world.world_view import show_world_placeholder

_OTHER_METER_LEVELS = {
    level: f"Others at {level:g}" if level else "Others as they start" for level in (None, 1, 0.75, 0.5, 0.25)
}
_MAX_LINES = 8


class _MeterPlot(CurvePlot):
    def tooltip_at(self, point: QPointF) -> str:
        value = min(max(self._step_at(point), 0), 1)
        lines = zip(self.chart.lines, self.series, strict=True)
        rewards = (f"{line.label}: {np.interp(value, points.steps, points.values):.3g}" for line, points in lines)
        return "\n".join([f"{self.chart.title} at {value:.2f}", *rewards])


class RewardPlots(QWidget):
    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        jobs: JobManager,
        training: TrainingModel,
        navigation: Navigation,
    ) -> None:
        super().__init__()
        self._workspace, self._engine, self._training = workspace, engine, training
        self._shown_state: object = None
        self.model = RewardPreviewModel(workspace, engine, jobs, training)
        self.meter_plot, self.episode_plot = (
            _MeterPlot("Reward against the meter"),
            CurvePlot("Reward over the sample episode"),
        )
        self.term_bars = TermBars("Each term's share of the episode", ("share", "total"), max_rows=5)
        self.episode_summary, self._note = ElidedLabel("small"), ElidedLabel("small")
        self._meter_picker, self._level_picker = Picker("Meter to plot against"), Picker("Other meters")
        self._meter_picker.picked.connect(lambda meter: workspace.execute(lambda: self.model.plot_against(meter)))
        self._level_picker.picked.connect(
            lambda level: workspace.execute(lambda: self.model.set_other_meters_level(level))
        )
        another = Button("Another episode", "dice-5-outline", "quiet", icon_only=True)
        another.clicked.connect(lambda: workspace.execute(self.model.next_episode))

        meter_layout = vbox(self.meter_plot, self._note, 4, spacing=2)
        meter_layout.insertLayout(
            0, hbox(Label("Against", "title"), self._meter_picker, None, self._level_picker, margins=(0, 4, 0, 4))
        )
        self._meter_pane = container(meter_layout)
        layout = vbox(self._meter_pane, self.episode_summary, self.episode_plot, self.term_bars, spacing=2)
        layout.insertLayout(1, hbox(Label("A sample episode", "title"), None, another))
        layout.setStretchFactor(self._meter_pane, 4)
        layout.setStretchFactor(self.episode_plot, 3)
        self._placeholder = Placeholder(container(layout), navigation.show_problems)
        self.setLayout(vbox(self._placeholder))
        self.setMinimumWidth(224)  # Or a picker's long text would push the neighbouring panels aside for good.

    def showEvent(self, event: QShowEvent) -> None:
        self.model.use_latest_policy()

    def refresh(self) -> None:
        self.model.poll()
        preview, theme = self.model.preview, self._workspace.theme
        if preview is None and self._engine.succeeded and self._workspace.checker.universe:
            self._placeholder.show_message("Playing a sample episode.", busy=True)
        elif preview is None:
            show_world_placeholder(self._placeholder, self._engine, self._training)
        elif self._shown_state != (preview, theme):
            self._shown_state = preview, theme
            self._show_preview(preview)
            self._placeholder.show_content()

    def _show_preview(self, preview: RewardPreview) -> None:
        titles = term_titles(preview.universe)
        self._meter_pane.setVisible(preview.response is not None)
        if preview.response:
            self._show_reward_curve(preview.response, preview.universe.contents()["meters"], titles)
        self._show_sample(preview, titles)

    def _show_reward_curve(self, reward_curve: RewardCurve, meters: list[str], titles: list[str]) -> None:
        self._meter_picker.set_choices(
            {name: menu_text(name) for name in meters}, reward_curve.meter, elide(reward_curve.meter, 12)
        )
        level = self.model.other_meters_level
        self._level_picker.set_choices(_OTHER_METER_LEVELS, level, "Others" if level is None else f"Others {level:g}")
        self._level_picker.setVisible(len(meters) > 1)
        self.meter_plot.set_chart(
            Chart(reward_curve.meter, self._lines(titles, reward_curve.values, reward_curve.terms))
        )
        self._note.setText("One step spent waiting." + " Death pays 0." * bool(reward_curve.terminated.any()))

    def _show_sample(self, preview: RewardPreview, titles: list[str]) -> None:
        sample, theme = preview.sample, self._workspace.theme
        steps = len(sample.terms)
        self.episode_plot.set_chart(Chart("", self._lines(titles, np.arange(1, steps + 1), sample.terms)))
        length_text = f"{pluralise(steps, 'step')}, {sample.ending}" if sample.ending else f"the first {steps:,} steps"
        self.episode_summary.setText(
            "From before the pack had errors" if preview.is_stale else join_dotted(preview.player, length_text)
        )
        set_style_property(self.episode_summary, "alert", "warning" if preview.is_stale else "")
        bars = [
            TermBar(title, term_color(theme, index), fraction, (f"{fraction:.0%}", format_signed(total)))
            for index, (title, fraction, total) in enumerate(
                zip(titles, sample.term_fractions, sample.totals, strict=True)
            )
        ]
        total_bar = TermBar("Total", theme.text, None, ("", format_signed(sample.totals.sum())))
        self.term_bars.set_bars([*bars, total_bar] if bars[1:] else bars, theme)

    def _lines(self, titles: list[str], xs: np.ndarray, terms: np.ndarray) -> tuple[ChartLine, ...]:
        """Return a line for each of the largest nonzero terms, and one for the total if there are several."""
        theme, magnitudes = self._workspace.theme, np.abs(terms).sum(axis=0)
        nonzero = sorted(index for index in np.argsort(-magnitudes)[:_MAX_LINES] if magnitudes[index]) or [0]
        lines = [(titles[index], term_color(theme, index), terms[:, index]) for index in nonzero]
        total = [("Total", theme.text, terms.sum(axis=1))] * (len(lines) > 1)
        return tuple(ChartLine(name, color, (Curve().extended(xs, values),)) for name, color, values in total + lines)
