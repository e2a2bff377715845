"""Paint a game of 2048: the tiles, the score, and the search's visit count for each direction."""

import math
from collections.abc import Mapping
from typing import ClassVar

from PySide6.QtCore import QPointF, QRectF

from worldloom.kinds.tiles.scene import TileScene
from worldloom.worlds.scene import Scene
from worldloom_studio.render.canvas import CENTER, RIGHT, Canvas, clamp, inset, mix, square
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.world_painter import WorldPainter

_MAX_SIDE = 560
_CAPTION_HEIGHT, _MARGIN = 28, 12
_MIN_LABELLED_SIDE = 170
_TILE_COLORS = ("#c9d6e8", "#f2c744", "#f28c48", "#f06e9c", "#b48cf2", "#5aa2ff", "#3ecf9a")
"""The colour ramp from the tile 2 upwards, with two doublings from each colour to the next."""
_TEXT_COLOR = "#12151c"
_DIRECTIONS = ((0, -1), (0, 1), (-1, 0), (1, 0))


class TilePainter(WorldPainter):
    has_caption: ClassVar[bool] = True

    def aspect_ratio(self, frame: Frame) -> float:
        return 0.92

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        scene, game, theme = frame.scene, _game_of(frame.scene), canvas.theme
        is_labelled = min(rect.width(), rect.height()) >= _MIN_LABELLED_SIDE
        available = inset(rect.adjusted(0, _CAPTION_HEIGHT, 0, 0), _MARGIN) if is_labelled else rect
        board = square(available.center(), min(available.width(), available.height(), _MAX_SIDE))
        side = board.width() / game.size
        for cell, number in enumerate(game.tiles):
            center = board.topLeft() + QPointF(cell % game.size + 0.5, cell // game.size + 0.5) * side
            canvas.rounded_rect(square(center, 0.93 * side), theme.raised, 0.09 * side)
            growth = clamp(2 * frame.blend, 0.2, 1) if cell == game.newest and frame.start_scene is not scene else 1
            if number:
                _paint_tile(canvas, square(center, 0.93 * side * growth), number)
        if is_labelled:
            caption_rect = QRectF(board.x(), board.y() - _MARGIN - _CAPTION_HEIGHT, board.width(), _CAPTION_HEIGHT)
            canvas.text(caption_rect, f"Score {game.score:,}", 14, theme.text, bold=True)
            ending = (scene.ending or "").capitalize()
            canvas.text(caption_rect, ending, 14, theme.danger if scene.died else theme.accent, RIGHT, bold=True)
            _paint_visits(canvas, board, frame.visits)


def _game_of(scene: Scene) -> TileScene:
    assert isinstance(scene.stage, TileScene)
    return scene.stage


def _paint_tile(canvas: Canvas, rect: QRectF, number: int) -> None:
    color_position = clamp((math.log2(number) - 1) / 2, 0, len(_TILE_COLORS) - 1)
    canvas.rounded_rect(
        rect,
        mix(_TILE_COLORS[math.floor(color_position)], _TILE_COLORS[math.ceil(color_position)], color_position % 1),
        0.1 * rect.width(),
    )
    size = max(1, int(rect.width() * min(0.42, 1.25 / len(str(number)))))
    canvas.text(rect, str(number), size, _TEXT_COLOR, CENTER, bold=True)


def _paint_visits(canvas: Canvas, board: QRectF, visits: Mapping[int, int]) -> None:
    theme = canvas.theme
    for action, count in visits.items():
        is_most_visited = count == max(visits.values())
        badge = QRectF(0, 0, canvas.fonts.text_width(str(count), 12, True) + 14, 20)
        badge.moveCenter(board.center() + QPointF(*_DIRECTIONS[action]) * (board.width() / 2 - 2))
        canvas.pill(badge, theme.good if is_most_visited else mix(theme.panel, theme.good, 0.35))
        canvas.text(badge, str(count), 12, theme.on_accent if is_most_visited else theme.text, CENTER, bold=True)
