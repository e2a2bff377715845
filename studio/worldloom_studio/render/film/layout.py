"""The layout of a film's take: divide a rectangle of any shape between the world and its overlays."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from PySide6.QtCore import QRectF

from worldloom_studio.render.canvas import clamp

_HEADING = 18
_GAP, _GUTTER = 20, 28
_LOWEST_ROW, _ROW, _ROOMY_ROW = 14, 22, 32
_MOST_ROWS = 10
_LEAST_LIST = 150
_LEAST_NETWORK = 130
_STRIP = 2.5
"""A world with a larger aspect ratio than this is laid out as a strip."""


@dataclass(frozen=True)
class Needs:
    """What a take has to show: the world, lists of bars, and perhaps the network."""

    aspect: float
    """The world's preferred ratio of width to height."""
    lists: tuple[int, ...]
    """The number of rows in each list of bars."""
    network: bool
    columns: int = 1
    """The number of columns in each list."""


@dataclass(frozen=True)
class Bars:
    """The rectangle, row height and columns of a list of bars with its title."""

    rect: QRectF
    row: float
    columns: int

    @property
    def body(self) -> QRectF:
        return self.rect.adjusted(0, _HEADING, 0, 0)

    @property
    def labelled_row(self) -> float:
        return max(self.row, _LOWEST_ROW)

    @property
    def capacity(self) -> int:
        """How many bars have room for their names."""
        return max(1, int((self.body.height() + 0.01) // self.labelled_row)) * self.columns


@dataclass(frozen=True)
class Plan:
    """The rectangles of a take's world, lists of bars and network."""

    stage: QRectF
    lists: tuple[Bars, ...] = ()
    network: QRectF | None = None

    @property
    def bounds(self) -> QRectF:
        whole = self.stage
        for rect in filter(None, (*(bars.rect for bars in self.lists), self.network)):
            whole = whole | rect
        return whole

    def worth(self, needs: Needs) -> float:
        """Return a score for choosing between layouts: the world's width, discounted for bars that are cramped."""
        comforts = [min(bars.row / _ROW, bars.rect.width() / bars.columns / _LEAST_LIST) for bars in self.lists]
        return min(self.stage.width(), self.stage.height() * needs.aspect) * min([1, *comforts])

    def centred_in(self, room: QRectF) -> "Plan":
        shift = room.center() - self.bounds.center()
        lists = tuple(replace(bars, rect=bars.rect.translated(shift)) for bars in self.lists)
        return Plan(self.stage.translated(shift), lists, self.network and self.network.translated(shift))


def arrange(room: QRectF, needs: Needs) -> Plan:
    """Put the overlays beside the world, below it, or some on each side, whichever leaves the world larger."""
    if not needs.lists and not needs.network:
        return Plan(_stage_in(room, needs.aspect)).centred_in(room)
    shape = room.width() / room.height() / min(needs.aspect, 1.25)
    if not needs.network:
        plan = max(_below(room, needs), _beside(room, needs), key=lambda plan: plan.worth(needs))
    elif shape < 0.75 or (needs.aspect > _STRIP and shape < 2.4):
        plan = _below(room, needs)
    elif shape < 1.3:
        plan = _around(room, needs) if needs.lists else _below(room, needs)
    else:
        plan = _beside(room, needs)
    return plan.centred_in(room)


def cells(room: QRectF, count: int, gap: float, worth: Callable[[QRectF], float]) -> list[QRectF]:
    """Divide a rectangle into `count` equal cells, in the grid that maximises `quality`. Full rows are preferred."""

    def cell(columns: int) -> QRectF:
        rows = math.ceil(count / columns)
        return QRectF(0, 0, (room.width() + gap) / columns - gap, (room.height() + gap) / rows - gap)

    columns = max(range(1, count + 1), key=lambda columns: worth(cell(columns)) * (0.8 if count % columns else 1))
    first, parts = cell(columns).translated(room.topLeft()), []
    for index in range(count):
        row, column = divmod(index, columns)
        indent = (columns - min(columns, count - row * columns)) / 2
        parts.append(first.translated((column + indent) * (first.width() + gap), row * (first.height() + gap)))
    return parts


def _beside(room: QRectF, needs: Needs) -> Plan:
    least, most = (0.44, 620) if needs.network else (0.3, 420)
    spare = room.width() - room.height() * needs.aspect - _GUTTER
    lists = 2 * _LEAST_LIST + _GAP if needs.network else 1.2 * _LEAST_LIST
    width = min(max(spare, least * room.width(), lists), most, 0.6 * room.width())
    stage = _stage_in(room.adjusted(0, 0, -width - _GUTTER, 0), needs.aspect)
    tray = QRectF(stage.right() + _GUTTER, room.y(), width, room.height())
    if needs.network and needs.lists:
        under = _in_two_columns(Needs(needs.aspect, needs.lists[:1], network=False))
        if 0.88 * stage.height() + _GAP + _list_height(under.lists[0], _ROW) <= room.height():
            left = _below(column := QRectF(stage.x(), room.y(), stage.width(), room.height()), under).centred_in(column)
            rest = _in_two_columns(replace(needs, lists=needs.lists[1:]))
            right = _fill(left.stage, tray, rest, abreast=False)
            return replace(right, lists=left.lists + right.lists)
    stacked = sum(_list_height(rows, _ROW) + _GAP for rows in needs.lists) - _GAP
    return _fill(stage, tray, needs, abreast=width >= 2 * _LEAST_LIST and (needs.network or stacked > room.height()))


def _below(room: QRectF, needs: Needs) -> Plan:
    abreast = room.width() >= 2 * _LEAST_LIST
    is_tall = room.height() - room.width() / needs.aspect > _list_height(sum(needs.lists), 2 * _ROOMY_ROW)
    if abreast and len(needs.lists) == 1 and needs.columns == 1 and (needs.network or not is_tall):
        needs = _in_two_columns(needs)
    heights = [_list_height(rows, _ROW) + _GAP for rows in needs.lists]
    least = (max(heights, default=0) if abreast else sum(heights)) + needs.network * (1.3 * _LEAST_NETWORK + _GAP)
    upper = QRectF(room.x(), room.y(), room.width(), max(room.height() - least, 0.4 * room.height()))
    stage = _stage_in(upper, needs.aspect)
    stage.moveTop(room.y())
    width, top = clamp(2.6 * _LEAST_LIST, stage.width(), room.width()), stage.bottom() + _GAP
    tray = QRectF(room.center().x() - width / 2, top, width, room.bottom() - top)
    if needs.network and needs.lists and tray.width() > 3 * tray.height():
        lists = _fill(stage, tray.adjusted(0, 0, -width / 2 - _GAP, 0), replace(needs, network=False), abreast=True)
        return replace(lists, network=tray.adjusted(width / 2, 0, 0, 0))
    return _fill(stage, tray, needs, abreast=abreast, centred=False)


def _around(room: QRectF, needs: Needs) -> Plan:
    upper = QRectF(room.x(), room.y(), room.width(), 0.62 * room.height())
    plan = _beside(upper, replace(needs, network=False))
    above = plan.bounds
    return replace(plan, network=QRectF(above.x(), above.bottom() + _GAP, above.width(), 0.38 * room.height() - _GAP))


def _fill(stage: QRectF, tray: QRectF, needs: Needs, *, abreast: bool, centred: bool = True) -> Plan:
    """Stack the lists, and under them the network, as one block in `overlay_rect`."""
    bands = [needs.lists] if abreast and needs.lists else [(rows,) for rows in needs.lists]
    gaps = _GAP * (len(bands) + needs.network - 1)
    rows = max(1, sum(min(max(band), _MOST_ROWS) for band in bands))
    free, half = tray.height() - gaps - _HEADING * len(bands), needs.network * 0.5 * tray.height()
    row = clamp((free - half) / rows, clamp((free - 0.7 * half) / rows, 1, _LOWEST_ROW), _ROOMY_ROW)
    if row < _LOWEST_ROW and len(bands) == len(needs.lists) and needs.columns == 1 and tray.width() > 1.6 * _LEAST_LIST:
        return _fill(stage, tray, _in_two_columns(needs), abreast=abreast, centred=centred)
    heights = [_list_height(max(band), row) for band in bands]
    network = needs.network * clamp(tray.height() - gaps - sum(heights), 1, max(0.8 * tray.width(), 320))
    top, lists = tray.y() + centred * (tray.height() - gaps - sum(heights) - network) / 2, []
    for band, height in zip(bands, heights, strict=True):
        width = (tray.width() + _GAP) / len(band) - _GAP
        for place in range(len(band)):
            lists.append(Bars(QRectF(tray.x() + place * (width + _GAP), top, width, height), row, needs.columns))
        top += height + _GAP
    return Plan(stage, tuple(lists), QRectF(tray.x(), top, tray.width(), network) if needs.network else None)


def _in_two_columns(needs: Needs) -> Needs:
    return replace(needs, lists=tuple(math.ceil(rows / 2) for rows in needs.lists), columns=2)


def _list_height(rows: int, row_height: float) -> float:
    return _HEADING + min(rows, _MOST_ROWS) * row_height


def _stage_in(room: QRectF, aspect: float) -> QRectF:
    """Return the world's rectangle. A strip, such as floors side by side, can reflow, and so gets extra height."""
    width = min(room.width(), room.height() * aspect)
    rect = QRectF(0, 0, width, min(room.height(), max(width / aspect, 240)) if aspect > _STRIP else width / aspect)
    rect.moveCenter(room.center())
    return rect
