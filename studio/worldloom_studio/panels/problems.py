"""The errors and warnings of the text as it stands. A click goes to the place. The log is its second tab."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QListView,
    QListWidget,
    QListWidgetItem,
    QStackedWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTabBar,
)

from worldloom.universe import Diagnostic
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Label, column, icon
from worldloom_studio.editors.text.yaml_editor import severity_color
from worldloom_studio.models.status import problem_count
from worldloom_studio.panels.log import LogView
from worldloom_studio.panels.panel import Panel, Promise
from worldloom_studio.theme import DARK

_WRAPPED = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap
_PADDING = 7
_TEXT_LEFT = 32


class ProblemsPanel(Panel):
    title = "Problems"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._shown: object = None
        self._problems: list[Diagnostic] = []
        self.list = QListWidget()
        self.list.setAccessibleName("Problems in the pack")
        self._rows = _Rows(self.list)
        self.list.setItemDelegate(self._rows)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.itemClicked.connect(self._go_to)
        self.list.itemActivated.connect(self._go_to)
        self._count = Label(tone="muted")
        self._promise = Promise(self.list, commands.train)
        self.log, self.tabs, self._pages = LogView(self.studio.log), QTabBar(accessibleName="Reports"), QStackedWidget()
        for title, page in ((self.title, self._promise), ("Log", self.log)):
            self.tabs.addTab(title)
            self._pages.addWidget(page)
        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        commands.show_problems.triggered.connect(self._show_problems)
        commands.show_log.triggered.connect(self._show_log)
        self.assemble(column(self._pages, margins=(8, 0, 8, 8)), self.tabs, None, self._count, 4)

    def refresh(self) -> None:
        studio = self.studio
        self.log.refresh()
        state = (studio.checker.problems, studio.theme, studio.is_training)
        if state == self._shown:
            return
        self._shown, self._problems = state, state[0]
        self._count.setText(problem_count(studio))
        self.tabs.setTabText(0, f"{self.title} ({len(self._problems)})")
        self.list.clear()
        self._rows.problems, self._rows.theme = self._problems, studio.theme
        self.list.addItems([f"{problem.message} {_detail(problem)}" for problem in self._problems])
        if self._problems:
            self._promise.keep()
        else:
            self._promise.say("No problems. Mistakes appear here as you type.", button=not studio.is_training)

    def _show_problems(self) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(self._promise))

    def _show_log(self) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(self.log))
        self.commands.perspective_wanted.emit("Design")

    def _go_to(self, item: QListWidgetItem) -> None:
        self.studio.document.go_to(self._problems[self.list.row(item)])
        self.commands.performed.emit()


class _Rows(QStyledItemDelegate):
    """Draws a problem whole: its message, and under it the place and the hint."""

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self.problems: list[Diagnostic] = []
        self.theme = DARK
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        _, detail = self._areas(self.problems[index.row()], top=0)
        return QSize(_TEXT_LEFT, detail.bottom() + _PADDING)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        problem = self.problems[index.row()]
        self._view.style().drawPrimitive(QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, self._view)
        message, detail = self._areas(problem, option.rect.top())
        mark = icon("alert-circle" if problem.severity == "error" else "alert", severity_color(problem, self.theme))
        mark.paint(painter, _PADDING, message.top(), 17, 17)
        for area, text, color in (
            (message, problem.message, self.theme.text),
            (detail, _detail(problem), self.theme.muted),
        ):
            painter.setPen(QColor(color))
            painter.drawText(area, _WRAPPED, text)

    def _areas(self, problem: Diagnostic, top: int) -> tuple[QRect, QRect]:
        # Leaving room for a scroll bar keeps the rows' heights right when one appears.
        room = QRect(_TEXT_LEFT, top + _PADDING, self._view.width() - _TEXT_LEFT - 2 * _PADDING, 0)
        metrics = self._view.fontMetrics()
        message = metrics.boundingRect(room, _WRAPPED, problem.message)
        return message, metrics.boundingRect(room.translated(0, message.height() + 2), _WRAPPED, _detail(problem))


def _detail(problem: Diagnostic) -> str:
    return f"{problem.file}:{problem.line} · {problem.hint}"
