"""The errors and warnings of the text as it stands. A click goes to the place."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem

from worldloom.universe import Diagnostic
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Label, column, icon
from worldloom_studio.editors.yaml_editor import severity_color
from worldloom_studio.models.status import problem_count
from worldloom_studio.panels.panel import Panel, Promise


class ProblemsPanel(Panel):
    title = "Problems"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._shown: object = None
        self._problems: list[Diagnostic] = []
        self.list = QListWidget()
        self.list.setAccessibleName("Problems in the pack")
        self.list.setWordWrap(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.itemClicked.connect(self._go_to)
        self.list.itemActivated.connect(self._go_to)
        self._count = Label(tone="muted")
        self._promise = Promise(self.list, commands.train)
        self.assemble(column(self._promise, margins=(8, 0, 8, 8)), self.heading, 4, self._count, None)

    def refresh(self) -> None:
        studio = self.studio
        state = (studio.checker.problems, studio.theme, studio.is_training)
        if state == self._shown:
            return
        self._shown, self._problems = state, state[0]
        self._count.setText(problem_count(studio))
        self.list.clear()
        for problem in self._problems:
            mark = icon(
                "alert-circle" if problem.severity == "error" else "alert", severity_color(problem, studio.theme)
            )
            text = f"{problem.file}:{problem.line}   {problem.message}\n{problem.hint}"
            self.list.addItem(QListWidgetItem(mark, text))
        if self._problems:
            self._promise.keep()
        else:
            self._promise.say("No problems. Mistakes appear here as you type.", button=not studio.is_training)

    def _go_to(self, item: QListWidgetItem) -> None:
        self.studio.document.go_to(self._problems[self.list.row(item)])
        self.commands.performed.emit()
