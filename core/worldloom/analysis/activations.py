"""The activations of a network's hidden layers across an episode, with its dead and saturated units."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from worldloom.analysis.episodes import Episode, Moment
from worldloom.analysis.network.reader import ActivationReader, HiddenOutput, LayerOutputs
from worldloom.generators import run_to_end
from worldloom.worlds.protocol import Flags, Floats

__all__ = ["LayerActivations", "activity"]

_SATURATED_FRACTION = 0.9
_MAX_STORED_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class LayerActivations:
    """The activations of one hidden output across an episode, with its dead and saturated units."""

    hidden: HiddenOutput
    moment_indices: NDArray[np.intp]  # [T]: evenly spaced, if not all moments would fit in memory
    values: Floats  # [T, units]
    dead: Flags  # [units]: inactive at every moment
    saturated: Flags  # [units]: on a flat end of the activation function nine times in ten

    def peaks(self, unit: int, most: int = 5) -> list[int]:
        """Return the indices of the moments at which a unit has a local maximum, highest first, unless inactive."""
        padded = np.pad(self.values[:, unit], 1, constant_values=-np.inf)
        values = padded[1:-1]
        maxima = np.flatnonzero((values > padded[:-2]) & (values >= padded[2:]) & ~self.hidden.is_inactive(values))
        return self.moment_indices[maxima[np.argsort(-values[maxima], kind="stable")[:most]]].tolist()

    @classmethod
    def gather(cls, episode: Episode) -> Generator[None, None, dict[str, Self]]:
        """Return every hidden output's activations, by key. Yields after each batch, so that a caller can cancel."""
        reader, count = ActivationReader(episode.policy), len(episode.moments)
        stride = max(1, math.ceil(count * sum(hidden.units for hidden in reader.hidden_outputs) / _MAX_STORED_VALUES))
        moments, indices = episode.moments[::stride], np.arange(0, count, stride)
        unit_values = {hidden: np.empty((len(moments), hidden.units), np.float32) for hidden in reader.hidden_outputs}
        saturated_counts = {hidden: np.zeros(hidden.units) for hidden in reader.hidden_outputs}
        for start in range(0, len(moments), reader.batch_size):
            batch = slice(start, start + reader.batch_size)
            outputs = read_moments(reader, moments[batch])
            for hidden, values in unit_values.items():
                batch_values = outputs[hidden.key]
                values[batch] = hidden.per_unit(batch_values)
                saturated_counts[hidden] += (
                    hidden.is_saturated(batch_values).reshape(len(batch_values), hidden.units, -1).mean(2).sum(0)
                )
            yield
        by_key = {}
        for hidden, values in unit_values.items():
            dead = np.asarray(hidden.is_inactive(values).all(0))
            by_key[hidden.key] = cls(
                hidden, indices, values, dead, saturated_counts[hidden] >= _SATURATED_FRACTION * len(indices)
            )
        return by_key


def activity(episode: Episode) -> dict[str, LayerActivations]:
    """Return the activations of each hidden layer across an episode, by the layer's key."""
    return run_to_end(LayerActivations.gather(episode))


def read_moments(reader: ActivationReader, moments: Sequence[Moment]) -> LayerOutputs:
    recurrent_states = [
        moment.thought.recurrent_state for moment in moments if moment.thought.recurrent_state is not None
    ]
    return reader.read(
        np.stack([moment.observation for moment in moments]),
        torch.cat(recurrent_states) if recurrent_states else None,
    )


def read_moment(reader: ActivationReader, moment: Moment) -> LayerOutputs:
    """Return each layer's output at one moment, with no batch axis."""
    return {key: batch[0] for key, batch in read_moments(reader, [moment]).items()}
