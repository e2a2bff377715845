"""Flatten a Gymnasium observation into the float32 inputs that a network reads.

A policy stores the `ObservationMember`s of its observation space, so this works without the environment.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from worldloom.errors import WorldloomError

MAX_PIXEL = 255
ACTION_MASK_KEY = "action_mask"
"""The key of an action mask, in an `info` or a Dict observation."""


class ObservationError(WorldloomError):
    """Raised when an observation does not fit its space."""


class ObservationMember(BaseModel):
    """One array or one class in an observation, which may be a Tuple or a Dict of them."""

    model_config = ConfigDict(frozen=True)

    name: str
    keys: tuple[str | int, ...]
    """The keys and indices that lead to the leaf through Dict and Tuple spaces."""
    encoding: Literal["flat", "one_hot", "channels_first", "channels_last"]
    """The last two are images, named by the environment's layout. Their inputs are channel-first, from 0 to 1."""
    shape: tuple[int, ...] = ()
    classes: int = 0
    """The `n` of a Discrete space, and 0 for a Box."""
    start: int = 0
    """The `start` of a Discrete space."""

    @cached_property
    def size(self) -> int:
        """The number of network inputs that the member fills."""
        return self.classes or math.prod(self.shape)

    @property
    def is_image(self) -> bool:
        return self.encoding in ("channels_first", "channels_last")

    def extract(self, observation: Any) -> NDArray[Any]:
        """Return this member's array from one observation, or from a batch whose members are stacked."""
        try:
            for key in self.keys:
                observation = observation[key]
        except (LookupError, TypeError):
            raise ObservationError(f"the observation has no member {self.name}") from None
        try:
            value = np.asarray(observation)
        except (ValueError, TypeError, RuntimeError):
            value = np.array(None)
        if value.dtype.kind not in "biuf":
            raise ObservationError(f"{self._label} is not an array of numbers: it is {observation!r:.80}")
        return value

    def encode(self, value: NDArray[Any], inputs: NDArray[np.float32]) -> None:
        """Encode one value of this member into `inputs`, which has the length `size`."""
        if value.shape != self.shape:
            value = self._reshaped(value)
        if self.encoding == "flat":
            inputs[:] = value.ravel()
        elif self.encoding == "one_hot":
            number = value.item()
            if not (self.start <= number < self.start + self.classes and number == int(number)):
                space = f"Discrete({self.classes}{f', start={self.start}' if self.start else ''})"
                raise ObservationError(f"{self._label} is {'NaN' if number != number else number}, outside {space}")
            inputs[:] = 0
            inputs[int(number) - self.start] = 1
        else:
            np.divide(self.flatten(value), MAX_PIXEL, out=inputs, dtype=np.float32)

    def flatten(self, value: NDArray[Any]) -> NDArray[Any]:
        """Flatten an array of this member's shape in the order of its inputs, which is channel-first."""
        return (np.moveaxis(value, -1, 0) if self.encoding == "channels_last" else value).ravel()

    @property
    def _label(self) -> str:
        return f"the observation's {self.name}" if self.keys else "the observation"

    def _reshaped(self, value: NDArray[Any]) -> NDArray[Any]:
        """Reshape a value that differs only in axes of length 1, or that comes flat. Other shapes are refused."""
        is_flat = self.encoding == "flat" and value.shape == (self.size,)
        if not is_flat and value.squeeze().shape != tuple(length for length in self.shape if length != 1):
            raise ObservationError(f"{self._label} has the shape {value.shape}, but its space has {self.shape}")
        return value.reshape(self.shape)


def flatten_observation(members: Sequence[ObservationMember], observation: Any, inputs: NDArray[np.float32]) -> None:
    """Fill a row of inputs from one observation."""
    offset = 0
    for member in members:
        member.encode(member.extract(observation), inputs[offset : offset + member.size])
        offset += member.size


def image_input_order(members: Sequence[ObservationMember]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return, for each input, its index in a row with images in the environment's layout, and if it is a pixel."""
    indices, offset = [], 0
    for member in members:
        member_indices = np.arange(offset, offset := offset + member.size)
        indices.append(member.flatten(member_indices.reshape(member.shape)) if member.is_image else member_indices)
    return np.concatenate(indices), np.repeat([one.is_image for one in members], [one.size for one in members])


def flat_input_order(members: Sequence[ObservationMember]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Return, for each input, its index among the environment's values laid end to end, and its one-hot class.

    The class is the value for which the input is 1, or NaN if the input is not one-hot.
    """
    indices, classes, offset = [], [], 0
    for member in members:
        member_indices = np.arange(offset, offset := offset + math.prod(member.shape))
        indices.append(
            member_indices.repeat(member.classes)
            if member.classes
            else member.flatten(member_indices.reshape(member.shape))
        )
        classes.append(member.start + np.arange(member.size) if member.classes else np.full(member.size, np.nan))
    return np.concatenate(indices), np.concatenate(classes).astype(np.float32)


def flatten_batch(
    members: Sequence[ObservationMember], observations: Any, pixel_limit: float
) -> tuple[NDArray[np.float32], bool]:
    """Return rows of inputs [B, O], and whether a single observation was given rather than a batch.

    `observations` is one of the environment's observations, a list of them, a batch as a vector environment stacks it,
    or rows of inputs. A row whose pixels are bytes, or go above `pixel_limit`, is taken for a raw image, flattened.
    """
    size, first = sum(member.size for member in members), members[0]
    is_nested = isinstance(observations, Mapping | tuple) and bool(first.keys)
    if isinstance(observations, list) and first.keys and all(isinstance(one, Mapping | tuple) for one in observations):
        return _flatten_each(members, observations, size), False
    if not is_nested:
        array = ObservationMember(name="observation", keys=(), encoding="flat").extract(observations)
        if array.ndim == 2 and array.shape[1] == size:
            return _rescale_raw_images(members, array, pixel_limit), False
        if first.keys or (first.classes and array.dtype.kind not in "iu"):
            raise ObservationError(f"an array of shape {array.shape} is neither an observation nor (n, {size}) inputs")
    values = [member.extract(observations) for member in members]
    if values[0].ndim <= len(first.shape):
        return _flatten_each(members, [observations], size), True
    if any(value.shape[:1] != values[0].shape[:1] for value in values):
        raise ObservationError("the members of the batch differ in length")
    rows, offset = np.empty((len(values[0]), size), np.float32), 0
    for member, batch in zip(members, values, strict=True):
        for inputs, value in zip(rows[:, offset : (offset := offset + member.size)], batch, strict=True):
            member.encode(np.asarray(value), inputs)
    return rows, False


def extract_action_masks(
    members: Sequence[ObservationMember], inputs: NDArray[np.float32], actions: int
) -> NDArray[np.bool_] | None:
    """Return the action masks [B, A] held in rows of inputs, or None if the observation has no mask."""
    offset = 0
    for member in members:
        if member.keys == (ACTION_MASK_KEY,) and member.size == actions:
            return inputs[:, offset : offset + actions] != 0
        offset += member.size
    return None


def _flatten_each(members: Sequence[ObservationMember], observations: Sequence[Any], size: int) -> NDArray[np.float32]:
    rows = np.empty((len(observations), size), np.float32)
    for observation, inputs in zip(observations, rows, strict=True):
        flatten_observation(members, observation, inputs)
    return rows


def _rescale_raw_images(
    members: Sequence[ObservationMember], array: NDArray[Any], pixel_limit: float
) -> NDArray[np.float32]:
    rows = array.astype(np.float32, order="C")
    if any(member.is_image for member in members):
        is_pixel = np.repeat([member.is_image for member in members], [member.size for member in members])
        is_raw = (rows.max(1, initial=0, where=is_pixel) > pixel_limit) | (array.dtype == np.uint8)
        if is_raw.any():
            rows[is_raw] = rows[is_raw][:, image_input_order(members)[0]] / np.where(is_pixel, MAX_PIXEL, 1)
    return rows
