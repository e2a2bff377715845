"""Attribute a network's preference for an action to its inputs, by integrated gradients (Sundararajan et al., 2017).

The path runs straight from the baseline (the mean input of training, and a zero recurrent state) to the actual input.
A plug-in encoder need not be differentiable, so a network that has one gets sampled Shapley values instead.
"""

from collections.abc import Callable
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
from worldloom.worlds.explainer import explainer_of

__all__ = ["Attribution", "explain", "integrated_gradients"]

MEMORY_GROUP = "(memory)"
_TOLERANCE, _TARGET_ERROR = 0.02, 0.005
"""The completeness error that is accepted and the one that is aimed for, as fractions of the absolute attributions."""
_INITIAL_SEGMENTS, _MAX_SEGMENTS, _MAX_ROUNDS = 16, 512, 12
_SHAPLEY_ORDERS = 8
_MAX_BATCH_VALUES = 2**22
"""The most values that one forward pass may compute, which limits the batch size."""


@dataclass(frozen=True)
class Attribution:
    """How much each group of inputs contributed to the preference for one action."""

    action: int
    shares: dict[str, float]
    """The attribution of each group of inputs, largest first. A positive one favours the action."""
    total: float
    """The preference here minus that at the baseline. The attributions should add up to it."""
    baseline: float = 0.0
    """The preference at the baseline, which is attributed to no input."""

    @property
    def completeness_error(self) -> float:
        return sum(self.shares.values()) - self.total

    @property
    def is_complete(self) -> bool:
        return abs(self.completeness_error) <= _TOLERANCE * sum(map(abs, self.shares.values())) + 1e-6


def explain(moment: Moment, policy: Policy, action: int | None = None) -> Attribution:
    """Attribute the preference for an action to the inputs: by default the first that is chosen, or the first axis.

    The preference is the action's Q-value (in reward units) or logit, minus the mean of the other allowed actions of
    the same choice. For a continuous action it is the action's size.
    """
    network, recurrent_state = policy.network, moment.thought.recurrent_state
    if action is None:
        action = moment.default_output
    if not 0 <= action < network.spec.num_actions:
        raise WorldloomError(f"an action must be from 0 to {network.spec.num_actions - 1}")
    weights, width = _preference_weights(moment, policy, action), network.spec.num_inputs

    def preference(points: Tensor) -> Tensor:
        states = None if recurrent_state is None else points[:, width:].unflatten(1, recurrent_state.shape[1:])
        return network(points[:, :width], states)[0][:, : len(weights)] @ weights

    inputs = network.preprocess(torch.tensor(moment.observation)[None])[0]
    inputs = inputs if recurrent_state is None else torch.cat([inputs, recurrent_state.flatten()])
    batch_size = max(1, _MAX_BATCH_VALUES // (len(inputs) + network.activation_count()))
    names, groups = _input_groups(moment.universe)
    input_groups, origin = groups[network.normaliser.columns.numpy()], torch.zeros_like(inputs)
    if network.encoder:
        origin[:width] = network.encoder.baseline_inputs()
        players = np.pad(input_groups, (0, len(inputs) - width), constant_values=-1)
        attributions, total = _shapley_values(preference, inputs, origin, players, batch_size)
    else:
        attributions, total = integrated_gradients(preference, inputs, batch_size)
    sums = np.bincount(input_groups, attributions[:width].numpy())
    shares = {names[group]: float(sums[group]) for group in np.unique(input_groups)}
    if recurrent_state is not None:
        shares[MEMORY_GROUP] = attributions[width:].sum().item()
    baseline = preference(origin[None]).item()
    return Attribution(action, dict(sorted(shares.items(), key=lambda item: -abs(item[1]))), total, baseline)


def integrated_gradients(
    function: Callable[[Tensor], Tensor], inputs: Tensor, batch_size: int = 256
) -> tuple[Tensor, float]:
    """Return each input's attribution [I] for `function(inputs) - function(0)`, and that difference.

    `function` maps [B, I] to [B]. Evenly spaced samples would miss the steep start that layer norm gives the path, so
    each segment is checked against the function's true change over it, and the worst segments are subdivided.
    """
    attributions, total, budget = torch.zeros_like(inputs), 0.0, _MAX_SEGMENTS
    starts, length = torch.arange(_INITIAL_SEGMENTS) / _INITIAL_SEGMENTS, 1 / _INITIAL_SEGMENTS
    for round_ in range(_MAX_ROUNDS):
        measured = [
            _integrate_segments(function, inputs, chunk, length) for chunk in starts.split(max(1, batch_size // 3))
        ]
        estimates, deltas = (torch.cat(column) for column in zip(*measured, strict=True))
        errors, budget = (estimates.sum(1) - deltas).abs(), budget - len(starts)
        tolerance = _TARGET_ERROR * (attributions + estimates.sum(0)).abs().sum() / _INITIAL_SEGMENTS
        max_splits = 0 if round_ == _MAX_ROUNDS - 1 else min(len(starts), _INITIAL_SEGMENTS, budget // 4)
        is_split = torch.zeros(len(starts), dtype=torch.bool).index_fill_(0, errors.topk(max_splits).indices, True)
        is_split &= errors > tolerance + 1e-7
        attributions, total = attributions + estimates[~is_split].sum(0), total + deltas[~is_split].sum().item()
        if not is_split.any():
            break
        length /= 4
        starts = (starts[is_split, None] + torch.arange(4) * length).flatten()
    return attributions, total


@torch.no_grad()
def _shapley_values(
    function: Callable[[Tensor], Tensor], inputs: Tensor, baseline: Tensor, groups: NDArray[np.int64], batch_size: int
) -> tuple[Tensor, float]:
    """Return attributions [I] for `function(inputs) - function(baseline)`, and that difference.

    Whole groups change from the baseline to the input, one after another, in random orders and in their reverses
    (Castro et al., 2009). A group's mean effect is given to its first input.
    """
    _, firsts, group_indices = np.unique(groups, return_index=True, return_inverse=True)
    attributions, rng = torch.zeros_like(inputs), np.random.default_rng(0)
    orders = [rng.permutation(len(firsts)) for _ in range(_SHAPLEY_ORDERS)]
    for order in (*orders, *(order[::-1] for order in orders)):
        turns, counts = torch.from_numpy(order.argsort()[group_indices]), torch.arange(len(order) + 1)
        points = (torch.where(turns < chunk[:, None], inputs, baseline) for chunk in counts.split(batch_size))
        values = torch.cat([*map(function, points)])
        attributions[firsts[order]] += values.diff() / (2 * _SHAPLEY_ORDERS)
    return attributions, (values[-1] - values[0]).item()


@torch.enable_grad()
def _integrate_segments(
    function: Callable[[Tensor], Tensor], inputs: Tensor, starts: Tensor, length: float
) -> tuple[Tensor, Tensor]:
    """Return each segment's attributions [S, I] by the midpoint rule, and the function's true change [S] over it."""
    midpoints = ((starts + length / 2)[:, None] * inputs).requires_grad_()
    (gradients,) = torch.autograd.grad(function(midpoints).sum(), midpoints)
    with torch.no_grad():
        before, after = function(torch.cat([starts, starts + length])[:, None] * inputs).chunk(2)
    return gradients * inputs * length, after - before


def _preference_weights(moment: Moment, policy: Policy, action: int) -> Tensor:
    """Return the weights [A] that combine the network's action outputs into the preference for one action."""
    network = policy.network
    one_hot = np.arange(network.spec.num_actions) == action
    if network.gaussian_head:
        return torch.from_numpy(one_hot) * network.gaussian_head.radius
    others = moment.universe.action_spec.alternatives(action)
    alternatives = moment.action_mask & others if (moment.action_mask & others).any() else others
    scale = 1.0 if network.spec.critic else policy.reward_scale or 1.0
    return torch.tensor(scale * (one_hot - alternatives / max(1, alternatives.sum())), dtype=torch.float32)


@lru_cache(maxsize=4)
def _input_groups(universe: Universe) -> tuple[list[str], NDArray[np.int64]]:
    """Return the names of the input groups, and the group of each entry of the observation."""
    group_indices: dict[str, int] = {}
    groups = np.zeros(universe.observation.size, np.int64)
    for field in universe.observation.fields:
        offset = field.offset
        for name, size in explainer_of(universe).input_groups(field):
            groups[offset : offset + size] = group_indices.setdefault(name, len(group_indices))
            offset += size
    return list(group_indices), groups
