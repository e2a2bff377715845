"""The games' numba kernels, each of which steps a whole batch without the GIL."""

from pathlib import Path
from typing import Any

from numba import njit

from worldloom.universe.games import board as board_game
from worldloom.universe.games import tiles as tile_game
from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import OPTIONS, part
from worldloom.worlds.editions import edition_of
from worldloom.worlds.games import bots, sliding, turns
from worldloom.worlds.games.seats import NOBODY
from worldloom.worlds.games.stones import Shape

LOOK, RESET = -1, -2
"""The commands that are not actions. Any other command is the index of an action."""


@part
def _takes(seat: Any, order: int) -> bool:
    """Note a command in a game's record, and return whether the rules must run. A finished game ignores actions."""
    if order == RESET:
        seat.step, seat.action, seat.ending, seat.score, seat.reward = 0, NOBODY, NOBODY, 0, 0
    elif order != LOOK:
        seat.reward = 0
        if seat.ending != NOBODY:
            return False
        seat.step, seat.action = seat.step + 1, order
    return order != LOOK


def _compile() -> tuple[Any, ...]:
    edition = edition_of(*Path(__file__).parent.glob("*.py"), board_game.__file__, tile_game.__file__)
    kernel = njit(nogil=True, cache=True, no_cfunc_wrapper=True, **OPTIONS)

    @kernel
    def advance_boards(
        orders: Table, cells: Table, seats: Table, seen: Table, masks: Table, rules: Any, tools: Any
    ) -> None:
        edition  # noqa: B018
        shape, desk = Shape(*rules), bots.Desk(*tools)
        for w, order in enumerate(orders):
            if _takes(seats[w], order):
                if order == RESET:
                    turns.begin(shape, cells[w], seats[w], desk)
                else:
                    turns.play(shape, cells[w], seats[w], desk)
            turns.observe(shape, cells[w], seats[w], seen[w], masks[w])

    @kernel
    def advance_tiles(
        orders: Table, cells: Table, seats: Table, seen: Table, masks: Table, rules: Any, lanes: Table
    ) -> None:
        edition  # noqa: B018
        terms = sliding.Terms(*rules)
        for w, order in enumerate(orders):
            if _takes(seats[w], order):
                if order == RESET:
                    sliding.begin(terms, cells[w], seats[w])
                else:
                    sliding.play(terms, lanes, cells[w], seats[w])
            sliding.observe(lanes, cells[w], seen[w], masks[w])

    @kernel
    def solve(rules: Any, board: Table, solution: Table) -> None:
        edition  # noqa: B018
        bots.solve(Shape(*rules), board, solution)

    return advance_boards, advance_tiles, solve


advance_boards, advance_tiles, solve = _compile()
"""The kernels. They take their rules as a plain tuple, which numba types far faster than a named one."""
