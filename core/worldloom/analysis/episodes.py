"""An episode held for inspection: at each moment, the world's whole state and the network's output.

Nothing here changes a policy or uses the policy's own recurrent state, so any number of threads may share one.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents import Policy, choices
from worldloom.analysis.deliberation import Deliberation
from worldloom.analysis.glow import glowing
from worldloom.analysis.summaries import Summary
from worldloom.runs import Run
from worldloom.training.replays import recorded_worlds
from worldloom.universe import Universe
from worldloom.worlds import Scene, World, open_world
from worldloom.worlds.protocol import Flags, Floats, State
from worldloom.worlds.traces import Traced

MOST_STEPS = 10_000
MOST_BYTES = 2**28
"""An episode that exceeds either limit keeps its last moments, and only summaries of the earlier ones."""
_SUMMED_UP_AT_ONCE = 0.05
"""Dropped moments are summarised once they amount to this fraction of the kept ones."""


@dataclass(frozen=True, eq=False)
class Thought:
    """A network's output for one observation, and the action that the policy chose."""

    scores: Floats  # [A]: Q-values, logits if the network has a critic, or continuous actions
    value: float
    """The critic's value, or else the Q-value of the best allowed action, in the network's own units."""
    choice: NDArray[Any]
    """The best allowed action: an index, or floats [A]."""
    memory: Tensor | None
    """The LSTM's state before this observation, as a batch of one; None without an LSTM."""
    next_memory: Tensor | None
    deliberation: Deliberation | None = None
    """The search that made the choice, if any. `action_outputs` and `value` are still the network's alone."""

    @classmethod
    @torch.no_grad()
    def of(
        cls,
        policy: Policy,
        observation: Floats,
        allowed: Flags,
        memory: Tensor | None = None,
        world: World | None = None,
        *,
        is_over: bool = False,
    ) -> Self:
        """Run the policy on one observation. A policy that searches the true simulator needs the observed `world`."""
        network, blueprint = policy.network, policy.network.blueprint
        memory = network.blank_memory(1) if memory is None else memory
        outputs, next_memory = network(network.prepare(torch.tensor(observation)[None]), memory)
        scores = outputs[:, : blueprint.actions]
        if network.gaussian_head:
            scores = choice = network.gaussian_head(scores)
        else:
            choice = choices.best(scores, choices.never_empty(torch.tensor(allowed)[None]))
        value = outputs[0, -1] if blueprint.critic else scores[0, choice]
        if search := None if is_over else policy.search(observation[None], allowed[None], world):
            best = np.asarray(search.best_actions()[0])
            return cls(scores[0].numpy(), value.item(), best, memory, next_memory, Deliberation.of(search))
        return cls(scores[0].numpy(), value.item(), choice[0].numpy(), memory, next_memory)


@dataclass(frozen=True, eq=False)
class Moment:
    """A snapshot of one world just before it acts: its state, scene and observation, and the network's output."""

    universe: Universe
    """The universe with its stage's overrides. Within a recording it can change from one moment to the next."""
    state: State
    scene: Scene
    observation: Floats  # [O]
    allowed: Flags  # [A]
    thought: Thought
    is_supposed: bool = False
    """Whether a what-if edited this moment after the step that led to it."""

    @classmethod
    def of(cls, world: World, policy: Policy, memory: Tensor | None = None) -> Self:
        """Take a snapshot of a batch of one world, and run the policy on its observation."""
        state, allowed = world.get_state(), world.action_masks[0].copy()
        observation = state["observations"][0] if isinstance(world, Traced) else world.observations[0].copy()
        scene = glowing(world.scene(), policy, observation, memory)
        thought = Thought.of(policy, observation, allowed, memory, world, is_over=scene.ending is not None)
        return cls(world.universe, state, scene, observation, allowed, thought)

    @property
    def last_action(self) -> NDArray[Any] | None:
        """The action that led here, or None at step 0. In a recording or in human play it may not be the policy's."""
        if not self.scene.step:
            return None
        if self.universe.can_be_copied:
            return self.state["agents.action"][0]
        return self.state["actions"][0, -1].astype(self.thought.choice.dtype)

    def worlds(self, count: int = 1) -> World:
        """Return a new batch of `count` worlds, each in this moment's state."""
        world = open_world(self.universe, count)
        world.set_state({name: rows.repeat(count, axis=0) for name, rows in self.state.items()})
        return world

    def _bytes(self) -> int:
        """Return the memory that this moment owns, without views of shared arrays."""
        tree = self.thought.deliberation.size if self.thought.deliberation else 0
        own = (array for array in (self.observation, *self.state.values()) if array.flags.owndata)
        return tree + sum(array.nbytes for array in own)


@dataclass(frozen=True, eq=False)
class Episode:
    """The moments of one episode, and the policy whose outputs they hold."""

    policy: Policy
    moments: tuple[Moment, ...]
    """The moments in order, at least one. The first is at step 0 unless the beginning was dropped to save memory."""
    earlier: tuple[Summary, ...] = ()
    """Summaries of the steps before the first moment, in order. The ledger, the events and the fate cover these too,
    and give the dropped moments negative indices."""

    @classmethod
    def gather(
        cls, policy: Policy, moments: Iterable[Moment], earlier: Iterable[Summary] = ()
    ) -> Generator[None, None, Self]:
        """Collect moments into an episode. Yields after each moment, so that a caller can cancel."""
        kept, size, gone, summaries = deque[Moment](), 0, list[Moment](), list(earlier)

        def sum_up() -> Generator[None, None, None]:
            summaries.append(
                (yield from Summary.gather([*gone, kept[0]], summaries[-1].waiting if summaries else None))
            )
            gone.clear()

        for moment in moments:
            kept.append(moment)
            size += moment._bytes()
            while len(kept) > MOST_STEPS + 1 or (size > MOST_BYTES and len(kept) > 1):
                gone.append(kept.popleft())
                size -= gone[-1]._bytes()
            if len(gone) > _SUMMED_UP_AT_ONCE * len(kept):
                yield from sum_up()
            yield
        if gone:
            yield from sum_up()
        return cls(policy, tuple(kept), tuple(summaries))

    @classmethod
    def of(cls, policy: Policy, moments: Iterable[Moment]) -> Self:
        gathering = cls.gather(policy, moments)
        try:
            while True:
                next(gathering)
        except StopIteration as end:
            return end.value

    @property
    def universe(self) -> Universe:
        return self.moments[-1].universe

    @property
    def opening(self) -> Scene:
        """The earliest known scene. It is at step 0, except in a clip or in a recording that begins later."""
        return self.earlier[0].opening if self.earlier else self.moments[0].scene

    def step_at(self, index: int) -> int:
        """Return the step number of the moment at `index`. A negative index means a dropped moment."""
        return self.moments[0].scene.step + index

    def placed_summaries(self) -> Iterator[tuple[int, Summary]]:
        """Yield each summary with the negative index of its first moment."""
        index = -sum(summary.steps for summary in self.earlier)
        for summary in self.earlier:
            yield index, summary
            index += summary.steps

    @property
    def scenes(self) -> list[Scene]:
        return [moment.scene for moment in self.moments]


def played(universe: Universe, policy: Policy, seed: int = 0, difficulty: float = 1.0) -> Iterator[Moment]:
    """Play a new episode and yield its moments. It is the same episode that `training.play` shows."""
    world = open_world(universe, seed=seed)
    world.difficulty[:] = difficulty
    return played_on(world, policy)


def played_on(world: World, policy: Policy, memory: Tensor | None = None) -> Iterator[Moment]:
    """Yield a single world's current moment, and one after each of the policy's actions until the episode ends."""
    while True:
        yield (moment := Moment.of(world, policy, memory))
        if moment.scene.ending is not None:
            return
        world.step(np.array([moment.thought.choice]))
        memory = moment.thought.next_memory


def recorded(run: Run, number: int, policy: Policy) -> Iterator[Moment]:
    """Replay one of a run's recordings, and yield its moments with the outputs of `policy`."""
    memory = None
    for world in recorded_worlds(run, number):
        yield (moment := Moment.of(world, policy, memory))
        memory = moment.thought.next_memory
