"""The rules of 2048. A cell holds the power of two of its tile, or 0."""

from typing import Any, NamedTuple

from worldloom.universe.games.tiles import OUT_OF_TIME, POWERS, STUCK, SUCCEEDED
from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import part
from worldloom.worlds.games.seats import NOBODY, any_empty, uniform


class Terms(NamedTuple):
    chance_of_four: float
    goal: int
    lifespan: int


@part
def begin(terms: Terms, tiles: Table, seat: Any) -> None:
    for cell in range(len(tiles)):
        tiles[cell] = 0
    for _ in range(2):
        _add_tile(terms, tiles, seat)


@part
def play(terms: Terms, lanes: Table, tiles: Table, seat: Any) -> None:
    """Take one step: slide, add a tile, and check for the end. A move that shifts nothing only uses up a step."""
    seat.newest = NOBODY
    if _can_slide(lanes[seat.action], tiles):
        for lane in lanes[seat.action]:
            seat.reward += _slide(lane, tiles)
        seat.score += int(seat.reward)
        _add_tile(terms, tiles, seat)
    is_stuck, highest = True, 0
    for way in lanes:
        is_stuck = is_stuck and not _can_slide(way, tiles)
    for power in tiles:
        highest = max(highest, power)
    if is_stuck:
        seat.ending = SUCCEEDED if 1 << highest >= terms.goal else STUCK
    elif seat.step >= terms.lifespan:
        seat.ending = OUT_OF_TIME


@part
def observe(lanes: Table, tiles: Table, observation: Table, mask: Table) -> None:
    """Write the observation, as a one-hot plane for each power of two, and the action mask."""
    for power in range(POWERS):
        for cell in range(len(tiles)):
            observation[power * len(tiles) + cell] = tiles[cell] == power
    for action in range(len(mask)):
        mask[action] = _can_slide(lanes[action], tiles)


@part
def _can_slide(way: Table, tiles: Table) -> bool:
    for lane in way:
        for place in range(1, len(lane)):
            ahead, own = tiles[lane[place - 1]], tiles[lane[place]]
            if own and (not ahead or (ahead == own and own < POWERS - 1)):
                return True
    return False


@part
def _slide(lane: Table, tiles: Table) -> int:
    """Slide one row or column, and return the sum of the tiles made by merging. No tile merges twice."""
    filled, can_merge, made = 0, False, 0
    for cell in lane:
        power, tiles[cell] = tiles[cell], 0
        if power and can_merge and tiles[lane[filled - 1]] == power < POWERS - 1:
            tiles[lane[filled - 1]] += 1
            can_merge, made = False, made + (2 << power)
        elif power:
            tiles[lane[filled]] = power
            can_merge, filled = True, filled + 1
    return made


@part
def _add_tile(terms: Terms, tiles: Table, seat: Any) -> None:
    cell, is_four = any_empty(seat, tiles, len(tiles)), uniform(seat) < terms.chance_of_four
    tiles[cell], seat.newest = 1 + is_four, cell + is_four * len(tiles)
