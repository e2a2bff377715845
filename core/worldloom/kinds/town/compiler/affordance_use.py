"""Resolve what using an affordance costs and gives, which depends on its interaction type and on the clock."""

from collections import defaultdict
from dataclasses import dataclass

from worldloom.kinds.town.schema.affordances import Affordance, Amount, Probabilistic, SkillScaling
from worldloom.kinds.town.tables import HOURS_PER_DAY

ALL_HOURS = (1 << HOURS_PER_DAY) - 1
ENDLESS_TICKS = 1 << 62
"""The length of a use whose `duration_ticks` is below 1. Progress counts from 1, and so never completes it."""


@dataclass(frozen=True)
class AffordanceUse:
    """The duration, costs and effects of one use of an affordance."""

    ticks: int
    """The number of steps that the use takes."""
    costs: list[Amount]
    """The costs that are paid on each of those steps."""
    effects: dict[str, list[Amount]]
    """The lists of `effect_pipeline` that can apply, by their keys."""
    repeats: int
    """How many ticks' worth of `per_tick` one step gives."""

    def price(self, currency: str) -> float:
        """Return the money that the agent must have for one step of the use."""
        return next((cost.amount for cost in self.costs if cost.meter == currency), 0.0)


def resolve_use(affordance: Affordance, clock: bool) -> AffordanceUse:
    pipeline, instant = affordance.effect_pipeline, affordance.is_instant
    can_fail = affordance.capability(Probabilistic) is not None
    duration = affordance.duration_ticks if clock and not instant else 1
    ticks = duration if duration >= 1 else ENDLESS_TICKS
    all_effects = clock or not (instant or pipeline.on_start)
    applies = {
        "on_start": True,
        "per_tick": all_effects,
        "on_completion": all_effects or can_fail,
        "on_failure": can_fail,
        "on_early_exit": ticks > 1,
    }
    per_use = not clock or (instant and bool(affordance.costs))
    return AffordanceUse(
        ticks=ticks,
        costs=affordance.costs if per_use else affordance.costs_per_tick,
        effects={key: getattr(pipeline, key) for key, applied in applies.items() if applied},
        repeats=1 if clock else affordance.duration_ticks,
    )


def hour_bits(hours: tuple[int, int]) -> int:
    """Return a bitmask with bit h set for each hour h from the first up to, but not including, the second."""
    first, end = hours
    return sum(1 << (first + hour) % HOURS_PER_DAY for hour in range((end - first) % HOURS_PER_DAY or HOURS_PER_DAY))


def max_gains(affordance: Affordance) -> dict[str, float]:
    """Return the most that one use could add to each meter that it raises, with the clock on or off."""
    entries = [(cost.meter, -cost.amount) for cost in affordance.costs + affordance.costs_per_tick]
    entries += [effect for mode in affordance.modes.values() for effect in mode.effects.items()]
    for key, amounts in vars(affordance.effect_pipeline).items():
        times = max(1, affordance.duration_ticks) if key == "per_tick" else 1
        entries += [(entry.meter, entry.amount * times) for entry in amounts]
    skill = affordance.capability(SkillScaling)
    multiplier = max(1.0, skill.max_multiplier) if skill else 1.0
    totals = defaultdict[str, float](float)
    for meter, amount in entries:
        if amount > 0:
            totals[meter] += amount * multiplier
    return dict(totals)
