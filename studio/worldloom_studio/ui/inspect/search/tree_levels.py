"""The expanded nodes of a search tree, level by level: a card for each branch, with its visits, prior and value."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainterPath

from worldloom.universe import Universe
from worldloom_studio.models.formatting import format_value, join_dotted, pluralise
from worldloom_studio.models.inspect.search_tree import SearchTreeModel, TreeLevel
from worldloom_studio.render.canvas import RIGHT, Canvas, mix
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget

if TYPE_CHECKING:
    from worldloom.search.mcts.tree import Branch

_CARD_WIDTH, _CARD_HEIGHT, _COLUMN_GAP, _ROW_PITCH, _ROOT_SIZE = 128, 36, 26, 40, 6
_KEY_STEPS = {Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1), Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0)}


class TreeLevels(CanvasWidget):
    selection_changed = Signal()

    def __init__(self, model: SearchTreeModel) -> None:
        super().__init__("Search tree", focusPolicy=Qt.FocusPolicy.StrongFocus)
        self._model = model
        self._levels: list[TreeLevel] = []
        self._labels: dict[tuple[int, int], str] = {}
        self._principal_variation: list[int] = []

    def refresh(self, universe: Universe) -> None:
        shown, self._levels = self._model.shown, self._model.levels()
        assert shown
        self._principal_variation = shown.tree.principal_variation()
        edges = [(level.node, branch.slot) for level in self._levels for branch in level.branches]
        self._labels = {edge: shown.edge_label(universe, *edge) for edge in edges}
        rows = max(len(level.branches) + bool(level.hidden_count) / 2 for level in self._levels)
        self.setMinimumSize(
            _ROOT_SIZE + len(self._levels) * (_CARD_WIDTH + _COLUMN_GAP) - _COLUMN_GAP // 2, int(rows * _ROW_PITCH)
        )
        last = self._levels[-1] if self._model.selected else self._levels[0]
        self.setAccessibleDescription("\n".join(self._describe(last, branch) for branch in last.branches))
        self.update()

    def card_rect(self, depth: int, row: int) -> QRectF:
        return QRectF(
            _ROOT_SIZE + _COLUMN_GAP / 2 + depth * (_CARD_WIDTH + _COLUMN_GAP),
            1 + row * _ROW_PITCH,
            _CARD_WIDTH,
            _CARD_HEIGHT,
        )

    def selected_card_rect(self) -> QRectF:
        cards = (
            (depth, row, branch)
            for depth, level in enumerate(self._levels)
            for row, branch in enumerate(level.branches)
        )
        found = (
            self.card_rect(depth, row)
            for depth, row, branch in cards
            if branch.node and branch.node == self._model.selected
        )
        return next(found, self.card_rect(0, 0))

    def tooltip_at(self, point: QPointF) -> str:
        found = self._branch_at(point)
        return self._describe(*found) if found else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (found := self._branch_at(event.position())) and (node := found[1].node):
            self._model.toggle(node)
            self.selection_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        deeper, sideways = _KEY_STEPS.get(Qt.Key(event.key()), (0, 0))
        if deeper:
            self._model.select_child_or_parent(deeper)
        elif sideways:
            self._model.select_sibling(sideways)
        elif event.key() == Qt.Key.Key_Escape and self._model.selected is not None:
            self._model.selected = None
        else:
            event.ignore()
            return
        self.selection_changed.emit()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        next_origin = QPointF(_ROOT_SIZE / 2 + 1, 1 + _CARD_HEIGHT / 2)
        canvas.disc(next_origin, _ROOT_SIZE / 2 + 1, self.theme.accent)
        for depth, level in enumerate(self._levels):
            total, origin = max(1, sum(branch.visits for branch in level.branches)), next_origin
            for row, branch in reversed(list(enumerate(level.branches))):
                card = self.card_rect(depth, row)
                self._paint_edge(canvas, origin, card, branch, branch.visits / total)
                self._paint_card(canvas, card, level, branch, branch.visits / total)
                next_origin = QPointF(card.right(), card.center().y()) if branch.node == level.expanded else next_origin
            if level.hidden_count:
                below = self.card_rect(depth, len(level.branches)).adjusted(8, 0, 0, -_CARD_HEIGHT / 2)
                canvas.text(below, f"{level.hidden_count} more, untried", 11, self.theme.muted)

    def _paint_edge(
        self, canvas: Canvas, origin: QPointF, card: QRectF, branch: "Branch", visit_fraction: float
    ) -> None:
        end, theme = QPointF(card.left(), card.center().y()), self.theme
        path, middle = QPainterPath(origin), (origin.x() + end.x()) / 2
        path.cubicTo(QPointF(middle, origin.y()), QPointF(middle, end.y()), end)
        color = (
            theme.accent if branch.node in self._principal_variation else theme.wall if branch.visits else theme.line
        )
        canvas.stroke(color, 1 + 3 * visit_fraction).drawPath(path)

    def _paint_card(
        self, canvas: Canvas, card: QRectF, level: TreeLevel, branch: "Branch", visit_fraction: float
    ) -> None:
        theme, is_open = self.theme, branch.node is not None and branch.node == level.expanded
        canvas.rounded_rect(card, theme.raised if branch.visits else mix(theme.panel, theme.raised, 0.45), 7)
        if visit_fraction:
            tone = theme.accent if branch.node in self._principal_variation else theme.muted
            canvas.rounded_rect(
                QRectF(card.topLeft(), card.size()).adjusted(0, 0, -_CARD_WIDTH * (1 - visit_fraction), 0),
                mix(theme.raised, tone, 0.22),
                7,
            )
        if is_open:
            is_selected = branch.node == self._model.selected
            canvas.stroke(theme.text if is_selected else theme.accent, 1.5 if is_selected else 1).drawRoundedRect(
                card, 7, 7
            )
        upper, text_color = card.adjusted(8, 3, -8, -_CARD_HEIGHT / 2 + 1), theme.text if branch.visits else theme.muted
        lower, count = upper.translated(0, 15), str(branch.visits)
        label = self._labels[level.node, branch.slot]
        canvas.text(
            upper.adjusted(0, 0, -self.fonts.text_width(count, 12) - 4, 0),
            label,
            12,
            text_color,
            bold=bool(branch.visits),
        )
        canvas.text(upper, count, 12, text_color, RIGHT)
        canvas.text(lower, f"{'prob.' if self._is_chance(level) else 'prior'} {branch.prior:.0%}", 10, theme.muted)
        if branch.q_value is not None:
            canvas.text(lower, self._value_text(branch), 10, text_color, RIGHT)

    def _branch_at(self, point: QPointF) -> "tuple[TreeLevel, Branch] | None":
        for depth, level in enumerate(self._levels):
            for row, branch in enumerate(level.branches):
                if self.card_rect(depth, row).contains(point):
                    return level, branch
        return None

    def _is_chance(self, level: TreeLevel) -> bool:
        return bool(self._model.shown and self._model.shown.tree.nodes["is_chance"][level.node])

    def _value_text(self, branch: "Branch") -> str:
        assert self._model.shown
        is_exact = self._model.shown.tree.nodes["is_solved"][branch.node]
        return ("= " if is_exact else "") + format_value(branch.q_value or 0)

    def _describe(self, level: TreeLevel, branch: "Branch") -> str:
        prior_text = f"{'the model gave it' if self._is_chance(level) else 'the network gave it'} {branch.prior:.1%}"
        value_text = "" if branch.q_value is None else f"value {self._value_text(branch)} for whoever chose"
        return join_dotted(
            f"{self._labels[level.node, branch.slot]}: {pluralise(branch.visits, 'visit')}", prior_text, value_text
        )
