"""The reward of an agent that has lived through a step."""

import math

from .arithmetic import clip, f32
from .observation import read


def reward_terms(town):
    """The extrinsic part, each shaping term, and what composition changes, if it is asked for."""
    reward, composition = town.pack.reward, town.pack.reward.composition
    factors = [_factor(town, reward.modifiers[name]) for name in reward.extrinsic.apply_modifiers]
    terms = [_extrinsic(town, reward.extrinsic) * math.prod(factors)]
    terms += [term.weight * float(_shaping(town, term)) for term in reward.shaping]
    total = math.tanh(sum(terms)) if composition.normalize else sum(terms)
    if bounds := composition.clip:
        total = clip(
            total, -math.inf if bounds.min is None else bounds.min, math.inf if bounds.max is None else bounds.max
        )
    return [*terms, total - sum(terms)] if composition.normalize or bounds else terms


def _factor(town, modifier):
    (value,) = read(town, modifier.bar or modifier.variable)
    highest = max(modifier.ranges, key=lambda entry: entry.min)
    return next((entry for entry in modifier.ranges if f32(entry.min) <= value < f32(entry.max)), highest).multiplier


def _extrinsic(town, spec):
    values = [float(town.meters[name]) for name in spec.bars]
    bonuses = [(float(town.meters[bonus.bar]), float(f32(bonus.center)), bonus.scale) for bonus in spec.bar_bonuses]
    centred = sum(scale * (v - center) for v, center, scale in bonuses)
    variables = sum(bonus.weight * float(read(town, bonus.variable)[0]) for bonus in spec.variable_bonuses)
    base = spec.base or 0
    match spec.type:
        case "multiplicative":
            return (1 if spec.base is None else spec.base) * math.prod(values)
        case "constant_base_with_shaped_bonus":
            return spec.base_reward + centred + variables
        case "additive_unweighted":
            return base + sum(values)
        case "weighted_sum":
            return base + sum(scale * v for v, _, scale in bonuses)
        case "polynomial":
            return base + sum(scale * v**center for v, center, scale in bonuses)
        case "threshold_based":
            return base + sum(scale * (v >= center) for v, center, scale in bonuses)
        case "aggregation":
            operations = {"min": min, "max": max, "product": math.prod, "mean": lambda v: sum(v) / len(v)}
            return base + (operations[spec.operation](values) if values else 0)
        case "vfs_variable":
            return base + variables
        case "hybrid":
            return base + centred


def _shaping(town, term):
    meters, space = town.meters, town.space
    match term.type:
        case "approach_reward":
            copies = town.copies(town.name_of(term.target_affordance))
            distances = [space.length(space.offset(town.position, place.position), "euclidean") for place in copies]
            return clip(1 - min(distances) / f32(term.max_distance)) if copies else 0
        case "completion_bonus":
            return town.completed.get(town.name_of(term.affordance)) == town.steps
        case "streak_bonus":
            name = town.name_of(term.affordance)
            return town.completed.get(name) == town.steps and town.streaks.get(name, 0) >= term.min_streak
        case "diversity_bonus":
            return len(town.used) >= term.min_unique_affordances
        case "timing_bonus":
            return sum(entry.multiplier for entry in term.time_ranges if town.clock and _is_timely(town, entry))
        case "efficiency_bonus":
            return meters[term.bar] >= f32(term.threshold)
        case "economic_efficiency":
            return meters[term.money_bar] >= f32(term.min_balance)
        case "crisis_avoidance":
            return meters[term.bar] > f32(term.crisis_threshold)
        case "state_achievement":
            return all(meters[entry.bar] >= f32(entry.min_value) for entry in term.conditions)
        case "balance_bonus":
            values = [meters[name] for name in term.bars]
            return max(values) - min(values) <= f32(term.max_imbalance)
        case "vfs_variable":
            return read(town, term.variable)[0]


def _is_timely(town, entry):
    start, end = entry.start_hour, entry.end_hour
    in_range = start <= town.hour <= end if start <= end else town.hour >= start or town.hour <= end
    return in_range and town.last_used == town.name_of(entry.affordance)
