"""The commands that export the open run's policy, one for each format."""

from functools import partial

from PySide6.QtWidgets import QWidget

from worldloom_studio.models.deploy import policy_export
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.workspace.command_group import CommandGroup
from worldloom_studio.ui.workspace.file_commands import FileCommands


class DeployCommands(CommandGroup):
    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        jobs: JobManager,
        training: TrainingModel,
        file_commands: FileCommands,
    ) -> None:
        super().__init__(window, workspace)
        self._jobs, self._training, self._file_commands = jobs, training, file_commands
        self.export_policy = [
            self.add_command(partial(self._export, f".{file_format.lower()}"), f"Export the policy as {file_format}…")
            for file_format in ("ONNX", "safetensors", "C")
        ]

    def refresh(self) -> None:
        has_policy = self._training.snapshot is not None
        for command in self.export_policy:
            command.setEnabled(has_policy)

    def _export(self, suffix: str) -> None:
        run = self._training.run
        path = self._file_commands.ask_for_file("Export the policy", run.name, [suffix]) if run else None
        if path and (snapshot := self._training.snapshot):
            policy_export.export_policy(self._workspace, self._jobs, snapshot, path)
