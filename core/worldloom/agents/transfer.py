"""Transfer a policy to another universe or learner, with inputs and actions matched by name."""

from collections.abc import Hashable, Sequence

import torch
from torch import Tensor

from worldloom.agents.blueprint import Blueprint
from worldloom.agents.layers import Streams
from worldloom.agents.learner import Learner
from worldloom.agents.networks import Network
from worldloom.agents.planning.values import Appraisal
from worldloom.agents.policy import Policy
from worldloom.errors import WorldloomError
from worldloom.universe import Universe

Labels = Sequence[Hashable]

_NAMES_SHOWN = 6
_LAST_RESORT = -1e20
"""The logit of an action that a policy never had: below all others, yet above that of a masked action."""
_MOST_ROWS_COUNTED = 100_000
"""The sample count of copied input statistics is capped at this, so that they can adapt to the new universe."""
_PREFERENCES_AS_VALUES = 0.01
"""A policy's logits are far larger than Q-values. Scaling them down keeps their order."""


class _Adapted(Policy):
    """A policy that reads another universe's observations and takes its actions."""

    def __init__(self, policy: Policy, universe: Universe) -> None:
        super().__init__(policy.network.frozen_copy())
        blueprint, normaliser = self.network.blueprint, self.network.normaliser
        self.observation_size, self.members = universe.observation.size, universe.observation.members
        inputs, columns = _matches(blueprint.input_names, universe.observation.names)
        # An input with no scale reads as its mean, whichever column it is taken from.
        normaliser.scale = torch.zeros_like(normaliser.scale).index_copy(0, inputs, normaliser.scale[inputs])
        normaliser.columns = torch.zeros_like(normaliser.columns).index_copy(0, inputs, columns)
        self._own, self._theirs = _matches(blueprint.action_names, universe.action_names)
        self._actions = len(universe.action_names)
        self.simulations = policy.simulations if _can_search(blueprint, universe) else 0
        self._bounds = [torch.tensor(bound, dtype=torch.float32) for bound in universe.action_bounds or ()]

    def _scores(self, observations: Tensor) -> tuple[Tensor, Tensor | None]:
        own, memory = super()._scores(observations)
        scores = own.new_full((len(own), self._actions), 0 if self._bounds else _LAST_RESORT)
        scores[:, self._theirs] = own[:, self._own]
        return scores.clamp(*self._bounds) if self._bounds else scores, memory


def adapt(policy: Policy, universe: Universe) -> tuple[Policy, list[str]]:
    """Return a policy that acts in another universe, and messages that say what did not match."""
    blueprint, layout = policy.network.blueprint, universe.observation
    _refuse_other_kind_of_action(blueprint, continuous=universe.action_bounds is not None)
    if set(blueprint.action_names).isdisjoint(universe.action_names):
        raise WorldloomError(
            f"{universe.name} has none of the policy's actions, which are {_abridged(blueprint.action_names)}"
        )
    varying = [name for name, varies in zip(layout.names, layout.varies, strict=True) if varies]
    unknown = "Actions that the policy never had, and takes only when nothing else is allowed"
    if blueprint.continuous:
        unknown = "Actions that the policy never had, held at 0"
    notes = [
        *_unmatched("Inputs that this universe lacks, read as their mean", blueprint.input_names, layout.names),
        *_unmatched("Inputs that the policy never had, and ignores", varying, blueprint.input_names),
        *_unmatched("Actions that this universe lacks", blueprint.action_names, universe.action_names),
        *_unmatched(unknown, universe.action_names, blueprint.action_names),
    ]
    if policy.simulations and not _can_search(blueprint, universe):
        notes.append("The policy cannot search in so different a universe, and goes by its network alone.")
    return _Adapted(policy, universe), notes


def _can_search(blueprint: Blueprint, universe: Universe) -> bool:
    """Whether the actions are the same, and also the inputs where a game's true simulator is set up from them."""
    sets_up = blueprint.search is not None and blueprint.search.game_files is not None
    has_same_inputs = blueprint.input_names == universe.observation.names
    return blueprint.action_names == universe.action_names and (has_same_inputs or not sets_up)


def copy_weights(policy: Policy, learner: Learner) -> list[str]:
    """Initialise a learner with every weight of a policy that fits, and return messages that say what did not."""
    old, new = policy.network.blueprint, learner.network.blueprint
    _refuse_other_kind_of_action(old, continuous=new.continuous)
    source, weights = policy.network.state_dict(), learner.network.frozen_copy().state_dict()
    old_labels, new_labels = _labels(policy.network), _labels(learner.network)
    if old.critic and not new.critic:
        source |= {name: source[name] * _PREFERENCES_AS_VALUES for name in _scoring(policy.network)}
    statistics = [f"normaliser.{name}" for name in ("mean", "variance", "scale")]
    untrained = [
        name.rpartition(".")[0]
        for name in [*statistics, *dict(learner.network.named_parameters())]
        if name not in source or not _copy(source[name], old_labels.get(name), weights[name], new_labels.get(name))
    ]
    weights["normaliser.count"] = source["normaliser.count"].clamp(max=_MOST_ROWS_COUNTED)
    learner.start_from(weights)
    notes = [
        *_unmatched("Inputs that this universe lacks or holds constant, dropped", old.input_names, new.input_names),
        *_unmatched("New inputs, which begin with no influence", new.input_names, old.input_names),
        *_unmatched("Actions that this universe lacks, dropped", old.action_names, new.action_names),
        *_unmatched("New actions, which begin untrained", new.action_names, old.action_names),
        *_unmatched("Layers that are new or of another size, and begin untrained", list(dict.fromkeys(untrained)), ()),
    ]
    if old.critic != new.critic:
        notes.append("The weights are another learner's: the best actions carry over, but values are learned anew.")
    return notes


def _refuse_other_kind_of_action(blueprint: Blueprint, *, continuous: bool) -> None:
    if blueprint.continuous != continuous:
        own, other = ("discrete", "continuous") if continuous else ("continuous", "discrete")
        raise WorldloomError(f"the policy takes {own} actions, and those of this universe are {other}")


def _scoring(network: Network) -> list[str]:
    """Return the names of the tensors that have a row for each action."""
    layer = {Streams: "head.advantage", Appraisal: "head.policy"}.get(type(network.head), "head")
    return [f"{layer}.weight", f"{layer}.bias"]


def _labels(network: Network) -> dict[str, tuple[int, Labels]]:
    """Map each tensor whose shape depends on the universe to the axis that does, and a label for each index on it."""
    blueprint = network.blueprint
    labels: dict[str, tuple[int, Labels]] = {"gaussian_head.log_std": (0, blueprint.action_names)}
    labels |= {f"normaliser.{name}": (0, blueprint.input_names) for name in ("mean", "variance", "scale")}
    for name in _scoring(network):
        # The critic's row, where there is one, comes last and has no name.
        labels[name] = 0, [*blueprint.action_names, None][: len(network.get_parameter(name))]
    joined: list[Hashable] = []
    for sense, names in blueprint.names_by_sense():
        if sense.image:
            channels, axes = sense.image[0], len(sense.image) - 1
            firsts = names[:: len(names) // channels]
            by_channel = [name.rsplit(",", axes)[0] for name in firsts] if channels > 1 else [sense.name]
            labels[f"encoders.{sense.name}.filters.0.convolution.weight"] = 1, by_channel
        else:
            labels[f"encoders.{sense.name}.0.linear.weight"] = 1, names
        width = network.get_submodule(f"encoders.{sense.name}").width
        assert isinstance(width, int)
        joined += [(sense.name, unit) for unit in range(width)]
    first = "lstm.cells.0.weight_ih" if network.lstm else "layers.0.linear.weight"
    return labels | {first: (1, joined or blueprint.input_names)}


def _copy(source: Tensor, old: tuple[int, Labels] | None, target: Tensor, new: tuple[int, Labels] | None) -> bool:
    """Copy the slices whose labels match. Return False, and copy nothing, if an axis without labels differs in size."""
    if old is None or new is None:
        if fits := old is new and source.shape == target.shape:
            target.copy_(source)
        return fits
    axis = new[0]
    if source.select(axis, 0).shape != target.select(axis, 0).shape:
        return False
    taken, placed = _matches(old[1], new[1])
    if axis == 1 and len(taken):
        target.zero_()  # so that new inputs do not disturb what was learned
    target.index_copy_(axis, placed, source.index_select(axis, taken))
    return True


def _matches(first: Labels, second: Labels) -> tuple[Tensor, Tensor]:
    """Return the indices, in each sequence, of the labels that both have."""
    places = {label: place for place, label in enumerate(second)}
    pairs = [(place, places[label]) for place, label in enumerate(first) if label in places]
    left, right = torch.tensor(pairs, dtype=torch.int64).reshape(-1, 2).unbind(1)
    return left, right


def _unmatched(heading: str, names: Sequence[str], among: Sequence[str]) -> list[str]:
    """Return a list of one message about the `names` that are not `among` the others, or an empty list."""
    known = set(among)
    missing = [name for name in names if name not in known]
    return [f"{heading}: {_abridged(missing)}."] if missing else []


def _abridged(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
