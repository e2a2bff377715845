"""`RewardCurve`, which a kind that has meters measures for the studio to plot."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class RewardCurve:
    """The reward for each of P values of one meter."""

    meter: str
    values: NDArray[np.float32]  # [P], from 0 to 1
    total: NDArray[np.float32]  # [P]
    terms: NDArray[np.float32]  # [P, T] in the order of the universe's `reward_terms`
    terminated: NDArray[np.bool_]  # [P]
