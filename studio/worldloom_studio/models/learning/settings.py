"""The settings that count for a draft's learner, each with the value that is in force."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from worldloom.universe import PackSource, editing
from worldloom.universe.findings import Path
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.brain import QLearning, Schedule
from worldloom.universe.schema.structure import alternatives, describe, is_prose, sections_in
from worldloom_studio.models.document import Document
from worldloom_studio.models.learning.layers import ARCHITECTURE, member, rows_of, spelt_out
from worldloom_studio.models.learning.overrides import from_text
from worldloom_studio.models.learning.plan import Plan

OPTIMIZER = ("brain", "optimizer")
SCHEDULE = (*OPTIMIZER, "schedule")
LOSS = ("brain", "loss")

_ELSEWHERE = ("algorithm", "format", "allow_unfeasible_universe", "enabled_actions")
_SETTING_NAMES = {"num_agents": "worlds"}
_LABELS = {"gamma": "Discount", "gae_lambda": "GAE lambda", "use_double_dqn": "Double DQN", "num_agents": "Worlds"}
_SCHEDULES: dict[str, dict[str, float]] = {
    "constant": {},
    "step_decay": {"step_size": 1000, "gamma": 0.5},
    "exponential": {"gamma": 0.9995},
    "cosine": {"t_max": 5000, "eta_min": 0},
}
"""The keys of each type, with values to begin from."""
_RULES = ("adam", "sgd", "rmsprop")
_FADED = 0.02
"""A decay is plotted until this share of the rate is left."""
_FLAT_SPAN, _POINTS = 10_000, 300


@dataclass(frozen=True)
class Setting:
    path: Path
    label: str
    help: str
    choices: tuple[str, ...]
    value: Any
    """The pack's, or else the learner's default. None if there is neither."""
    is_given: bool


Group = tuple[str, list[Setting]]


def network_settings(source: PackSource, plan: Plan) -> list[Group]:
    """All but the widths that the rows of layers show."""
    network, rows = plan.settings.network, rows_of(plan)
    owners = {row.keys[:-1]: row.label for row in rows}
    if network.type == "recurrent":
        owners = {(network.type, "lstm"): "LSTM"} | owners
    widths, groups = {row.path for row in rows}, []
    for keys, label in owners.items():
        found = _settings(source, plan, (*ARCHITECTURE, *keys), member(network, keys))
        groups.append((label if len(owners) > 1 else "", [setting for setting in found if setting.path not in widths]))
    return groups


def optimiser_settings(source: PackSource, plan: Plan) -> list[Group]:
    optimizer = plan.settings.optimizer
    schedule, idle = optimizer.schedule or Schedule(), [rule for rule in _RULES if not optimizer.type.startswith(rule)]
    own = [s for s in _settings(source, plan, OPTIMIZER, optimizer) if not str(s.path[-1]).startswith(tuple(idle))]
    timing = [
        s for s in _settings(source, plan, SCHEDULE, schedule) if s.path[-1] in ("type", *_SCHEDULES[schedule.type])
    ]
    return [("Optimiser", own), ("Schedule", timing)]


def learner_settings(source: PackSource, plan: Plan, pack: Any) -> list[Group]:
    brain, loss = pack.brain, plan.settings.loss
    if plan.algorithm == "ppo":
        groups = [("PPO", _settings(source, plan, ("brain", "ppo"), brain.ppo))]
    else:
        replay = _settings(source, plan, ("brain", "replay"), brain.replay)
        groups = [
            ("DQN", _settings(source, plan, ("brain", "q_learning"), brain.q_learning or QLearning())),
            ("Replay", [s for s in replay if brain.replay.prioritized or not str(s.path[-1]).startswith("priority_")]),
        ]
    errors = [s for s in _settings(source, plan, LOSS, loss) if loss.type == "huber" or s.path[-1] == "type"]
    return [*groups, ("Value loss", errors), ("Saved policy", _settings(source, plan, ("brain",), brain))]


def pace_settings(source: PackSource, plan: Plan, pack: Any) -> list[Group]:
    """A key of training.yaml that only another learner has among its settings is left out."""
    from worldloom.agents import LEARNERS

    known = {name for learner in LEARNERS.values() for name in learner.settings_type.model_fields}
    idle = known - set(type(plan.settings).model_fields)
    idle |= set() if plan.settings.network.type == "recurrent" else {"sequence_length"}
    found = _settings(source, plan, ("training", "population"), pack.training.population)
    found += _settings(source, plan, ("training", "training"), pack.training.training)
    return [("", [setting for setting in found if setting.path[-1] not in idle])]


def rates(plan: Plan) -> tuple[list[int], list[float]]:
    """Gradient updates, and the learning rate after each, for as long as the schedule is worth seeing."""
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


def change(document: Document, plan: Plan, setting: Setting, entered: str | bool) -> None:
    """Text is read as YAML. With none, the setting goes back to its default."""
    path, value = setting.path, from_text(entered) if isinstance(entered, str) else entered
    root = {ARCHITECTURE: plan.settings.network, LOSS: plan.settings.loss}.get(path[:2])  # type: ignore[arg-type]

    def edit(source: PackSource) -> PackSource:
        if value is None:
            return editing.remove(source, path)
        source = editing.put(spelt_out(source, path[:2], root, path[2:-1]) if root else source, path, value)
        for key, first in _SCHEDULES[value].items() if path == (*SCHEDULE, "type") else ():
            # A cut that suits one type of schedule is far too deep or too shallow for the other.
            if key == "gamma" or editing.written(source, (*SCHEDULE, key)) is None:
                source = editing.put(source, (*SCHEDULE, key), first)
        return source

    if value != setting.value:
        document.change(f"change {setting.label.lower()}", edit, path)
        document.select(path)


def _settings(source: PackSource, plan: Plan, path: Path, section: Section) -> list[Setting]:
    found = []
    for key, choices in _keys(type(section)):
        value, is_given = getattr(section, key), editing.written(source, (*path, key)) is not None
        if value is None and path != SCHEDULE:
            value = getattr(plan.settings, _SETTING_NAMES.get(key, key), None)
        label = (path != SCHEDULE and _LABELS.get(key)) or key.replace("_", " ").capitalize()
        found.append(Setting((*path, key), label, describe(type(section), key), choices, value, is_given))
    return found


def _keys(section: type[Section]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Those that hold a plain value, each with its choices if it has any."""
    for key, field in section.model_fields.items():
        if not (key in _ELSEWHERE or is_prose(section, key) or sections_in(field.annotation)):
            kind = alternatives(field.annotation)[0]
            yield key, get_args(kind) if get_origin(kind) is Literal else ()
