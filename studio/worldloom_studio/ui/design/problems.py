"""The Problems tab: the pack's current errors and warnings. A click goes to a problem's location."""

from functools import partial

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QListView,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from worldloom.universe import Diagnostic
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.theme import DARK
from worldloom_studio.ui.design.text.yaml_editor import severity_color
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.widgets.controls import icon
from worldloom_studio.ui.widgets.panel import Placeholder

_WRAPPED = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap
_PADDING = 7
_TEXT_LEFT = 32


class ProblemsView(Placeholder):
    def __init__(self, workspace: Workspace, training: TrainingModel, train_commands: TrainCommands) -> None:
        super().__init__(problems := QListWidget(), train_commands.train)
        self._workspace, self._training = workspace, training
        self.list = problems
        self._shown_state: object = None
        self._delegate = _ProblemDelegate(self.list)
        self.list.setAccessibleName("Problems in the pack")
        self.list.setItemDelegate(self._delegate)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.itemClicked.connect(self._go_to_problem)
        self.list.itemActivated.connect(self._go_to_problem)

    @property
    def title(self) -> str:
        return f"Problems ({self.list.count()})"

    def refresh(self) -> None:
        problems = self._workspace.checker.problems
        if (state := (problems, self._workspace.theme, self._training.is_training)) == self._shown_state:
            return
        self._shown_state = state
        self.list.clear()
        self._delegate.problems, self._delegate.theme = problems, self._workspace.theme
        self.list.addItems([f"{problem.message} {_detail(problem)}" for problem in problems])
        if problems:
            self.show_content()
        else:
            self.show_message("No problems. Mistakes appear here as you type.", button=not self._training.is_training)

    def _go_to_problem(self, item: QListWidgetItem) -> None:
        self._workspace.run_and_refresh(
            partial(self._workspace.document.go_to_problem, self._delegate.problems[self.list.row(item)])
        )


class _ProblemDelegate(QStyledItemDelegate):
    """A delegate that paints a problem unelided: its message, and under it the location and the hint."""

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self.problems: list[Diagnostic] = []
        self.theme = DARK
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        _, detail = self._text_rects(self.problems[index.row()], top=0)
        return QSize(_TEXT_LEFT, detail.bottom() + _PADDING)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        problem = self.problems[index.row()]
        self._view.style().drawPrimitive(QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, self._view)
        message, detail = self._text_rects(problem, option.rect.top())
        severity_icon = icon(
            "alert-circle" if problem.severity == "error" else "alert", severity_color(problem, self.theme)
        )
        severity_icon.paint(painter, _PADDING, message.top(), 17, 17)
        for rect, text, color in (
            (message, problem.message, self.theme.text),
            (detail, _detail(problem), self.theme.muted),
        ):
            painter.setPen(QColor(color))
            painter.drawText(rect, _WRAPPED, text)

    def _text_rects(self, problem: Diagnostic, top: int) -> tuple[QRect, QRect]:
        # Leaving room for a scroll bar keeps the rows' heights right when one appears.
        text_rect = QRect(_TEXT_LEFT, top + _PADDING, self._view.width() - _TEXT_LEFT - 2 * _PADDING, 0)
        metrics = self._view.fontMetrics()
        message = metrics.boundingRect(text_rect, _WRAPPED, problem.message)
        return message, metrics.boundingRect(text_rect.translated(0, message.height() + 2), _WRAPPED, _detail(problem))


def _detail(problem: Diagnostic) -> str:
    return f"{problem.file}:{problem.line} · {problem.hint}"
