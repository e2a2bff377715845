"""One Gymnasium environment of a batch, with its current episode and the trace of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.kinds.gym.checked_env import CheckedEnv, to_env_actions
from worldloom.kinds.gym.compiler import GymUniverse
from worldloom.worlds.protocol import EnvError, Flags, Floats
from worldloom.worlds.traces import RUNNING, EpisodeTrace, TraceFrame

OUT_OF_TIME = 0

_TOLERANCE = 1e-5
"""The relative tolerance of a replay, since another processor may round the same episode differently."""
_DETERMINISTIC_TRACE_BYTES, _NONDETERMINISTIC_TRACE_BYTES = 2**22, 2**25
"""The most bytes of observations and pictures that a trace keeps. Past that, the oldest are dropped."""


class EnvInstance:
    """One environment, which writes into `observation` and `action_mask`, its rows of the batch's arrays."""

    def __init__(
        self, universe: GymUniverse, env: CheckedEnv, observation: Floats, action_mask: Flags, *, traced: bool
    ) -> None:
        self.universe, self.env, self.observation, self.action_mask = universe, env, observation, action_mask
        self.seed = self.steps = 0
        self.reward = self.episode_return = 0.0
        self.ending = RUNNING
        self.frames: list[TraceFrame] = []
        """The frames of the whole episode, if it is traced."""
        self._is_traced = traced
        self._actions = np.zeros((0, *universe.action_spec.shape), np.float32)
        self._dropped_frames = self._trace_bytes = 0

    @property
    def actions(self) -> NDArray[np.float32]:
        """The episode's actions so far, as a view that later steps and episodes do not change."""
        return self._actions[: self.steps]

    def reset(self, seed: int) -> None:
        self.env.reset(seed, self.observation, self.action_mask)
        self.seed, self.steps, self.reward, self.episode_return, self.ending = seed, 0, 0.0, 0.0, RUNNING
        self._actions, self.frames = np.empty((16, *self._actions.shape[1:]), np.float32), []
        self._dropped_frames = self._trace_bytes = 0
        self._record_frame()

    def step(self, action: Any, env_action: Any, lifespan: float) -> None:
        """Take one step. `action` is in the learner's form, and `env_action` is the same in the environment's."""
        self.reward, terminated, truncated = self.env.step(env_action, self.observation, self.action_mask)
        if self.steps == len(self._actions):
            self._actions = np.concatenate([self._actions, self._actions])
        self._actions[self.steps] = action
        self.steps += 1
        self.episode_return += self.reward
        if terminated:
            self.ending = self.universe.ending_after(self.reward)
        elif truncated:
            self.ending = OUT_OF_TIME
        elif self.steps >= lifespan:
            self.ending = self.universe.cut_off or OUT_OF_TIME
        self._record_frame()

    def frame(self) -> TraceFrame:
        return TraceFrame(
            self.observation.copy(), self.action_mask.copy(), self.reward, self.episode_return, self.ending
        )

    def replay(self, trace: EpisodeTrace) -> Iterator[bool]:
        """Replay a trace from its reset. Yields at each moment whether it matches, and stops at the first mismatch."""
        env_actions = to_env_actions(self.universe.action_space, trace.actions)
        for step in range(len(env_actions) + 1):
            try:
                if step:
                    self.step(trace.actions[step - 1], env_actions[step - 1], np.inf)
                else:
                    self.reset(trace.seed)
                is_same = self._matches(
                    trace.frames[step - trace.first_step] if step >= trace.first_step else _UNKNOWN_FRAME
                )
            except EnvError:  # In another episode, the same action may be one that the environment refuses.
                is_same = False
            yield is_same
            if not is_same:
                return

    def load_frame(self, trace: EpisodeTrace, step: int) -> None:
        """Take on a stored moment of a trace without stepping the environment, which is then out of step with it."""
        frame = trace.frames[step - trace.first_step]
        self.observation[:], self.action_mask[:], self.frames = frame.observation, frame.action_mask, [frame]
        self.seed, self.steps, self._actions = trace.seed, step, trace.actions
        self.reward, self.episode_return, self.ending = frame.reward or 0.0, frame.episode_return or 0.0, frame.ending

    def add_trace_bytes(self, added: int) -> None:
        """Count bytes added to the last frame, and drop the oldest frames' large parts if the trace is too big."""
        self._trace_bytes += added
        max_bytes = _DETERMINISTIC_TRACE_BYTES if self.universe.is_deterministic else _NONDETERMINISTIC_TRACE_BYTES
        while self._trace_bytes > max_bytes and self._dropped_frames < len(self.frames) - 2:
            oldest = self.frames[self._dropped_frames]
            self._trace_bytes, self._dropped_frames = self._trace_bytes - oldest.nbytes, self._dropped_frames + 1
            self.frames[self._dropped_frames - 1] = TraceFrame(
                None, oldest.action_mask, oldest.reward, oldest.episode_return, oldest.ending
            )

    def _record_frame(self) -> None:
        if self._is_traced:
            self.frames.append(self.frame())
            self.add_trace_bytes(self.observation.nbytes)

    def _matches(self, frame: TraceFrame) -> bool:
        """Whether the current moment matches a frame.

        The lifespan may have changed since, so the frame decides whether the episode was cut off here.
        """
        if self.ending == RUNNING and frame.ending in (OUT_OF_TIME, self.universe.cut_off):
            self.ending = frame.ending
        return (
            self.ending == frame.ending
            and (frame.action_mask is None or np.array_equal(self.action_mask, frame.action_mask))
            and (
                frame.episode_return is None
                or abs(self.episode_return - frame.episode_return) <= _TOLERANCE * abs(frame.episode_return)
            )
            and (
                frame.observation is None
                or bool((abs(self.observation - frame.observation) <= _TOLERANCE * abs(frame.observation)).all())
            )
        )


_UNKNOWN_FRAME = TraceFrame(None, None, None, None)
"""The frame of a moment about which nothing is known, except that the episode went on."""
