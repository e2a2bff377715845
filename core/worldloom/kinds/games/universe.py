"""What the games on a grid share: an observation of binary planes, and symmetries by rotation and reflection."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import ClassVar

import numpy as np

from worldloom.universe.universe import ObservationField, ObservationLayout, Symmetry, Universe


@dataclass(frozen=True, eq=False, kw_only=True)
class GridGame(Universe):
    """A game on a grid of cells. Its observation shows the whole position, so a world can be set up from one."""

    kind: ClassVar[str] = "game"
    is_played_in_moves: ClassVar[bool] = True
    shows_whole_position: ClassVar[bool] = True
    cheap_episodes: ClassVar[int] = 200


def cell_names(width: int, height: int) -> tuple[str, ...]:
    """Return the names of the cells, row by row from the top. As in chess, A1 is at the bottom left."""
    return tuple(f"{letter}{row}" for row in range(height, 0, -1) for letter in ascii_uppercase[:width])


def plane_layout(field: str, channels: Sequence[str], width: int, height: int) -> ObservationLayout:
    """Return the layout of an observation that is one image of binary planes."""
    names = tuple(f"{field}[{channel},x{x},y{y}]" for channel in channels for y in range(height) for x in range(width))
    return ObservationLayout(
        fields=(ObservationField(field, 0, len(names), "spatial", (len(channels), height, width)),),
        names=names,
        low=np.zeros(len(names), np.float32),
        high=np.ones(len(names), np.float32),
        varies=np.ones(len(names), bool),
    )


def grid_symmetries(
    layout: ObservationLayout, action_cells: Sequence[Sequence[int]], outcomes: int = 0
) -> tuple[Symmetry, ...]:
    """Return the rotations and reflections of the grid that map every action to an action.

    `action_cells` lists the cells that each action aims at. `outcomes` is the number of chance outcomes for each cell.
    """
    channels, height, width = layout.fields[0].image or ()
    numbers = {frozenset(cells): action for action, cells in enumerate(action_cells)}
    found = []
    for cells in dict.fromkeys(_cell_permutations(width, height)):
        sources = [frozenset(cells[cell] for cell in targets) for targets in action_cells]
        if all(source in numbers for source in sources):
            inputs, codes = (
                np.add.outer(np.arange(count) * len(cells), cells).ravel() for count in (channels, outcomes)
            )
            found.append(Symmetry(inputs, np.array([numbers[source] for source in sources]), codes))
    return tuple(found)


def _cell_permutations(width: int, height: int) -> Iterator[tuple[int, ...]]:
    """Yield each rotation and reflection as the source cell of every cell. The first is the identity."""
    grid = np.arange(width * height).reshape(height, width)
    for rotated in (np.rot90(each, turns) for each in (grid, grid.T) for turns in range(4)):
        if rotated.shape == grid.shape:
            yield tuple(rotated.ravel().tolist())
