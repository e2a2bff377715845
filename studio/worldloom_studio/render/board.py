"""Paint a board game: the stones, the players, and the search's visit count for each move."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import ClassVar

from PySide6.QtCore import QPointF, QRectF

from worldloom.kinds.board.compiler import STONE_COLORS
from worldloom.kinds.board.scene import BoardScene
from worldloom.worlds.scene import Scene
from worldloom_studio.models.formatting import player_title
from worldloom_studio.render.canvas import CENTER, RIGHT, CachedLayer, Canvas, clamp, inset, mix, square, translucent
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.world_painter import WorldPainter

_MAX_CELL = 132
_CAPTION_HEIGHT, _MARGIN = 30, 18
_MIN_LABELLED_SIDE = 170
_STONE_RADIUS = 0.38
"""The radius of a stone, in cells."""


class BoardPainter(WorldPainter):
    has_caption: ClassVar[bool] = True

    def __init__(self) -> None:
        self._grid_layer = CachedLayer()
        self._rect, self._cell_size = QRectF(), 1.0
        self._board: BoardScene | None = None

    def aspect_ratio(self, frame: Frame) -> float:
        board = _board_of(frame.scene)
        return (board.width + 0.4) / (board.height + 1)

    def action_at(self, point: QPointF) -> int | None:
        """Return the move under a point of the board that was last painted, if any."""
        if not (board := self._board):
            return None
        x, y = (int(offset // self._cell_size) for offset in (point - self._rect.topLeft()).toTuple())
        if not (0 <= x < board.width and 0 <= y < board.height):
            return None
        return x if board.gravity else y * board.width + x

    def next_action(self, action: int | None, direction: tuple[int, int], legal: Sequence[int]) -> int:
        assert self._board
        width, rows = self._board.width, 1 if self._board.gravity else self._board.height
        if action is None:
            return rows // 2 * width + width // 2
        (y, x), (dx, dy) = divmod(action, width), direction
        return int(clamp(y + dy, 0, rows - 1) * width + clamp(x + dx, 0, width - 1))

    def cell_center(self, cell: int) -> QPointF:
        assert self._board
        y, x = divmod(cell, self._board.width)
        return self._rect.topLeft() + QPointF(x + 0.5, y + 0.5) * self._cell_size

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        self._board = board = _board_of(frame.scene)
        is_labelled = min(rect.width(), rect.height()) >= _MIN_LABELLED_SIDE
        available = rect.adjusted(_MARGIN, _CAPTION_HEIGHT, -_MARGIN, -_MARGIN) if is_labelled else rect
        self._cell_size = min(available.width() / board.width, available.height() / board.height, _MAX_CELL)
        self._rect = QRectF(0, 0, self._cell_size * board.width, self._cell_size * board.height)
        self._rect.moveCenter(available.center())
        key = board.width, board.height, board.gravity
        self._grid_layer.paint(canvas, rect, key, lambda layer: self._paint_grid(layer, board, is_labelled=is_labelled))
        self._paint_stones(canvas, board, frame)
        if frame.variation:
            self._paint_variation(canvas, board, frame.variation)
        elif frame.visits:
            self._paint_visits(canvas, _board_of(frame.start_scene) if frame.blend < 1 else board, frame.visits)
        if frame.hovered_action is not None and (cell := board.landing_cell(frame.hovered_action)) is not None:
            canvas.disc(
                self.cell_center(cell),
                _STONE_RADIUS * self._cell_size,
                translucent(STONE_COLORS[board.player_to_move - 1], 0.45),
            )
        if is_labelled:
            width = min(rect.width(), max(self._rect.width(), 330 if frame.scene.ending else 190))
            top = self._rect.top() - _CAPTION_HEIGHT
            _paint_caption(canvas, QRectF(rect.center().x() - width / 2, top, width, _CAPTION_HEIGHT - 4), frame)

    def _paint_grid(self, canvas: Canvas, board: BoardScene, *, is_labelled: bool) -> None:
        theme, cell_size, rect = canvas.theme, self._cell_size, self._rect
        if board.gravity:
            canvas.rounded_rect(rect, mix(theme.raised, theme.wall, 0.35), 0.18 * cell_size)
        for cell in range(len(board.cells)):
            if board.gravity:
                canvas.disc(self.cell_center(cell), (_STONE_RADIUS + 0.03) * cell_size, theme.panel)
            else:
                canvas.rounded_rect(
                    inset(square(self.cell_center(cell), cell_size), 0.03 * cell_size), theme.raised, 0.1 * cell_size
                )
        size = 11 if cell_size > 17 else 9
        for x in range(board.width if is_labelled else 0):
            label_rect = QRectF(rect.x() + x * cell_size, rect.bottom() + 2, cell_size, _MARGIN - 2)
            canvas.text(label_rect, ascii_uppercase[x], size, theme.muted, CENTER)
        for y in range(board.height if is_labelled and not board.gravity else 0):
            label_rect = QRectF(rect.x() - _MARGIN, rect.y() + y * cell_size, _MARGIN - 4, cell_size)
            canvas.text(label_rect, str(board.height - y), size, theme.muted, RIGHT)

    def _paint_stones(self, canvas: Canvas, board: BoardScene, frame: Frame) -> None:
        """Paint the stones, animating the new ones. Where a step is two moves, the opponent's comes second."""
        before = _board_of(frame.start_scene).cells
        new = [cell for cell, (old, now) in enumerate(zip(before, board.cells, strict=False)) if old != now]
        new.sort(key=lambda cell: cell == board.newest)
        for cell, player in enumerate(board.cells):
            if not player:
                continue
            progress = clamp(1.6 * (frame.blend * len(new) - new.index(cell)), 0, 1) if cell in new else 1
            center, radius = self.cell_center(cell), _STONE_RADIUS * self._cell_size
            if board.gravity:
                center.setY(center.y() - (1 - progress**2) * (cell // board.width) * self._cell_size)
            if progress:
                canvas.disc(center, radius if board.gravity else radius * math.sqrt(progress), STONE_COLORS[player - 1])
            if progress == 1 and cell == board.newest and not board.winning_line:
                canvas.disc(center, 0.18 * radius, canvas.theme.on_accent)
        if board.winning_line and frame.blend > 0.8:
            ends = self.cell_center(board.winning_line[0]), self.cell_center(board.winning_line[-1])
            canvas.stroke(canvas.theme.text, max(2, 0.09 * self._cell_size)).drawLine(*ends)

    def _paint_visits(self, canvas: Canvas, board: BoardScene, visits: Mapping[int, int]) -> None:
        """Paint a disc on each move, with an area in proportion to its visit count.

        While a move is being animated, the counts are those of the search that chose it.
        """
        theme, max_visits = canvas.theme, max(visits.values())
        for action, count in visits.items():
            if (cell := board.landing_cell(action)) is not None:
                radius = 0.8 * _STONE_RADIUS * self._cell_size * math.sqrt(count / max_visits)
                canvas.disc(
                    self.cell_center(cell), radius, translucent(theme.good, 0.45 if count == max_visits else 0.24)
                )
                self._paint_number(canvas, cell, count)

    def _paint_variation(self, canvas: Canvas, board: BoardScene, variation: Sequence[int]) -> None:
        """Paint a sequence of future moves as numbered rings, up to any illegal one, which a learned model may try."""
        for number, action in enumerate(variation, 1):
            if (cell := board.landing_cell(action)) is None:
                return
            radius, color = _STONE_RADIUS * self._cell_size - 1, STONE_COLORS[board.player_to_move - 1]
            canvas.stroke(color, 2).setBrush(translucent(color, 0.2))
            canvas.painter.drawEllipse(self.cell_center(cell), radius, radius)
            self._paint_number(canvas, cell, number)
            board = replace(board, cells=(*board.cells[:cell], board.player_to_move, *board.cells[cell + 1 :]))

    def _paint_number(self, canvas: Canvas, cell: int, number: int) -> None:
        size = int(clamp(0.3 * self._cell_size, 8, 20))
        canvas.text(
            square(self.cell_center(cell), 1.4 * self._cell_size), str(number), size, canvas.theme.text, CENTER, True
        )


def _board_of(scene: Scene) -> BoardScene:
    assert isinstance(scene.stage, BoardScene)
    return scene.stage


def _paint_caption(canvas: Canvas, rect: QRectF, frame: Frame) -> None:
    scene = frame.scene
    board, theme, x = _board_of(scene), canvas.theme, rect.x()
    for player, (name, color) in enumerate(
        zip(map(player_title, frame.players or board.players), STONE_COLORS, strict=True), 1
    ):
        is_to_move = player == board.player_to_move and not scene.ending
        canvas.disc(QPointF(x + 6, rect.center().y()), 6, color)
        width = canvas.fonts.text_width(name, 13, True)
        canvas.text(
            QRectF(x + 17, rect.y(), width + 1, rect.height()),
            name,
            13,
            theme.text if is_to_move else theme.muted,
            bold=is_to_move,
        )
        x += width + 31
    if scene.ending:
        ending_rect, color = (
            QRectF(x, rect.y(), rect.right() - x, rect.height()),
            theme.danger if scene.died else theme.accent,
        )
        canvas.text(ending_rect, scene.ending.capitalize(), 13, color, RIGHT, bold=True)
