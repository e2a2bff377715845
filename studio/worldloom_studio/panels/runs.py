"""The Runs panel: open, compare, resume, fork, rename and delete the runs on disk."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFrame, QMenu, QPlainTextEdit, QWidget

from worldloom.runs import Run
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, CommandButton, Label, column, menu_text
from worldloom_studio.models import housekeeping
from worldloom_studio.models.run_list import Entry, stage_of, standings
from worldloom_studio.models.run_rows import run_rows, score_of
from worldloom_studio.models.session import Phase
from worldloom_studio.models.wording import dotted
from worldloom_studio.panels.panel import Panel, Promise
from worldloom_studio.panels.run_rows import RunRows

_LEAST_WIDTH = 190


class RunsPanel(Panel):
    title = "Runs"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._open_run: Path | None = None
        self.list = RunRows()
        self.list.opened.connect(partial(self._do, commands.transport.open_run))
        self.list.toggled.connect(partial(self._do, self._compare))
        self.list.discarded.connect(partial(self._do, partial(housekeeping.trash, self.studio)))
        self.list.renamed.connect(self._rename)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self._actions = Button("Actions on the selected run", "dots-horizontal", "quiet", icon_only=True)
        self.menu = QMenu(self._actions)
        self.menu.aboutToShow.connect(self._fill_menu)
        self._actions.setMenu(self.menu)

        self.differences = QPlainTextEdit(readOnly=True)
        self.differences.setAccessibleName("How the compared runs differ")
        self.differences.document().setDocumentMargin(0)
        self._inset = QFrame()
        self._inset.setObjectName("inset")
        self._inset.setLayout(column(Label("Differences", "title"), self.differences, margins=(10, 8, 4, 6), gap=4))
        content = QWidget()
        content.setLayout(layout := column(self.list, self._inset))
        layout.setStretch(0, 1)
        self._promise = Promise(content, commands.train)
        self._promise.setMinimumWidth(_LEAST_WIDTH - 16)
        header = (self.heading, None, CommandButton(commands.new_run, "quiet", icon_only=True), self._actions)
        self.assemble(column(self._promise, margins=(8, 0, 8, 8)), *header, gap=0)

    def refresh(self) -> None:
        studio, rows, select = self.studio, run_rows(self.studio), self.list.selected
        if (open_run := next((row.path for row in rows if row.is_open), None)) != self._open_run:
            self._open_run, select = open_run, open_run or select
        self.list.show_rows(rows, select)
        self._actions.setEnabled(bool(rows))
        if rows:
            self._promise.keep()
        else:
            self._promise.say("Each run is listed here, to compare, resume or fork.", button=not studio.is_training)
        self._inset.setVisible(bool(text := studio.comparison.differences))
        if text != self.differences.toPlainText():
            self.differences.setPlainText(text)
        if text:
            lines = self.differences.document().size().height()
            wanted = round(lines * (self.differences.fontMetrics().lineSpacing() + 1)) + 4
            self.differences.setFixedHeight(min(wanted, self.height() // 5))

    @property
    def _selected(self) -> Entry | None:
        return self.studio.run_list.entry(self.list.selected)

    def _do(self, action: Callable[[Run], object]) -> None:
        if entry := self._selected:
            self.commands.obey(partial(action, entry.run))

    def _compare(self, run: Run) -> None:
        self.studio.comparison.toggle(run.path)

    def _rename(self, path: Path, name: str) -> None:
        self.commands.obey(lambda: housekeeping.rename(self.studio, Run.open(path), name))

    def _show_menu(self, place: QPoint) -> None:
        if self.list.indexAt(place).isValid():
            self.menu.popup(self.list.viewport().mapToGlobal(place))

    def _fill_menu(self) -> None:
        for submenu in self.menu.findChildren(QMenu):
            submenu.deleteLater()
        self.menu.clear()
        if not (entry := self._selected):
            return
        studio, commands, run = self.studio, self.commands, entry.run
        is_open = studio.run is not None and studio.run.path == run.path
        is_ours = is_open and studio.phase is not Phase.FOLLOWING
        is_foreign = entry.is_training and not is_ours

        def add(text: str, action: Callable[[Run], object], is_enabled: bool = True) -> None:
            self.menu.addAction(text, partial(commands.obey, partial(action, run))).setEnabled(is_enabled)

        add("Follow\tEnter" if is_foreign else "Open\tEnter", commands.transport.open_run)
        add("Resume", commands.transport.resume, not is_foreign and not (is_open and studio.is_training))
        add(f"{'Stop comparing' if run.path in studio.comparison.chosen else 'Compare'}\tSpace", self._compare)
        self.menu.addSeparator()
        self._list_checkpoints(self.menu.addMenu("Fork from"), run)
        add("New run from its weights", commands.transport.start_run)
        self.menu.addSeparator()
        add("Export as CSV…", commands.transport.export_csv)
        add("Rename\tF2", lambda _: self.list.editItem(self.list.currentItem()), not is_foreign)
        add("Move to the trash\tDel", partial(housekeeping.trash, studio), not is_foreign)

    def _list_checkpoints(self, menu: QMenu, run: Run) -> None:
        for checkpoint, standing in standings(run):
            label = dotted(
                f"Step {checkpoint.steps:,}",
                score_of(run, standing),
                stage_of(run, standing),
                "" if checkpoint.can_resume else "weights only",
            )
            fork = partial(housekeeping.fork, self.studio, run, checkpoint, self.commands.transport.open_run)
            menu.addAction(menu_text(label), partial(self.commands.obey, fork))
        menu.setEnabled(not menu.isEmpty())
