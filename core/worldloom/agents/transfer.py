"""Transfer a policy to another universe or learner, with inputs and actions matched by name."""

from collections.abc import Hashable, Sequence
from itertools import product

import torch
from torch import Tensor

from worldloom.agents.learner import Learner
from worldloom.agents.networks.action_heads import build_action_head
from worldloom.agents.networks.layers import DuelingHead
from worldloom.agents.networks.network import Network
from worldloom.agents.networks.prediction import PredictionHead
from worldloom.agents.networks.spec import NetworkSpec
from worldloom.agents.policy import Policy
from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.spaces import ActionSpec

Labels = Sequence[Hashable]

_NAMES_SHOWN = 6
_UNKNOWN_ACTION_LOGIT = -1e20
"""The logit of an action that a policy never had: below all others, yet above that of a masked action."""
_MAX_NORMALISER_COUNT = 100_000
"""The sample count of copied input statistics is capped at this, so that they can adapt to the new universe."""
_LOGIT_TO_Q_SCALE = 0.01
"""A policy's logits are far larger than Q-values. Scaling them down keeps their order."""


class _AdaptedPolicy(Policy):
    """A policy that reads another universe's observations and takes its actions."""

    def __init__(self, policy: Policy, universe: Universe) -> None:
        super().__init__(policy.network.frozen_copy())
        spec, normaliser = self.network.spec, self.network.normaliser
        self.observation_size, self.members = universe.observation.size, universe.observation.members
        inputs, columns = _matching_indices(spec.input_names, universe.observation.names)
        # An input with no scale reads as its mean, whichever column it is taken from.
        normaliser.scale = torch.zeros_like(normaliser.scale).index_copy(0, inputs, normaliser.scale[inputs])
        normaliser.columns = torch.zeros_like(normaliser.columns).index_copy(0, inputs, columns)
        self._policy_indices, self._universe_indices = _matching_indices(spec.action_names, universe.action_names)
        self._action_head = build_action_head(universe.action_spec)
        self.simulations = policy.simulations if _can_search(spec, universe) else 0
        # An output that the policy lacks keeps its default. Only an axis has bounds.
        ranges = torch.tensor([[_UNKNOWN_ACTION_LOGIT, -torch.inf, torch.inf]]).repeat(universe.action_spec.size, 1)
        for axis in universe.action_spec.axes:
            ranges[axis.output] = torch.tensor([0.0, axis.low, axis.high])
        self._defaults, self._low, self._high = ranges.unbind(1)

    def _forward(self, observations: Tensor) -> tuple[Tensor, Tensor | None]:
        source_outputs, recurrent_state = super()._forward(observations)
        outputs = self._defaults.repeat(len(source_outputs), 1)
        outputs[:, self._universe_indices] = source_outputs[:, self._policy_indices]
        return outputs.clamp(self._low, self._high), recurrent_state


def adapt_policy(policy: Policy, universe: Universe) -> tuple[Policy, list[str]]:
    """Return a policy that acts in another universe, and messages that say what did not match."""
    spec, layout = policy.network.spec, universe.observation
    _require_same_form(spec.action_spec(), universe.action_spec)
    if set(spec.action_names).isdisjoint(universe.action_names):
        raise WorldloomError(
            f"{universe.name} has none of the policy's actions, which are {_abridge_names(spec.action_names)}"
        )
    varying = [name for name, varies in zip(layout.names, layout.varies, strict=True) if varies]
    unknown = "Actions that the policy never had, and takes only when nothing else is allowed"
    if universe.action_spec.axes:
        unknown = "Actions that the policy never had, held at 0"
    notes = [
        *_mismatch_note("Inputs that this universe lacks, read as their mean", spec.input_names, layout.names),
        *_mismatch_note("Inputs that the policy never had, and ignores", varying, spec.input_names),
        *_mismatch_note("Actions that this universe lacks", spec.action_names, universe.action_names),
        *_mismatch_note(unknown, universe.action_names, spec.action_names),
    ]
    if policy.simulations and not _can_search(spec, universe):
        notes.append("The policy cannot search in so different a universe, and goes by its network alone.")
    return _AdaptedPolicy(policy, universe), notes


def _can_search(spec: NetworkSpec, universe: Universe) -> bool:
    """Whether the actions are the same, and also the inputs where a game's true simulator is set up from them."""
    needs_same_inputs = spec.search is not None and spec.search.game_files is not None
    has_same_inputs = spec.input_names == universe.observation.names
    return spec.action_names == universe.action_names and (has_same_inputs or not needs_same_inputs)


def copy_weights(policy: Policy, learner: Learner) -> list[str]:
    """Initialise a learner with every weight of a policy that fits, and return messages that say what did not."""
    old, new = policy.network.spec, learner.network.spec
    _require_same_form(old.action_spec(), new.action_spec())
    source, weights = policy.network.state_dict(), learner.network.frozen_copy().state_dict()
    old_labels, new_labels = _axis_labels(policy.network), _axis_labels(learner.network)
    if old.critic and not new.critic:
        source |= {name: source[name] * _LOGIT_TO_Q_SCALE for name in _action_output_names(policy.network)}
    statistics = [f"normaliser.{name}" for name in ("mean", "variance", "scale")]
    encoder_tensors = [name for name in weights if name.startswith("encoder.")]
    has_same_encoder = _encoder_name(old) == _encoder_name(new)
    source = {name: tensor for name, tensor in source.items() if has_same_encoder or not name.startswith("encoder.")}
    untrained = [
        name.rpartition(".")[0]
        for name in [*statistics, *encoder_tensors, *dict(learner.network.named_parameters())]
        if name not in source
        or not _copy_matching(source[name], old_labels.get(name), weights[name], new_labels.get(name))
    ]
    weights["normaliser.count"] = source["normaliser.count"].clamp(max=_MAX_NORMALISER_COUNT)
    learner.load_weights(weights)
    notes = [
        *_mismatch_note("Inputs that this universe lacks or holds constant, dropped", old.input_names, new.input_names),
        *_mismatch_note(
            "New inputs" + ("" if encoder_tensors else ", which begin with no influence"),
            new.input_names,
            old.input_names,
        ),
        *_mismatch_note("Actions that this universe lacks, dropped", old.action_names, new.action_names),
        *_mismatch_note("New actions, which begin untrained", new.action_names, old.action_names),
        *_mismatch_note(
            "Layers that are new or of another size, and begin untrained", list(dict.fromkeys(untrained)), ()
        ),
    ]
    if encoder_tensors and has_same_encoder and old.input_names != new.input_names:
        notes.append("The inputs differ, and the encoder's weights are copied by position, not by an input's name.")
    if old.critic != new.critic:
        notes.append("The weights are another learner's: the best actions carry over, but values are learned anew.")
    return notes


def _require_same_form(own: ActionSpec, other: ActionSpec) -> None:
    if own.form != other.form:
        raise WorldloomError(f"the policy takes {own.form} actions, and those of this universe are {other.form}")


def _encoder_name(spec: NetworkSpec) -> str | None:
    return spec.architecture.encoder.type if spec.architecture.encoder else None


def _action_output_names(network: Network) -> list[str]:
    """Return the names of the tensors that have a row for each action."""
    layer = {DuelingHead: "head.advantage", PredictionHead: "head.policy"}.get(type(network.head), "head")
    return [f"{layer}.weight", f"{layer}.bias"]


def _axis_labels(network: Network) -> dict[str, tuple[int, Labels]]:
    """Map each tensor whose shape depends on the universe to the axis that does, and a label for each index on it."""
    spec = network.spec
    labels: dict[str, tuple[int, Labels]] = {"gaussian_head.log_std": (0, spec.action_names)}
    labels |= {f"normaliser.{name}": (0, spec.input_names) for name in ("mean", "variance", "scale")}
    for name in _action_output_names(network):
        # The critic's row, where there is one, comes last and has no name.
        labels[name] = 0, [*spec.action_names, None][: len(network.get_parameter(name))]
    labels["dynamics.step.hidden.linear.weight"] = 1, [*range(network.latent_size), *spec.action_names]
    labels["dynamics.step.planes.weight"] = 1, spec.action_names
    labels["dynamics.chance_encoder.0.linear.weight"] = 1, [*product(("before", "after"), spec.input_names)]
    joined: list[Hashable] = []
    for group, names in spec.names_by_group():
        if group.image:
            channels, axes = group.image[0], len(group.image) - 1
            firsts = names[:: len(names) // channels]
            by_channel = [name.rsplit(",", axes)[0] for name in firsts] if channels > 1 else [group.name]
            labels[f"encoders.{group.name}.filters.0.convolution.weight"] = 1, by_channel
        else:
            labels[f"encoders.{group.name}.0.linear.weight"] = 1, names
        width = network.get_submodule(f"encoders.{group.name}").width
        assert isinstance(width, int)
        joined += [(group.name, unit) for unit in range(width)]
    if network.encoder:
        joined = [(network.encoder.name, unit) for unit in range(network.encoder.width)]
    return labels | dict.fromkeys(_first_weight_names(network), (1, joined or spec.input_names))


def _first_weight_names(network: Network) -> list[str]:
    """Return the names of the tensors that have a column for each of the encoders' outputs, or else for each input."""
    if network.lstm:
        return ["lstm.cells.0.weight_ih"]
    stacks = ["layers"] if network.layers else ["head.value_layers", "head.advantage_layers"]
    return [f"{stack}.0.linear.weight" for stack in stacks]


def _copy_matching(
    source: Tensor, old: tuple[int, Labels] | None, target: Tensor, new: tuple[int, Labels] | None
) -> bool:
    """Copy the slices whose labels match. Return False, and copy nothing, if an axis without labels differs in size."""
    if old is None or new is None:
        if fits := old is new and source.shape == target.shape:
            target.copy_(source)
        return fits
    axis = new[0]
    if source.select(axis, 0).shape != target.select(axis, 0).shape:
        return False
    source_indices, target_indices = _matching_indices(old[1], new[1])
    if axis == 1 and len(source_indices):
        target.zero_()  # so that new inputs do not disturb what was learned
    target.index_copy_(axis, target_indices, source.index_select(axis, source_indices))
    return True


def _matching_indices(first: Labels, second: Labels) -> tuple[Tensor, Tensor]:
    """Return the indices, in each sequence, of the labels that both have."""
    index_of = {label: index for index, label in enumerate(second)}
    pairs = [(index, index_of[label]) for index, label in enumerate(first) if label in index_of]
    left, right = torch.tensor(pairs, dtype=torch.int64).reshape(-1, 2).unbind(1)
    return left, right


def _mismatch_note(heading: str, names: Sequence[str], among: Sequence[str]) -> list[str]:
    """Return a list of one message about the `names` that are not `among` the others, or an empty list."""
    known = set(among)
    missing = [name for name in names if name not in known]
    return [f"{heading}: {_abridge_names(missing)}."] if missing else []


def _abridge_names(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
