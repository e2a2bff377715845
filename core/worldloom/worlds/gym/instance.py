"""One Gymnasium environment of a batch, with its current episode and the trace of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.universe.gym.checked import CheckedEnv, EnvironmentFault, native_actions
from worldloom.universe.gym.environment import GymUniverse
from worldloom.worlds.protocol import Flags, Floats
from worldloom.worlds.traces import RUNNING, Frame, Trace

OUT_OF_TIME = 0

_TOLERANCE = 1e-5
"""The relative tolerance of a replay, since another processor may round the same episode differently."""
_BYTES_TO_CHECK, _BYTES_TO_SHOW = 2**22, 2**25
"""The most bytes of observations and pictures that a trace keeps. Past that, the oldest are dropped."""


class Instance:
    """One environment, which writes into `observation` and `action_mask`, its rows of the batch's arrays."""

    def __init__(self, universe: GymUniverse, env: CheckedEnv, inputs: Floats, mask: Flags, *, traced: bool) -> None:
        self.universe, self.env, self.inputs, self.mask = universe, env, inputs, mask
        self.seed = self.steps = 0
        self.reward = self.score = 0.0
        self.ending = RUNNING
        self.frames: list[Frame] = []
        """The frames of the whole episode, if it is traced."""
        self._is_traced = traced
        self._actions = np.zeros((0, *((len(mask),) if universe.action_bounds else ())), np.float32)
        self._dropped = self._bytes = 0

    @property
    def actions(self) -> NDArray[np.float32]:
        """The episode's actions so far, as a view that later steps and episodes do not change."""
        return self._actions[: self.steps]

    def reset(self, seed: int) -> None:
        self.env.reset(seed, self.inputs, self.mask)
        self.seed, self.steps, self.reward, self.score, self.ending = seed, 0, 0.0, 0.0, RUNNING
        self._actions, self.frames = np.empty((16, *self._actions.shape[1:]), np.float32), []
        self._dropped = self._bytes = 0
        self._note()

    def step(self, action: Any, native: Any, lifespan: float) -> None:
        """Take one step. `action` is in the learner's form, and `env_action` is the same in the environment's."""
        self.reward, terminated, truncated = self.env.step(native, self.inputs, self.mask)
        if self.steps == len(self._actions):
            self._actions = np.concatenate([self._actions, self._actions])
        self._actions[self.steps] = action
        self.steps += 1
        self.score += self.reward
        if terminated:
            self.ending = self.universe.ending_after(self.reward)
        elif truncated:
            self.ending = OUT_OF_TIME
        elif self.steps >= lifespan:
            self.ending = self.universe.cut_off or OUT_OF_TIME
        self._note()

    def frame(self) -> Frame:
        return Frame(self.inputs.copy(), self.mask.copy(), self.reward, self.score, self.ending)

    def replay(self, trace: Trace) -> Iterator[bool]:
        """Replay a trace from its reset. Yields at each moment whether it matches, and stops at the first mismatch."""
        natives = native_actions(self.universe.action_space, trace.actions)
        for step in range(len(natives) + 1):
            try:
                if step:
                    self.step(trace.actions[step - 1], natives[step - 1], np.inf)
                else:
                    self.reset(trace.seed)
                is_same = self._agrees(trace.frames[step - trace.first] if step >= trace.first else _UNKNOWN)
            except EnvironmentFault:  # In another episode, the same action may be one that the environment refuses.
                is_same = False
            yield is_same
            if not is_same:
                return

    def show(self, trace: Trace, step: int) -> None:
        """Take on a stored moment of a trace without stepping the environment, which is then out of step with it."""
        frame = trace.frames[step - trace.first]
        self.inputs[:], self.mask[:], self.frames = frame.inputs, frame.mask, [frame]
        self.seed, self.steps, self._actions = trace.seed, step, trace.actions
        self.reward, self.score, self.ending = frame.reward or 0.0, frame.score or 0.0, frame.ending

    def count_bytes(self, added: int) -> None:
        """Count bytes added to the last frame, and drop the oldest frames' large parts if the trace is too big."""
        self._bytes += added
        most = _BYTES_TO_CHECK if self.universe.repeats else _BYTES_TO_SHOW
        while self._bytes > most and self._dropped < len(self.frames) - 2:
            oldest = self.frames[self._dropped]
            self._bytes, self._dropped = self._bytes - oldest.size, self._dropped + 1
            self.frames[self._dropped - 1] = Frame(None, oldest.mask, oldest.reward, oldest.score, oldest.ending)

    def _note(self) -> None:
        if self._is_traced:
            self.frames.append(self.frame())
            self.count_bytes(self.inputs.nbytes)

    def _agrees(self, frame: Frame) -> bool:
        """Whether the current moment matches a frame.

        The lifespan may have changed since, so the frame decides whether the episode was cut off here.
        """
        if self.ending == RUNNING and frame.ending in (OUT_OF_TIME, self.universe.cut_off):
            self.ending = frame.ending
        return (
            self.ending == frame.ending
            and (frame.mask is None or np.array_equal(self.mask, frame.mask))
            and (frame.score is None or abs(self.score - frame.score) <= _TOLERANCE * abs(frame.score))
            and (
                frame.inputs is None or bool((abs(self.inputs - frame.inputs) <= _TOLERANCE * abs(frame.inputs)).all())
            )
        )


_UNKNOWN = Frame(None, None, None, None)
"""The frame of a moment about which nothing is known, except that the episode went on."""
