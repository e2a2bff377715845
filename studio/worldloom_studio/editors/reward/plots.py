"""The Reward tab's plots: the reward against a meter, and each term's contribution to a sample episode."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from worldloom.analysis.rewards import Response
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, Label, Picker, column, menu_text, row, set_look
from worldloom_studio.editors.parts import holder
from worldloom_studio.models.chart import Chart, Line
from worldloom_studio.models.curve import Curve
from worldloom_studio.models.reward.accounts import term_titles
from worldloom_studio.models.reward.probe import Probe, Reading
from worldloom_studio.models.wording import counted, dotted, shorter, signed
from worldloom_studio.panels.panel import Promise
from worldloom_studio.panels.plot import Plot
from worldloom_studio.panels.scene_view import explain_absent_world
from worldloom_studio.panels.term_bars import TermBar, TermBars, term_color

_LEVELS = {level: f"Others at {level:g}" if level else "Others as they start" for level in (None, 1, 0.75, 0.5, 0.25)}
_MOST_LINES = 8


class _MeterPlot(Plot):
    def reading_at(self, position: QPointF) -> str:
        value = min(max(self._step_at(position), 0), 1)
        lines = zip(self.chart.lines, self.traces, strict=True)
        paid = (f"{line.label}: {np.interp(value, trace.steps, trace.values):.3g}" for line, trace in lines)
        return "\n".join([f"{self.chart.title} at {value:.2f}", *paid])


class RewardPlots(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands = commands
        self._shown: object = None
        self.probe = Probe(commands.studio)
        self.against, self.episode = _MeterPlot("Reward against the meter"), Plot("Reward over the sample episode")
        self.shares = TermBars("Each term's share of the episode", ("share", "total"), most=5)
        self.story, self._note = ElidedLabel("small"), ElidedLabel("small")
        self._meter, self._others = Picker("Meter to plot against"), Picker("Other meters")
        self._meter.picked.connect(lambda meter: commands.obey(lambda: self.probe.plot_against(meter)))
        self._others.picked.connect(lambda level: commands.obey(lambda: self.probe.hold_others_at(level)))
        another = Button("Another episode", "dice-5-outline", "quiet", icon_only=True)
        another.clicked.connect(lambda: commands.obey(self.probe.another_episode))

        upper = column(self.against, self._note, 4, gap=2)
        upper.insertLayout(0, row(Label("Against", "title"), self._meter, None, self._others, margins=(0, 4, 0, 4)))
        self._upper = holder(upper)
        layout = column(self._upper, self.story, self.episode, self.shares, gap=2)
        layout.insertLayout(1, row(Label("A sample episode", "title"), None, another))
        layout.setStretchFactor(self._upper, 4)
        layout.setStretchFactor(self.episode, 3)
        self._promise = Promise(holder(layout), commands.show_problems)
        self.setLayout(column(self._promise))
        self.setMinimumWidth(224)  # Or a picker's long text would push the neighbouring panels aside for good.

    def showEvent(self, event: QShowEvent) -> None:
        self.probe.catch_up()

    def refresh(self) -> None:
        self.probe.poll()
        reading, theme = self.probe.reading, self._commands.studio.theme
        if reading is None and self._commands.studio.engine.succeeded and self._commands.studio.checker.universe:
            self._promise.say("Playing a sample episode.", busy=True)
        elif reading is None:
            explain_absent_world(self._promise, self._commands)
        elif self._shown != (reading, theme):
            self._shown = reading, theme
            self._show(reading)
            self._promise.keep()

    def _show(self, reading: Reading) -> None:
        titles = term_titles(reading.universe)
        self._upper.setVisible(reading.response is not None)
        if reading.response:
            self._show_response(reading.response, reading.universe.contents()["meters"], titles)
        self._show_sample(reading, titles)

    def _show_response(self, response: Response, meters: list[str], titles: list[str]) -> None:
        self._meter.offer({name: menu_text(name) for name in meters}, response.meter, shorter(response.meter, 12))
        level = self.probe.others
        self._others.offer(_LEVELS, level, "Others" if level is None else f"Others {level:g}")
        self._others.setVisible(len(meters) > 1)
        self.against.draw(Chart(response.meter, self._lines(titles, response.values, response.terms)))
        self._note.setText("One step spent waiting." + " Death pays 0." * bool(response.deadly.any()))

    def _show_sample(self, reading: Reading, titles: list[str]) -> None:
        sample, theme = reading.sample, self._commands.studio.theme
        steps = len(sample.terms)
        self.episode.draw(Chart("", self._lines(titles, np.arange(1, steps + 1), sample.terms)))
        lived = f"{counted(steps, 'step')}, {sample.ending}" if sample.ending else f"the first {steps:,} steps"
        self.story.setText("From before the pack had errors" if reading.is_stale else dotted(reading.player, lived))
        set_look(self.story, "alert", "warning" if reading.is_stale else "")
        bars = [
            TermBar(title, term_color(theme, index), share, (f"{share:.0%}", signed(total)))
            for index, (title, share, total) in enumerate(zip(titles, sample.shares, sample.totals, strict=True))
        ]
        whole = TermBar("Total", theme.text, None, ("", signed(sample.totals.sum())))
        self.shares.show_bars([*bars, whole] if bars[1:] else bars, theme)

    def _lines(self, titles: list[str], across: np.ndarray, terms: np.ndarray) -> tuple[Line, ...]:
        """Return a line for each of the largest nonzero terms, and one for the total if there are several."""
        theme, sizes = self._commands.studio.theme, np.abs(terms).sum(axis=0)
        paying = sorted(index for index in np.argsort(-sizes)[:_MOST_LINES] if sizes[index]) or [0]
        lines = [(titles[index], term_color(theme, index), terms[:, index]) for index in paying]
        total = [("Total", theme.text, terms.sum(axis=1))] * (len(lines) > 1)
        return tuple(Line(name, color, (Curve().extended(across, values),)) for name, color, values in total + lines)
