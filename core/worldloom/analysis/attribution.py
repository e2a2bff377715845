"""Attribute a network's preference for an action to its inputs, by integrated gradients (Sundararajan et al., 2017).

The path runs straight from the baseline (the mean input of training, and a zero recurrent state) to the actual input.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents import Policy
from worldloom.analysis.episodes import Moment
from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.games.game import cell_names
from worldloom.universe.town.town import Town
from worldloom.universe.universe import ObservationField

__all__ = ["Attribution", "explain", "integrated_gradients"]

MEMORY = "(memory)"
_TOLERANCE, _AIM = 0.02, 0.005
"""The completeness error that is accepted and the one that is aimed for, as fractions of the absolute attributions."""
_FIRST_STRETCHES, _MOST_STRETCHES, _MOST_ROUNDS = 16, 512, 12
_MOST_NUMBERS = 2**22
"""The most values that one forward pass may compute, which limits the batch size."""
_MOST_APART = 16
"""The entries of an observation field that is larger than this are reported as one group."""
_TOGETHER = {"time_sin": "hour", "time_cos": "hour", "position": "position", "grid_encoding": "the map"}
_TOGETHER |= {"local_window": "the view"} | {f"velocity_{part}": "velocity" for part in (*"xyz", "magnitude")}
_BY_LABEL = {"affordance_offsets": "to {}", "affordance_at_position": "at {}", "local_view": "{} in view"}
_BY_LABEL |= {"meters": "{}", "cues": "{}"}


@dataclass(frozen=True)
class Attribution:
    """How much each group of inputs contributed to the preference for one action."""

    action: int
    shares: dict[str, float]
    """The attribution of each group of inputs, largest first. A positive one favours the action."""
    total: float
    """The preference here minus that at the baseline. The attributions should add up to it."""
    usual: float = 0.0
    """The preference at the baseline, which is attributed to no input."""

    @property
    def gap(self) -> float:
        return sum(self.shares.values()) - self.total

    @property
    def is_complete(self) -> bool:
        return abs(self.gap) <= _TOLERANCE * sum(map(abs, self.shares.values())) + 1e-6


def explain(moment: Moment, policy: Policy, action: int | None = None) -> Attribution:
    """Attribute the preference for an action to the inputs: by default the chosen action, or the first continuous one.

    The preference is the action's Q-value (in reward units) or logit, minus the mean of the other allowed actions'. For
    a continuous action it is the action's size.
    """
    network, memory = policy.network, moment.thought.memory
    if action is None:
        action = 0 if network.gaussian_head else int(moment.thought.choice)
    if not 0 <= action < network.blueprint.actions:
        raise WorldloomError(f"an action must be from 0 to {network.blueprint.actions - 1}")
    weights, width = _contrast(moment, policy, action), network.blueprint.inputs

    def preference(points: Tensor) -> Tensor:
        remembered = None if memory is None else points[:, width:].unflatten(1, memory.shape[1:])
        return network(points[:, :width], remembered)[0][:, : len(weights)] @ weights

    end = network.prepare(torch.tensor(moment.observation)[None])[0]
    end = end if memory is None else torch.cat([end, memory.flatten()])
    batch = max(1, _MOST_NUMBERS // (len(end) + network.activation_count()))
    parts, total = integrated_gradients(preference, end, batch)
    names, groups = _groups(moment.universe)
    read = groups[network.normaliser.columns.numpy()]
    sums = np.bincount(read, parts[:width].numpy())
    shares = {names[group]: float(sums[group]) for group in np.unique(read)}
    if memory is not None:
        shares[MEMORY] = parts[width:].sum().item()
    usual = preference(torch.zeros_like(end)[None]).item()
    return Attribution(action, dict(sorted(shares.items(), key=lambda item: -abs(item[1]))), total, usual)


def integrated_gradients(function: Callable[[Tensor], Tensor], end: Tensor, batch: int = 256) -> tuple[Tensor, float]:
    """Return each input's attribution [I] for `function(inputs) - function(0)`, and that difference.

    `function` maps [B, I] to [B]. Evenly spaced samples would miss the steep start that layer norm gives the path, so
    each segment is checked against the function's true change over it, and the worst segments are subdivided.
    """
    shares, total, budget = torch.zeros_like(end), 0.0, _MOST_STRETCHES
    starts, length = torch.arange(_FIRST_STRETCHES) / _FIRST_STRETCHES, 1 / _FIRST_STRETCHES
    for round_ in range(_MOST_ROUNDS):
        measured = [_stretches(function, end, some, length) for some in starts.split(max(1, batch // 3))]
        parts, rises = (torch.cat(column) for column in zip(*measured, strict=True))
        errors, budget = (parts.sum(1) - rises).abs(), budget - len(starts)
        allowed = _AIM * (shares + parts.sum(0)).abs().sum() / _FIRST_STRETCHES
        room = 0 if round_ == _MOST_ROUNDS - 1 else min(len(starts), _FIRST_STRETCHES, budget // 4)
        divided = torch.zeros(len(starts), dtype=torch.bool).index_fill_(0, errors.topk(room).indices, True)
        divided &= errors > allowed + 1e-7
        shares, total = shares + parts[~divided].sum(0), total + rises[~divided].sum().item()
        if not divided.any():
            break
        length /= 4
        starts = (starts[divided, None] + torch.arange(4) * length).flatten()
    return shares, total


@torch.enable_grad()
def _stretches(
    function: Callable[[Tensor], Tensor], end: Tensor, starts: Tensor, length: float
) -> tuple[Tensor, Tensor]:
    """Return each segment's attributions [S, I] by the midpoint rule, and the function's true change [S] over it."""
    middles = ((starts + length / 2)[:, None] * end).requires_grad_()
    (slopes,) = torch.autograd.grad(function(middles).sum(), middles)
    with torch.no_grad():
        before, after = function(torch.cat([starts, starts + length])[:, None] * end).chunk(2)
    return slopes * end * length, after - before


def _contrast(moment: Moment, policy: Policy, action: int) -> Tensor:
    """Return the weights [A] that combine the network's action outputs into the preference for one action."""
    network = policy.network
    own = np.arange(network.blueprint.actions) == action
    if network.gaussian_head:
        return torch.from_numpy(own) * network.gaussian_head.radius
    rivals = moment.allowed & ~own if (moment.allowed & ~own).any() else ~own
    scale = 1.0 if network.blueprint.critic else policy.reward_scale or 1.0
    return torch.tensor(scale * (own - rivals / max(1, rivals.sum())), dtype=torch.float32)


@lru_cache(maxsize=4)
def _groups(universe: Universe) -> tuple[list[str], NDArray[np.int64]]:
    """Return the names of the input groups, and the group of each entry of the observation."""
    numbers: dict[str, int] = {}
    groups = np.zeros(universe.observation.size, np.int64)
    for field in universe.observation.fields:
        at = field.offset
        for name, size in _runs(universe, field):
            groups[at : at + size] = numbers.setdefault(name, len(numbers))
            at += size
    return list(numbers), groups


def _runs(universe: Universe, field: ObservationField) -> Iterator[tuple[str, int]]:
    """Yield the name and length of each run of a field's entries that belongs to one group."""
    names = universe.observation.names[field.offset : field.offset + field.size]
    if isinstance(universe, Town) and field.name in _TOGETHER:
        yield _TOGETHER[field.name], field.size
    elif isinstance(universe, Town) and field.name in _BY_LABEL:
        axes = universe.geometry.axes
        trailing = {"affordance_offsets": 1, "local_view": axes}.get(field.name, 0)
        size = field.size // field.image[0] if field.image else axes if trailing else 1
        for name in names[::size]:
            label = name[len(field.name) + 1 : -1].rsplit(",", trailing)[0]
            yield _BY_LABEL[field.name].format("nothing" if label == "none" else label), size
    elif universe.kind == "game" and field.image:
        channels, height, width = field.image
        yield from ((f"cell {name}", 1) for name in cell_names(width, height) * channels)
    elif field.image or field.size > _MOST_APART:
        yield field.name, field.size
    else:
        yield from ((name, 1) for name in names)
