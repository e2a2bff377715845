"""An episode held for inspection: at each moment, the world's whole state and the network's output.

Nothing here changes a policy or uses the policy's own recurrent state, so any number of threads may share one.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents import Policy
from worldloom.analysis.events import EpisodeEvent, OngoingRefusal, events_between
from worldloom.analysis.ledger import Ledger
from worldloom.analysis.network.activation_overlay import with_activations
from worldloom.analysis.network.tree_report import TreeReport
from worldloom.generators import run_to_end
from worldloom.runs import Run
from worldloom.training.recording.playback import recorded_worlds
from worldloom.universe import Universe
from worldloom.worlds import Scene, World, open_world
from worldloom.worlds.explainer import explainer_of
from worldloom.worlds.protocol import Flags, Floats, WorldState
from worldloom.worlds.traces import TracedWorld

MAX_STEPS = 10_000
MAX_BYTES = 2**28
"""An episode that exceeds either limit keeps its last moments, and only summaries of the earlier ones."""
_SUMMARY_FRACTION = 0.05
"""Dropped moments are summarised once they amount to this fraction of the kept ones."""


@dataclass(frozen=True, eq=False)
class NetworkOutput:
    """A network's output for one observation, and the action that the policy chose."""

    action_outputs: Floats  # [A]: Q-values, logits if the network has a critic, or continuous actions
    value: float
    """The critic's value, or else the Q-value of the best allowed action, in the network's own units."""
    choice: NDArray[Any]
    """The best allowed action: an index, an index for each choice, or floats [A]."""
    recurrent_state: Tensor | None
    """The LSTM's state before this observation, as a batch of one; None without an LSTM."""
    next_recurrent_state: Tensor | None
    tree_report: TreeReport | None = None
    """The search that made the choice, if any. `action_outputs` and `value` are still the network's alone."""

    @classmethod
    @torch.no_grad()
    def of(
        cls,
        policy: Policy,
        observation: Floats,
        action_mask: Flags,
        recurrent_state: Tensor | None = None,
        world: World | None = None,
        *,
        is_over: bool = False,
    ) -> Self:
        """Run the policy on one observation. A policy that searches the true simulator needs the observed `world`."""
        network, spec = policy.network, policy.network.spec
        recurrent_state = network.initial_recurrent_state(1) if recurrent_state is None else recurrent_state
        outputs, next_recurrent_state = network(network.preprocess(torch.tensor(observation)[None]), recurrent_state)
        action_outputs = network.action_head.to_world(outputs[:, : spec.num_actions])
        choice = network.action_head.greedy(action_outputs, action_mask[None])
        value = outputs[0, -1] if spec.critic else action_outputs[0, choice]
        if search := None if is_over else policy.search(observation[None], action_mask[None], world):
            best = np.asarray(search.best_actions()[0])
            return cls(
                action_outputs[0].numpy(),
                value.item(),
                best,
                recurrent_state,
                next_recurrent_state,
                TreeReport.of(search),
            )
        return cls(action_outputs[0].numpy(), value.item(), choice[0].numpy(), recurrent_state, next_recurrent_state)


@dataclass(frozen=True, eq=False)
class Moment:
    """A snapshot of one world just before it acts: its state, scene and observation, and the network's output."""

    universe: Universe
    """The universe with its stage's overrides. Within a recording it can change from one moment to the next."""
    state: WorldState
    scene: Scene
    observation: Floats  # [O]
    action_mask: Flags  # [A]
    thought: NetworkOutput
    is_what_if: bool = False
    """Whether a what-if edited this moment after the step that led to it."""

    @classmethod
    def of(cls, world: World, policy: Policy, recurrent_state: Tensor | None = None) -> Self:
        """Take a snapshot of a batch of one world, and run the policy on its observation."""
        state, action_mask = world.get_state(), world.action_masks[0].copy()
        observation = state["observations"][0] if isinstance(world, TracedWorld) else world.observations[0].copy()
        scene = with_activations(world.scene(), policy, observation, recurrent_state)
        thought = NetworkOutput.of(
            policy, observation, action_mask, recurrent_state, world, is_over=scene.ending is not None
        )
        return cls(world.universe, state, scene, observation, action_mask, thought)

    @property
    def chosen_outputs(self) -> list[int]:
        """The index, among the action names, of the option that the policy takes in each choice."""
        return self.universe.action_spec.chosen_outputs(self.thought.choice)

    @property
    def default_output(self) -> int:
        """The action output to explain unless another is asked for: the first option chosen, or the first axis."""
        return next(iter(self.chosen_outputs), 0)

    @property
    def last_action(self) -> NDArray[Any] | None:
        """The action that led here, or None at step 0. In a recording or in human play it may not be the policy's."""
        if not self.scene.step:
            return None
        if self.universe.can_be_copied:
            return self.state["agents.action"][0]
        return self.state["actions"][0, -1].astype(self.thought.choice.dtype)

    def open_worlds(self, count: int = 1) -> World:
        """Return a new batch of `count` worlds, each in this moment's state."""
        world = open_world(self.universe, count)
        world.set_state({name: rows.repeat(count, axis=0) for name, rows in self.state.items()})
        return world

    def _nbytes(self) -> int:
        """Return the memory that this moment owns, without views of shared arrays."""
        tree = self.thought.tree_report.nbytes if self.thought.tree_report else 0
        own = (array for array in (self.observation, *self.state.values()) if array.flags.owndata)
        return tree + sum(array.nbytes for array in own)


@dataclass(frozen=True, eq=False)
class SegmentSummary:
    """The ledger, events and meter values of N early steps of an episode that is too long to keep whole in memory.

    Indices count from the moment before the first.
    """

    first_scene: Scene
    meter_values: Floats  # [meters, N]: before each step
    ledger: Ledger
    events: tuple[EpisodeEvent, ...]
    ongoing_refusal: OngoingRefusal
    """The refusal that the agent was waiting out at the end, which the next segment must not count again."""

    @classmethod
    def gather(cls, moments: Sequence[Moment], ongoing_refusal: OngoingRefusal) -> Generator[None, None, Self]:
        """Summarise the steps between consecutive moments. Yields often, so that a caller can cancel."""
        ledger = yield from Ledger.from_moments(moments)
        events, ongoing_refusal = events_between(moments, ongoing_refusal)
        return cls(moments[0].scene, meter_history(moments[:-1]), ledger, tuple(events), ongoing_refusal)

    @property
    def steps(self) -> int:
        return self.meter_values.shape[1]


def meter_history(moments: Sequence[Moment]) -> Floats:
    """Return each meter's value at each moment, [meters, moments]."""
    explainer = explainer_of(moments[-1].universe)
    return np.stack([explainer.meter_values(moment.state) for moment in moments], axis=1)


@dataclass(frozen=True, eq=False)
class Episode:
    """The moments of one episode, and the policy whose outputs they hold."""

    policy: Policy
    moments: tuple[Moment, ...]
    """The moments in order, at least one. The first is at step 0 unless the beginning was dropped to save memory."""
    earlier: tuple[SegmentSummary, ...] = ()
    """Summaries of the steps before the first moment, in order. The ledger, the events and the fate cover these too,
    and give the dropped moments negative indices."""

    @classmethod
    def gather(
        cls, policy: Policy, moments: Iterable[Moment], earlier: Iterable[SegmentSummary] = ()
    ) -> Generator[None, None, Self]:
        """Collect moments into an episode. Yields after each moment, so that a caller can cancel."""
        kept, size, dropped, summaries = deque[Moment](), 0, list[Moment](), list(earlier)

        def summarise() -> Generator[None, None, None]:
            summaries.append(
                (
                    yield from SegmentSummary.gather(
                        [*dropped, kept[0]], summaries[-1].ongoing_refusal if summaries else None
                    )
                )
            )
            dropped.clear()

        for moment in moments:
            kept.append(moment)
            size += moment._nbytes()
            while len(kept) > MAX_STEPS + 1 or (size > MAX_BYTES and len(kept) > 1):
                dropped.append(kept.popleft())
                size -= dropped[-1]._nbytes()
            if len(dropped) > _SUMMARY_FRACTION * len(kept):
                yield from summarise()
            yield
        if dropped:
            yield from summarise()
        return cls(policy, tuple(kept), tuple(summaries))

    @classmethod
    def of(cls, policy: Policy, moments: Iterable[Moment]) -> Self:
        return run_to_end(cls.gather(policy, moments))

    @property
    def universe(self) -> Universe:
        return self.moments[-1].universe

    @property
    def first_scene(self) -> Scene:
        """The earliest known scene. It is at step 0, except in a clip or in a recording that begins later."""
        return self.earlier[0].first_scene if self.earlier else self.moments[0].scene

    def step_at(self, index: int) -> int:
        """Return the step number of the moment at `index`. A negative index means a dropped moment."""
        return self.moments[0].scene.step + index

    def indexed_summaries(self) -> Iterator[tuple[int, SegmentSummary]]:
        """Yield each summary with the negative index of its first moment."""
        index = -sum(summary.steps for summary in self.earlier)
        for summary in self.earlier:
            yield index, summary
            index += summary.steps

    @property
    def scenes(self) -> list[Scene]:
        return [moment.scene for moment in self.moments]


def play_moments(universe: Universe, policy: Policy, seed: int = 0, difficulty: float = 1.0) -> Iterator[Moment]:
    """Play a new episode and yield its moments. It is the same episode that `training.play` shows."""
    world = open_world(universe, seed=seed)
    world.difficulty[:] = difficulty
    return play_moments_from(world, policy)


def play_moments_from(world: World, policy: Policy, recurrent_state: Tensor | None = None) -> Iterator[Moment]:
    """Yield a single world's current moment, and one after each of the policy's actions until the episode ends."""
    while True:
        yield (moment := Moment.of(world, policy, recurrent_state))
        if moment.scene.ending is not None:
            return
        world.step(np.array([moment.thought.choice]))
        recurrent_state = moment.thought.next_recurrent_state


def replay_moments(run: Run, number: int, policy: Policy) -> Iterator[Moment]:
    """Replay one of a run's recordings, and yield its moments with the outputs of `policy`."""
    recurrent_state = None
    for world in recorded_worlds(run, number):
        yield (moment := Moment.of(world, policy, recurrent_state))
        recurrent_state = moment.thought.next_recurrent_state
