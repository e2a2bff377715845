"""The hyperparameters that a draft's learner reads, in groups for the Network tab, with their tuned defaults."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from worldloom.universe.findings import Path
from worldloom.universe.relevance import filled, is_read, plain_keys
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.brain import QLearning, Recurrent, Schedule
from worldloom_studio.models.forms.rows import in_words
from worldloom_studio.models.learning.layers import ARCHITECTURE, Row, member, rows_of
from worldloom_studio.models.learning.plan import Plan

S = TypeVar("S", bound=Section)

OPTIMIZER = ("brain", "optimizer")
SCHEDULE = (*OPTIMIZER, "schedule")
LOSS = ("brain", "loss")
SEARCH = ("brain", "search")
PACE = ("training", "training")

_ELSEWHERE = ("algorithm", "format", "allow_unfeasible_universe", "enabled_actions")
_TITLES = {"ppo": "PPO", "q_learning": "DQN", "loss": "Value loss", "lstm": "LSTM"}
_REST = {"residual": "Tower, and after each layer"}
_SETTING_NAMES = {"num_agents": "worlds"}
_FADED = 0.02
"""A decay is plotted until this fraction of the learning rate is left."""
_FLAT_SPAN, _POINTS = 10_000, 300


@dataclass(frozen=True)
class Group:
    """Some keys of one section, under a heading."""

    title: str
    path: Path
    keys: tuple[str, ...]
    layers: Row | None = None
    """The stack of layers that the group sizes, if any."""

    def holds(self, path: Path) -> bool:
        keys = (*self.keys, *(self.layers.keys[-1:] if self.layers else ()))
        return any(path[: len(self.path) + 1] == (*self.path, key) for key in keys)


def in_force(pack: Any, plan: Plan) -> Any:
    """Return the pack with the learner's defaults filled in. They do not count among a section's `model_fields_set`."""
    settings, brain, training = plan.settings, pack.brain, pack.training
    network, optimizer = settings.network, brain.optimizer

    def tuned(section: S, source: Any = settings) -> S:
        unset = (key for key, value in section if value is None)
        return filled(section, **{key: _rounded(getattr(source, _SETTING_NAMES.get(key, key), None)) for key in unset})

    brain = filled(
        tuned(brain),
        architecture=filled(network, **{network.type: network.block}),
        optimizer=filled(tuned(optimizer, settings.optimizer), schedule=optimizer.schedule or Schedule()),
        ppo=tuned(brain.ppo),
        q_learning=tuned(brain.q_learning or QLearning()),
        replay=tuned(brain.replay),
        search=tuned(brain.search),
    )
    training = filled(training, population=tuned(training.population), training=tuned(training.training))
    return replace(pack, brain=brain, training=training)


def pages(pack: Any, plan: Plan) -> dict[str, list[Group]]:
    """Return the groups of each page, by title. Every setting that the learner reads is in one group."""
    brain, tuned = pack.brain, in_force(pack, plan)

    def group(title: str, path: Path, but: tuple[str, ...] = (), layers: Row | None = None) -> Group:
        section = member(getattr(tuned, str(path[0])), path[1:])
        return Group(title, path, plain_keys(pack, section, (*_ELSEWHERE, *but)), layers)

    rows, block = rows_of(plan), (*ARCHITECTURE, plan.settings.network.type)
    shape = [
        Group(row.label, block, (), row) if row.path[:-1] == block else group(row.label, row.path[:-1], row.keys, row)
        for row in rows
    ]
    if isinstance(plan.settings.network.block, Recurrent):
        shape.insert(-1, group("LSTM", (*block, "lstm")))
    own = [row for row in rows if row.path[:-1] == block]
    shape.insert(len(own), group(_REST.get(block[-1], "After each layer"), block, tuple(row.keys[-1] for row in own)))
    sections = [key for key, value in tuned.brain if isinstance(value, Section) and is_read(pack, brain, key)]
    sections = sorted(set(sections) - {"architecture", "optimizer"}, key=lambda key: (key == "loss", key))
    learning = [group(_TITLES.get(key) or in_words(key), ("brain", key)) for key in sections]
    if "search" in sections:
        keys = learning.pop(sections.index("search")).keys
        learning[:0] = [
            Group(title, SEARCH, keys[start:end])
            for title, start, end in (("Search", 0, keys.index("gamma")), ("Targets", keys.index("gamma"), None))
        ]
    pace = group("Training", PACE)
    chance = tuple(key for key in pace.keys if key.startswith("epsilon_"))
    found = {
        "Layers": shape,
        "Optimiser": [group("Optimiser", OPTIMIZER), group("Schedule", SCHEDULE)],
        "Learning": [*learning, group("Saved policy", ("brain",))],
        "Pace": [
            group("Training", PACE, chance),
            Group("Exploration", PACE, chance),
            group("Population", ("training", "population")),
        ],
    }
    return {title: [each for each in groups if each.keys or each.layers] for title, groups in found.items()}


def rates(plan: Plan) -> tuple[list[int], list[float]]:
    """Return counts of gradient updates and the learning rate at each, over the part of the schedule to plot."""
    from worldloom.agents.optimiser import scheduled_rate

    optimizer = plan.settings.optimizer
    match schedule := optimizer.schedule:
        case Schedule(type="cosine", t_max=int(t_max)):
            span = 1.25 * t_max
        case Schedule(type="step_decay" | "exponential", gamma=float(gamma)):
            cuts = max(3, math.ceil(math.log(_FADED, gamma)))
            span = cuts * ((schedule.type == "step_decay" and schedule.step_size) or 1)
        case _:
            span = _FLAT_SPAN
    updates = sorted({round(span * point / _POINTS) for point in range(_POINTS + 1)} | {1})
    return updates, [scheduled_rate(optimizer.learning_rate or 0, schedule, count) for count in updates]


def _rounded(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value
