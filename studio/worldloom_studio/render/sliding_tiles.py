"""Paint a game of 2048: the tiles, the score, and the search's visit count for each direction."""

import math
from collections.abc import Mapping
from typing import ClassVar

from PySide6.QtCore import QPointF, QRectF

from worldloom.worlds.scene import Scene, TileStage
from worldloom_studio.render.canvas import CENTER, RIGHT, Canvas, clamp, inset, mix, square
from worldloom_studio.render.frame import Frame

_LARGEST_SIDE = 560
_CAPTION_HEIGHT, _MARGIN = 28, 12
_SMALLEST_LABELLED = 170
_RAMP = ("#c9d6e8", "#f2c744", "#f28c48", "#f06e9c", "#b48cf2", "#5aa2ff", "#3ecf9a")
"""The colour ramp from the tile 2 upwards, with two doublings from each colour to the next."""
_INK = "#12151c"
_WAYS = ((0, -1), (0, 1), (-1, 0), (1, 0))


class TilePainter:
    has_caption: ClassVar[bool] = True

    def aspect(self, frame: Frame) -> float:
        return 0.92

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        scene, stage, theme = frame.scene, _stage(frame.scene), canvas.theme
        is_labelled = min(rect.width(), rect.height()) >= _SMALLEST_LABELLED
        room = inset(rect.adjusted(0, _CAPTION_HEIGHT, 0, 0), _MARGIN) if is_labelled else rect
        board = square(room.center(), min(room.width(), room.height(), _LARGEST_SIDE))
        side = board.width() / stage.size
        for cell, number in enumerate(stage.tiles):
            centre = board.topLeft() + QPointF(cell % stage.size + 0.5, cell // stage.size + 0.5) * side
            canvas.box(square(centre, 0.93 * side), theme.raised, 0.09 * side)
            growth = clamp(2 * frame.blend, 0.2, 1) if cell == stage.newest and frame.origin is not scene else 1
            if number:
                _paint_tile(canvas, square(centre, 0.93 * side * growth), number)
        if is_labelled:
            line = QRectF(board.x(), board.y() - _MARGIN - _CAPTION_HEIGHT, board.width(), _CAPTION_HEIGHT)
            canvas.text(line, f"Score {stage.score:,}", 14, theme.text, bold=True)
            ending = (scene.ending or "").capitalize()
            canvas.text(line, ending, 14, theme.danger if scene.died else theme.accent, RIGHT, bold=True)
            _paint_visits(canvas, board, frame.visits)


def _stage(scene: Scene) -> TileStage:
    assert isinstance(scene.stage, TileStage)
    return scene.stage


def _paint_tile(canvas: Canvas, rect: QRectF, number: int) -> None:
    along = clamp((math.log2(number) - 1) / 2, 0, len(_RAMP) - 1)
    canvas.box(rect, mix(_RAMP[math.floor(along)], _RAMP[math.ceil(along)], along % 1), 0.1 * rect.width())
    size = max(1, int(rect.width() * min(0.42, 1.25 / len(str(number)))))
    canvas.text(rect, str(number), size, _INK, CENTER, bold=True)


def _paint_visits(canvas: Canvas, board: QRectF, visits: Mapping[int, int]) -> None:
    theme = canvas.theme
    for action, count in visits.items():
        is_most = count == max(visits.values())
        badge = QRectF(0, 0, canvas.type.width(str(count), 12, True) + 14, 20)
        badge.moveCenter(board.center() + QPointF(*_WAYS[action]) * (board.width() / 2 - 2))
        canvas.pill(badge, theme.good if is_most else mix(theme.panel, theme.good, 0.35))
        canvas.text(badge, str(count), 12, theme.on_accent if is_most else theme.text, CENTER, bold=True)
