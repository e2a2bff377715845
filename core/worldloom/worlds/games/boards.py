"""A batch of board games behind the World protocol."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.games.board import BoardGame, Result
from worldloom.universe.schema.games import OPPONENTS
from worldloom.worlds.games import kernel
from worldloom.worlds.games.bots import PERFECT, Desk
from worldloom.worlds.games.seats import NOBODY
from worldloom.worlds.games.stones import DIRECTIONS, Shape
from worldloom.worlds.games.world import GameWorld
from worldloom.worlds.protocol import Flags, Floats, State
from worldloom.worlds.scene import BoardStage

_SEATS = ("first", "second")


class BoardWorld(GameWorld):
    """The World of a board game, against a built-in opponent or in self-play.

    The opponent is part of a world's state, so a recording of self-play is played back as self-play.
    """

    pace = 2
    _desk: Desk

    def seed(self, seed: int) -> None:
        """Restart the random streams, and let the agent move first in every other world."""
        super().seed(seed)
        self._seats["second"] = (1 + seed % 2 + np.arange(self.count)) % 2

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Begin new games. `options` may fix the agent's `seat`: "first" or "second"."""
        others = dict(options or {})
        if (seat := others.pop("seat", None)) is not None:
            if seat not in _SEATS:
                raise WorldloomError(f'the seat is "first" or "second", not {seat!r}')
            self._seats["second"][slice(None) if which is None else which] = 1 - _SEATS.index(seat)
        super().reset(which, others)

    def change_rules(self, universe: Universe) -> bool:
        """Accept another opponent, but not another board or `in_a_row`, under which a game might be over already."""
        is_alike = isinstance(universe, BoardGame) and shape_of(universe) == self._shape
        return is_alike and universe.takes_turns == self.universe.takes_turns and super().change_rules(universe)

    def set_state(self, state: State) -> None:
        if (np.asarray(state.get("agents.opponent")) == PERFECT).any():
            self._desk = self._desk._replace(solution=_solved(shape_of(self.universe.against("perfect"))))
        super().set_state(state)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"board": self._cells.reshape(-1, self._shape.height, self._shape.width).copy()}

    def _settle_in(self, universe: Universe) -> None:
        assert isinstance(universe, BoardGame)
        super()._settle_in(universe)
        self._shape = shape_of(universe)
        self._seats["opponent"] = NOBODY if universe.opponent is None else OPPONENTS.index(universe.opponent)
        self._desk = Desk.for_searches_of(universe.rules.opponent_simulations, self._shape)
        if universe.opponent == "perfect":
            self._desk = self._desk._replace(solution=_solved(self._shape))

    def _advance(self, orders: NDArray[np.int64]) -> None:
        rules = tuple(self._shape), tuple(self._desk)
        kernel.advance_boards(orders, self._cells, self._seats, self.observations, self.action_masks, *rules)

    def _read(self, planes: Floats) -> NDArray[Any]:
        own, opposing = planes[:, 0] > 0.5, planes[:, 1] > 0.5
        self._seats["second"] = second = (own | opposing).sum(1) % 2
        return np.where(own, 1 + second[:, None], opposing * (2 - second[:, None]))

    def _stage(self, cells: NDArray[np.int8], seat: Any) -> BoardStage:
        shape, is_won = self._shape, seat.ending not in (NOBODY, Result.DRAWN, Result.FORFEITED)
        lines = _lines_through(shape, cells.tolist(), int(seat.newest)) if is_won else ()
        return BoardStage(
            width=shape.width,
            height=shape.height,
            gravity=shape.gravity,
            cells=tuple(cells.tolist()),
            newest=None if seat.newest == NOBODY else int(seat.newest),
            line=max(lines, key=len, default=()),
            players=_players(seat),
        )

    def _is_failure(self, ending: int) -> bool:
        return ending in (Result.LOST, Result.FORFEITED)


def shape_of(game: Universe) -> Shape:
    assert isinstance(game, BoardGame)
    rules = game.rules
    return Shape(rules.width, rules.height, rules.in_a_row, rules.gravity, len(game.action_names))


@lru_cache(maxsize=4)
def _solved(shape: Shape) -> NDArray[np.int8]:
    """Return the game-theoretic value of every position, for the perfect opponent."""
    solution = np.zeros(3 ** (shape.width * shape.height), np.int8)
    kernel.solve(tuple(shape), np.zeros(shape.width * shape.height, np.int8), solution)
    return solution


def _players(seat: Any) -> tuple[str, str]:
    other = "agent" if seat.opponent == NOBODY else OPPONENTS[seat.opponent]
    return (other, "agent") if seat.second else ("agent", other)


def _lines_through(shape: Shape, cells: list[int], cell: int) -> Iterator[tuple[int, ...]]:
    """Yield, for each direction, the run of one player's stones that passes through a cell."""

    def onward(across: int, down: int) -> Iterator[int]:
        y, x = divmod(cell, shape.width)
        while 0 <= (x := x + across) < shape.width and 0 <= (y := y + down) < shape.height:
            if cells[y * shape.width + x] != cells[cell]:
                return
            yield y * shape.width + x

    return (tuple(sorted([*onward(-across, -down), cell, *onward(across, down)])) for across, down in DIRECTIONS)
