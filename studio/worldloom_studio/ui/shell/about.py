"""The About dialog: versions and devices, ready to paste into a bug report."""

from collections.abc import Generator

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from worldloom_studio.models.about import report_lines
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Button, Label, hbox, vbox
from worldloom_studio.ui.widgets.style import restyle_all


class AboutDialog(QDialog):
    def __init__(self, window: QWidget, workspace: Workspace, engine: EngineLoader, jobs: JobManager) -> None:
        super().__init__(window)
        self.setWindowTitle("About Worldloom")
        self.text, self.copy_button = QPlainTextEdit(), Button("Copy for a bug report", "content-copy", "primary")
        self.text.setReadOnly(True)
        self.text.setProperty("tone", "filled")
        self.text.setAccessibleName("Versions and devices")
        self.copy_button.setEnabled(False)
        self.copy_button.clicked.connect(lambda: QGuiApplication.clipboard().setText(self.text.toPlainText()))
        blurb = Label("A desktop studio for reinforcement learning, under the MIT licence.", "muted")
        self.setLayout(layout := vbox(Label("Worldloom", "name"), blurb, 6, self.text, 6, margins=(18, 16, 18, 16)))
        layout.addLayout(hbox(None, self.copy_button))
        self.resize(620, 360)
        self._job = jobs.add(Job(_gather_report(engine)))
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._show_report)
        self._timer.start()
        restyle_all(self, workspace.theme)

    def _show_report(self) -> None:
        is_done, screen = self._job.done, self.screen()
        size, ratio = screen.size(), screen.devicePixelRatio()
        display = f"Display: {QGuiApplication.platformName()}, {size.width()} × {size.height()} at {ratio:g}×"
        self.text.setPlainText(f"{self._job.latest}\n{display}" if is_done else "Asking for the devices…")
        self.copy_button.setEnabled(is_done)
        if is_done:
            self._timer.stop()


def _gather_report(engine: EngineLoader) -> Generator[str, None, None]:
    while not engine.wait(0.05):  # Wait until torch is imported.
        yield ""
    yield "\n".join(report_lines())
