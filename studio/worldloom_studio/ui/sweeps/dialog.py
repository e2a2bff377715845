"""The Sweep dialog: the form that specifies a sweep on the left, and its results on the right."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QProgressBar, QSizePolicy, QStackedWidget, QWidget

from worldloom.errors import WorldloomError
from worldloom.sweeps import SweepRun
from worldloom_studio.models.formatting import join_dotted, pluralise
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.runs.learning_charts import metric_title
from worldloom_studio.models.sweeps import formatting
from worldloom_studio.models.sweeps.model import SweepModel, SweepSnapshot
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.folders import abbreviate_home
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.sweeps.form import SweepForm
from worldloom_studio.ui.sweeps.table import SweepResultTable
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, Label, hbox, set_style_property, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable
from worldloom_studio.ui.widgets.pending_text import commit_pending_text
from worldloom_studio.ui.widgets.plots.chart_view import ChartView
from worldloom_studio.ui.widgets.prompts import Prompts
from worldloom_studio.ui.widgets.style import restyle_all
from worldloom_studio.ui.workspace.file_commands import FileCommands
from worldloom_studio.ui.workspace.navigation import Navigation

_POLL_MILLISECONDS = 250
_FORM_WIDTH = 310
_PLACEHOLDER_TEXT = (
    "Choose values of the pack to vary, and press Start.\n\n"
    "Each setting gets a curve and a row of scores here, and any score opens as an ordinary run."
)


class SweepDialog(QDialog):
    """A non-modal dialog that runs sweeps. A sweep continues while it is closed, until the studio quits."""

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        jobs: JobManager,
        training: TrainingModel,
        navigation: Navigation,
        file_commands: FileCommands,
        prompts: Prompts,
    ) -> None:
        super().__init__(window)
        self._workspace, self._training, self._navigation = workspace, training, navigation
        self._file_commands = file_commands
        self._window, self._prompts = window, prompts
        self.setWindowTitle("Sweep")
        self.model = SweepModel(jobs)
        self._shown_state: object = None
        self._error_text = ""
        self.form, self.table, self.chart = (
            SweepForm(workspace, training),
            SweepResultTable(),
            ChartView("Curves of the sweep"),
        )
        self.start_button, self.resume_button = Button("Start", "play", "primary"), Button("Continue", "play")
        self.browse_button = Button("Open a sweep…", "folder-open-outline")
        self.validation_label, self.status = Label(tone="small"), ElidedLabel("small")
        self._name, self._caption = ElidedLabel("name"), ElidedLabel("heading")
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setAccessibleName("Progress of the sweep")
        self._pages = QStackedWidget()
        self._build_layout()
        for button, action in (
            (self.start_button, self._start),
            (self.resume_button, self._stop_or_resume),
            (self.browse_button, self._browse),
        ):
            button.setAutoDefault(False)
            button.clicked.connect(partial(self._run_action, action))
        self.table.run_opened.connect(lambda sweep_run: self._run_action(partial(self._open_run, sweep_run)))
        self.form.changed.connect(partial(self._run_action, lambda: None))
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self.refresh)
        restyle_all(self, workspace.theme)

    def refresh(self) -> None:
        model, snapshot = self.model, self.model.snapshot
        message, is_valid = self._validate_spec()
        error_text = self._error_text or str(model.error or "")
        self.validation_label.setText(error_text or message)
        set_style_property(self.validation_label, "alert", "warning" if error_text or not is_valid else "")
        self.start_button.setEnabled(is_valid and not model.is_running_here)
        self.browse_button.setEnabled(not model.is_running_here)
        self.resume_button.set_label(*(("Stop", "stop") if model.is_running_here else ("Continue", "play")))
        self.resume_button.setVisible(model.is_running_here or bool(snapshot and self._can_resume(snapshot)))
        self._pages.setCurrentIndex(int(snapshot is not None))
        if snapshot:
            self._show_results(snapshot)
        else:
            self._name.setText(self._workspace.document.source.name)
            self.status.setText("Checking every setting…" if model.is_running_here else "")
            self.progress.setVisible(model.is_running_here)
            self.progress.setValue(0)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _build_layout(self) -> None:
        placeholder = Label(_PLACEHOLDER_TEXT, "muted")
        placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for label in (placeholder, self.validation_label):
            label.setWordWrap(True)
        results = vbox(self._caption, self.chart, self.table)
        self.chart.plot.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        results.setStretchFactor(self.chart, 2)
        results.setStretchFactor(self.table, 1)
        self._pages.addWidget(placeholder)
        self._pages.addWidget(container(results))
        left = vbox(scrollable(self.form), self.validation_label, spacing=10)
        left.addLayout(hbox(self.start_button, None, self.browse_button))
        (side := container(left)).setFixedWidth(_FORM_WIDTH)
        header = hbox(self.resume_button)
        header.insertWidget(0, self._name, 1)
        right = vbox(self._pages, self.progress, self.status)
        right.insertLayout(0, header)
        right.setStretchFactor(self._pages, 1)
        self.setLayout(layout := hbox(side, margins=(18, 16, 18, 14), spacing=18))
        layout.addLayout(right, 1)
        window = self._window
        self.setMinimumSize(820, 480)
        self.resize(min(1120, window.width() - 60), min(740, window.height() - 40))

    def _show_results(self, snapshot: SweepSnapshot) -> None:
        sweep, theme = snapshot.sweep, self._workspace.theme
        is_running = self.model.is_running_here or (snapshot.is_running and sweep.is_running)
        state = "Running" if is_running else "Done" if sweep.is_finished else "Stopped"
        self.progress.setVisible(is_running)
        self.progress.setValue(round(snapshot.fraction_done * self.progress.maximum()))
        self._name.setText(formatting.sweep_summary(sweep))
        self.status.setText(join_dotted(state, formatting.progress_text(sweep), abbreviate_home(sweep.path)))
        if (snapshot, theme) != self._shown_state:
            self._shown_state = snapshot, theme
            self.table.set_snapshot(snapshot, theme)
            self.chart.set_chart(chart := snapshot.chart(theme.series))
            bands = ", with 95% confidence bands" if sweep.spec.seeds > 1 else ""
            self._caption.setText(f"{metric_title(chart.title)} while training{bands}".upper())

    def _validate_spec(self) -> tuple[str, bool]:
        if self._workspace.checker.report.universe is None:
            return "The pack has errors, so it cannot be trained yet.", False
        try:
            return pluralise(self.form.spec().run_count(), "run") + f" of {self._workspace.document.source.name}", True
        except WorldloomError as error:
            return str(error), False

    def _can_resume(self, snapshot: SweepSnapshot) -> bool:
        sweep = snapshot.sweep
        return (not sweep.is_finished or any(sweep_run.error for sweep_run in sweep.runs)) and not sweep.is_running

    def _run_action(self, action: Callable[[], object]) -> None:
        try:
            self._error_text = ""
            action()
        except WorldloomError as error:
            self._error_text = str(error)
        self.refresh()

    def _start(self) -> None:
        commit_pending_text(self._window)
        if universe := self._workspace.checker.check_now(self._workspace.document.source).universe:
            self.model.start(
                self._training.runs_dir / "sweeps", universe, self.form.spec(), self.form.ray.text().strip()
            )

    def _stop_or_resume(self) -> None:
        if self.model.is_running_here:
            self.model.stop()
        elif snapshot := self.model.snapshot:
            self.model.resume(snapshot.sweep.path, self.form.ray.text().strip())

    def _browse(self) -> None:
        if folder := self._prompts.output_folder(self, "Open a sweep", self._training.runs_dir / "sweeps"):
            self.model.open(folder)

    def _open_run(self, sweep_run: SweepRun) -> None:
        if not (run := self.model.snapshot and self.model.snapshot.sweep.open_run(sweep_run)):
            raise WorldloomError(sweep_run.error or f"{sweep_run.name} has not begun yet.")
        self._file_commands.try_open(run.path)
        self._navigation.perspective_requested.emit("Train")
        self._window.activateWindow()
