"""The hyperparameters that a draft's learner reads, in groups for the Network tab, with their tuned defaults."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from worldloom.learners import learner_title
from worldloom.universe.findings import PackPath
from worldloom.universe.relevance.settings import fill_defaults, is_relevant, relevant_value_keys
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.brain import Recurrent, Schedule
from worldloom.universe.schema.encoder import EncoderChoice
from worldloom.universe.schema.introspection import markers_of
from worldloom.universe.schema.markers import FormHeading
from worldloom_studio.models.design.network.layers import ARCHITECTURE, ENCODER, LayerStack, layer_stacks, nested_value
from worldloom_studio.models.design.network.learner_preview import LearnerPlan
from worldloom_studio.models.forms.rows import key_label

S = TypeVar("S", bound=Section)

OPTIMIZER = ("brain", "optimizer")
SCHEDULE = (*OPTIMIZER, "schedule")
LOSS = ("brain", "loss")
TRAINING = ("training", "training")

_SHOWN_ELSEWHERE = ("algorithm", "format", "allow_unfeasible_universe", "enabled_actions")
_TITLES = {"loss": "Value loss", "lstm": "LSTM"}
_BLOCK_TITLES = {"residual": "Tower, and after each layer"}
_SETTING_NAMES = {"num_agents": "worlds"}
_FINAL_LR_FRACTION = 0.02
"""A decay is plotted until this fraction of the learning rate is left."""
_FLAT_SPAN, _POINTS = 10_000, 300


@dataclass(frozen=True)
class SettingsGroup:
    """Some keys of one section, under a heading."""

    title: str
    path: PackPath
    keys: tuple[str, ...]
    layers: LayerStack | None = None
    """The stack of layers that the group sizes, if any."""

    def contains(self, path: PackPath) -> bool:
        keys = (*self.keys, *(self.layers.keys[-1:] if self.layers else ()))
        return any(path[: len(self.path) + 1] == (*self.path, key) for key in keys)


def effective_pack(pack: Any, plan: LearnerPlan) -> Any:
    """Return the pack with the learner's defaults filled in. They do not count among a section's `model_fields_set`."""
    settings, brain, training = plan.settings, pack.brain, pack.training
    network, optimizer = settings.network, brain.optimizer

    def tuned(section: S, source: Any = settings) -> S:
        unset = (key for key, value in section if value is None)
        return fill_defaults(
            section, **{key: _rounded(getattr(source, _SETTING_NAMES.get(key, key), None)) for key in unset}
        )

    brain = fill_defaults(
        tuned(brain),
        architecture=fill_defaults(network, **{network.type: network.block}),
        optimizer=fill_defaults(tuned(optimizer, settings.optimizer), schedule=optimizer.schedule or Schedule()),
        replay=tuned(brain.replay),
        **{key: tuned(getattr(brain, key) or section()) for key, section in settings.sections.items()},
    )
    training = fill_defaults(training, population=tuned(training.population), training=tuned(training.training))
    return replace(pack, brain=brain, training=training)


def settings_pages(pack: Any, plan: LearnerPlan) -> dict[str, list[SettingsGroup]]:
    """Return the groups of each page, by title. Every setting that the learner reads is in one group."""
    brain, tuned = pack.brain, effective_pack(pack, plan)

    def group(
        title: str, path: PackPath, exclude: tuple[str, ...] = (), layers: LayerStack | None = None
    ) -> SettingsGroup:
        section = nested_value(getattr(tuned, str(path[0])), path[1:])
        return SettingsGroup(title, path, relevant_value_keys(pack, section, (*_SHOWN_ELSEWHERE, *exclude)), layers)

    rows, block = layer_stacks(plan), (*ARCHITECTURE, plan.settings.network.type)
    layer_groups = [
        SettingsGroup(row.label, block, (), row)
        if row.path[:-1] == block
        else group(row.label, row.path[:-1], row.keys, row)
        for row in rows
    ]
    if isinstance(plan.settings.network.block, Recurrent):
        layer_groups.insert(-1, group("LSTM", (*block, "lstm")))
    own = [row for row in rows if row.path[:-1] == block]
    encoder = plan.settings.network.encoder
    block_title = (None if encoder else _BLOCK_TITLES.get(block[-1])) or "After each layer"
    layer_groups.insert(len(own), group(block_title, block, tuple(row.keys[-1] for row in own)))
    if encoder:
        layer_groups.insert(0, group(f"Encoder: {encoder.type}", ENCODER, tuple(EncoderChoice.model_fields)))
    learning = [
        part
        for key, section in plan.settings.sections.items()
        for part in _split_at_headings(group(learner_title(section.implies_algorithm or key), ("brain", key)), section)
    ]
    learning += [
        group(_TITLES.get(key) or key_label(key), ("brain", key))
        for key in ("replay", "loss")
        if is_relevant(pack, brain, key)
    ]
    training_group = group("Training", TRAINING)
    epsilon_keys = tuple(key for key in training_group.keys if key.startswith("epsilon_"))
    found = {
        "Layers": layer_groups,
        "Optimiser": [group("Optimiser", OPTIMIZER), group("Schedule", SCHEDULE)],
        "Learning": [*learning, group("Saved policy", ("brain",))],
        "Pace": [
            group("Training", TRAINING, epsilon_keys),
            SettingsGroup("Exploration", TRAINING, epsilon_keys),
            group("Population", ("training", "population")),
        ],
    }
    return {title: [each for each in groups if each.keys or each.layers] for title, groups in found.items()}


def _split_at_headings(whole: SettingsGroup, section: type[Section]) -> list[SettingsGroup]:
    """Split a group at each key of its section that has a `FormHeading`."""
    title, parts = whole.title, dict[str, list[str]]()
    for key in section.model_fields:
        title = next((each.text for each in markers_of(section, key) if isinstance(each, FormHeading)), title)
        if key in whole.keys:
            parts.setdefault(title, []).append(key)
    return [replace(whole, title=title, keys=tuple(keys)) for title, keys in parts.items()]


def learning_rate_curve(plan: LearnerPlan) -> tuple[list[int], list[float]]:
    """Return counts of gradient updates and the learning rate at each, over the part of the schedule to plot."""
    from worldloom.agents.optimiser import scheduled_learning_rate

    optimizer = plan.settings.optimizer
    match schedule := optimizer.schedule:
        case Schedule(type="cosine", t_max=int(t_max)):
            span = 1.25 * t_max
        case Schedule(type="step_decay" | "exponential", gamma=float(gamma)):
            cuts = max(3, math.ceil(math.log(_FINAL_LR_FRACTION, gamma)))
            span = cuts * ((schedule.type == "step_decay" and schedule.step_size) or 1)
        case _:
            span = _FLAT_SPAN
    updates = sorted({round(span * point / _POINTS) for point in range(_POINTS + 1)} | {1})
    return updates, [scheduled_learning_rate(optimizer.learning_rate or 0, schedule, count) for count in updates]


def _rounded(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value
