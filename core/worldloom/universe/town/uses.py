"""Resolve what using an affordance costs and gives, which depends on its interaction type and on the clock."""

from collections import defaultdict
from dataclasses import dataclass

from worldloom.universe.schema.affordances import Affordance, Amount, Probabilistic, SkillScaling
from worldloom.universe.town.rules import HOURS

ALL_DAY = (1 << HOURS) - 1
ENDLESS = 1 << 62
"""The length of a use whose `duration_ticks` is below 1. Progress counts from 1, and so never completes it."""


@dataclass(frozen=True)
class Use:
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


def plan_use(affordance: Affordance, clock: bool) -> Use:
    pipeline, instant = affordance.effect_pipeline, affordance.is_instant
    by_chance = affordance.capability(Probabilistic) is not None
    duration = affordance.duration_ticks if clock and not instant else 1
    ticks = duration if duration >= 1 else ENDLESS
    whole = clock or not (instant or pipeline.on_start)
    applies = {
        "on_start": True,
        "per_tick": whole,
        "on_completion": whole or by_chance,
        "on_failure": by_chance,
        "on_early_exit": ticks > 1,
    }
    per_use = not clock or (instant and bool(affordance.costs))
    return Use(
        ticks=ticks,
        costs=affordance.costs if per_use else affordance.costs_per_tick,
        effects={key: getattr(pipeline, key) for key, applied in applies.items() if applied},
        repeats=1 if clock else affordance.duration_ticks,
    )


def hour_bits(hours: tuple[int, int]) -> int:
    """Return a bitmask with bit h set for each hour h from the first up to, but not including, the second."""
    first, end = hours
    return sum(1 << (first + hour) % HOURS for hour in range((end - first) % HOURS or HOURS))


def gains(affordance: Affordance) -> dict[str, float]:
    """Return the most that one use could add to each meter that it raises, with the clock on or off."""
    entries = [(cost.meter, -cost.amount) for cost in affordance.costs + affordance.costs_per_tick]
    entries += [effect for mode in affordance.modes.values() for effect in mode.effects.items()]
    for key, amounts in vars(affordance.effect_pipeline).items():
        times = max(1, affordance.duration_ticks) if key == "per_tick" else 1
        entries += [(entry.meter, entry.amount * times) for entry in amounts]
    skill = affordance.capability(SkillScaling)
    most = max(1.0, skill.max_multiplier) if skill else 1.0
    totals = defaultdict[str, float](float)
    for meter, amount in entries:
        if amount > 0:
            totals[meter] += amount * most
    return dict(totals)
