"""Lay out the affordances' tiles on screen, so that as few as possible overlap."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF

from worldloom.worlds.scene import Place
from worldloom_studio.render.canvas import FontCache, clamp, clamp_to_rect, inset, square
from worldloom_studio.render.town.ground import cell_gap
from worldloom_studio.render.town.projection import Projection

MIN_NAMED_TILE = 42
"""A smaller tile has no room for a name inside it."""
LABEL_FONT_SIZE = 10

_MIN_FILLED_CELL = 14
_MAX_NUDGED_TILES = 64
_NUDGES = sorted(((x, y) for y in range(-2, 3) for x in range(-2, 3)), key=lambda step: math.hypot(*step))


@dataclass(frozen=True)
class AffordanceTile:
    """Where one affordance is drawn on screen."""

    index: int
    """The affordance's index in the scene's `places`."""
    rect: QRectF
    anchor: QPointF | None = None
    """The affordance's true point on screen, if the tile had to be moved aside."""
    label_rect: QRectF | None = None
    """The rectangle for the name, beside a tile that is too small to hold it."""


def tile_size(projection: Projection, count: int, world_rect: QRectF) -> float:
    """Return the side of a tile, which also scales the agent. It is a cell's, unless cells are tiny or absent."""
    if _fills_cells(projection):
        return min(projection.scale)
    available = world_rect if projection.floor is None else projection.rect
    fraction = 0.16 if projection.is_1d else 0.095 if projection.space.kind == "continuous" else 0.05
    preferred = clamp(fraction * math.sqrt(available.width() * available.height()), _MIN_FILLED_CELL, 76)
    if projection.is_1d:
        return preferred
    return min(preferred, max(3, 0.55 * math.sqrt(available.width() * available.height() / max(count, 1))))


def lay_out_tiles(
    projections: Sequence[Projection], places: Sequence[Place], world_rect: QRectF, fonts: FontCache
) -> list[AffordanceTile]:
    tiles = []
    for projection in projections:
        points = {
            index: projection.to_screen(p.position) for index, p in enumerate(places) if projection.contains(p.position)
        }
        side = tile_size(projection, len(places), world_rect)
        available = (
            projection.rect if min(projection.rect.width(), projection.rect.height()) >= 3 * side else world_rect
        )
        if _fills_cells(projection):
            placed = _in_cells(points, side)
        else:
            placed = (
                _beside_1d_track(points, side, world_rect)
                if projection.is_1d
                else _nudged_apart(points, side, available)
            )
        if len(placed) <= _MAX_NUDGED_TILES and world_rect.width() > 320:
            placed = _with_labels(
                placed, [fonts.text_width(places[tile.index].name, LABEL_FONT_SIZE) for tile in placed], available
            )
        tiles += placed
    return tiles


def lay_out_cards(count: int, available: QRectF) -> list[AffordanceTile]:
    """Lay out `count` tiles in a centred grid, for affordances that have no position."""

    def side(columns: int) -> float:
        return min(available.width() / columns, available.height() / math.ceil(count / columns), 170)

    if not count:
        return []
    columns = max(range(1, count + 1), key=lambda columns: (side(columns), -math.ceil(count / columns)))
    pitch, rows = side(columns), math.ceil(count / columns)
    tiles = []
    for index in range(count):
        row, column = divmod(index, columns)
        in_row = min(columns, count - row * columns)
        offset = QPointF(column - (in_row - 1) / 2, row - (rows - 1) / 2) * pitch
        tiles.append(AffordanceTile(index, square(available.center() + offset, 0.92 * pitch)))
    return tiles


def _fills_cells(projection: Projection) -> bool:
    return projection.space.kind == "grid" and min(projection.scale) >= _MIN_FILLED_CELL


def _in_cells(points: dict[int, QPointF], side: float) -> list[AffordanceTile]:
    """Give each affordance its cell, dividing a cell among those that share it."""
    sharing = defaultdict(list)
    for index, point in points.items():
        sharing[point.x(), point.y()].append(index)
    tiles = []
    for (x, y), indices in sharing.items():
        cell = inset(square(QPointF(x, y), side), cell_gap(side))
        tiles += [AffordanceTile(indices[0], cell)] if len(indices) == 1 else _divided(cell, indices)
    return tiles


def _divided(cell: QRectF, indices: list[int]) -> list[AffordanceTile]:
    return [
        AffordanceTile(index, card.rect) for index, card in zip(indices, lay_out_cards(len(indices), cell), strict=True)
    ]


def _beside_1d_track(points: dict[int, QPointF], side: float, available: QRectF) -> list[AffordanceTile]:
    """Put the tiles alternately above and below a 1-D track, in order, so that no two leader lines cross."""
    order = sorted(points, key=lambda index: points[index].x())
    pitch = min(1.1 * side, available.width() / max(1, len(order[::2])))
    distance = min(1.6 * side, (available.height() - pitch) / 2)
    tiles = []
    for lane, offset in ((order[::2], -distance), (order[1::2], distance)):
        x = available.left() - pitch / 2
        for rank, index in enumerate(lane):
            x = clamp(points[index].x(), x + pitch, available.right() - (len(lane) - rank - 0.5) * pitch)
            tiles.append(
                AffordanceTile(index, square(QPointF(x, points[index].y() + offset), pitch / 1.1), points[index])
            )
    return tiles


def _nudged_apart(points: dict[int, QPointF], side: float, available: QRectF) -> list[AffordanceTile]:
    """Move each tile to the nearest point where it overlaps no other."""
    if len(points) > _MAX_NUDGED_TILES:
        return [AffordanceTile(index, square(point, side)) for index, point in points.items()]
    nudges = [QPointF(x, y) * (1.12 * side) for x, y in _NUDGES]
    tiles: list[AffordanceTile] = []
    for index, point in points.items():
        options = [square(clamp_to_rect(inset(available, side / 2), point + nudge), side) for nudge in nudges]
        rect = next((rect for rect in options if not any(rect.intersects(tile.rect) for tile in tiles)), options[0])
        tiles.append(AffordanceTile(index, rect, None if inset(rect, -1).contains(point) else point))
    return tiles


def _with_labels(tiles: list[AffordanceTile], name_widths: list[float], available: QRectF) -> list[AffordanceTile]:
    """Give each small tile a label under or over it, where that covers nothing."""
    taken = [tile.rect for tile in tiles]
    labelled = []
    for tile, name_width in zip(tiles, name_widths, strict=True):
        options = (
            QRectF(
                clamp(tile.rect.center().x() - width / 2, available.left(), available.right() - width), top, width, 13
            )
            for width in (min(name_width + 4, widest) for widest in (90, 60, 36))
            for top in (tile.rect.bottom() + 1, tile.rect.top() - 14)
            if tile.rect.width() < MIN_NAMED_TILE and available.top() <= top <= available.bottom() - 13
        )
        label = next((option for option in options if not any(map(option.intersects, taken))), None)
        if label is not None:
            taken.append(label)
        labelled.append(replace(tile, label_rect=label))
    return labelled
