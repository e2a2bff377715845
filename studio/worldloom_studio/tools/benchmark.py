"""The Benchmark dialog: measure the open universe, and see where its training time goes."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from worldloom_studio.controls import Button, ElidedLabel, Label, column, row, set_look
from worldloom_studio.models.studio import Studio
from worldloom_studio.pending_text import enter_pending_text
from worldloom_studio.style import restyle_all
from worldloom_studio.tools.figure_list import FigureList
from worldloom_studio.tools.phase_bars import PhaseBars

_POLL_MILLISECONDS = 200


class BenchmarkTool(QDialog):
    """A non-modal dialog that runs benchmarks. Closing it cancels them."""

    def __init__(self, window: QWidget, studio: Studio) -> None:
        super().__init__(window)
        self.setWindowTitle("Benchmark")
        self._window, self._studio, self._model = window, studio, studio.benchmarking
        self._name, self._summary = ElidedLabel("name"), ElidedLabel("muted")
        self.status, self.caution = ElidedLabel("small"), Label(tone="small")
        self.caution.setWordWrap(True)
        self.button = Button("Run", "play", "primary")
        self.button.clicked.connect(self._run_or_cancel)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Benchmarks finished")
        self.bars, self.list = PhaseBars(), FigureList(self._model)
        self.list.chosen_changed.connect(self.refresh)
        header = row(12, self.button)
        header.insertLayout(0, column(self._name, self._summary, gap=2), 1)
        layout = column(
            *(self.caution, 8, Label("WHERE TRAINING TIME GOES", "heading"), self.bars),
            *(8, self.list, self.progress, self.status),
            margins=(18, 16, 18, 12),
        )
        layout.insertLayout(0, header)
        layout.setStretchFactor(self.list, 1)
        self.setLayout(layout)
        self.setMinimumWidth(640)
        self.resize(780, min(760, window.height() - 40))
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self.refresh)
        restyle_all(self, studio.theme)

    @classmethod
    def present(cls, window: QWidget, studio: Studio) -> None:
        """Show the window's one Benchmark dialog, creating it on first use."""
        tool = window.findChild(cls) or cls(window, studio)
        tool.show()
        tool.raise_()
        tool.activateWindow()

    def refresh(self) -> None:
        model, survey, is_running = self._model, self._model.survey, self._model.is_running
        shown = survey.universe if survey else self._studio.checker.universe
        self._name.setText(shown.name if shown else self._studio.document.source.name)
        self._summary.setText(shown.summary if shown else "")
        self.button.relabel(*(("Cancel", "stop") if is_running else ("Run", "play")))
        self.button.setEnabled(is_running or bool(model.chosen and self._studio.checker.report.universe))
        self.caution.setText(caution := self._caution())
        self.caution.setVisible(bool(caution))
        set_look(self.caution, "alert", "warning")
        self.bars.show_phases(survey.phases if survey else [])
        self.list.refresh()
        self.progress.setVisible(is_running)
        if survey:
            # The one that is under way counts as half done, so that the bar is never empty.
            self.progress.setRange(0, 2 * len(survey.names))
            self.progress.setValue(2 * survey.finished + 1)
        self.status.setText(model.status or "Tick what to measure. The quick ones are ticked, and take seconds each.")

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        if not event.spontaneous():  # as it is when the window is only minimised
            self._model.cancel()

    def _caution(self) -> str:
        universe, survey = self._studio.checker.report.universe, self._model.survey
        if universe is None:
            return "The pack has errors, so it cannot be measured yet."
        if survey and survey.universe.hash != universe.hash:
            return f"These figures are not those of {universe.name} as it stands now. Run measures that."
        if self._studio.is_training:
            return "Training is running, and competes for the processor. Pause it for fair figures."
        return ""

    def _run_or_cancel(self) -> None:
        studio = self._studio
        if self._model.is_running:
            self._model.cancel()
        else:
            enter_pending_text(self._window)
            if universe := studio.checker.check_now(studio.document.source).universe:
                self._model.start(universe)
        self.refresh()
