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

from worldloom.global_rng import GlobalRngState
from worldloom.kinds.gym.registry import ANY_ERROR, Env
from worldloom.kinds.gym.spaces import EnvActionSpace
from worldloom.universe.flatten_observation import (
    ACTION_MASK_KEY,
    ObservationError,
    ObservationMember,
    flatten_observation,
)
from worldloom.universe.spaces import flat_mask
from worldloom.worlds.protocol import EnvError

MAX_MAGNITUDE = 1e15
"""The largest magnitude of an input or a reward, so that sums of their squares stay finite in 32 bits."""

InputRow = NDArray[np.float32]
ActionMask = NDArray[np.bool_]

_SEQUENCES = (tuple, list)
_STEP_RESULT = "observation, reward, terminated, truncated, info"


class _InvalidResult(Exception):
    """An invalid result of `reset` or `step`. `CheckedEnv` adds the environment and the step to its message."""


class CheckedEnv:
    """An environment whose `reset` and `step` write into the caller's row of inputs and action mask.

    Call them within `seeded_global_rng`.
    """

    def __init__(
        self, env: Env, name: str, members: Sequence[ObservationMember], *, read_masks: bool, own_rng: bool
    ) -> None:
        """With `read_masks` it reads the environment's action masks, and with `own_rng` it keeps a `GlobalRngState`."""
        self.env, self.name = env, name
        self.rng_state = GlobalRngState() if own_rng else None
        self.seed = self.steps = 0
        self._members = members
        is_vector = not members[0].keys and members[0].encoding == "flat" and len(members[0].shape) == 1
        self._vector_shape = members[0].shape if is_vector else None
        self._reads_masks = read_masks and not isinstance(env.action_space, Box)
        self._has_mask_method = env.has_wrapper_attr("action_masks")
        self._rng_context: AbstractContextManager[None] = self.rng_state or nullcontext()

    def reset(self, seed: int, inputs: InputRow, action_mask: ActionMask) -> None:
        self.seed, self.steps = seed, 0
        try:
            if self.rng_state:
                self.rng_state.seed(seed)
            with self._rng_context:
                result = self.env.reset(seed=seed)
                if not (isinstance(result, _SEQUENCES) and len(result) == 2 and _is_info(result[1])):
                    raise _InvalidResult("`reset` must return two values: observation, info")
                flatten_observation(self._members, result[0], inputs)
                self._write_mask(result[0], result[1], action_mask)
        except ANY_ERROR as error:
            raise self._env_error(error) from error

    def step(self, action: Any, inputs: InputRow, action_mask: ActionMask) -> tuple[float, bool, bool]:
        """Take an action of the environment's own space, and return the reward, terminated and truncated."""
        self.steps += 1
        try:
            with self._rng_context:
                result = self.env.step(action)
                if not isinstance(result, _SEQUENCES) or len(result) != 5:
                    raise _InvalidResult(
                        f"`step` returns {_describe_result(result)}, and must return five: {_STEP_RESULT}"
                    )
                observation, reward, terminated, truncated, info = result
                reward = reward if type(reward) is float else float(_scalar(reward, "the reward"))
                if not abs(reward) < MAX_MAGNITUDE:
                    raise _InvalidResult(f"the reward is {_describe_number(reward)}")
                terminated = terminated if type(terminated) is bool else bool(_scalar(terminated, "`terminated`"))
                truncated = truncated if type(truncated) is bool else bool(_scalar(truncated, "`truncated`"))
                if type(observation) is np.ndarray and observation.shape == self._vector_shape:
                    inputs[:] = observation  # The commonest case, and several times as fast.
                else:
                    flatten_observation(self._members, observation, inputs)
                if terminated:  # Nothing is learned from this observation, and nothing chosen after it.
                    inputs[~(abs(inputs) < MAX_MAGNITUDE)] = 0
                    action_mask.fill(True)
                elif self._reads_masks:
                    self._write_mask(observation, info, action_mask)
        except ANY_ERROR as error:
            raise self._env_error(error) from error
        return reward, terminated, truncated

    def check_finite(self, inputs: InputRow, names: Sequence[str]) -> None:
        """Raise EnvError if an input is not finite. It is separate, so that a whole batch can be screened first."""
        if len(bad := np.flatnonzero(~(abs(inputs) < MAX_MAGNITUDE))):
            problem = (
                f"the environment's observation is {_describe_number(inputs[bad[0]])}, in the input {names[bad[0]]}"
            )
            raise self._env_error(_InvalidResult(problem))

    def _write_mask(self, observation: Any, info: Any, action_mask: ActionMask) -> None:
        if not self._reads_masks:
            return
        given = info.get(ACTION_MASK_KEY) if isinstance(info, dict) else None
        if given is None and self._has_mask_method:
            given = self.env.get_wrapper_attr("action_masks")
            given = given() if callable(given) else given
        if given is None and isinstance(observation, dict):
            given = observation.get(ACTION_MASK_KEY)
        if given is None:
            action_mask.fill(True)
            return
        flags = flat_mask(given)
        if flags.size != len(action_mask) or not set(flags.tolist()) <= {0, 1}:
            raise _InvalidResult(
                f"the action mask is {given!r:.80}, and must hold a 0 or a 1 for each of the {len(action_mask)} actions"
            )
        action_mask[:] = flags

    def _env_error(self, error: BaseException) -> EnvError:
        when = f"at step {self.steps:,} of" if self.steps else "on the reset of"
        problem = (
            str(error)
            if isinstance(error, _InvalidResult | ObservationError)
            else f"it raises {describe_exception(error)}"
        )
        return EnvError(f"{self.name} fails {when} the episode with seed {self.seed}: {problem}")


def describe_exception(error: BaseException) -> str:
    """Describe an environment's exception, with the file and line that raised it in place of a traceback."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}{f': {error}' if str(error) else ''} ({Path(frame.filename).name}:{frame.lineno})"


def to_env_actions(space: EnvActionSpace, actions: NDArray[Any]) -> Any:
    """Convert a learner's actions [N, ...] to actions of the space. Rounding takes none outside it."""
    if isinstance(space, Discrete):
        return (actions.astype(np.int64) + int(space.start)).tolist()
    if not isinstance(space, Box):
        return (actions.astype(np.int64).reshape(len(actions), *space.shape) + getattr(space, "start", 0)).astype(
            space.dtype
        )
    numbers = actions if np.dtype(space.dtype).kind == "f" else np.rint(actions)
    shaped = numbers.astype(np.float64).reshape(len(actions), *space.shape)
    return np.minimum(np.maximum(shaped, space.low), space.high).astype(space.dtype)


def _is_info(value: Any) -> bool:
    return value is None or isinstance(value, Mapping)


def _describe_result(result: Any) -> str:
    if not isinstance(result, _SEQUENCES):
        return f"{result!r:.40}"
    return "four values, as in the old Gym" if len(result) == 4 else f"{len(result)} values"


def _scalar(value: Any, title: str) -> Any:
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise _InvalidResult(f"{title} is {value!r:.80}, and must be a single number or truth value")
    return array.item()


def _describe_number(number: float) -> str:
    return "NaN" if np.isnan(number) else "infinite" if np.isinf(number) else f"{number:g}, too large to learn from"
