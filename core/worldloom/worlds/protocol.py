"""What every kind of world offers to learners, environments and views."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.worlds.scene import Scene

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
State = dict[str, NDArray[Any]]
"""Plain numeric arrays, each with one row per world."""


@dataclass(frozen=True)
class Outcome:
    """What the last step did to each of W worlds. The next step overwrites these buffers."""

    rewards: Floats  # [W]
    terminated: Flags  # [W] died
    truncated: Flags  # [W] was cut off alive, as at the lifespan
    endings: NDArray[np.int32]  # [W] index into the universe's `endings`, where either flag is set
    reward_terms: Floats  # [W, T] in the order of the universe's `reward_terms`; a row adds up to the reward
    factors: Floats  # [W, F] in the order of its `reward_factors`; a reset overwrites these too

    @staticmethod
    def of_one_term(count: int) -> "Outcome":
        """Blank buffers for worlds whose reward has no parts."""
        rewards, endings = np.zeros(count, np.float32), np.zeros(count, np.int32)
        terminated, truncated = np.zeros((2, count), bool)
        return Outcome(rewards, terminated, truncated, endings, rewards[:, None], np.zeros((count, 0), np.float32))


@dataclass(frozen=True)
class ChanceOutcome(Outcome):
    """Of a universe that has `chance_names`."""

    chance: NDArray[np.int64]  # [W] which of them came up


@dataclass(frozen=True)
class CaseOutcome(Outcome):
    """Of a universe that has `case_names`."""

    cases: NDArray[np.int64]  # [W] which of them the episode is


class World(Protocol):
    """A batch of independent worlds of one universe, ready to step as soon as it is made.

    Stepping never resets: afterwards `observations` shows where each action led, final states included,
    and the caller resets the worlds that ended. A world's random stream depends only on the seed and its
    index, never on the size of the batch or the number of threads.
    """

    universe: Universe
    count: int
    observations: Floats  # [W, O], overwritten in place
    action_masks: Flags  # [W, A], True where allowed; a row may be all False
    difficulty: Floats  # [W], the multiplier on depletion; write to it to change it

    def seed(self, seed: int) -> None:
        """Restart every world's random stream. Follow it with `reset`."""

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Begin a new episode in the chosen worlds, or in all."""

    def step(self, actions: NDArray[Any]) -> Outcome:
        """Take one action in each world: whole numbers [W], or floats [W, A] if actions are continuous."""

    def change_rules(self, universe: Universe) -> bool:
        """Go on with the present episodes under an edited universe, which has the same observation and actions.
        If they do not fit it, as when the map has changed, do nothing and return False."""

    def renew_buffers(self) -> None:
        """Leave the present observations, masks and outcome to the caller. The next step, or reset of all
        worlds, fills new ones; that is cheaper than copying the old."""

    def get_state(self) -> State:
        """A copy of everything that the future depends on."""

    def set_state(self, state: State) -> None:
        """Return to a saved state, observations and masks included. A world that cannot be copied raises
        `traces.NotRepeated` if it fails to get back there, and is then at the start of new episodes."""

    def describe(self) -> dict[str, Any]:
        """Readable facts for a Gymnasium `info`: copies, with one row per world."""

    def scene(self, index: int = 0) -> Scene:
        """What to draw for one world."""


def checked_numbers(universe: Universe, actions: NDArray[Any], count: int) -> Floats:
    """A copy of continuous actions, held within their bounds."""
    size, (low, high) = len(universe.action_names), universe.action_bounds or (-np.inf, np.inf)
    if actions.shape != (count, size) or actions.dtype.kind not in "fiu":
        raise WorldloomError(f"expected {count} × {size} numbers, got {actions.dtype}{list(actions.shape)}")
    return np.minimum(np.maximum(actions, low), high, dtype=np.float32)


def checked_choices(actions: NDArray[Any], count: int, choices: int) -> NDArray[np.int64]:
    """Discrete actions as a kernel takes them, which checks no bounds."""
    if actions.shape != (count,) or actions.dtype.kind not in "iu":
        raise WorldloomError(f"expected {count} whole-number actions, got {actions.dtype}{list(actions.shape)}")
    orders = actions.astype(np.int64)
    if orders.view(np.uint64).max() >= choices:
        raise WorldloomError(f"an action must be from 0 to {choices - 1}")
    return orders
