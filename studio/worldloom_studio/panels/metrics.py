"""Base classes for the panels that show a run's metrics."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, column
from worldloom_studio.models.chart import Chart, Zoom
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.session import Phase
from worldloom_studio.panels.chart_view import PICTURE_SUFFIXES, ChartView
from worldloom_studio.panels.panel import BODY_MARGINS, Panel, Promise


class MetricsPanel(Panel):
    """A panel that redraws when the metrics, the theme or `extra_state` change, and shows a placeholder while empty."""

    _drawn: object = None

    def assemble_around(self, content: QWidget, *header: QWidget | int | None, gap: int = 8) -> None:
        self._promise = Promise(content, self.commands.train)
        self.assemble(column(self._promise, margins=BODY_MARGINS), *header, gap=gap)

    def choices(self) -> object:
        """Return any further state whose change needs a redraw."""
        return None

    def promise(self) -> str:
        raise NotImplementedError

    def draw(self) -> bool:
        """Update the content, and return whether there was anything to draw."""
        raise NotImplementedError

    def refresh(self) -> None:
        studio, snapshot = self.studio, self.studio.snapshot
        state = (studio.session, snapshot and snapshot.history, studio.phase, studio.theme, self.choices())
        if state == self._drawn:
            return
        self._drawn = state
        if self.draw():
            self._promise.keep()
        else:
            self._promise.say(self.promise(), button=not studio.is_training and studio.phase is not Phase.FOLLOWING)


class ChartPanel(MetricsPanel):
    """A metrics panel that plots a chart, with a menu to save it."""

    def __init__(self, commands: Commands, name: str) -> None:
        super().__init__(commands)
        self.view = ChartView(name)
        self.plot = self.view.plot
        self._subject: object = None
        self.options = Button(f"Options of {self.title}", "dots-horizontal", "quiet", icon_only=True)
        self.options.setMenu(menu := QMenu(self.options))
        self._savers = [
            menu.addAction(f"Save as {suffix[1:].upper()}…", partial(commands.obey, partial(self._save, suffix)))
            for suffix in PICTURE_SUFFIXES
        ]
        menu.addAction(commands.export_csv)

    def chart(self) -> Chart:
        raise NotImplementedError

    def draw(self) -> bool:
        chart = self.chart()
        if (subject := self.studio.run) != self._subject:
            self._subject, self.plot.zoom = subject, Zoom()
        for saver in self._savers:
            saver.setEnabled(bool(chart.lines))
        self.view.draw(chart)
        return bool(chart.lines)

    def _save(self, suffix: str) -> None:
        suffixes = sorted(PICTURE_SUFFIXES, key=lambda other: other != suffix)
        if path := self.commands.filing.ask_for_file("Save the plot", self.plot.chart.title, suffixes):
            self.view.save(path, self.studio.theme)
            self.studio.notice = Notice(f"The plot is saved as {path}", folder=path.parent)
