"""The Sweep dialog: the form that specifies a sweep on the left, and its results on the right."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QProgressBar, QSizePolicy, QStackedWidget

from worldloom.errors import WorldloomError
from worldloom.sweeps import Member
from worldloom_studio.controls import Button, ElidedLabel, Label, column, row, set_look
from worldloom_studio.editors.parts import holder, scrolling
from worldloom_studio.models.charts import metric_title
from worldloom_studio.models.folders import shortened
from worldloom_studio.models.sweeps import wording
from worldloom_studio.models.sweeps.sweeping import Reading, Sweeping
from worldloom_studio.models.wording import counted, dotted
from worldloom_studio.panels.chart_view import ChartView
from worldloom_studio.pending_text import enter_pending_text
from worldloom_studio.style import restyle_all
from worldloom_studio.tools.sweep.form import SweepForm
from worldloom_studio.tools.sweep.table import ResultTable

if TYPE_CHECKING:
    from worldloom_studio.commands import Commands

_POLL_MILLISECONDS = 250
_FORM_WIDTH = 310
_INVITATION = (
    "Choose values of the pack to vary, and press Start.\n\n"
    "Each setting gets a curve and a row of scores here, and any score opens as an ordinary run."
)


class SweepTool(QDialog):
    """A non-modal dialog that runs sweeps. A sweep continues while it is closed, until the studio quits."""

    def __init__(self, commands: "Commands") -> None:
        super().__init__(commands.window)
        self.setWindowTitle("Sweep")
        self._commands, self._studio = commands, commands.studio
        self.model = Sweeping(self._studio.errands)
        self._drawn: object = None
        self._mishap = ""
        self.form, self.table, self.chart = SweepForm(self._studio), ResultTable(), ChartView("Curves of the sweep")
        self.start, self.resume = Button("Start", "play", "primary"), Button("Continue", "play")
        self.browse = Button("Open a sweep…", "folder-open-outline")
        self.verdict, self.status = Label(tone="small"), ElidedLabel("small")
        self._name, self._caption = ElidedLabel("name"), ElidedLabel("heading")
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setAccessibleName("Progress of the sweep")
        self._pages = QStackedWidget()
        self._lay_out()
        for button, action in (
            (self.start, self._start),
            (self.resume, self._stop_or_resume),
            (self.browse, self._browse),
        ):
            button.setAutoDefault(False)
            button.clicked.connect(partial(self._attempt, action))
        self.table.opened.connect(lambda member: self._attempt(partial(self._open, member)))
        self.form.changed.connect(partial(self._attempt, lambda: None))
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self.refresh)
        restyle_all(self, self._studio.theme)

    @classmethod
    def present(cls, commands: "Commands", folder: Path | None = None) -> None:
        """Show the window's one Sweep dialog, creating it on first use, and open the sweep in `folder` if given."""
        tool = commands.window.findChild(cls) or cls(commands)
        if folder:
            tool.model.show(folder)
        tool.show()
        tool.raise_()
        tool.activateWindow()

    def refresh(self) -> None:
        model, reading = self.model, self.model.reading
        verdict, is_sound = self._judge_plan()
        trouble = self._mishap or str(model.error or "")
        self.verdict.setText(trouble or verdict)
        set_look(self.verdict, "alert", "warning" if trouble or not is_sound else "")
        self.start.setEnabled(is_sound and not model.is_conducting)
        self.browse.setEnabled(not model.is_conducting)
        self.resume.relabel(*(("Stop", "stop") if model.is_conducting else ("Continue", "play")))
        self.resume.setVisible(model.is_conducting or bool(reading and self._can_resume(reading)))
        self._pages.setCurrentIndex(int(reading is not None))
        if reading:
            self._show(reading)
        else:
            self._name.setText(self._studio.document.source.name)
            self.status.setText("Checking every setting…" if model.is_conducting else "")
            self.progress.setVisible(model.is_conducting)
            self.progress.setValue(0)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _lay_out(self) -> None:
        invitation = Label(_INVITATION, "muted")
        invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for label in (invitation, self.verdict):
            label.setWordWrap(True)
        results = column(self._caption, self.chart, self.table)
        self.chart.plot.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        results.setStretchFactor(self.chart, 2)
        results.setStretchFactor(self.table, 1)
        self._pages.addWidget(invitation)
        self._pages.addWidget(holder(results))
        left = column(scrolling(self.form), self.verdict, gap=10)
        left.addLayout(row(self.start, None, self.browse))
        (side := holder(left)).setFixedWidth(_FORM_WIDTH)
        header = row(self.resume)
        header.insertWidget(0, self._name, 1)
        right = column(self._pages, self.progress, self.status)
        right.insertLayout(0, header)
        right.setStretchFactor(self._pages, 1)
        self.setLayout(layout := row(side, margins=(18, 16, 18, 14), gap=18))
        layout.addLayout(right, 1)
        window = self._commands.window
        self.setMinimumSize(820, 480)
        self.resize(min(1120, window.width() - 60), min(740, window.height() - 40))

    def _show(self, reading: Reading) -> None:
        sweep, theme = reading.sweep, self._studio.theme
        is_running = self.model.is_conducting or (reading.is_running and sweep.is_running)
        state = "Running" if is_running else "Done" if sweep.is_finished else "Stopped"
        self.progress.setVisible(is_running)
        self.progress.setValue(round(reading.share_done * self.progress.maximum()))
        self._name.setText(wording.outline(sweep))
        self.status.setText(dotted(state, wording.standing(sweep), shortened(sweep.path)))
        if (reading, theme) != self._drawn:
            self._drawn = reading, theme
            self.table.show_reading(reading, theme)
            self.chart.draw(chart := reading.chart(theme.series))
            bands = ", with 95% confidence bands" if sweep.plan.seeds > 1 else ""
            self._caption.setText(f"{metric_title(chart.title)} while training{bands}".upper())

    def _judge_plan(self) -> tuple[str, bool]:
        if self._studio.checker.report.universe is None:
            return "The pack has errors, so it cannot be trained yet.", False
        try:
            return counted(self.form.plan().count(), "run") + f" of {self._studio.document.source.name}", True
        except WorldloomError as error:
            return str(error), False

    def _can_resume(self, reading: Reading) -> bool:
        sweep = reading.sweep
        return (not sweep.is_finished or any(member.error for member in sweep.members)) and not sweep.is_running

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            self._mishap = ""
            action()
        except WorldloomError as error:
            self._mishap = str(error)
        self.refresh()

    def _start(self) -> None:
        studio = self._studio
        enter_pending_text(self._commands.window)
        if universe := studio.checker.check_now(studio.document.source).universe:
            self.model.start(studio.runs / "sweeps", universe, self.form.plan(), self.form.ray.text().strip())

    def _stop_or_resume(self) -> None:
        if self.model.is_conducting:
            self.model.stop()
        elif reading := self.model.reading:
            self.model.resume(reading.sweep.path, self.form.ray.text().strip())

    def _browse(self) -> None:
        if folder := self._commands.prompts.folder_to_fill(self, "Open a sweep", self._studio.runs / "sweeps"):
            self.model.show(folder)

    def _open(self, member: Member) -> None:
        if not (run := self.model.reading and self.model.reading.sweep.run_of(member)):
            raise WorldloomError(member.error or f"{member.name} has not begun yet.")
        self._commands.open(run.path)
        self._commands.perspective_wanted.emit("Train")
        self._commands.window.activateWindow()
