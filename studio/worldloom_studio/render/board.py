"""Paint a board game: the stones, the players, and the search's visit count for each move."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import ClassVar

from PySide6.QtCore import QPointF, QRectF

from worldloom.universe.games.board import STONE_COLORS
from worldloom.worlds.scene import BoardStage, Scene
from worldloom_studio.render.canvas import CENTER, RIGHT, Canvas, Layer, clamp, inset, mix, square, translucent
from worldloom_studio.render.frame import Frame

_LARGEST_CELL = 132
_CAPTION_HEIGHT, _MARGIN = 30, 18
_SMALLEST_LABELLED = 170
_STONE = 0.38
"""The radius of a stone, in cells."""
_PLAYERS = {"mcts": "MCTS bot", "rules": "Rule bot", "random": "Random bot", "perfect": "Perfect bot"}


def player_title(name: str) -> str:
    return _PLAYERS.get(name, name.capitalize())


class BoardPainter:
    has_caption: ClassVar[bool] = True

    def __init__(self) -> None:
        self._grid = Layer()
        self._rect, self._side = QRectF(), 1.0
        self._stage: BoardStage | None = None

    def aspect(self, frame: Frame) -> float:
        stage = _stage(frame.scene)
        return (stage.width + 0.4) / (stage.height + 1)

    def action_at(self, spot: QPointF) -> int | None:
        """Return the move under a point of the board that was last painted, if any."""
        if not (stage := self._stage):
            return None
        x, y = (int(along // self._side) for along in (spot - self._rect.topLeft()).toTuple())
        if not (0 <= x < stage.width and 0 <= y < stage.height):
            return None
        return x if stage.gravity else y * stage.width + x

    def centre(self, cell: int) -> QPointF:
        assert self._stage
        y, x = divmod(cell, self._stage.width)
        return self._rect.topLeft() + QPointF(x + 0.5, y + 0.5) * self._side

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        self._stage = stage = _stage(frame.scene)
        is_labelled = min(rect.width(), rect.height()) >= _SMALLEST_LABELLED
        room = rect.adjusted(_MARGIN, _CAPTION_HEIGHT, -_MARGIN, -_MARGIN) if is_labelled else rect
        self._side = min(room.width() / stage.width, room.height() / stage.height, _LARGEST_CELL)
        self._rect = QRectF(0, 0, self._side * stage.width, self._side * stage.height)
        self._rect.moveCenter(room.center())
        key = stage.width, stage.height, stage.gravity
        self._grid.paint(canvas, rect, key, lambda layer: self._paint_grid(layer, stage, is_labelled=is_labelled))
        self._paint_stones(canvas, stage, frame)
        if frame.line:
            self._paint_line(canvas, stage, frame.line)
        elif frame.visits:
            self._paint_visits(canvas, _stage(frame.origin) if frame.blend < 1 else stage, frame.visits)
        if frame.pointed is not None and (cell := stage.landing(frame.pointed)) is not None:
            canvas.disc(self.centre(cell), _STONE * self._side, translucent(STONE_COLORS[stage.mover - 1], 0.45))
        if is_labelled:
            width = min(rect.width(), max(self._rect.width(), 330 if frame.scene.ending else 190))
            top = self._rect.top() - _CAPTION_HEIGHT
            _paint_caption(canvas, QRectF(rect.center().x() - width / 2, top, width, _CAPTION_HEIGHT - 4), frame.scene)

    def _paint_grid(self, canvas: Canvas, stage: BoardStage, *, is_labelled: bool) -> None:
        theme, side, rect = canvas.theme, self._side, self._rect
        if stage.gravity:
            canvas.box(rect, mix(theme.raised, theme.wall, 0.35), 0.18 * side)
        for cell in range(len(stage.cells)):
            if stage.gravity:
                canvas.disc(self.centre(cell), (_STONE + 0.03) * side, theme.panel)
            else:
                canvas.box(inset(square(self.centre(cell), side), 0.03 * side), theme.raised, 0.1 * side)
        size = 11 if side > 17 else 9
        for x in range(stage.width if is_labelled else 0):
            place = QRectF(rect.x() + x * side, rect.bottom() + 2, side, _MARGIN - 2)
            canvas.text(place, ascii_uppercase[x], size, theme.muted, CENTER)
        for y in range(stage.height if is_labelled and not stage.gravity else 0):
            place = QRectF(rect.x() - _MARGIN, rect.y() + y * side, _MARGIN - 4, side)
            canvas.text(place, str(stage.height - y), size, theme.muted, RIGHT)

    def _paint_stones(self, canvas: Canvas, stage: BoardStage, frame: Frame) -> None:
        """Paint the stones, animating the new ones. Where a step is two moves, the opponent's comes second."""
        before = _stage(frame.origin).cells
        new = [cell for cell, (old, now) in enumerate(zip(before, stage.cells, strict=False)) if old != now]
        new.sort(key=lambda cell: cell == stage.newest)
        for cell, player in enumerate(stage.cells):
            if not player:
                continue
            share = clamp(1.6 * (frame.blend * len(new) - new.index(cell)), 0, 1) if cell in new else 1
            centre, radius = self.centre(cell), _STONE * self._side
            if stage.gravity:
                centre.setY(centre.y() - (1 - share**2) * (cell // stage.width) * self._side)
            if share:
                canvas.disc(centre, radius if stage.gravity else radius * math.sqrt(share), STONE_COLORS[player - 1])
            if share == 1 and cell == stage.newest and not stage.line:
                canvas.disc(centre, 0.18 * radius, canvas.theme.on_accent)
        if stage.line and frame.blend > 0.8:
            ends = self.centre(stage.line[0]), self.centre(stage.line[-1])
            canvas.stroke(canvas.theme.text, max(2, 0.09 * self._side)).drawLine(*ends)

    def _paint_visits(self, canvas: Canvas, stage: BoardStage, visits: Mapping[int, int]) -> None:
        """Paint a disc on each move, with an area in proportion to its visit count.

        While a move is being animated, the counts are those of the search that chose it.
        """
        theme, most = canvas.theme, max(visits.values())
        for action, count in visits.items():
            if (cell := stage.landing(action)) is not None:
                radius = 0.8 * _STONE * self._side * math.sqrt(count / most)
                canvas.disc(self.centre(cell), radius, translucent(theme.good, 0.45 if count == most else 0.24))
                self._number(canvas, cell, count)

    def _paint_line(self, canvas: Canvas, stage: BoardStage, line: Sequence[int]) -> None:
        """Paint a sequence of future moves as numbered rings, up to any illegal one, which a learned model may try."""
        for number, action in enumerate(line, 1):
            if (cell := stage.landing(action)) is None:
                return
            radius, color = _STONE * self._side - 1, STONE_COLORS[stage.mover - 1]
            canvas.stroke(color, 2).setBrush(translucent(color, 0.2))
            canvas.painter.drawEllipse(self.centre(cell), radius, radius)
            self._number(canvas, cell, number)
            stage = replace(stage, cells=(*stage.cells[:cell], stage.mover, *stage.cells[cell + 1 :]))

    def _number(self, canvas: Canvas, cell: int, number: int) -> None:
        size = int(clamp(0.3 * self._side, 8, 20))
        canvas.text(square(self.centre(cell), 1.4 * self._side), str(number), size, canvas.theme.text, CENTER, True)


def _stage(scene: Scene) -> BoardStage:
    assert isinstance(scene.stage, BoardStage)
    return scene.stage


def _paint_caption(canvas: Canvas, line: QRectF, scene: Scene) -> None:
    stage, theme, x = _stage(scene), canvas.theme, line.x()
    for player, (name, color) in enumerate(zip(map(player_title, stage.players), STONE_COLORS, strict=True), 1):
        is_to_move = player == stage.mover and not scene.ending
        canvas.disc(QPointF(x + 6, line.center().y()), 6, color)
        width = canvas.type.width(name, 13, True)
        canvas.text(
            QRectF(x + 17, line.y(), width + 1, line.height()),
            name,
            13,
            theme.text if is_to_move else theme.muted,
            bold=is_to_move,
        )
        x += width + 31
    if scene.ending:
        rest, color = QRectF(x, line.y(), line.right() - x, line.height()), theme.danger if scene.died else theme.accent
        canvas.text(rest, scene.ending.capitalize(), 13, color, RIGHT, bold=True)
