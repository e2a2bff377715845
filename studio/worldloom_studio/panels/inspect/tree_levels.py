"""The expanded nodes of a search tree, level by level: a card for each branch, with its visits, prior and value."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from worldloom.universe import Universe
from worldloom_studio.controls import plain_tip
from worldloom_studio.models.inspect.tree_walk import Level, TreeWalk
from worldloom_studio.models.wording import counted, dotted, valued
from worldloom_studio.render.canvas import RIGHT, Canvas, Typesetter, mix
from worldloom_studio.theme import DARK, Theme

if TYPE_CHECKING:
    from worldloom.search.mcts.tree import Branch

_WIDTH, _HEIGHT, _GAP, _PITCH, _ROOT = 128, 36, 26, 40, 6
_STEPS = {Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1), Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0)}


class TreeLevels(QWidget):
    walked = Signal()

    def __init__(self, walk: TreeWalk) -> None:
        super().__init__(accessibleName="Search tree", focusPolicy=Qt.FocusPolicy.StrongFocus)
        self._walk, self._theme, self._type = walk, DARK, Typesetter()
        self._levels: list[Level] = []
        self._labels: dict[tuple[int, int], str] = {}
        self._best: list[int] = []

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_walk(self, universe: Universe) -> None:
        shown, self._levels = self._walk.shown, self._walk.levels()
        assert shown
        self._best = shown.tree.best_line()
        edges = [(level.node, branch.slot) for level in self._levels for branch in level.branches]
        self._labels = {edge: shown.label(universe, *edge) for edge in edges}
        rows = max(len(level.branches) + bool(level.untried) / 2 for level in self._levels)
        self.setMinimumSize(_ROOT + len(self._levels) * (_WIDTH + _GAP) - _GAP // 2, int(rows * _PITCH))
        last = self._levels[-1] if self._walk.selected else self._levels[0]
        self.setAccessibleDescription("\n".join(self._words(last, branch) for branch in last.branches))
        self.update()

    def card(self, depth: int, row: int) -> QRectF:
        return QRectF(_ROOT + _GAP / 2 + depth * (_WIDTH + _GAP), 1 + row * _PITCH, _WIDTH, _HEIGHT)

    def selected_card(self) -> QRectF:
        places = (
            (depth, row, each) for depth, level in enumerate(self._levels) for row, each in enumerate(level.branches)
        )
        found = (self.card(depth, row) for depth, row, each in places if each.node and each.node == self._walk.selected)
        return next(found, self.card(0, 0))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            found = self._at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tip(self._words(*found) if found else ""), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (found := self._at(event.position())) and (node := found[1].node):
            self._walk.toggle(node)
            self.walked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        deeper, sideways = _STEPS.get(Qt.Key(event.key()), (0, 0))
        if deeper:
            self._walk.go_deeper(deeper)
        elif sideways:
            self._walk.go_sideways(sideways)
        elif event.key() == Qt.Key.Key_Escape and self._walk.selected is not None:
            self._walk.selected = None
        else:
            event.ignore()
            return
        self.walked.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas, stem = Canvas(painter, self._theme, self._type), QPointF(_ROOT / 2 + 1, 1 + _HEIGHT / 2)
            canvas.disc(stem, _ROOT / 2 + 1, self._theme.accent)
            for depth, level in enumerate(self._levels):
                total, origin = max(1, sum(branch.visits for branch in level.branches)), stem
                for row, branch in reversed(list(enumerate(level.branches))):
                    card = self.card(depth, row)
                    self._paint_limb(canvas, origin, card, branch, branch.visits / total)
                    self._paint_card(canvas, card, level, branch, branch.visits / total)
                    stem = QPointF(card.right(), card.center().y()) if branch.node == level.opened else stem
                if level.untried:
                    below = self.card(depth, len(level.branches)).adjusted(8, 0, 0, -_HEIGHT / 2)
                    canvas.text(below, f"{level.untried} more, untried", 11, self._theme.muted)

    def _paint_limb(self, canvas: Canvas, origin: QPointF, card: QRectF, branch: "Branch", share: float) -> None:
        end, theme = QPointF(card.left(), card.center().y()), self._theme
        path, middle = QPainterPath(origin), (origin.x() + end.x()) / 2
        path.cubicTo(QPointF(middle, origin.y()), QPointF(middle, end.y()), end)
        color = theme.accent if branch.node in self._best else theme.wall if branch.visits else theme.line
        canvas.stroke(color, 1 + 3 * share).drawPath(path)

    def _paint_card(self, canvas: Canvas, card: QRectF, level: Level, branch: "Branch", share: float) -> None:
        theme, is_open = self._theme, branch.node is not None and branch.node == level.opened
        canvas.box(card, theme.raised if branch.visits else mix(theme.panel, theme.raised, 0.45), 7)
        if share:
            tone = theme.accent if branch.node in self._best else theme.muted
            canvas.box(
                QRectF(card.topLeft(), card.size()).adjusted(0, 0, -_WIDTH * (1 - share), 0),
                mix(theme.raised, tone, 0.22),
                7,
            )
        if is_open:
            is_selected = branch.node == self._walk.selected
            canvas.stroke(theme.text if is_selected else theme.accent, 1.5 if is_selected else 1).drawRoundedRect(
                card, 7, 7
            )
        upper, ink = card.adjusted(8, 3, -8, -_HEIGHT / 2 + 1), theme.text if branch.visits else theme.muted
        lower, count = upper.translated(0, 15), str(branch.visits)
        label = self._labels[level.node, branch.slot]
        canvas.text(upper.adjusted(0, 0, -self._type.width(count, 12) - 4, 0), label, 12, ink, bold=bool(branch.visits))
        canvas.text(upper, count, 12, ink, RIGHT)
        canvas.text(lower, f"{'odds' if self._is_chance(level) else 'prior'} {branch.prior:.0%}", 10, theme.muted)
        if branch.value is not None:
            canvas.text(lower, self._value_words(branch), 10, ink, RIGHT)

    def _at(self, spot: QPointF) -> "tuple[Level, Branch] | None":
        for depth, level in enumerate(self._levels):
            for row, branch in enumerate(level.branches):
                if self.card(depth, row).contains(spot):
                    return level, branch
        return None

    def _is_chance(self, level: Level) -> bool:
        return bool(self._walk.shown and self._walk.shown.tree.nodes["is_chance"][level.node])

    def _value_words(self, branch: "Branch") -> str:
        assert self._walk.shown
        is_exact = self._walk.shown.tree.nodes["is_settled"][branch.node]
        return ("= " if is_exact else "") + valued(branch.value or 0)

    def _words(self, level: Level, branch: "Branch") -> str:
        chance = f"{'the model gave it' if self._is_chance(level) else 'the network gave it'} {branch.prior:.1%}"
        worth = "" if branch.value is None else f"value {self._value_words(branch)} for whoever chose"
        return dotted(f"{self._labels[level.node, branch.slot]}: {counted(branch.visits, 'visit')}", chance, worth)
