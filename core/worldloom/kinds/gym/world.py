"""A batch of Gymnasium environments behind the World protocol, stepped one after another.

An environment's state cannot be saved. So each episode has a seed of its own, and a moment is restored by replaying the
actions from that seed, and checking that they led to the same result.
"""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.global_rng import seeded_global_rng
from worldloom.kinds.gym.checked_env import MAX_MAGNITUDE, to_env_actions
from worldloom.kinds.gym.compiler import GymUniverse
from worldloom.kinds.gym.instance import OUT_OF_TIME, EnvInstance
from worldloom.kinds.gym.renderer import EnvRenderer
from worldloom.kinds.gym.scene import build_scene
from worldloom.universe import Universe, limits
from worldloom.worlds.protocol import Flags, Outcome, WorldState, check_world_count
from worldloom.worlds.scene import Picture, Scene
from worldloom.worlds.traces import RUNNING, EpisodeTrace, ReplayMismatch, TraceFrame

_SEED_RANGE = 2**32
"""Seeds stay below this, because some environments refuse larger ones."""
_MAX_WORLDS = 65_536
"""A fixed limit, because the memory that an environment takes is not known beforehand."""
_NO_PICTURE = "The environment does not repeat this episode, so it cannot draw it."


class GymWorld:
    """The World of a Gymnasium environment.

    A world whose episode has ended ignores actions until it is reset, since Gymnasium leaves that step undefined.
    """

    def __init__(self, universe: GymUniverse, count: int, *, seed: int = 0) -> None:
        row_bytes = 4 * universe.observation.size + len(universe.action_names)
        max_count = min(_MAX_WORLDS, limits.BATCH_BYTES // row_bytes)
        check_world_count(universe, count, max_count)
        self.universe: Universe = universe
        self.count = count
        self.difficulty = np.ones(count, np.float32)
        self._gym = universe
        self._observations = np.zeros((count, universe.observation.size), np.float32)
        self._action_masks = np.ones((count, len(universe.action_names)), bool)
        self._renderer = EnvRenderer(universe)
        self._renderable: set[int] = set()
        self._replacements: dict[int, EnvInstance] = {}
        """Instances that can render, but failed to replay the current episode. Each takes over at the next reset."""
        self._finished_trace: EpisodeTrace | None = None
        self._shows_stored_frame = self._records_pictures = self._records_next_episode = False
        self.seed(seed)
        self._first_seeds = list(self._next_seeds)
        self._instances = [self._make_instance(index) for index in range(count)]
        self.renew_buffers()
        self.reset()

    def seed(self, seed: int) -> None:
        if seed < 0:
            raise WorldloomError(f"a seed cannot be negative, and this one is {seed}")
        self._next_seeds: list[int] = np.random.SeedSequence(seed).generate_state(self.count).tolist()

    def seed_world(self, index: int, seed: int) -> None:
        """Give one world the random stream that a batch of one has after `seed`."""
        self._next_seeds[index] = int(np.random.SeedSequence(seed).generate_state(1)[0])

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        if options and dict(options) != {"difficulty": 1}:
            raise WorldloomError(f"{self._gym.spec.id} takes no options on reset; give it `arguments` in gym.yaml")
        indices = range(self.count) if which is None else which.nonzero()[0].tolist()
        with self._global_rng(self._next_seeds[indices[0]] if indices else 0):
            for index in indices:
                if index in self._replacements:
                    self._swap_env(index, self._replacements.pop(index))
                seed = self._next_seeds[index]
                self._next_seeds[index] = (seed + 1) % _SEED_RANGE
                self._instances[index].reset(seed)
        self._copy_outputs()
        if 0 in indices:
            self._shows_stored_frame, self._records_pictures, self._records_next_episode = (
                False,
                self._records_next_episode,
                False,
            )
            if self._records_pictures:
                self._picture(0)

    def step(self, actions: NDArray[Any]) -> Outcome:
        gym, first, lifespan = self._gym, self._instances[0], self._gym.lifespan
        checked = gym.action_spec.checked(actions, self.count)
        if self._shows_stored_frame:
            raise self._mismatch_error()
        was_running = first.ending == RUNNING
        env_actions = to_env_actions(gym.action_space, checked)
        with self._global_rng(first.seed + 7919 * (first.steps + 1)):
            for instance, action, env_action in zip(self._instances, checked.tolist(), env_actions, strict=True):
                if instance.ending == RUNNING:
                    instance.step(action, env_action, lifespan)
                else:
                    instance.reward = 0.0
        self._copy_outputs()
        if self._records_pictures and was_running:
            self._picture(0)
        if was_running and first.ending != RUNNING:
            self._finished_trace = self.trace()
        outcome = self._outcome
        outcome.rewards[:] = [instance.reward for instance in self._instances]
        outcome.endings[:] = [instance.ending for instance in self._instances]
        np.equal(outcome.endings, OUT_OF_TIME, out=outcome.truncated)
        if gym.cut_off:
            outcome.truncated[outcome.endings == gym.cut_off] = True
        np.greater(outcome.endings > OUT_OF_TIME, outcome.truncated, out=outcome.terminated)
        return outcome

    def renew_buffers(self) -> None:
        self.observations, self.action_masks = np.empty_like(self._observations), np.empty_like(self._action_masks)
        self._outcome = Outcome.of_one_term(self.count)

    def change_rules(self, universe: Universe) -> bool:
        """Accept another lifespan, but not other arguments, which would make another environment."""
        if not isinstance(universe, GymUniverse) or _env_identity(universe) != _env_identity(self._gym):
            return False
        self.universe = self._gym = universe
        for instance in (*self._instances, *self._replacements.values()):
            instance.universe = universe
        return True

    def get_state(self) -> WorldState:
        """Return each world's seed and actions, padded to the longest episode, and what a replay must arrive at."""
        instances = self._instances
        actions = max((instance.actions for instance in instances), key=len)[None]
        if self.count > 1:  # One world's are not copied, or a state for each step of an episode would fill memory.
            actions = np.zeros((self.count, *actions.shape[1:]), np.float32)
            for row, instance in zip(actions, instances, strict=True):
                row[: instance.steps] = instance.actions
        return {
            "environment": self._fingerprint(),
            "seeds": np.array([instance.seed for instance in instances], np.int64),
            "next_seeds": np.array(self._next_seeds, np.int64),
            "steps": np.array([instance.steps for instance in instances], np.int64),
            "actions": actions,
            "endings": np.array([instance.ending for instance in instances], np.int64),
            "observations": self._observations.copy(),
            "masks": self._action_masks.copy(),
            "scores": np.array([instance.episode_return for instance in instances]),
        }

    def set_state(self, state: WorldState) -> None:
        """Replay the saved episodes. If any differs, reset every world and raise ReplayMismatch."""
        if not np.array_equal(state.get("environment", ()), self._fingerprint()):
            raise WorldloomError("the saved state belongs to another universe or another number of worlds")
        self._next_seeds, self._shows_stored_frame, self._records_pictures = state["next_seeds"].tolist(), False, False
        observations, masks, returns = (
            state.get(name, [None] * self.count) for name in ("observations", "masks", "scores")
        )
        is_same = self._gym.is_deterministic or observations[0] is None
        for index, instance in enumerate(self._instances):
            last = TraceFrame(observations[index], masks[index], None, returns[index], int(state["endings"][index]))
            trace = EpisodeTrace(int(state["seeds"][index]), state["actions"][index, : state["steps"][index]], [last])
            is_same = is_same and self._replay_matches(instance, trace)
        if not is_same:
            self.reset()
            raise self._mismatch_error()
        self._copy_outputs()

    def trace(self, *, finished: bool = False) -> EpisodeTrace:
        first = self._instances[0]
        return (
            self._finished_trace
            if finished and self._finished_trace
            else EpisodeTrace(first.seed, first.actions, list(first.frames))
        )

    def record_pictures(self) -> None:
        if self._gym.is_deterministic:
            return
        if self._instances[0].steps:
            self._records_next_episode = True
        else:
            self._records_pictures = True
            self._picture(0)

    def replay_trace(self, trace: EpisodeTrace, first_step: int = 0) -> Iterator[bool]:
        """Step the environment through a trace if all of it replays, and otherwise show the stored frames.

        The whole trace is checked first, because a match so far could be a coincidence.
        """
        self._check_trace_spaces(trace)
        is_same = self._gym.is_deterministic and self._replay_matches(self._instances[0], trace)
        replay = self._instances[0].replay(trace)
        for step in range(len(trace.actions) + 1):
            if is_same:
                with self._global_rng(trace.seed + step):
                    is_same = next(replay)
            if step < max(first_step, trace.first_step) or not (
                is_same or trace.frames[step - trace.first_step].observation is not None
            ):
                continue
            if not is_same:
                self._instances[0].load_frame(trace, step)
            self._shows_stored_frame = not is_same
            self._copy_outputs()
            yield is_same

    def describe(self) -> dict[str, Any]:
        return {"step": np.array([instance.steps for instance in self._instances])}

    def scene(self, index: int = 0) -> Scene:
        gym, instance, picture = self._gym, self._instances[index], self._picture(index)
        note = "" if picture else self._renderer.error or _NO_PICTURE
        stage, gauges = build_scene(gym, instance.observation, picture, note, instance.episode_return)
        return Scene(
            stage=replace(stage, failure=self._renderer.error if self._renderer.has_failed else ""),
            gauges=gauges,
            step=instance.steps,
            lifespan=gym.lifespan,
            action=gym.action_spec.describe(instance.actions[-1]) if instance.steps else None,
            reward=instance.reward,
            ending=None if instance.ending == RUNNING else gym.endings[instance.ending].label,
            died=gym.is_failure(instance.ending),
            pace=gym.render_fps,
            has_time_limit=gym.cut_off is None,
        )

    def _global_rng(self, seed: int) -> AbstractContextManager[None]:
        """Return a context that seeds the global random generators, which Gymnasium's own environments never use."""
        return nullcontext() if self._gym.is_built_in else seeded_global_rng(seed % _SEED_RANGE)

    def _copy_outputs(self) -> None:
        """Copy the instances' observations and masks to the public buffers, after checking that they are finite."""
        if not (self._observations.max() < MAX_MAGNITUDE and self._observations.min() > -MAX_MAGNITUDE):
            for instance in self._instances:
                instance.env.check_finite(instance.observation, self._gym.observation.names)
        self.observations[:], self.action_masks[:] = self._observations, self._action_masks

    def _make_instance(self, index: int) -> EnvInstance:
        """Make a world's instance. If episodes cannot be replayed, world 0 gets a render mode from the start."""
        with seeded_global_rng(self._first_seeds[index]):
            env = self._renderer.make_env(self._gym) if index == 0 and not self._gym.is_deterministic else None
            if env:
                self._renderable.add(index)
            env = env or self._gym.make_checked()
        return EnvInstance(self._gym, env, self._observations[index], self._action_masks[index], traced=index == 0)

    def _picture(self, index: int) -> Picture | None:
        instance, renderer = self._instances[index], self._renderer
        if index == 0 and (self._shows_stored_frame or instance.frames[-1].picture):
            return instance.frames[-1].picture
        if not renderer.error and index not in self._renderable and index not in self._replacements:
            self._make_renderable(index)
        if index not in self._renderable:
            return None
        with self._global_rng(instance.seed):
            picture = renderer.render(instance.env.env)
        if picture and index == 0 and not self._gym.is_deterministic:
            instance.frames[-1].picture = picture
            instance.add_trace_bytes(len(picture.packed))
        return picture

    def _make_renderable(self, index: int) -> None:
        """Swap in an environment that can render: now if it replays the episode, or else at the next reset."""
        with seeded_global_rng(self._first_seeds[index]):
            if not (env := self._renderer.make_env(self._gym)):
                return
        old = self._instances[index]
        new = EnvInstance(self._gym, env, old.observation.copy(), old.action_mask.copy(), traced=False)
        if self._gym.is_deterministic and self._replay_matches(
            new, EpisodeTrace(old.seed, old.actions, old.frames or [old.frame()])
        ):
            self._swap_env(index, new)
        else:
            self._replacements[index] = new

    def _swap_env(self, index: int, renderable: EnvInstance) -> None:
        self._instances[index].env = renderable.env
        self._renderable.add(index)

    def _replay_matches(self, instance: EnvInstance, trace: EpisodeTrace) -> bool:
        with self._global_rng(trace.seed):
            return all(instance.replay(trace))

    def _check_trace_spaces(self, trace: EpisodeTrace) -> None:
        last = trace.frames[-1]
        fits = (
            (np.asarray(last.observation).size, np.asarray(last.action_mask).size)
            == (self._observations.shape[1], self._action_masks.shape[1])
            and self._gym.action_spec.fits(trace.actions)
            and all(RUNNING <= frame.ending < len(self._gym.endings) for frame in trace.frames)
        )
        if not fits:
            raise WorldloomError(f"the recording does not fit the spaces that {self._gym.spec.id} has now")

    def _mismatch_error(self) -> ReplayMismatch:
        return ReplayMismatch(
            f"{self._gym.spec.id} does not repeat an episode from its seed and actions, so it cannot be taken up again"
        )

    def _fingerprint(self) -> NDArray[np.int64]:
        """Return a checksum for each world, which tells a state of this batch from that of another."""
        return np.full(self.count, zlib.crc32(f"{self._gym.spec.id}{self._gym.action_names}".encode()), np.int64)


def _env_identity(universe: GymUniverse) -> tuple[object, ...]:
    file = universe.pack.gym
    return file.id, file.arguments, file.action_limit, file.action_masks, universe.termination
