"""The terrain: an endless floor, on which courses lie side by side as the lanes of one heightfield."""

import math
from functools import lru_cache

import numpy as np

from worldloom.jit.tables import Table

CELL_SIZE = 0.25
FIRST_X, LAST_X = -2.0, 12.0
"""The heightfield's extent along x. Its first course is centred on y = 0, and the others follow to the left."""
LANE_WIDTH = 10.0
"""The width of a course."""
HILL_START, RAMP_LENGTH, TOP_LENGTH, FINISH_X = 1.5, 2.5, 1.5, 9.5
"""A course's layout in metres along x, from a start at 0."""
_ABOVE_FLOOR = 0.02
"""The heightfield is raised by this much, so that a foot never touches both it and the floor."""


@lru_cache(maxsize=16)
def heightfield(slopes: tuple[float, ...], roughness: float, seed: int) -> Table:
    """Return the heights [y, x], with a lane for each slope. The array is empty if there is only the flat floor."""
    if not (slopes or roughness):
        return np.zeros((0, 0), np.float32)
    lanes = slopes or (0.0,)
    x = np.arange(FIRST_X, LAST_X + CELL_SIZE / 2, CELL_SIZE)
    y = np.arange(0, len(lanes) * LANE_WIDTH + CELL_SIZE / 2, CELL_SIZE)[:, None]
    from_side = np.minimum(y % LANE_WIDTH, LANE_WIDTH - y % LANE_WIDTH)
    climbed = np.minimum(np.minimum(x - HILL_START, HILL_START + 2 * RAMP_LENGTH + TOP_LENGTH - x), from_side).clip(
        0, RAMP_LENGTH
    )
    gradients = np.array([math.tan(math.radians(slope)) for slope in (*lanes, 0)])
    bumps = np.random.default_rng(seed).uniform(0, roughness, climbed.shape)
    heights = climbed * gradients[(y // LANE_WIDTH).astype(int)] + bumps + _ABOVE_FLOOR
    heights[[0, -1]] = heights[:, [0, -1]] = 0
    return heights.astype(np.float32)


def height_at(heights: Table, x: float, y: float) -> float:
    """Return the ground's height at a point, interpolated on the same triangles as MuJoCo uses."""
    across, along = (y + LANE_WIDTH / 2) / CELL_SIZE, (x - FIRST_X) / CELL_SIZE
    if not (0 <= across < heights.shape[0] - 1 and 0 <= along < heights.shape[1] - 1):
        return 0.0
    row, column = int(across), int(along)
    u, v = along - column, across - row
    first, far = heights[row, column], heights[row + 1, column + 1]
    between = heights[row, column + 1] if u > v else heights[row + 1, column]
    return float(first + max(u, v) * (between - first) + min(u, v) * (far - between))
