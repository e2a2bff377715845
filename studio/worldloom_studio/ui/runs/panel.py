"""The Runs panel: open, compare, resume, fork, rename and delete the runs on disk."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFrame, QMenu, QPlainTextEdit, QWidget

from worldloom.runs import Run
from worldloom_studio.models.formatting import join_dotted
from worldloom_studio.models.runs.actions import RunActions
from worldloom_studio.models.runs.comparison import RunComparison
from worldloom_studio.models.runs.run_list import RunEntry, RunList, checkpoint_stage_label, checkpoint_summaries
from worldloom_studio.models.runs.run_rows import run_rows, score_text
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.session import SessionPhase
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.runs.list_widget import RunListWidget
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.widgets.controls import Button, CommandButton, Label, menu_text, vbox
from worldloom_studio.ui.widgets.panel import Panel, Placeholder
from worldloom_studio.ui.workspace.file_commands import FileCommands

_MIN_WIDTH = 190


class RunsPanel(Panel):
    title = "Runs"

    def __init__(
        self,
        workspace: Workspace,
        training: TrainingModel,
        run_list: RunList,
        comparison: RunComparison,
        run_actions: RunActions,
        file_commands: FileCommands,
        train_commands: TrainCommands,
    ) -> None:
        super().__init__()
        self._workspace, self._training, self._run_list, self._comparison = workspace, training, run_list, comparison
        self._run_actions, self._file_commands, self._train_commands = run_actions, file_commands, train_commands
        self._open_run: Path | None = None
        self.list = RunListWidget()
        self.list.open_requested.connect(partial(self._apply_to_selected, self._open))
        self.list.compare_toggled.connect(partial(self._apply_to_selected, self._toggle_comparison))
        self.list.delete_requested.connect(partial(self._apply_to_selected, run_actions.trash))
        self.list.rename_requested.connect(self._rename)
        self.list.customContextMenuRequested.connect(self._show_context_menu)
        self._menu_button = Button("Actions on the selected run", "dots-horizontal", "quiet", icon_only=True)
        self.menu = QMenu(self._menu_button)
        self.menu.aboutToShow.connect(self._fill_menu)
        self._menu_button.setMenu(self.menu)

        self.differences = QPlainTextEdit(readOnly=True)
        self.differences.setAccessibleName("How the compared runs differ")
        self.differences.document().setDocumentMargin(0)
        self._differences_frame = QFrame()
        self._differences_frame.setObjectName("inset")
        self._differences_frame.setLayout(
            vbox(Label("Differences", "title"), self.differences, margins=(10, 8, 4, 6), spacing=4)
        )
        content = QWidget()
        content.setLayout(layout := vbox(self.list, self._differences_frame))
        layout.setStretch(0, 1)
        self._placeholder = Placeholder(content, train_commands.train)
        self._placeholder.setMinimumWidth(_MIN_WIDTH - 16)
        header = (self.heading, None, CommandButton(train_commands.new_run, "quiet", icon_only=True), self._menu_button)
        self.set_body(vbox(self._placeholder, margins=(8, 0, 8, 8)), *header, gap=0)

    def refresh(self) -> None:
        rows, select = run_rows(self._workspace, self._training, self._run_list, self._comparison), self.list.selected
        if (open_run := next((row.path for row in rows if row.is_open), None)) != self._open_run:
            self._open_run, select = open_run, open_run or select
        self.list.set_rows(rows, select)
        self._menu_button.setEnabled(bool(rows))
        if rows:
            self._placeholder.show_content()
        else:
            self._placeholder.show_message(
                "Each run is listed here, to compare, resume or fork.", button=not self._training.is_training
            )
        self._differences_frame.setVisible(bool(text := self._comparison.differences))
        if text != self.differences.toPlainText():
            self.differences.setPlainText(text)
        if text:
            lines = self.differences.document().size().height()
            height = round(lines * (self.differences.fontMetrics().lineSpacing() + 1)) + 4
            self.differences.setFixedHeight(min(height, self.height() // 5))

    @property
    def _selected(self) -> RunEntry | None:
        return self._run_list.entry(self.list.selected)

    def _apply_to_selected(self, action: Callable[[Run], object]) -> None:
        if entry := self._selected:
            self._workspace.execute(partial(action, entry.run))

    def _open(self, run: Run) -> None:
        """Open a run. The user's pack stays in the editor if the run was trained on the same one."""
        if self._training.run == run and self._training.session and self._training.session.is_live:
            return
        if self._workspace.matches_run(run) and self._workspace.checker.universe:
            self._training.open_run(run, self._workspace.checker.universe)
        else:
            self._file_commands.open(run.path)

    def _resume(self, run: Run) -> None:
        self._open(run)
        if self._training.session and self._training.run == run:
            self._training.session.train()

    def _toggle_comparison(self, run: Run) -> None:
        self._comparison.toggle(run.path)

    def _rename(self, path: Path, name: str) -> None:
        self._workspace.execute(lambda: self._run_actions.rename(Run.open(path), name))

    def _show_context_menu(self, point: QPoint) -> None:
        if self.list.indexAt(point).isValid():
            self.menu.popup(self.list.viewport().mapToGlobal(point))

    def _fill_menu(self) -> None:
        for submenu in self.menu.findChildren(QMenu):
            submenu.deleteLater()
        self.menu.clear()
        if not (entry := self._selected):
            return
        run = entry.run
        is_open = self._training.run is not None and self._training.run.path == run.path
        is_ours = is_open and self._training.phase is not SessionPhase.FOLLOWING
        is_training_elsewhere = entry.is_training and not is_ours

        def add(text: str, action: Callable[[Run], object], is_enabled: bool = True) -> None:
            self.menu.addAction(text, partial(self._workspace.execute, partial(action, run))).setEnabled(is_enabled)

        add("Follow\tEnter" if is_training_elsewhere else "Open\tEnter", self._open)
        add("Resume", self._resume, not is_training_elsewhere and not (is_open and self._training.is_training))
        add(
            f"{'Stop comparing' if run.path in self._comparison.selected else 'Compare'}\tSpace",
            self._toggle_comparison,
        )
        self.menu.addSeparator()
        self._fill_fork_menu(self.menu.addMenu("Fork from"), run)
        add("New run from its weights", self._train_commands.start_run)
        self.menu.addSeparator()
        add("Export as CSV…", self._train_commands.export_metrics)
        add("Rename\tF2", lambda _: self.list.editItem(self.list.currentItem()), not is_training_elsewhere)
        add("Move to the trash\tDel", self._run_actions.trash, not is_training_elsewhere)

    def _fill_fork_menu(self, menu: QMenu, run: Run) -> None:
        for checkpoint, summary in checkpoint_summaries(run):
            label = join_dotted(
                f"Step {checkpoint.steps:,}",
                score_text(run, summary),
                checkpoint_stage_label(run, summary),
                "" if checkpoint.can_resume else "weights only",
            )
            fork = partial(self._run_actions.fork, run, checkpoint, self._open)
            menu.addAction(menu_text(label), partial(self._workspace.execute, fork))
        menu.setEnabled(not menu.isEmpty())
