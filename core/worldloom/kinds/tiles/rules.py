"""The rules of 2048. A cell holds the power of two of its tile, or 0."""

from typing import Any, NamedTuple

from worldloom.jit.decorators import jit_only
from worldloom.jit.rng import uniform
from worldloom.jit.tables import Table
from worldloom.kinds.games.records import NONE, random_empty_cell
from worldloom.kinds.tiles.constants import OUT_OF_TIME, POWER_COUNT, STUCK, SUCCEEDED


class TileRules(NamedTuple):
    chance_of_four: float
    goal: int
    lifespan: int


@jit_only
def reset(rules: TileRules, tiles: Table, record: Any) -> None:
    for cell in range(len(tiles)):
        tiles[cell] = 0
    for _ in range(2):
        _add_tile(rules, tiles, record)


@jit_only
def play(rules: TileRules, lanes: Table, tiles: Table, record: Any) -> None:
    """Take one step: slide, add a tile, and check for the end. A move that shifts nothing only uses up a step."""
    record.newest = NONE
    if _can_slide(lanes[record.action], tiles):
        for lane in lanes[record.action]:
            record.reward += _slide(lane, tiles)
        record.score += int(record.reward)
        _add_tile(rules, tiles, record)
    is_stuck, highest = True, 0
    for move_lanes in lanes:
        is_stuck = is_stuck and not _can_slide(move_lanes, tiles)
    for power in tiles:
        highest = max(highest, power)
    if is_stuck:
        record.ending = SUCCEEDED if 1 << highest >= rules.goal else STUCK
    elif record.step >= rules.lifespan:
        record.ending = OUT_OF_TIME


@jit_only
def observe(lanes: Table, tiles: Table, observation: Table, action_mask: Table) -> None:
    """Write the observation, as a one-hot plane for each power of two, and the action mask."""
    for power in range(POWER_COUNT):
        for cell in range(len(tiles)):
            observation[power * len(tiles) + cell] = tiles[cell] == power
    for action in range(len(action_mask)):
        action_mask[action] = _can_slide(lanes[action], tiles)


@jit_only
def _can_slide(move_lanes: Table, tiles: Table) -> bool:
    for lane in move_lanes:
        for index in range(1, len(lane)):
            ahead, power = tiles[lane[index - 1]], tiles[lane[index]]
            if power and (not ahead or (ahead == power and power < POWER_COUNT - 1)):
                return True
    return False


@jit_only
def _slide(lane: Table, tiles: Table) -> int:
    """Slide one row or column, and return the sum of the tiles made by merging. No tile merges twice."""
    filled, can_merge, merged_sum = 0, False, 0
    for cell in lane:
        power, tiles[cell] = tiles[cell], 0
        if power and can_merge and tiles[lane[filled - 1]] == power < POWER_COUNT - 1:
            tiles[lane[filled - 1]] += 1
            can_merge, merged_sum = False, merged_sum + (2 << power)
        elif power:
            tiles[lane[filled]] = power
            can_merge, filled = True, filled + 1
    return merged_sum


@jit_only
def _add_tile(rules: TileRules, tiles: Table, record: Any) -> None:
    cell, is_four = random_empty_cell(record, tiles, len(tiles)), uniform(record) < rules.chance_of_four
    tiles[cell], record.newest = 1 + is_four, cell + is_four * len(tiles)
