"""Compile the game of 2048."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from worldloom.kinds.games.universe import GridGame, cell_names, grid_symmetries, plane_layout
from worldloom.kinds.tiles.constants import POWER_COUNT, SUCCEEDED
from worldloom.kinds.tiles.schema import TilesFile, TilesPack
from worldloom.universe.findings import Findings
from worldloom.universe.shared_fields import shared_fields
from worldloom.universe.universe import FAILURE_COLOR, SUCCESS_COLOR, Ending

ACTIONS = ("UP", "DOWN", "LEFT", "RIGHT")


@dataclass(frozen=True, eq=False, kw_only=True)
class TileGame(GridGame):
    pack: TilesPack
    lanes: NDArray[np.int64]
    """[action, lane, position]: the cells of each row or column, from the edge that its tiles slide to."""

    @property
    def rules(self) -> TilesFile:
        return self.pack.tiles

    def rules_files(self) -> dict[str, str]:
        return {"tiles.yaml": self.rules.model_dump_json(exclude_defaults=True)}


def compile_tiles(pack: TilesPack, findings: Findings) -> TileGame:
    rules, size = pack.tiles, pack.tiles.size
    grid = np.arange(size * size, dtype=np.int64).reshape(size, size)
    lanes = np.array([grid.T, grid.T[:, ::-1], grid, grid[:, ::-1]])
    layout = plane_layout("tiles", ["empty", *(str(2**power) for power in range(1, POWER_COUNT))], size, size)
    return TileGame(
        **shared_fields(pack, findings),
        observation=layout,
        action_names=ACTIONS,
        action_labels=ACTIONS,
        lifespan=rules.lifespan,
        endings=(
            Ending("ran out of time"),
            Ending(f"made {rules.goal}", SUCCESS_COLOR),
            Ending("got stuck", FAILURE_COLOR),
        ),
        success=SUCCEEDED,
        reward_terms=("merges",),
        chance_names=tuple(f"{tile} at {cell}" for tile in (2, 4) for cell in cell_names(size, size)),
        symmetries=grid_symmetries(layout, lanes[:, :, 0].tolist(), outcomes=2),
        summary=f"{size} × {size} sliding tiles",
        pack=pack,
        lanes=lanes,
    )
