"""Summarise each part of a reward in a sentence, with sliders for the few numbers that set how much it pays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from worldloom.universe import Universe
from worldloom.universe.findings import Path
from worldloom.universe.schema import shaping
from worldloom.universe.schema.novelty import Intrinsic
from worldloom.universe.schema.reward import Extrinsic, Modifier, Reward
from worldloom.universe.town.crosscheck import EXTRINSIC_KEYS
from worldloom.universe.town.town import Town
from worldloom_studio.models.forms.numbers import Span
from worldloom_studio.models.reward.modifiers import in_order
from worldloom_studio.models.reward.terms import (
    COMPOSITION,
    EXTRINSIC,
    FORMULAS,
    MODIFIERS,
    NOVELTIES,
    NOVELTY,
    RETIREMENT,
    SHAPING,
    TERMS,
)
from worldloom_studio.models.wording import some_of

_MOST_NAMED = 4
_MOST_KNOBS = 9
"""The most sliders in one summary. The Inspector shows the rest."""
_AGGREGATES = {"min": "lowest", "max": "highest", "mean": "mean", "product": "product"}
_FRACTION, _FACTOR, _EITHER_WAY = Span(0, 1), Span(0, 2), Span(-1, 1)
_LEVELS = {
    "threshold": ("at least", _FRACTION),
    "min_balance": ("at least", _FRACTION),
    "crisis_threshold": ("above", Span(0.01, 1)),
    "max_imbalance": ("within", Span(0.01, 1)),
}
"""The keys that say at which level of a meter a shaping term pays."""


@dataclass(frozen=True)
class Knob:
    label: str
    path: Path
    value: float
    span: Span = _EITHER_WAY


@dataclass(frozen=True)
class Account:
    path: Path
    title: str
    sentence: str
    knobs: tuple[Knob, ...] = ()


def term_titles(universe: Universe) -> list[str]:
    """Return a title for each of the universe's `reward_terms`, in order."""
    if not isinstance(universe, Town):
        return [name.capitalize() for name in universe.reward_terms]
    reward = universe.pack.reward
    shaped = (term.name or TERMS[term.type].title for term in reward.shaping)
    return ["Main reward", *shaped, *["Limits"] * is_limited(reward), "Retirement"]


def is_limited(reward: Reward) -> bool:
    """Whether the reward is squashed or clipped. What that takes away then counts as a term of its own."""
    return reward.composition.normalize or reward.composition.clip is not None


def of_extrinsic(spec: Extrinsic) -> Account:
    multiplied = f", times {_listed(spec.apply_modifiers)}" if spec.apply_modifiers else ""
    sentence = f"Each step alive pays {_formula(spec)}{multiplied}."
    return Account(EXTRINSIC, FORMULAS[spec.type].title, sentence, tuple(_formula_knobs(spec))[:_MOST_KNOBS])


def of_term(term: shaping.Shaping, index: int) -> Account:
    path = (*SHAPING, index)
    sentence = f"{'Costs' if term.weight < 0 else 'Pays'} {abs(term.weight):g} {_occasion(term)}."
    knobs = [Knob("weight", (*path, "weight"), term.weight)]
    knobs += [Knob(_LEVELS[key][0], (*path, key), value, _LEVELS[key][1]) for key, value in term if key in _LEVELS]
    return Account(path, term.name or TERMS[term.type].title, sentence, tuple(knobs))


def of_modifier(name: str, modifier: Modifier) -> Account:
    path = (*MODIFIERS, name)
    knobs = (
        Knob(f"{each.min:g}–{each.max:g}", (*path, "ranges", index, "multiplier"), each.multiplier, _FACTOR)
        for index, each in in_order(modifier)
    )
    sentence = f"A factor that depends on {modifier.bar or modifier.variable}."
    return Account(path, name, sentence, tuple(knobs)[:_MOST_KNOBS])


def of_novelty(novelty: Intrinsic) -> Account:
    kind = NOVELTIES[novelty.strategy]
    if novelty.strategy == "none":
        return Account(NOVELTY, kind.title, f"Pays {kind.pays}.")
    weight = Knob("weight", (*NOVELTY, "base_weight"), novelty.base_weight, _FRACTION)
    return Account(NOVELTY, kind.title, f"Pays {kind.pays}. The learner adds it, so the plots leave it out.", (weight,))


def of_composition(reward: Reward) -> Account:
    composition, clip = reward.composition, reward.composition.clip
    bounds = {key: value for key in ("min", "max") if clip and (value := getattr(clip, key)) is not None}
    side = "between" if len(bounds) == 2 else "at or above" if "min" in bounds else "at or below"
    held = f"held {side} {' and '.join(f'{value:g}' for value in bounds.values())}"
    changes = [*["squashed by tanh"] * composition.normalize, *[held] * bool(bounds)]
    knobs = tuple(Knob(key, (*COMPOSITION, "clip", key), value, Span(-2, 2)) for key, value in bounds.items())
    return Account(COMPOSITION, "Limits", f"A step's sum is {', then '.join(changes) or 'paid as it is'}.", knobs)


def of_retirement(reward: Reward) -> Account:
    bonus = reward.retirement_bonus
    sentence = f"Pays {bonus:g} on the last step of the lifespan."
    return Account(RETIREMENT, "Retirement", sentence, (Knob("bonus", RETIREMENT, bonus, Span(0, 10)),))


def _formula(spec: Extrinsic) -> str:
    bars, bonuses, base = spec.bars, spec.bar_bonuses, spec.base or 0.0
    variables = [f"{bonus.weight:g} × {bonus.variable}" for bonus in spec.variable_bonuses]
    centred = [f"{bonus.scale:g} × ({bonus.bar} − {bonus.center:g})" for bonus in bonuses]
    match spec.type:
        case "multiplicative":
            factors = [*[f"{base:g}"] * (spec.base not in (None, 1)), *bars]
            return some_of(factors, _MOST_NAMED, " × ") or "1"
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
            parts = [f"the {_AGGREGATES[spec.operation]} of {_listed(bars)}"] * bool(bars)
        case "vfs_variable":
            parts = variables
        case "hybrid":
            parts = centred
    return some_of([*[f"{base:g}"] * bool(base), *parts], _MOST_NAMED, " + ") or "0"


def _formula_knobs(spec: Extrinsic) -> Iterator[Knob]:
    read = EXTRINSIC_KEYS[spec.type]
    if "base_reward" in read:
        yield Knob("base", (*EXTRINSIC, "base_reward"), spec.base_reward, _FACTOR)
    elif spec.type == "multiplicative":
        yield Knob("factor", (*EXTRINSIC, "base"), 1.0 if spec.base is None else spec.base, _FACTOR)
    else:
        yield Knob("base", (*EXTRINSIC, "base"), spec.base or 0.0)
    for index, bonus in enumerate(spec.bar_bonuses if "bar_bonuses" in read else ()):
        yield Knob(bonus.bar, (*EXTRINSIC, "bar_bonuses", index, "scale"), bonus.scale)
    for index, extra in enumerate(spec.variable_bonuses if "variable_bonuses" in read else ()):
        yield Knob(extra.variable, (*EXTRINSIC, "variable_bonuses", index, "weight"), extra.weight)


def _occasion(term: shaping.Shaping) -> str:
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
            return f"a step when the latest use was of {_listed(hours, 'or')}"
        case shaping.EfficiencyBonus():
            return f"a step while {term.bar} is at least {term.threshold:g}"
        case shaping.EconomicEfficiency():
            return f"a step while {term.money_bar} is at least {term.min_balance:g}"
        case shaping.CrisisAvoidance():
            return f"a step while {term.bar} is above {term.crisis_threshold:g}"
        case shaping.StateAchievement():
            return f"a step while {_listed([f'{each.bar} ≥ {each.min_value:g}' for each in term.conditions])}"
        case shaping.BalanceBonus():
            return f"a step while {_listed(term.bars)} are within {term.max_imbalance:g} of each other"
        case shaping.VariableReward():
            return f"× {term.variable} on every step"


def _listed(names: Sequence[str], conjunction: str = "and") -> str:
    if not 1 < len(names) <= _MOST_NAMED:
        return some_of(names, _MOST_NAMED, ", ")
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"
