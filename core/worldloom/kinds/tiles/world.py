"""A batch of games of 2048 behind the World protocol."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.kinds.games.records import NONE
from worldloom.kinds.games.world import GameWorld
from worldloom.kinds.tiles import kernel
from worldloom.kinds.tiles.compiler import TileGame
from worldloom.kinds.tiles.constants import OUT_OF_TIME, POWER_COUNT, STUCK
from worldloom.kinds.tiles.scene import TileScene
from worldloom.universe import Universe
from worldloom.worlds.protocol import ChanceOutcome, Floats


class TileWorld(GameWorld):
    pace = 6

    def step(self, actions: NDArray[Any]) -> ChanceOutcome:
        outcome = super().step(actions)
        np.equal(outcome.endings, OUT_OF_TIME, out=outcome.truncated)
        np.greater(outcome.endings, OUT_OF_TIME, out=outcome.terminated)
        return ChanceOutcome(**vars(outcome), chance=np.maximum(self._records["newest"], 0))

    def describe(self) -> dict[str, Any]:
        size = self._game.rules.size
        return super().describe() | {"tiles": _tile_values(self._cells).reshape(-1, size, size)}

    def _set_universe(self, universe: Universe) -> None:
        assert isinstance(universe, TileGame)
        super()._set_universe(universe)
        self._state_bounds |= {"cells": (0, POWER_COUNT - 1), "agents.newest": (NONE, len(universe.chance_names) - 1)}
        self._game, rules = universe, universe.rules
        self._rules = (float(rules.chance_of_four), rules.goal, rules.lifespan), universe.lanes

    def _run_kernel(self, commands: NDArray[np.int64]) -> None:
        kernel.tile_kernel(commands, self._cells, self._records, self.observations, self.action_masks, *self._rules)

    def _cells_from_planes(self, planes: Floats) -> NDArray[Any]:
        return planes.argmax(1)

    def _game_scene(self, cells: NDArray[np.int8], record: Any) -> TileScene:
        newest = None if record.newest == NONE else int(record.newest % len(cells))
        return TileScene(self._game.rules.size, tuple(_tile_values(cells).tolist()), newest, int(record.score))

    def _is_failure(self, ending: int) -> bool:
        return ending == STUCK


def _tile_values(powers: NDArray[np.int8]) -> NDArray[np.int64]:
    return np.where(powers > 0, 2 ** powers.astype(np.int64), 0)
