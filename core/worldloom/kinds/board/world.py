"""A batch of board games behind the World protocol."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.kinds.board import kernel
from worldloom.kinds.board.compiler import BoardGame
from worldloom.kinds.board.constants import OPPONENTS, BoardEnding
from worldloom.kinds.board.opponents import PERFECT, OpponentScratch
from worldloom.kinds.board.rules import DIRECTIONS, BoardRules
from worldloom.kinds.board.scene import BoardScene
from worldloom.kinds.games.records import NONE
from worldloom.kinds.games.world import GameWorld
from worldloom.universe import Universe
from worldloom.worlds.protocol import Flags, Floats, WorldState

_SEATS = ("first", "second")


class BoardWorld(GameWorld):
    """The World of a board game, against a built-in opponent or in self-play.

    The opponent is part of a world's state, so a recording of self-play is played back as self-play.
    """

    pace = 2
    _scratch: OpponentScratch

    def seed(self, seed: int) -> None:
        """Restart the random streams, and let the agent move first in every other world."""
        super().seed(seed)
        self._records["second"] = (1 + seed % 2 + np.arange(self.count)) % 2

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Begin new games. `options` may fix the agent's `seat`: "first" or "second"."""
        other_options = dict(options or {})
        if (seat := other_options.pop("seat", None)) is not None:
            if seat not in _SEATS:
                raise WorldloomError(f'the seat is "first" or "second", not {seat!r}')
            self._records["second"][slice(None) if which is None else which] = 1 - _SEATS.index(seat)
        super().reset(which, other_options)

    def change_rules(self, universe: Universe) -> bool:
        """Accept another opponent, but not another board or `in_a_row`, under which a game might be over already."""
        has_same_rules = isinstance(universe, BoardGame) and board_rules(universe) == self._rules
        return has_same_rules and universe.takes_turns == self.universe.takes_turns and super().change_rules(universe)

    def set_state(self, state: WorldState) -> None:
        if (np.asarray(state.get("agents.opponent")) == PERFECT).any():
            self._scratch = self._scratch._replace(
                solution=_solution_table(board_rules(self.universe.against("perfect")))
            )
        super().set_state(state)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"board": self._cells.reshape(-1, self._rules.height, self._rules.width).copy()}

    def _set_universe(self, universe: Universe) -> None:
        assert isinstance(universe, BoardGame)
        super()._set_universe(universe)
        self._rules = board_rules(universe)
        self._state_bounds |= {
            "cells": (0, 2),
            "agents.newest": (NONE, self._cells.shape[1] - 1),
            "agents.second": (0, 1),
            "agents.opponent": (NONE, len(OPPONENTS) - 1),
        }
        self._records["opponent"] = NONE if universe.opponent is None else OPPONENTS.index(universe.opponent)
        self._scratch = OpponentScratch.allocate(universe.rules.opponent_simulations, self._rules)
        if universe.opponent == "perfect":
            self._scratch = self._scratch._replace(solution=_solution_table(self._rules))

    def _run_kernel(self, commands: NDArray[np.int64]) -> None:
        arguments = tuple(self._rules), tuple(self._scratch)
        kernel.board_kernel(commands, self._cells, self._records, self.observations, self.action_masks, *arguments)

    def _cells_from_planes(self, planes: Floats) -> NDArray[Any]:
        own, opposing = planes[:, 0] > 0.5, planes[:, 1] > 0.5
        self._records["second"] = second = (own | opposing).sum(1) % 2
        return np.where(own, 1 + second[:, None], opposing * (2 - second[:, None]))

    def _game_scene(self, cells: NDArray[np.int8], record: Any) -> BoardScene:
        rules, is_won = self._rules, record.ending not in (NONE, BoardEnding.DRAWN, BoardEnding.FORFEITED)
        lines = _lines_through(rules, cells.tolist(), int(record.newest)) if is_won else ()
        return BoardScene(
            width=rules.width,
            height=rules.height,
            gravity=rules.gravity,
            cells=tuple(cells.tolist()),
            newest=None if record.newest == NONE else int(record.newest),
            winning_line=max(lines, key=len, default=()),
            players=_player_names(record),
        )

    def _is_failure(self, ending: int) -> bool:
        return ending in (BoardEnding.LOST, BoardEnding.FORFEITED)


def board_rules(game: Universe) -> BoardRules:
    assert isinstance(game, BoardGame)
    file = game.rules
    return BoardRules(file.width, file.height, file.in_a_row, file.gravity, len(game.action_names))


@lru_cache(maxsize=4)
def _solution_table(rules: BoardRules) -> NDArray[np.int8]:
    """Return the game-theoretic value of every position, for the perfect opponent."""
    solution = np.zeros(3 ** (rules.width * rules.height), np.int8)
    kernel.solve_board(tuple(rules), np.zeros(rules.width * rules.height, np.int8), solution)
    return solution


def _player_names(record: Any) -> tuple[str, str]:
    other = "agent" if record.opponent == NONE else OPPONENTS[record.opponent]
    return (other, "agent") if record.second else ("agent", other)


def _lines_through(rules: BoardRules, cells: list[int], cell: int) -> Iterator[tuple[int, ...]]:
    """Yield, for each direction, the run of one player's stones that passes through a cell."""

    def walk(dx: int, dy: int) -> Iterator[int]:
        y, x = divmod(cell, rules.width)
        while 0 <= (x := x + dx) < rules.width and 0 <= (y := y + dy) < rules.height:
            if cells[y * rules.width + x] != cells[cell]:
                return
            yield y * rules.width + x

    return (tuple(sorted([*walk(-dx, -dy), cell, *walk(dx, dy)])) for dx, dy in DIRECTIONS)
