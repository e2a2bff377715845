"""Wrap a Gymnasium environment so that every result of `reset` and `step` is validated and copied.

Validation and training both go through this, so they agree on what an environment may do.
"""

import traceback
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe.gym.generators import Streams
from worldloom.universe.gym.registry import ANY_ERROR, Env
from worldloom.universe.members import MASK, Member, ObservationError, write_inputs

LARGEST = 1e15
"""The largest magnitude of an input or a reward, so that sums of their squares stay finite in 32 bits."""

Row = NDArray[np.float32]
Mask = NDArray[np.bool_]

_SEQUENCES = (tuple, list)
_NEW_STEP = "observation, reward, terminated, truncated, info"


class EnvironmentFault(WorldloomError):
    """An environment raised an error, or returned something that Gymnasium's interface does not allow."""


class _BadAnswer(Exception):
    """An invalid result of `reset` or `step`. `CheckedEnv` adds the environment and the step to its message."""


class CheckedEnv:
    """An environment whose `reset` and `step` write into the caller's row of inputs and action mask.

    Call them within `seeded_global_rng`.
    """

    def __init__(self, env: Env, name: str, members: Sequence[Member], *, masks: bool, streams: bool) -> None:
        """With `read_masks` it reads the environment's action masks, and with `own_rng` it keeps a `GlobalRngState`."""
        self.env, self.name = env, name
        self.streams = Streams() if streams else None
        self.seed = self.steps = 0
        self._members = members
        is_vector = not members[0].keys and members[0].encoding == "flat" and len(members[0].shape) == 1
        self._vector_shape = members[0].shape if is_vector else None
        self._reads_masks = masks and isinstance(env.action_space, Discrete)
        self._has_mask_method = env.has_wrapper_attr("action_masks")
        self._drawing: AbstractContextManager[None] = self.streams or nullcontext()

    def reset(self, seed: int, inputs: Row, mask: Mask) -> None:
        self.seed, self.steps = seed, 0
        try:
            if self.streams:
                self.streams.seed(seed)
            with self._drawing:
                answer = self.env.reset(seed=seed)
                if not (isinstance(answer, _SEQUENCES) and len(answer) == 2 and _is_info(answer[1])):
                    raise _BadAnswer("`reset` must return two values: observation, info")
                write_inputs(self._members, answer[0], inputs)
                self._write_mask(answer[0], answer[1], mask)
        except ANY_ERROR as error:
            raise self._fault(error) from error

    def step(self, action: Any, inputs: Row, mask: Mask) -> tuple[float, bool, bool]:
        """Take an action of the environment's own space, and return the reward, terminated and truncated."""
        self.steps += 1
        try:
            with self._drawing:
                answer = self.env.step(action)
                if not isinstance(answer, _SEQUENCES) or len(answer) != 5:
                    raise _BadAnswer(f"`step` returns {_counted(answer)}, and must return five: {_NEW_STEP}")
                observation, reward, terminated, truncated, info = answer
                reward = reward if type(reward) is float else float(_scalar(reward, "the reward"))
                if not abs(reward) < LARGEST:
                    raise _BadAnswer(f"the reward is {_unusable(reward)}")
                terminated = terminated if type(terminated) is bool else bool(_scalar(terminated, "`terminated`"))
                truncated = truncated if type(truncated) is bool else bool(_scalar(truncated, "`truncated`"))
                if type(observation) is np.ndarray and observation.shape == self._vector_shape:
                    inputs[:] = observation  # The commonest case, and several times as fast.
                else:
                    write_inputs(self._members, observation, inputs)
                if terminated:  # Nothing is learned from this observation, and nothing chosen after it.
                    inputs[~(abs(inputs) < LARGEST)] = 0
                    mask.fill(True)
                elif self._reads_masks:
                    self._write_mask(observation, info, mask)
        except ANY_ERROR as error:
            raise self._fault(error) from error
        return reward, terminated, truncated

    def check_numbers(self, inputs: Row, names: Sequence[str]) -> None:
        """Raise EnvError if an input is not finite. It is separate, so that a whole batch can be screened first."""
        if len(bad := np.flatnonzero(~(abs(inputs) < LARGEST))):
            problem = f"the environment's observation is {_unusable(inputs[bad[0]])}, in the input {names[bad[0]]}"
            raise self._fault(_BadAnswer(problem))

    def _write_mask(self, observation: Any, info: Any, mask: Mask) -> None:
        if not self._reads_masks:
            return
        given = info.get(MASK) if isinstance(info, dict) else None
        if given is None and self._has_mask_method:
            given = self.env.get_wrapper_attr("action_masks")
            given = given() if callable(given) else given
        if given is None and isinstance(observation, dict):
            given = observation.get(MASK)
        if given is None:
            mask.fill(True)
            return
        flags = np.asarray(given)
        if flags.size != len(mask) or not set(flags.ravel().tolist()) <= {0, 1}:
            raise _BadAnswer(
                f"the action mask is {given!r:.80}, and must hold a 0 or a 1 for each of the {len(mask)} actions"
            )
        mask[:] = flags.ravel()

    def _fault(self, error: BaseException) -> EnvironmentFault:
        when = f"at step {self.steps:,} of" if self.steps else "on the reset of"
        problem = str(error) if isinstance(error, _BadAnswer | ObservationError) else f"it raises {described(error)}"
        return EnvironmentFault(f"{self.name} fails {when} the episode with seed {self.seed}: {problem}")


def described(error: BaseException) -> str:
    """Describe an environment's exception, with the file and line that raised it in place of a traceback."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}{f': {error}' if str(error) else ''} ({Path(place.filename).name}:{place.lineno})"


def native_actions(space: Box | Discrete, actions: NDArray[Any]) -> Any:
    """Convert indices [N], or rows of numbers [N, A], to actions of the space. Rounding takes none outside it."""
    if isinstance(space, Discrete):
        return (actions.astype(np.int64) + int(space.start)).tolist()
    numbers = actions if np.dtype(space.dtype).kind == "f" else np.rint(actions)
    shaped = numbers.astype(np.float64).reshape(len(actions), *space.shape)
    return np.minimum(np.maximum(shaped, space.low), space.high).astype(space.dtype)


def _is_info(value: Any) -> bool:
    return value is None or isinstance(value, Mapping)


def _counted(answer: Any) -> str:
    if not isinstance(answer, _SEQUENCES):
        return f"{answer!r:.40}"
    return "four values, as in the old Gym" if len(answer) == 4 else f"{len(answer)} values"


def _scalar(value: Any, title: str) -> Any:
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise _BadAnswer(f"{title} is {value!r:.80}, and must be a single number or truth value")
    return array.item()


def _unusable(number: float) -> str:
    return "NaN" if np.isnan(number) else "infinite" if np.isinf(number) else f"{number:g}, too large to learn from"
