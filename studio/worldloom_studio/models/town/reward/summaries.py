"""Summarise each part of a reward in a sentence, with sliders for the few numbers that set how much it pays."""

from collections.abc import Iterator, Sequence

from worldloom.kinds.town.analysis.reward_preview import reward_curve
from worldloom.kinds.town.compiler.crosscheck import EXTRINSIC_KEYS
from worldloom.kinds.town.universe import Town
from worldloom.universe.schema import shaping
from worldloom.universe.schema.reward import Extrinsic, Modifier, Reward
from worldloom.worlds.reward_curve import RewardCurve
from worldloom_studio.models.design.reward.summaries import RewardSlider, RewardSummary
from worldloom_studio.models.formatting import join_truncated
from worldloom_studio.models.forms.numbers import NumberRange
from worldloom_studio.models.town.reward.modifiers import sorted_ranges
from worldloom_studio.models.town.reward.terms import (
    COMPOSITION,
    EXTRINSIC,
    FORMULAS,
    MODIFIERS,
    RETIREMENT,
    SHAPING,
    SHAPING_TERMS,
)

_MAX_NAMES = 4
_MAX_SLIDERS = 9
"""The most sliders in one summary. The Inspector shows the rest."""
_AGGREGATES = {"min": "lowest", "max": "highest", "mean": "mean", "product": "product"}
_FRACTION, _FACTOR, _SIGNED = NumberRange(0, 1), NumberRange(0, 2), NumberRange(-1, 1)
_THRESHOLD_KEYS = {
    "threshold": ("at least", _FRACTION),
    "min_balance": ("at least", _FRACTION),
    "crisis_threshold": ("above", NumberRange(0.01, 1)),
    "max_imbalance": ("within", NumberRange(0.01, 1)),
}
"""The keys that say at which level of a meter a shaping term pays."""


def meter_curve(town: Town, meter: str | None, other_meters: float | None) -> RewardCurve:
    """Return the reward against a meter, or against the first if the town has none of that name."""
    meters = [look.name for look in town.meters]
    return reward_curve(town, meter if meter in meters else meters[0], other_meters)


def term_titles(universe: Town) -> list[str]:
    """Return a title for each of the universe's `reward_terms`, in order."""
    reward = universe.pack.reward
    shaped = (term.name or SHAPING_TERMS[term.type].title for term in reward.shaping)
    return ["Main reward", *shaped, *["Limits"] * is_limited(reward), "Retirement"]


def is_limited(reward: Reward) -> bool:
    """Whether the reward is squashed or clipped. What that takes away then counts as a term of its own."""
    return reward.composition.normalize or reward.composition.clip is not None


def extrinsic_summary(spec: Extrinsic) -> RewardSummary:
    multiplied = f", times {_join_names(spec.apply_modifiers)}" if spec.apply_modifiers else ""
    description = f"Each step alive pays {_formula_text(spec)}{multiplied}."
    return RewardSummary(
        EXTRINSIC, FORMULAS[spec.type].title, description, tuple(_formula_sliders(spec))[:_MAX_SLIDERS]
    )


def shaping_summary(term: shaping.Shaping, index: int) -> RewardSummary:
    path = (*SHAPING, index)
    description = f"{'Costs' if term.weight < 0 else 'Pays'} {abs(term.weight):g} {_condition_text(term)}."
    sliders = [RewardSlider("weight", (*path, "weight"), term.weight)]
    sliders += [
        RewardSlider(_THRESHOLD_KEYS[key][0], (*path, key), value, _THRESHOLD_KEYS[key][1])
        for key, value in term
        if key in _THRESHOLD_KEYS
    ]
    return RewardSummary(path, term.name or SHAPING_TERMS[term.type].title, description, tuple(sliders))


def modifier_summary(name: str, modifier: Modifier) -> RewardSummary:
    path = (*MODIFIERS, name)
    sliders = (
        RewardSlider(f"{each.min:g}–{each.max:g}", (*path, "ranges", index, "multiplier"), each.multiplier, _FACTOR)
        for index, each in sorted_ranges(modifier)
    )
    description = f"A factor that depends on {modifier.bar or modifier.variable}."
    return RewardSummary(path, name, description, tuple(sliders)[:_MAX_SLIDERS])


def composition_summary(reward: Reward) -> RewardSummary:
    composition, clip = reward.composition, reward.composition.clip
    bounds = {key: value for key in ("min", "max") if clip and (value := getattr(clip, key)) is not None}
    side = "between" if len(bounds) == 2 else "at or above" if "min" in bounds else "at or below"
    held = f"held {side} {' and '.join(f'{value:g}' for value in bounds.values())}"
    changes = [*["squashed by tanh"] * composition.normalize, *[held] * bool(bounds)]
    sliders = tuple(
        RewardSlider(key, (*COMPOSITION, "clip", key), value, NumberRange(-2, 2)) for key, value in bounds.items()
    )
    return RewardSummary(
        COMPOSITION, "Limits", f"A step's sum is {', then '.join(changes) or 'paid as it is'}.", sliders
    )


def retirement_summary(reward: Reward) -> RewardSummary:
    bonus = reward.retirement_bonus
    description = f"Pays {bonus:g} on the last step of the lifespan."
    return RewardSummary(
        RETIREMENT, "Retirement", description, (RewardSlider("bonus", RETIREMENT, bonus, NumberRange(0, 10)),)
    )


def _formula_text(spec: Extrinsic) -> str:
    bars, bonuses, base = spec.bars, spec.bar_bonuses, spec.base or 0.0
    variables = [f"{bonus.weight:g} × {bonus.variable}" for bonus in spec.variable_bonuses]
    centred = [f"{bonus.scale:g} × ({bonus.bar} − {bonus.center:g})" for bonus in bonuses]
    match spec.type:
        case "multiplicative":
            factors = [*[f"{base:g}"] * (spec.base not in (None, 1)), *bars]
            return join_truncated(factors, _MAX_NAMES, " × ") or "1"
        case "constant_base_with_shaped_bonus":
            base, parts = spec.base_reward, centred + variables
        case "additive_unweighted":
            parts = [*bars]
        case "weighted_sum":
            parts = [f"{bonus.scale:g} × {bonus.bar}" for bonus in bonuses]
        case "polynomial":
            parts = [f"{bonus.scale:g} × {bonus.bar}^{bonus.center:g}" for bonus in bonuses]
        case "threshold_based":
            parts = [f"{bonus.scale:g} if {bonus.bar} ≥ {bonus.center:g}" for bonus in bonuses]
        case "aggregation":
            parts = [f"the {_AGGREGATES[spec.operation]} of {_join_names(bars)}"] * bool(bars)
        case "vfs_variable":
            parts = variables
        case "hybrid":
            parts = centred
    return join_truncated([*[f"{base:g}"] * bool(base), *parts], _MAX_NAMES, " + ") or "0"


def _formula_sliders(spec: Extrinsic) -> Iterator[RewardSlider]:
    read = EXTRINSIC_KEYS[spec.type]
    if "base_reward" in read:
        yield RewardSlider("base", (*EXTRINSIC, "base_reward"), spec.base_reward, _FACTOR)
    elif spec.type == "multiplicative":
        yield RewardSlider("factor", (*EXTRINSIC, "base"), 1.0 if spec.base is None else spec.base, _FACTOR)
    else:
        yield RewardSlider("base", (*EXTRINSIC, "base"), spec.base or 0.0)
    for index, bonus in enumerate(spec.bar_bonuses if "bar_bonuses" in read else ()):
        yield RewardSlider(bonus.bar, (*EXTRINSIC, "bar_bonuses", index, "scale"), bonus.scale)
    for index, extra in enumerate(spec.variable_bonuses if "variable_bonuses" in read else ()):
        yield RewardSlider(extra.variable, (*EXTRINSIC, "variable_bonuses", index, "weight"), extra.weight)


def _condition_text(term: shaping.Shaping) -> str:
    match term:
        case shaping.ApproachReward():
            return f"a step at {term.target_affordance}, fading to nothing {term.max_distance:g} away"
        case shaping.CompletionBonus():
            return f"for each completed use of {term.affordance}"
        case shaping.StreakBonus():
            return f"for completing {term.affordance} in a streak of {term.min_streak} or more"
        case shaping.DiversityBonus():
            return f"a step, once the agent has used {term.min_unique_affordances} of the affordances"
        case shaping.TimingBonus():
            hours = [f"{each.affordance} from {each.start_hour}:00 to {each.end_hour}:59" for each in term.time_ranges]
            return f"a step when the latest use was of {_join_names(hours, 'or')}"
        case shaping.EfficiencyBonus():
            return f"a step while {term.bar} is at least {term.threshold:g}"
        case shaping.EconomicEfficiency():
            return f"a step while {term.money_bar} is at least {term.min_balance:g}"
        case shaping.CrisisAvoidance():
            return f"a step while {term.bar} is above {term.crisis_threshold:g}"
        case shaping.StateAchievement():
            return f"a step while {_join_names([f'{each.bar} ≥ {each.min_value:g}' for each in term.conditions])}"
        case shaping.BalanceBonus():
            return f"a step while {_join_names(term.bars)} are within {term.max_imbalance:g} of each other"
        case shaping.VariableReward():
            return f"× {term.variable} on every step"


def _join_names(names: Sequence[str], conjunction: str = "and") -> str:
    if not 1 < len(names) <= _MAX_NAMES:
        return join_truncated(names, _MAX_NAMES, ", ")
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"
