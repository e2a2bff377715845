"""The layout of a film's take: divide a rectangle of any shape between the world and its overlays."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from PySide6.QtCore import QRectF

from worldloom_studio.render.canvas import clamp

_HEADING_HEIGHT = 18
_GAP, _GUTTER = 20, 28
_MIN_ROW_HEIGHT, _ROW_HEIGHT, _MAX_ROW_HEIGHT = 14, 22, 32
_MAX_ROWS = 10
_MIN_LIST_WIDTH = 150
_MIN_NETWORK_HEIGHT = 130
_STRIP_ASPECT = 2.5
"""A world with a larger aspect ratio than this is laid out as a strip."""


@dataclass(frozen=True)
class TakeContents:
    """What a take has to show: the world, lists of bars, and perhaps the network."""

    aspect_ratio: float
    """The world's preferred ratio of width to height."""
    list_rows: tuple[int, ...]
    """The number of rows in each list of bars."""
    has_network: bool
    columns: int = 1
    """The number of columns in each list."""


@dataclass(frozen=True)
class BarListLayout:
    """The rectangle, row height and columns of a list of bars with its title."""

    rect: QRectF
    row_height: float
    columns: int

    @property
    def body(self) -> QRectF:
        return self.rect.adjusted(0, _HEADING_HEIGHT, 0, 0)

    @property
    def labelled_row_height(self) -> float:
        return max(self.row_height, _MIN_ROW_HEIGHT)

    @property
    def capacity(self) -> int:
        """How many bars have room for their names."""
        return max(1, int((self.body.height() + 0.01) // self.labelled_row_height)) * self.columns


@dataclass(frozen=True)
class TakeLayout:
    """The rectangles of a take's world, lists of bars and network."""

    world: QRectF
    lists: tuple[BarListLayout, ...] = ()
    network: QRectF | None = None

    @property
    def bounds(self) -> QRectF:
        union = self.world
        for rect in filter(None, (*(bars.rect for bars in self.lists), self.network)):
            union = union | rect
        return union

    def quality(self, contents: TakeContents) -> float:
        """Return a score for choosing between layouts: the world's width, discounted for bars that are cramped."""
        fits = [
            min(bars.row_height / _ROW_HEIGHT, bars.rect.width() / bars.columns / _MIN_LIST_WIDTH)
            for bars in self.lists
        ]
        return min(self.world.width(), self.world.height() * contents.aspect_ratio) * min([1, *fits])

    def centred_in(self, available: QRectF) -> "TakeLayout":
        shift = available.center() - self.bounds.center()
        lists = tuple(replace(bars, rect=bars.rect.translated(shift)) for bars in self.lists)
        return TakeLayout(self.world.translated(shift), lists, self.network and self.network.translated(shift))


def lay_out_take(available: QRectF, contents: TakeContents) -> TakeLayout:
    """Put the overlays beside the world, below it, or some on each side, whichever leaves the world larger."""
    if not contents.list_rows and not contents.has_network:
        return TakeLayout(_fit_world(available, contents.aspect_ratio)).centred_in(available)
    relative_aspect = available.width() / available.height() / min(contents.aspect_ratio, 1.25)
    if not contents.has_network:
        layout = max(
            _overlays_below(available, contents),
            _overlays_beside(available, contents),
            key=lambda layout: layout.quality(contents),
        )
    elif relative_aspect < 0.75 or (contents.aspect_ratio > _STRIP_ASPECT and relative_aspect < 2.4):
        layout = _overlays_below(available, contents)
    elif relative_aspect < 1.3:
        layout = _overlays_around(available, contents) if contents.list_rows else _overlays_below(available, contents)
    else:
        layout = _overlays_beside(available, contents)
    return layout.centred_in(available)


def grid_cells(available: QRectF, count: int, gap: float, quality: Callable[[QRectF], float]) -> list[QRectF]:
    """Divide a rectangle into `count` equal cells, in the grid that maximises `quality`. Full rows are preferred."""

    def cell(columns: int) -> QRectF:
        rows = math.ceil(count / columns)
        return QRectF(0, 0, (available.width() + gap) / columns - gap, (available.height() + gap) / rows - gap)

    columns = max(range(1, count + 1), key=lambda columns: quality(cell(columns)) * (0.8 if count % columns else 1))
    first, rects = cell(columns).translated(available.topLeft()), []
    for index in range(count):
        row, column = divmod(index, columns)
        indent = (columns - min(columns, count - row * columns)) / 2
        rects.append(first.translated((column + indent) * (first.width() + gap), row * (first.height() + gap)))
    return rects


def _overlays_beside(available: QRectF, contents: TakeContents) -> TakeLayout:
    min_fraction, max_width = (0.44, 620) if contents.has_network else (0.3, 420)
    spare = available.width() - available.height() * contents.aspect_ratio - _GUTTER
    lists_width = 2 * _MIN_LIST_WIDTH + _GAP if contents.has_network else 1.2 * _MIN_LIST_WIDTH
    width = min(max(spare, min_fraction * available.width(), lists_width), max_width, 0.6 * available.width())
    world = _fit_world(available.adjusted(0, 0, -width - _GUTTER, 0), contents.aspect_ratio)
    overlay_rect = QRectF(world.right() + _GUTTER, available.y(), width, available.height())
    if contents.has_network and contents.list_rows:
        under = _in_two_columns(TakeContents(contents.aspect_ratio, contents.list_rows[:1], has_network=False))
        if 0.88 * world.height() + _GAP + _list_height(under.list_rows[0], _ROW_HEIGHT) <= available.height():
            left = _overlays_below(
                column := QRectF(world.x(), available.y(), world.width(), available.height()), under
            ).centred_in(column)
            rest = _in_two_columns(replace(contents, list_rows=contents.list_rows[1:]))
            right = _stack_overlays(left.world, overlay_rect, rest, side_by_side=False)
            return replace(right, lists=left.lists + right.lists)
    stacked = sum(_list_height(rows, _ROW_HEIGHT) + _GAP for rows in contents.list_rows) - _GAP
    return _stack_overlays(
        world,
        overlay_rect,
        contents,
        side_by_side=width >= 2 * _MIN_LIST_WIDTH and (contents.has_network or stacked > available.height()),
    )


def _overlays_below(available: QRectF, contents: TakeContents) -> TakeLayout:
    side_by_side = available.width() >= 2 * _MIN_LIST_WIDTH
    is_tall = available.height() - available.width() / contents.aspect_ratio > _list_height(
        sum(contents.list_rows), 2 * _MAX_ROW_HEIGHT
    )
    if (
        side_by_side
        and len(contents.list_rows) == 1
        and contents.columns == 1
        and (contents.has_network or not is_tall)
    ):
        contents = _in_two_columns(contents)
    heights = [_list_height(rows, _ROW_HEIGHT) + _GAP for rows in contents.list_rows]
    min_height = (max(heights, default=0) if side_by_side else sum(heights)) + contents.has_network * (
        1.3 * _MIN_NETWORK_HEIGHT + _GAP
    )
    upper = QRectF(
        available.x(), available.y(), available.width(), max(available.height() - min_height, 0.4 * available.height())
    )
    world = _fit_world(upper, contents.aspect_ratio)
    world.moveTop(available.y())
    width, top = clamp(2.6 * _MIN_LIST_WIDTH, world.width(), available.width()), world.bottom() + _GAP
    overlay_rect = QRectF(available.center().x() - width / 2, top, width, available.bottom() - top)
    if contents.has_network and contents.list_rows and overlay_rect.width() > 3 * overlay_rect.height():
        lists = _stack_overlays(
            world,
            overlay_rect.adjusted(0, 0, -width / 2 - _GAP, 0),
            replace(contents, has_network=False),
            side_by_side=True,
        )
        return replace(lists, network=overlay_rect.adjusted(width / 2, 0, 0, 0))
    return _stack_overlays(world, overlay_rect, contents, side_by_side=side_by_side, centred=False)


def _overlays_around(available: QRectF, contents: TakeContents) -> TakeLayout:
    upper = QRectF(available.x(), available.y(), available.width(), 0.62 * available.height())
    layout = _overlays_beside(upper, replace(contents, has_network=False))
    above = layout.bounds
    return replace(
        layout, network=QRectF(above.x(), above.bottom() + _GAP, above.width(), 0.38 * available.height() - _GAP)
    )


def _stack_overlays(
    world: QRectF, overlay_rect: QRectF, contents: TakeContents, *, side_by_side: bool, centred: bool = True
) -> TakeLayout:
    """Stack the lists, and under them the network, as one block in `overlay_rect`."""
    bands = [contents.list_rows] if side_by_side and contents.list_rows else [(rows,) for rows in contents.list_rows]
    gaps = _GAP * (len(bands) + contents.has_network - 1)
    rows = max(1, sum(min(max(band), _MAX_ROWS) for band in bands))
    free, half = (
        overlay_rect.height() - gaps - _HEADING_HEIGHT * len(bands),
        contents.has_network * 0.5 * overlay_rect.height(),
    )
    row_height = clamp((free - half) / rows, clamp((free - 0.7 * half) / rows, 1, _MIN_ROW_HEIGHT), _MAX_ROW_HEIGHT)
    if (
        row_height < _MIN_ROW_HEIGHT
        and len(bands) == len(contents.list_rows)
        and contents.columns == 1
        and overlay_rect.width() > 1.6 * _MIN_LIST_WIDTH
    ):
        return _stack_overlays(
            world, overlay_rect, _in_two_columns(contents), side_by_side=side_by_side, centred=centred
        )
    heights = [_list_height(max(band), row_height) for band in bands]
    network = contents.has_network * clamp(
        overlay_rect.height() - gaps - sum(heights), 1, max(0.8 * overlay_rect.width(), 320)
    )
    top, lists = overlay_rect.y() + centred * (overlay_rect.height() - gaps - sum(heights) - network) / 2, []
    for band, height in zip(bands, heights, strict=True):
        width = (overlay_rect.width() + _GAP) / len(band) - _GAP
        for index in range(len(band)):
            lists.append(
                BarListLayout(
                    QRectF(overlay_rect.x() + index * (width + _GAP), top, width, height), row_height, contents.columns
                )
            )
        top += height + _GAP
    return TakeLayout(
        world,
        tuple(lists),
        QRectF(overlay_rect.x(), top, overlay_rect.width(), network) if contents.has_network else None,
    )


def _in_two_columns(contents: TakeContents) -> TakeContents:
    return replace(contents, list_rows=tuple(math.ceil(rows / 2) for rows in contents.list_rows), columns=2)


def _list_height(rows: int, row_height: float) -> float:
    return _HEADING_HEIGHT + min(rows, _MAX_ROWS) * row_height


def _fit_world(available: QRectF, aspect_ratio: float) -> QRectF:
    """Return the world's rectangle. A strip, such as floors side by side, can reflow, and so gets extra height."""
    width = min(available.width(), available.height() * aspect_ratio)
    rect = QRectF(
        0,
        0,
        width,
        min(available.height(), max(width / aspect_ratio, 240))
        if aspect_ratio > _STRIP_ASPECT
        else width / aspect_ratio,
    )
    rect.moveCenter(available.center())
    return rect
