"""The constants that the compiler and the kernel of a board game share.

It imports neither, so that an edit to a schema or to the compiler recompiles no kernel.
"""

from enum import IntEnum
from typing import Literal, get_args

Opponent = Literal["random", "rules", "mcts", "perfect"]
OPPONENTS: tuple[Opponent, ...] = get_args(Opponent)


class BoardEnding(IntEnum):
    """An index into a board game's endings. The last two are for self-play, where the agent plays both sides."""

    DRAWN = 0
    WON = 1
    LOST = 2
    FORFEITED = 3
    FIRST_WON = 4
    SECOND_WON = 5
