"""A batch of games of 2048 behind the World protocol."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.universe import Universe
from worldloom.universe.games.tiles import OUT_OF_TIME, STUCK, TileGame
from worldloom.worlds.games import kernel
from worldloom.worlds.games.seats import NOBODY
from worldloom.worlds.games.world import GameWorld
from worldloom.worlds.protocol import ChanceOutcome, Floats
from worldloom.worlds.scene import TileStage


class TileWorld(GameWorld):
    pace = 6

    def step(self, actions: NDArray[Any]) -> ChanceOutcome:
        outcome = super().step(actions)
        np.equal(outcome.endings, OUT_OF_TIME, out=outcome.truncated)
        np.greater(outcome.endings, OUT_OF_TIME, out=outcome.terminated)
        return ChanceOutcome(**vars(outcome), chance=np.maximum(self._seats["newest"], 0))

    def describe(self) -> dict[str, Any]:
        size = self._game.rules.size
        return super().describe() | {"tiles": _numbers(self._cells).reshape(-1, size, size)}

    def _settle_in(self, universe: Universe) -> None:
        assert isinstance(universe, TileGame)
        super()._settle_in(universe)
        self._game, rules = universe, universe.rules
        self._rules = (float(rules.chance_of_four), rules.goal, rules.lifespan), universe.lanes

    def _advance(self, orders: NDArray[np.int64]) -> None:
        kernel.advance_tiles(orders, self._cells, self._seats, self.observations, self.action_masks, *self._rules)

    def _read(self, planes: Floats) -> NDArray[Any]:
        return planes.argmax(1)

    def _stage(self, cells: NDArray[np.int8], seat: Any) -> TileStage:
        newest = None if seat.newest == NOBODY else int(seat.newest % len(cells))
        return TileStage(self._game.rules.size, tuple(_numbers(cells).tolist()), newest, int(seat.score))

    def _is_failure(self, ending: int) -> bool:
        return ending == STUCK


def _numbers(powers: NDArray[np.int8]) -> NDArray[np.int64]:
    return np.where(powers > 0, 2 ** powers.astype(np.int64), 0)
