"""The activations of every layer of a network, at one moment and across an episode.

The layers are called one by one, with no hooks, so any number of threads may share the network.
"""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents import Policy
from worldloom.analysis.anatomy import Anatomy, Part, layer_name
from worldloom.worlds.protocol import Flags, Floats

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode, Moment

__all__ = ["Activity", "Probe", "Signal", "activity"]

CELL, PASSED = ":cell", ":passed"
"""Suffixes of an LSTM layer's key, for its cell state and for its output after the layer norm."""

Values = dict[str, Floats]
"""The output of each layer of a network, by the layer's key."""

_QUIET = 0.01
_FLAT = 0.95
_MOSTLY = 0.9
_MOST_KEPT = 2**24
_MOST_AT_ONCE = 2**20


@dataclass(frozen=True)
class Signal:
    """One output of a hidden layer. An LSTM has two: its hidden state and its cell state."""

    key: str
    name: str
    part: Part

    @property
    def units(self) -> int:
        return self.part.shape[0]

    @property
    def can_saturate(self) -> bool:
        return self.part.kind == "memory" or self.part.activation in ("tanh", "elu")

    def by_unit(self, values: Floats) -> Floats:
        """Reduce [B, *shape] to [B, units]. A channel counts as its strongest response anywhere in the image."""
        places = values.reshape(len(values), self.units, -1)
        return np.take_along_axis(places, np.abs(places).argmax(2)[..., None], 2)[..., 0]

    def is_quiet(self, values: Floats) -> Flags:
        return np.abs(values) <= (0 if self.part.activation == "relu" else _QUIET)

    def is_flat(self, values: Floats) -> Flags:
        """Whether each value lies on a flat end of the activation function, where its gradient is nearly 0."""
        if self.part.activation == "elu":
            return values < -_FLAT
        squashed = np.tanh(values) if self.key.endswith(CELL) else values
        return (np.abs(squashed) > _FLAT) & self.can_saturate


class Probe:
    """Runs a policy's network layer by layer, and returns every layer's output."""

    def __init__(self, policy: Policy) -> None:
        self.network = policy.network
        self.anatomy = Anatomy.of(self.network)
        self.signals = tuple(signal for part in self.anatomy.parts for signal in _signals(part))
        self._modules = dict(self.network.named_modules())

    @property
    def batch_size(self) -> int:
        """The number of observations whose activations fit in a few megabytes."""
        return max(1, min(256, _MOST_AT_ONCE // sum(part.size for part in self.anatomy.parts)))

    def now(self, moment: "Moment") -> Values:
        return {key: batch[0] for key, batch in self.read(moment.observation[None], moment.thought.memory).items()}

    def at(self, moments: Sequence["Moment"]) -> Values:
        memories = [moment.thought.memory for moment in moments if moment.thought.memory is not None]
        return self.read(
            np.stack([moment.observation for moment in moments]), torch.cat(memories) if memories else None
        )

    @torch.inference_mode()
    def read(self, observations: Floats, memory: Tensor | None = None) -> Values:
        """Return each layer's output [B, *shape] for observations [B, O]. A recurrent state of one is broadcast."""
        network, count = self.network, len(observations)
        unread = network.prepare(torch.tensor(observations, dtype=torch.float32))
        memory = network.blank_memory(1) if memory is None else memory
        states = iter(() if memory is None else memory.expand(count, -1, -1).unbind(1))
        given: dict[str, Tensor] = {}
        for part in self.anatomy.parts:
            if part.kind == "input":
                given[part.key], unread = unread[:, : part.size].unflatten(1, part.shape), unread[:, part.size :]
                continue
            module, read = self._modules[part.module], [given.get(key + PASSED, given[key]) for key in part.sources]
            inputs = read[0] if part.is_image else torch.cat([values.flatten(1) for values in read], 1)
            if part.kind == "memory":
                given[part.key], given[part.key + CELL] = module(inputs, (next(states), next(states)))
                if network.lstm and module is network.lstm.cells[-1]:
                    given[part.key + PASSED] = network.lstm.norm(given[part.key])
            elif part.skip:
                given[part.key] = module(inputs, given[part.skip])
            else:
                given[part.key] = module(inputs)[:, own_rows(part)]
        return {key: values.numpy() for key, values in given.items()}


@dataclass(frozen=True, eq=False)
class Activity:
    """The activations of one hidden output across an episode, with its dead and saturated units."""

    signal: Signal
    moments: NDArray[np.intp]  # [T]: evenly spaced, if not all moments would fit in memory
    values: Floats  # [T, units]
    dead: Flags  # [units]: inactive at every moment
    saturated: Flags  # [units]: on a flat end of the activation function nine times in ten

    def peaks(self, unit: int, most: int = 5) -> list[int]:
        """Return the indices of the moments at which a unit has a local maximum, highest first, unless inactive."""
        padded = np.pad(self.values[:, unit], 1, constant_values=-np.inf)
        values = padded[1:-1]
        tops = np.flatnonzero((values > padded[:-2]) & (values >= padded[2:]) & ~self.signal.is_quiet(values))
        return self.moments[tops[np.argsort(-values[tops], kind="stable")[:most]]].tolist()

    @classmethod
    def gather(cls, episode: "Episode") -> Generator[None, None, dict[str, Self]]:
        """Return the activity of every hidden output, by key. Yields after each batch, so that a caller can cancel."""
        probe, count = Probe(episode.policy), len(episode.moments)
        stride = max(1, math.ceil(count * sum(signal.units for signal in probe.signals) / _MOST_KEPT))
        moments, places = episode.moments[::stride], np.arange(0, count, stride)
        kept = {signal: np.empty((len(moments), signal.units), np.float32) for signal in probe.signals}
        flat = {signal: np.zeros(signal.units) for signal in probe.signals}
        for start in range(0, len(moments), probe.batch_size):
            batch = slice(start, start + probe.batch_size)
            given = probe.at(moments[batch])
            for signal, values in kept.items():
                now = given[signal.key]
                values[batch] = signal.by_unit(now)
                flat[signal] += signal.is_flat(now).reshape(len(now), signal.units, -1).mean(2).sum(0)
            yield
        found = {}
        for signal, values in kept.items():
            dead = np.asarray(signal.is_quiet(values).all(0))
            found[signal.key] = cls(signal, places, values, dead, flat[signal] >= _MOSTLY * len(places))
        return found


def activity(episode: "Episode") -> dict[str, Activity]:
    """Return the activations of each hidden layer across an episode, by the layer's key."""
    gathering = Activity.gather(episode)
    try:
        while True:
            next(gathering)
    except StopIteration as end:
        return end.value


def own_rows(part: Part) -> slice:
    """Return the rows of its module's output that belong to a layer. A critic may be the policy head's last row."""
    return slice(-1, None) if part.module != part.key else slice(part.shape[0])


def _signals(part: Part) -> list[Signal]:
    name = layer_name(part.key)
    if part.kind == "memory":
        return [Signal(part.key, f"{name} hidden", part), Signal(part.key + CELL, f"{name} cell", part)]
    return [] if part.kind in ("input", "output") else [Signal(part.key, name, part)]
