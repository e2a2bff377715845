"""The World protocol: the batched environment interface that learners, Gymnasium wrappers and views use."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.worlds.scene import Scene

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
WorldState = dict[str, NDArray[Any]]
"""A batch's saved state: plain numeric arrays by name, each with one row per world."""


class EnvError(WorldloomError):
    """An environment raised an error, or returned something that its interface does not allow.

    From `step`, it means that only some worlds may have taken the step, so a run goes back to its last checkpoint.
    """


class TrustedState(WorldState):
    """A state whose rows came from worlds in this process, not from a file, so that `set_state` need not check it."""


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
        """Return zeroed buffers for worlds whose reward has a single term."""
        rewards, endings = np.zeros(count, np.float32), np.zeros(count, np.int32)
        terminated, truncated = np.zeros((2, count), bool)
        return Outcome(rewards, terminated, truncated, endings, rewards[:, None], np.zeros((count, 0), np.float32))


@dataclass(frozen=True)
class ChanceOutcome(Outcome):
    """The outcome of a step in a universe that has `chance_names`, such as 2048 with its random new tile."""

    chance: NDArray[np.int64]  # [W] the index of the chance outcome that occurred


@dataclass(frozen=True)
class CaseOutcome(Outcome):
    """The outcome of a step in a universe that has `case_names`, the variants of its task."""

    cases: NDArray[np.int64]  # [W] the index of the episode's case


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
        """Take one action in each world: an array [W, ...] with the shape and type that the `action_spec` gives."""

    def change_rules(self, universe: Universe) -> bool:
        """Continue the current episodes under an edited universe, which has the same observation and actions.

        If the episodes do not fit it, as when the map has changed, do nothing and return False.
        """

    def renew_buffers(self) -> None:
        """Allocate new buffers, so that the caller can keep the current observations, masks and outcome.

        The next step, or reset of all worlds, fills the new ones. That is cheaper than copying the old.
        """

    def get_state(self) -> WorldState:
        """Return a copy of everything that the future depends on."""

    def set_state(self, state: WorldState) -> None:
        """Restore a saved state, observations and masks included.

        A world that cannot be copied replays its actions instead. If that fails it raises `traces.ReplayMismatch`, and
        is then at the start of new episodes.
        """

    def describe(self) -> dict[str, Any]:
        """Return the entries of a Gymnasium `info`, as copies with one row per world."""

    def scene(self, index: int = 0) -> Scene:
        """Return what to draw for one world."""


@runtime_checkable
class SeedsEachWorld(Protocol):
    """A batch that seeds one of its worlds itself, because a random stream cannot be copied in with `set_state`."""

    def seed_world(self, index: int, seed: int) -> None:
        """Give one world the random stream that a batch of one has after `seed`."""


def check_world_count(universe: Universe, count: int, max_count: int) -> None:
    """Raise WorldloomError unless a batch can have this many worlds."""
    if not 1 <= count <= max_count:
        raise WorldloomError(f"cannot make {count:,} worlds of {universe.name}: there is room for 1 to {max_count:,}")


def check_state(state: WorldState, like: WorldState, bounds: Mapping[str, tuple[Any, Any]]) -> None:
    """Raise WorldloomError unless a state has the arrays and shapes of `like`, and values within inclusive `bounds`.

    A kernel checks no bounds, so any array that it uses as an index needs them.
    """
    if isinstance(state, TrustedState):
        return
    if state.keys() != like.keys() or any(state[name].shape != rows.shape for name, rows in like.items()):
        raise WorldloomError("the saved state belongs to another universe or another number of worlds")
    for name, (low, high) in bounds.items():
        if not ((low <= state[name]) & (state[name] <= high)).all():
            raise WorldloomError(f"the saved state is damaged, or belongs to another universe: {name} is out of range")
