"""The action spec: the form of a universe's actions, and everything that follows from that form.

A network has one output, and an action mask one entry, for each of a spec's `names`. Each of those outputs is either an
option of one of the spec's `choices`, or one of its continuous `axes`. Code that loops over both suits every form.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldloom.errors import WorldloomError

if TYPE_CHECKING:
    from gymnasium.spaces import Space

ActionForm = Literal["discrete", "multi-discrete", "continuous"]
ActionBounds = tuple[NDArray[np.float32], NDArray[np.float32]]

_MAX_DESCRIBED = 8
"""The most choices or numbers that the text of one action shows."""


@dataclass(frozen=True)
class ActionChoice:
    """A choice of one among `size` options, which are consecutive outputs from `start`."""

    name: str
    start: int
    size: int

    @property
    def outputs(self) -> slice:
        return slice(self.start, self.start + self.size)


@dataclass(frozen=True)
class ActionAxis:
    """One number of a continuous action, with its bounds."""

    output: int
    low: float
    high: float


class ActionSpec(ABC):
    """What one action of a universe is: one choice from a list, several such choices, or a vector of numbers."""

    form: ClassVar[ActionForm]
    dtype: ClassVar[type[np.generic]]
    shape: tuple[int, ...]
    """The shape of one action."""
    choices: tuple[ActionChoice, ...] = ()
    axes: tuple[ActionAxis, ...] = ()

    def __init__(self, names: tuple[str, ...], labels: tuple[str, ...]) -> None:
        self.names, self.labels = names, labels
        self.size = len(names)
        """The number of a network's action outputs, and of the entries of an action mask."""

    @staticmethod
    def of(
        names: tuple[str, ...],
        labels: tuple[str, ...] | None = None,
        *,
        bounds: ActionBounds | None = None,
        choices: Mapping[str, int] | None = None,
    ) -> "ActionSpec":
        """Return the spec that a universe's `action_` fields declare. Raises WorldloomError if they disagree."""
        if bounds is not None and choices:
            raise WorldloomError("a universe can have `action_bounds` or `action_choices`, but not both")
        if bounds is not None:
            return ContinuousActions(names, labels or names, bounds)
        if choices:
            return MultiDiscreteActions(names, labels or names, choices)
        return DiscreteActions(names, labels or names)

    @abstractmethod
    def checked(self, actions: NDArray[Any], count: int) -> NDArray[Any]:
        """Return a copy of `count` actions that a kernel can trust. Numbers are clipped; bad indices are refused."""

    @abstractmethod
    def sample(self, rng: np.random.Generator, action_masks: NDArray[np.bool_]) -> NDArray[Any]:
        """Return a uniformly random allowed action for each row of the masks [B, A]."""

    @abstractmethod
    def gymnasium_space(self) -> "Space[Any]": ...

    @abstractmethod
    def describe(self, action: Any) -> str:
        """Return a short text for one action."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """The size and the form in a few words, such as "3 continuous actions"."""

    @abstractmethod
    def listing(self) -> list[str]:
        """Return a line for each action, choice or axis, which says what it can be."""

    def zeros(self, *batch_shape: int) -> NDArray[Any]:
        return np.zeros((*batch_shape, *self.shape), self.dtype)

    def fits(self, actions: NDArray[Any]) -> bool:
        """Whether stored actions, of any numeric type, have the right shape and choose only options that exist."""
        if actions.shape[1:] != self.shape:
            return False
        options = actions.reshape(len(actions), *self.shape or (1,))[:, : len(self.choices)]
        return bool(((options >= 0) & (options < [choice.size for choice in self.choices])).all())

    def effective_mask(self, action_masks: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return masks [..., A] as an agent obeys them: a choice with no allowed option allows all of its own."""
        allowed = np.ones(action_masks.shape, bool)
        for choice in self.choices:
            options = action_masks[..., choice.outputs]
            allowed[..., choice.outputs] = options >= options.any(-1, keepdims=True)
        return allowed

    def chosen_outputs(self, action: ArrayLike) -> list[int]:
        """Return the output of the option that one action takes in each choice."""
        options = np.ravel(action).tolist()
        return [choice.start + int(option) for choice, option in zip(self.choices, options, strict=False)]

    def alternatives(self, output: int) -> NDArray[np.bool_]:
        """Return the flags [A] of the other options of the choice that an output belongs to. An axis has none."""
        flags = np.zeros(self.size, bool)
        for choice in self.choices:
            flags[choice.outputs] = 0 <= output - choice.start < choice.size
        flags[output] = False
        return flags

    def probabilities(self, logits: NDArray[Any], action_mask: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Return each option's probability [A] within its choice, which is 0 where it is masked."""
        masked = np.where(self.effective_mask(action_mask), np.nan_to_num(logits).astype(float), -np.inf)
        probabilities = np.zeros(self.size)
        for choice in self.choices:
            weights = np.exp(masked[choice.outputs] - masked[choice.outputs].max())
            probabilities[choice.outputs] = weights / weights.sum()
        return probabilities


class _ChoiceActions(ActionSpec):
    """Actions that take one option in each choice, by its index within that choice."""

    dtype = np.int64

    def sample(self, rng: np.random.Generator, action_masks: NDArray[np.bool_]) -> NDArray[Any]:
        draws = np.where(self.effective_mask(action_masks), rng.random(action_masks.shape), -1)
        options = [draws[:, choice.outputs].argmax(1) for choice in self.choices]
        return np.stack(options, 1).reshape(len(draws), *self.shape)


class DiscreteActions(_ChoiceActions):
    """One action from a list, as an index."""

    form = "discrete"
    shape = ()

    def __init__(self, names: tuple[str, ...], labels: tuple[str, ...]) -> None:
        super().__init__(names, labels)
        self.choices = (ActionChoice("action", 0, self.size),)

    def checked(self, actions: NDArray[Any], count: int) -> NDArray[np.int64]:
        if actions.shape != (count,) or actions.dtype.kind not in "iu":
            raise WorldloomError(f"expected {count} whole-number actions, got {actions.dtype}{list(actions.shape)}")
        indices = actions.astype(np.int64)
        if indices.view(np.uint64).max() >= self.size:
            raise WorldloomError(f"an action must be from 0 to {self.size - 1}")
        return indices

    def gymnasium_space(self) -> "Space[Any]":
        from gymnasium.spaces import Discrete

        return Discrete(self.size)

    def describe(self, action: Any) -> str:
        return self.labels[int(action)]

    @property
    def summary(self) -> str:
        return _counted(self.size, "action")

    def listing(self) -> list[str]:
        return list(self.names)


class MultiDiscreteActions(_ChoiceActions):
    """Several choices that are made in the same step, as a vector with an index for each."""

    form = "multi-discrete"

    def __init__(self, names: tuple[str, ...], labels: tuple[str, ...], choices: Mapping[str, int]) -> None:
        """`choices` says, in order, how many of the names are options of each choice."""
        super().__init__(names, labels)
        sizes = list(choices.values())
        if not all(isinstance(size, int | np.integer) and size > 0 for size in sizes) or sum(sizes) != self.size:
            raise WorldloomError(
                f"`action_choices` must give each choice's number of options, 1 or more, and these must add up to the "
                f"{self.size} `action_names`; it gives {sizes!r:.80}"
            )
        if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
            raise WorldloomError(f"each of `action_names` must differ, even between choices, but {repeated[0]} repeats")
        sizes = [int(size) for size in sizes]
        self.choices = tuple(map(ActionChoice, choices, accumulate(sizes, initial=0), sizes))
        self.shape, self._sizes = (len(sizes),), np.array(sizes, np.uint64)

    def checked(self, actions: NDArray[Any], count: int) -> NDArray[np.int64]:
        if actions.shape != (count, *self.shape) or actions.dtype.kind not in "iub":
            raise WorldloomError(
                f"expected {count} × {len(self.choices)} whole numbers, one for each choice, "
                f"got {actions.dtype}{list(actions.shape)}"
            )
        indices = actions.astype(np.int64, order="C")
        if (is_outside := indices.view(np.uint64) >= self._sizes).any():
            choice = self.choices[int(is_outside.any(0).argmax())]
            raise WorldloomError(f"the choice {choice.name} must be from 0 to {choice.size - 1}")
        return indices

    def gymnasium_space(self) -> "Space[Any]":
        from gymnasium.spaces import MultiDiscrete

        return MultiDiscrete([choice.size for choice in self.choices])

    def describe(self, action: Any) -> str:
        return ", ".join(self.labels[output] for output in self.chosen_outputs(action)[:_MAX_DESCRIBED])

    @property
    def summary(self) -> str:
        return f"{_counted(self.size, 'action')} in {_counted(len(self.choices), 'choice')}"

    def listing(self) -> list[str]:
        def options(choice: ActionChoice) -> str:
            names = [name.removeprefix(f"{choice.name}=") for name in self.names[choice.outputs]]
            return " | ".join(names if len(names) <= _MAX_DESCRIBED else [*names[:3], "…", names[-1]])

        return [f"{choice.name}: {options(choice)}" for choice in self.choices]


class ContinuousActions(ActionSpec):
    """A vector with a number for each name, within bounds that may be infinite."""

    form = "continuous"
    dtype = np.float32

    def __init__(self, names: tuple[str, ...], labels: tuple[str, ...], bounds: ActionBounds) -> None:
        super().__init__(names, labels)
        self.shape = (self.size,)
        self._low, self._high = map(np.asarray, bounds)
        if not self._low.shape == self._high.shape == self.shape:
            raise WorldloomError(f"`action_bounds` must hold a low and a high for each of {self.size} `action_names`")
        self.axes = tuple(map(ActionAxis, range(self.size), self._low.tolist(), self._high.tolist()))

    def checked(self, actions: NDArray[Any], count: int) -> NDArray[np.float32]:
        if actions.shape != (count, self.size) or actions.dtype.kind not in "fiu":
            raise WorldloomError(f"expected {count} × {self.size} numbers, got {actions.dtype}{list(actions.shape)}")
        return np.minimum(np.maximum(actions, self._low), self._high, dtype=np.float32)

    def sample(self, rng: np.random.Generator, action_masks: NDArray[np.bool_]) -> NDArray[Any]:
        """An axis that lacks a bound is sampled over a range of 2."""
        low = np.where(np.isfinite(self._low), self._low, np.minimum(self._high, 1) - 2)
        high = np.where(np.isfinite(self._high), self._high, low + 2)
        draws = rng.random((len(action_masks), self.size))
        return ((1 - draws) * low + draws * high).astype(np.float32)

    def gymnasium_space(self) -> "Space[Any]":
        from gymnasium.spaces import Box

        return Box(self._low.copy(), self._high.copy())

    def describe(self, action: Any) -> str:
        numbers = " ".join(f"{number:+z.2f}" for number in action[:_MAX_DESCRIBED])
        return f"{self.labels[0]} {numbers}" if self.size == 1 else numbers

    @property
    def summary(self) -> str:
        return _counted(self.size, "continuous action")

    def listing(self) -> list[str]:
        return [f"{self.names[axis.output]} from {axis.low:g} to {axis.high:g}" for axis in self.axes]


def flat_mask(action_mask: Any) -> NDArray[Any]:
    """Return one action mask as a vector. Gymnasium gives that of several choices as a tuple with an array for each."""
    try:
        return np.asarray(action_mask).ravel()
    except ValueError:  # The choices differ in size.
        return np.concatenate([flat_mask(part) for part in action_mask])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
