"""Find a spot on screen for the tile of each affordance, so that as few as possible cover each other."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF

from worldloom.worlds.scene import Place
from worldloom_studio.render.canvas import clamp, inset, square
from worldloom_studio.render.town.ground import cell_gap
from worldloom_studio.render.town.sheets import Sheet

SMALLEST_NAMED = 42
"""A smaller tile has no room for a name inside it."""

_SMALLEST_FILLED_CELL = 14
_MOST_SPREAD = 64
_NUDGES = sorted(((x, y) for y in range(-3, 4) for x in range(-2, 3)), key=lambda step: math.hypot(*step))


@dataclass(frozen=True)
class Tile:
    index: int
    """Into the stage's places."""
    rect: QRectF
    anchor: QPointF | None = None
    """Where the place really is, if the tile had to stand aside."""
    label: QRectF | None = None
    """Room for the name beside a tile that is too small to hold it."""


def tile_side(sheet: Sheet, count: int, stage: QRectF) -> float:
    """The size of a tile, which the agent's follows: a cell, unless cells are tiny or there are none."""
    if _fills_cells(sheet):
        return min(sheet.scale)
    room = stage if sheet.floor is None else sheet.rect
    share = 0.16 if sheet.is_track else 0.095 if sheet.space.kind == "continuous" else 0.05
    wanted = clamp(share * math.sqrt(room.width() * room.height()), _SMALLEST_FILLED_CELL, 76)
    return min(wanted, max(3, 0.55 * math.sqrt(room.width() * room.height() / max(count, 1))))


def lay_out_tiles(sheets: Sequence[Sheet], places: Sequence[Place], stage: QRectF) -> list[Tile]:
    tiles = []
    for sheet in sheets:
        spots = {
            index: sheet.locate(place.position) for index, place in enumerate(places) if sheet.holds(place.position)
        }
        side = tile_side(sheet, len(places), stage)
        tiles += _in_cells(spots, side) if _fills_cells(sheet) else _spread(spots, side, sheet, stage)
    return _with_labels(tiles, stage) if len(tiles) <= _MOST_SPREAD and stage.width() > 320 else tiles


def lay_out_cards(count: int, room: QRectF) -> list[Tile]:
    """A dashboard, for places that are nowhere."""

    def side(columns: int) -> float:
        return min(room.width() / columns, room.height() / math.ceil(count / columns), 170)

    if not count:
        return []
    columns = max(range(1, count + 1), key=lambda columns: (side(columns), -math.ceil(count / columns)))
    pitch, rows = side(columns), math.ceil(count / columns)
    tiles = []
    for index in range(count):
        row, column = divmod(index, columns)
        in_row = min(columns, count - row * columns)
        offset = QPointF(column - (in_row - 1) / 2, row - (rows - 1) / 2) * pitch
        tiles.append(Tile(index, square(room.center() + offset, 0.92 * pitch)))
    return tiles


def _fills_cells(sheet: Sheet) -> bool:
    return sheet.space.kind == "grid" and min(sheet.scale) >= _SMALLEST_FILLED_CELL


def _in_cells(spots: dict[int, QPointF], side: float) -> list[Tile]:
    """Places that are seen in the same cell divide it."""
    sharing = defaultdict(list)
    for index, spot in spots.items():
        sharing[spot.x(), spot.y()].append(index)
    tiles = []
    for (x, y), indices in sharing.items():
        cell = inset(square(QPointF(x, y), side), cell_gap(side))
        tiles += [Tile(indices[0], cell)] if len(indices) == 1 else _divided(cell, indices)
    return tiles


def _divided(cell: QRectF, indices: list[int]) -> list[Tile]:
    return [Tile(index, card.rect) for index, card in zip(indices, lay_out_cards(len(indices), cell), strict=True)]


def _spread(spots: dict[int, QPointF], side: float, sheet: Sheet, stage: QRectF) -> list[Tile]:
    """Each tile takes the nearest free spot. On a track none sits on the line, which is the agent's."""
    if len(spots) > _MOST_SPREAD:
        return [Tile(index, square(spot, side)) for index, spot in spots.items()]
    tiles: list[Tile] = []
    inner = inset(stage, side / 2)
    for index, spot in spots.items():
        options = []
        for x, y in _NUDGES:
            wanted = spot + QPointF(x, y + (math.copysign(0.5, y) if sheet.is_track else 0)) * (1.12 * side)
            center = QPointF(
                clamp(wanted.x(), inner.left(), inner.right()), clamp(wanted.y(), inner.top(), inner.bottom())
            )
            if y or not sheet.is_track:
                options.append(square(center, side))
        rect = next((rect for rect in options if not any(rect.intersects(tile.rect) for tile in tiles)), options[0])
        tiles.append(Tile(index, rect, None if inset(rect, -1).contains(spot) else spot))
    return tiles


def _with_labels(tiles: list[Tile], stage: QRectF) -> list[Tile]:
    """Give each small tile a label under or over it, where that covers nothing."""
    taken = [tile.rect for tile in tiles]
    labelled = []
    for tile in tiles:
        label = None
        if tile.rect.width() < SMALLEST_NAMED:
            options = (
                QRectF(clamp(tile.rect.center().x() - width / 2, stage.left(), stage.right() - width), top, width, 13)
                for width in (64, max(36, tile.rect.width()))
                for top in (tile.rect.bottom() + 1, tile.rect.top() - 14)
            )
            label = next((r for r in options if stage.contains(r) and not any(map(r.intersects, taken))), None)
        if label:
            taken.append(label)
        labelled.append(Tile(tile.index, tile.rect, tile.anchor, label))
    return labelled
