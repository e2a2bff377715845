"""The Benchmark dialog: measure the open universe, and see where its training time goes."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from worldloom_studio.models.benchmark.model import BenchmarkModel
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.benchmark.phase_bars import PhaseBars
from worldloom_studio.ui.benchmark.tree import BenchmarkTree
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, Label, hbox, set_style_property, vbox
from worldloom_studio.ui.widgets.pending_text import commit_pending_text
from worldloom_studio.ui.widgets.style import restyle_all

_POLL_MILLISECONDS = 200


class BenchmarkDialog(QDialog):
    """A non-modal dialog that runs benchmarks. Closing it cancels them."""

    def __init__(
        self, window: QWidget, workspace: Workspace, training: TrainingModel, benchmarks: BenchmarkModel
    ) -> None:
        super().__init__(window)
        self._workspace, self._training = workspace, training
        self.setWindowTitle("Benchmark")
        self._window, self._model = window, benchmarks
        self._name, self._summary = ElidedLabel("name"), ElidedLabel("muted")
        self.status, self.warning_label = ElidedLabel("small"), Label(tone="small")
        self.warning_label.setWordWrap(True)
        self.run_button = Button("Run", "play", "primary")
        self.run_button.clicked.connect(self._run_or_cancel)
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setAccessibleName("Benchmarks finished")
        self.bars, self.list = PhaseBars(), BenchmarkTree(self._model)
        self.list.checked_changed.connect(self.refresh)
        header = hbox(12, self.run_button)
        header.insertLayout(0, vbox(self._name, self._summary, spacing=2), 1)
        layout = vbox(
            *(self.warning_label, 8, Label("WHERE TRAINING TIME GOES", "heading"), self.bars),
            *(8, self.list, self.progress_bar, self.status),
            margins=(18, 16, 18, 12),
        )
        layout.insertLayout(0, header)
        layout.setStretchFactor(self.list, 1)
        self.setLayout(layout)
        self.setMinimumWidth(640)
        self.resize(780, min(760, window.height() - 40))
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self.refresh)
        restyle_all(self, workspace.theme)

    def refresh(self) -> None:
        model, progress, is_running = self._model, self._model.progress, self._model.is_running
        universe = progress.universe if progress else self._workspace.checker.universe
        self._name.setText(universe.name if universe else self._workspace.document.source.name)
        self._summary.setText(universe.summary if universe else "")
        self.run_button.set_label(*(("Cancel", "stop") if is_running else ("Run", "play")))
        self.run_button.setEnabled(is_running or bool(model.selected and self._workspace.checker.report.universe))
        self.warning_label.setText(warning := self._warning_text())
        self.warning_label.setVisible(bool(warning))
        set_style_property(self.warning_label, "alert", "warning")
        self.bars.set_phases(progress.phases if progress else [])
        self.list.refresh()
        self.progress_bar.setVisible(is_running)
        if progress:
            # The one that is under way counts as half done, so that the bar is never empty.
            self.progress_bar.setRange(0, 2 * len(progress.names))
            self.progress_bar.setValue(2 * progress.finished_count + 1)
        self.status.setText(model.status or "Tick what to measure. The quick ones are ticked, and take seconds each.")

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        if not event.spontaneous():  # as it is when the window is only minimised
            self._model.cancel()

    def _warning_text(self) -> str:
        universe, progress = self._workspace.checker.report.universe, self._model.progress
        if universe is None:
            return "The pack has errors, so it cannot be measured yet."
        if progress and progress.universe.hash != universe.hash:
            return f"These figures are not those of {universe.name} as it stands now. Run measures that."
        if self._training.is_training:
            return "Training is running, and competes for the processor. Pause it for fair figures."
        return ""

    def _run_or_cancel(self) -> None:
        if self._model.is_running:
            self._model.cancel()
        else:
            commit_pending_text(self._window)
            if universe := self._workspace.checker.check_now(self._workspace.document.source).universe:
                self._model.start(universe)
        self.refresh()
