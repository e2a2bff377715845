"""The kinds of reward term, their initial values, and the edits that add, move and replace them."""

from functools import reduce
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.crosscheck import EXTRINSIC_KEYS
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import PackPath
from worldloom.universe.schema.reward import Extrinsic
from worldloom_studio.models.design.reward.summaries import REWARD, TermKind
from worldloom_studio.models.town import entries
from worldloom_studio.models.workspace.document import Document

EXTRINSIC: PackPath = (*REWARD, "extrinsic")
SHAPING: PackPath = (*REWARD, "shaping")
MODIFIERS: PackPath = (*REWARD, "modifiers")
COMPOSITION: PackPath = (*REWARD, "composition")
RETIREMENT: PackPath = (*REWARD, "retirement_bonus")


FORMULAS = {
    "constant_base_with_shaped_bonus": TermKind("Staying alive", "a wage, and a bonus for each meter above its center"),
    "aggregation": TermKind("Lowest meter", "the lowest of some meters, or their highest, mean or product"),
    "multiplicative": TermKind("Product of meters", "the product, so that one empty meter spoils it all"),
    "additive_unweighted": TermKind("Sum of meters", "the sum, so that one meter can make up for another"),
    "weighted_sum": TermKind("Weighted sum", "each meter times its own weight"),
    "polynomial": TermKind("Powers of meters", "each meter raised to a power; below 1, the first of it counts most"),
    "threshold_based": TermKind("Thresholds", "a fixed amount for each meter that is high enough"),
    "hybrid": TermKind("Above or below center", "for each meter above its center, and charges for each below"),
    "vfs_variable": TermKind("Variables", "each variable times its own weight"),
}
"""The formulas of the main reward, by extrinsic `type`."""

SHAPING_TERMS = {
    "completion_bonus": TermKind("Finish a use", "once for each completed use of an affordance"),
    "approach_reward": TermKind("Come near", "more, the nearer the agent is to an affordance"),
    "streak_bonus": TermKind("Keep a streak", "for using one affordance again and again"),
    "diversity_bonus": TermKind("Try several", "on every step, once enough different affordances were used"),
    "timing_bonus": TermKind("Keep hours", "for using an affordance at the right time of day"),
    "efficiency_bonus": TermKind("Keep a meter up", "while a meter is at or above a threshold"),
    "crisis_avoidance": TermKind("Avoid a crisis", "while a meter is not nearly empty"),
    "economic_efficiency": TermKind("Keep savings", "while the money is at or above a balance"),
    "state_achievement": TermKind("Keep all up", "while each of several meters is high enough"),
    "balance_bonus": TermKind("Keep level", "while several meters are close to each other"),
    "vfs_variable": TermKind("Follow a variable", "in proportion to a variable or a meter"),
}
"""The shaping terms, by `type`."""

_MAX_METERS = 6
"""The most meters that a new term names. Adding one is easier than removing dozens."""
_CENTERS = {"weighted_sum": {}, "threshold_based": {"center": 0.3}}
"""The `center` of new bar bonuses, by formula. Any other gets 0.5, which is a fair center and also a square root."""


def vital_meters(pack: TownPack) -> list[str]:
    """Return the meters that matter most: those that can kill, or else all."""
    meters = [bar.name for bar in pack.bars.ordered_bars()]
    fatal = {condition.meter for condition in pack.bars.terminal_conditions}
    return ([name for name in meters if name in fatal] or meters)[:_MAX_METERS]


def missing_requirement(pack: TownPack, kind: str) -> str:
    """Return what the pack lacks for a shaping term of that type to mean anything. Empty if it lacks nothing."""
    if kind.startswith(("completion", "approach", "streak", "diversity", "timing")) and not _deployed(pack):
        return "an affordance"
    if kind == "timing_bonus" and not pack.clock:
        return "the clock to be on"
    if kind == "approach_reward" and pack.substrate.type == "aspatial":
        return "a space to move in"
    return "two meters" if kind == "balance_bonus" and len(pack.bars.bars) < 2 else ""


def add_term(document: Document, kind: str) -> None:
    pack = document.draft.pack
    if missing := missing_requirement(pack, kind):
        raise WorldloomError(f"{SHAPING_TERMS[kind].title} needs {missing}.")
    term, path = {"type": kind, **_starting_values(pack, kind)}, (*SHAPING, len(pack.reward.shaping))
    document.apply_edit("add a reward term", lambda source: editing.insert(source, SHAPING, term), path)
    document.select(path)


def move_term(document: Document, index: int, to: int) -> None:
    entries.move(document, (*SHAPING, index), to)


def remove_term(document: Document, index: int) -> None:
    entries.delete(document, (*SHAPING, index), "a reward term")
    document.select((*SHAPING, index - 1) if index else EXTRINSIC)


def set_formula(document: Document, kind: str) -> None:
    """Change the main reward's formula, keeping its meters and removing the keys that the new one ignores."""
    pack = document.draft.pack
    old: Extrinsic = pack.reward.extrinsic
    if kind == old.type:
        return
    meters = [str(name) for name in old.bars or [bonus.bar for bonus in old.bar_bonuses]] or vital_meters(pack)
    weight, read = round(1 / len(meters), 3), EXTRINSIC_KEYS[kind]
    wanted: dict[str, Any] = {"type": kind}
    if "bars" in read:
        wanted["bars"] = meters
    elif "bar_bonuses" in read:
        center = _CENTERS.get(kind, {"center": 0.5})
        wanted["bar_bonuses"] = [{"bar": meter, **center, "scale": weight} for meter in meters]
    elif not old.variable_bonuses:
        wanted["variable_bonuses"] = [{"variable": _default_variable(pack), "weight": 1.0}]
    if kind == "hybrid":
        wanted["base"] = 0.5  # Or a step on low meters would pay less than dying does.
    # The old `base` goes too, as one that suits a sum ruins a product.
    unwanted = {"base", *(key for keys in EXTRINSIC_KEYS.values() for key in keys if key not in read)} - set(wanted)

    def rewrite(source: PackSource) -> PackSource:
        source = reduce(lambda edited, key: editing.put(edited, (*EXTRINSIC, key), wanted[key]), wanted, source)
        return reduce(lambda edited, key: editing.remove(edited, (*EXTRINSIC, key)), sorted(unwanted), source)

    document.apply_edit("change the main reward", rewrite, EXTRINSIC)
    document.select(EXTRINSIC)


def set_clipping(document: Document, clipped: bool) -> None:
    if clipped:
        document.put((*COMPOSITION, "clip"), {"min": -1.0, "max": 1.0})
    else:
        document.remove((*COMPOSITION, "clip"))


def _starting_values(pack: TownPack, kind: str) -> dict[str, Any]:
    """Return a new term's values. The main reward is about 1 a step, and a term that always pays gets a tenth."""
    meters, deployed, vital = [bar.name for bar in pack.bars.ordered_bars()], _deployed(pack), vital_meters(pack)
    affordance = next(iter(deployed), None)
    hours = {"start_hour": 8, "end_hour": 17, "affordance": affordance}
    values: dict[str, dict[str, Any]] = {
        "completion_bonus": {"weight": 0.5, "affordance": affordance},
        "approach_reward": {"weight": 0.1, "target_affordance": affordance, "max_distance": 5.0},
        "streak_bonus": {"weight": 0.5, "affordance": affordance, "min_streak": 2},
        "diversity_bonus": {"weight": 0.1, "min_unique_affordances": min(3, len(deployed))},
        "timing_bonus": {"weight": 0.1, "time_ranges": [hours]},
        "efficiency_bonus": {"weight": 0.1, "bar": vital[0], "threshold": 0.5},
        "crisis_avoidance": {"weight": 0.1, "bar": vital[0], "crisis_threshold": 0.2},
        "economic_efficiency": {
            "weight": 0.1,
            "money_bar": pack.bars.currency_name if pack.bars.currency_name in meters else meters[-1],
            "min_balance": 0.3,
        },
        "state_achievement": {"weight": 0.1, "conditions": [{"bar": name, "min_value": 0.5} for name in vital]},
        "balance_bonus": {"weight": 0.1, "bars": vital if vital[1:] else meters[:2], "max_imbalance": 0.2},
        "vfs_variable": {"weight": 0.1, "variable": _default_variable(pack)},
    }
    return values[kind]


def _deployed(pack: TownPack) -> list[str]:
    enabled = pack.environment.enabled_affordances
    return [each.name for each in pack.affordances.affordances if not enabled or {each.name, each.id} & {*enabled}]


def _default_variable(pack: TownPack) -> str:
    """Return the first variable that an action writes and a reward can read, or else a meter."""
    written = {write.variable_id for action in pack.global_actions.custom_actions for write in action.writes}
    declared = pack.variables_reference.variables
    readable = (each.id for each in declared if each.size == 1 and "engine" in each.readable_by)
    return next((name for name in readable if name in written), vital_meters(pack)[0])
