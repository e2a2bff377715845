"""The commands that control the open run: train, pause, step, stop, apply edits, and export its metrics."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from worldloom.runs import Run
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.runs.actions import RunActions
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.session import SessionPhase
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.workspace.command_group import CommandGroup
from worldloom_studio.ui.workspace.file_commands import FileCommands
from worldloom_studio.ui.workspace.navigation import Navigation


class TrainCommands(CommandGroup):
    """Its public methods raise on failure, so call them through `Workspace.execute`."""

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        engine: EngineLoader,
        training: TrainingModel,
        run_actions: RunActions,
        navigation: Navigation,
        file_commands: FileCommands,
    ) -> None:
        super().__init__(window, workspace)
        self._engine, self._training, self._run_actions = engine, training, run_actions
        self._navigation, self._file_commands = navigation, file_commands
        add = self.add_command
        self.train = add(self._train_or_pause, "Train", "play", "Ctrl+R", "Train, or pause training")
        self.step = add(self._step, "Step", "step-forward", "Ctrl+.", "Train a little, and move the agent one step")
        self.stop = add(training.stop, "Stop", "stop", "Ctrl+Shift+R", "Save the run and end it")
        self.train_for_steps = add(self._train_for_steps, "Go", "", "Ctrl+G", "Train that many steps, then pause")
        self.new_run = add(self.start_run, "New run", "plus", "Ctrl+N", "Save the open run and start another")
        self.new_run_from_weights = add(
            lambda: self.start_run(training.run),
            "New run from these weights",
            tip="Inputs and actions are matched by name",
        )
        self.apply_edits = add(self._apply_edits, "Apply", "check", "Ctrl+Return", "Go on in the edited pack")
        self.hold_stage = add(self._hold_stage, "Hold", "lock-outline", tip="Keep the stage from changing by itself")
        self.hold_stage.setCheckable(True)
        self.add_curriculum = add(self._add_curriculum, "Add one", "plus", tip="Train in stages, from easy to hard")
        self.export_csv = add(lambda: self.export_metrics(training.run), "Export every metric as CSV…")
        for command, name in (
            (self.train, "Train or pause"),
            (self.train_for_steps, "Train for a number of steps"),
            (self.apply_edits, "Apply the edits to the run"),
            (self.hold_stage, "Hold the stage"),
            (self.add_curriculum, "Add a curriculum"),
        ):
            command.long_name = name

    def refresh(self) -> None:
        training = self._training
        self.train.set_label(*(("Pause", "pause") if training.is_training else ("Train", "play")))
        is_own_run = training.phase is not SessionPhase.FOLLOWING
        self.train.setEnabled(is_own_run)
        self.train_for_steps.setEnabled(is_own_run)
        self.step.setEnabled(is_own_run and self._engine.succeeded and not training.is_training)
        for command in (self.stop, self.apply_edits, self.hold_stage):
            command.setEnabled(training.can_control_run)
        progress = training.snapshot and training.snapshot.progress
        self.hold_stage.setChecked(bool(progress and progress.curriculum.held))
        for command in (self.export_csv, self.new_run_from_weights):
            command.setEnabled(training.run is not None)

    def start_run(self, init_from: Run | None = None) -> None:
        self._start(partial(self._training.start_run, init_from))

    def export_metrics(self, run: Run | None) -> None:
        if run and (path := self._file_commands.ask_for_file("Export the metrics", run.name, [".csv"])):
            self._run_actions.export_csv(run, path)

    def _train_or_pause(self) -> None:
        if self._training.is_training:
            self._training.pause()
        else:
            self._start(self._training.train)

    def _train_for_steps(self) -> None:
        self._start(partial(self._training.train, self._training.train_for_steps))

    def _step(self) -> None:
        self._start(self._training.step)

    def _start(self, start_training: Callable[[], None]) -> None:
        """Start training and show it. That compiles the text, which may reveal errors to show instead."""
        try:
            start_training()
            self._navigation.perspective_requested.emit("Train")
        finally:
            self._navigation.show_errors_if_any()

    def _apply_edits(self) -> None:
        try:
            self._training.apply_edits()
        finally:
            self._navigation.show_errors_if_any()

    def _hold_stage(self) -> None:
        self._training.hold_stage(self.hold_stage.isChecked())

    def _add_curriculum(self) -> None:
        """Add the built-in curriculum to a pack with meters. For any other, open the Curriculum tab."""
        if self._workspace.document.source.kind.has_meters:
            self._workspace.add_curriculum()
        else:
            self._navigation.show_editor("Curriculum")
