"""Lay out the affordances' tiles on screen, so that as few as possible overlap."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF

from worldloom.worlds.scene import Place
from worldloom_studio.render.canvas import Typesetter, clamp, inset, nearest_in, square
from worldloom_studio.render.town.ground import cell_gap
from worldloom_studio.render.town.sheets import Sheet

SMALLEST_NAMED = 42
"""A smaller tile has no room for a name inside it."""
LABEL_SIZE = 10

_SMALLEST_FILLED_CELL = 14
_MOST_SPREAD = 64
_NUDGES = sorted(((x, y) for y in range(-2, 3) for x in range(-2, 3)), key=lambda step: math.hypot(*step))


@dataclass(frozen=True)
class Tile:
    """Where one affordance is drawn on screen."""

    index: int
    """The affordance's index in the scene's `places`."""
    rect: QRectF
    anchor: QPointF | None = None
    """The affordance's true point on screen, if the tile had to be moved aside."""
    label: QRectF | None = None
    """The rectangle for the name, beside a tile that is too small to hold it."""


def tile_side(sheet: Sheet, count: int, stage: QRectF) -> float:
    """Return the side of a tile, which also scales the agent. It is a cell's, unless cells are tiny or absent."""
    if _fills_cells(sheet):
        return min(sheet.scale)
    room = stage if sheet.floor is None else sheet.rect
    share = 0.16 if sheet.is_track else 0.095 if sheet.space.kind == "continuous" else 0.05
    wanted = clamp(share * math.sqrt(room.width() * room.height()), _SMALLEST_FILLED_CELL, 76)
    if sheet.is_track:
        return wanted
    return min(wanted, max(3, 0.55 * math.sqrt(room.width() * room.height() / max(count, 1))))


def lay_out_tiles(sheets: Sequence[Sheet], places: Sequence[Place], stage: QRectF, type: Typesetter) -> list[Tile]:
    tiles = []
    for sheet in sheets:
        spots = {index: sheet.locate(p.position) for index, p in enumerate(places) if sheet.holds(p.position)}
        side = tile_side(sheet, len(places), stage)
        room = sheet.rect if min(sheet.rect.width(), sheet.rect.height()) >= 3 * side else stage
        if _fills_cells(sheet):
            found = _in_cells(spots, side)
        else:
            found = _beside_track(spots, side, stage) if sheet.is_track else _spread(spots, side, room)
        if len(found) <= _MOST_SPREAD and stage.width() > 320:
            found = _with_labels(found, [type.width(places[tile.index].name, LABEL_SIZE) for tile in found], room)
        tiles += found
    return tiles


def lay_out_cards(count: int, room: QRectF) -> list[Tile]:
    """Lay out `count` tiles in a centred grid, for affordances that have no position."""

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
    """Give each affordance its cell, dividing a cell among those that share it."""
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


def _beside_track(spots: dict[int, QPointF], side: float, room: QRectF) -> list[Tile]:
    """Put the tiles alternately above and below a 1-D track, in order, so that no two leader lines cross."""
    order = sorted(spots, key=lambda index: spots[index].x())
    pitch = min(1.1 * side, room.width() / max(1, len(order[::2])))
    distance = min(1.6 * side, (room.height() - pitch) / 2)
    tiles = []
    for lane, offset in ((order[::2], -distance), (order[1::2], distance)):
        x = room.left() - pitch / 2
        for rank, index in enumerate(lane):
            x = clamp(spots[index].x(), x + pitch, room.right() - (len(lane) - rank - 0.5) * pitch)
            tiles.append(Tile(index, square(QPointF(x, spots[index].y() + offset), pitch / 1.1), spots[index]))
    return tiles


def _spread(spots: dict[int, QPointF], side: float, room: QRectF) -> list[Tile]:
    """Move each tile to the nearest point where it overlaps no other."""
    if len(spots) > _MOST_SPREAD:
        return [Tile(index, square(spot, side)) for index, spot in spots.items()]
    nudges = [QPointF(x, y) * (1.12 * side) for x, y in _NUDGES]
    tiles: list[Tile] = []
    for index, spot in spots.items():
        options = [square(nearest_in(inset(room, side / 2), spot + nudge), side) for nudge in nudges]
        rect = next((rect for rect in options if not any(rect.intersects(tile.rect) for tile in tiles)), options[0])
        tiles.append(Tile(index, rect, None if inset(rect, -1).contains(spot) else spot))
    return tiles


def _with_labels(tiles: list[Tile], name_widths: list[float], room: QRectF) -> list[Tile]:
    """Give each small tile a label under or over it, where that covers nothing."""
    taken = [tile.rect for tile in tiles]
    labelled = []
    for tile, name_width in zip(tiles, name_widths, strict=True):
        options = (
            QRectF(clamp(tile.rect.center().x() - width / 2, room.left(), room.right() - width), top, width, 13)
            for width in (min(name_width + 4, widest) for widest in (90, 60, 36))
            for top in (tile.rect.bottom() + 1, tile.rect.top() - 14)
            if tile.rect.width() < SMALLEST_NAMED and room.top() <= top <= room.bottom() - 13
        )
        label = next((option for option in options if not any(map(option.intersects, taken))), None)
        if label is not None:
            taken.append(label)
        labelled.append(replace(tile, label=label))
    return labelled
