"""What INTERACT does."""

from dataclasses import dataclass
from typing import Any

from .arithmetic import clip, f32


@dataclass(eq=False)
class Place:
    """One copy of an affordance."""

    affordance: Any
    position: tuple
    rests_until: int = 0

    def capabilities(self, kind):
        return [capability for capability in self.affordance.capabilities if capability.type == kind]


@dataclass
class Activity:
    place: Place
    began_at: tuple
    progress: int = 0


def within(hours, hour):
    opens, closes = hours[0], hours[1] % 24
    if opens == closes:
        return True
    return opens <= hour < closes if opens < closes else hour >= opens or hour < closes


def in_reach(town):
    return [place for place in town.places if town.space.reaches(town.position, place.position)]


def after_interaction_cost(town):
    return {bar.name: clip(town.meters[bar.name] - f32(bar.base_interaction_cost)) for bar in town.bars}


def is_open(town, place):
    open_now = not town.clock or within(place.affordance.operating_hours, town.hour)
    return open_now and town.steps >= place.rests_until


def goes_on(town, place):
    return town.activity is not None and (town.activity.place, town.activity.began_at) == (place, town.position)


def is_usable(town, place, meters):
    gates = [*place.capabilities("meter_gated"), *place.affordance.availability]
    needs = [name for entry in place.capabilities("prerequisite") for name in entry.required_affordances]
    may_begin = all(
        (gate.min is None or meters[gate.meter] >= f32(gate.min))
        and (gate.max is None or meters[gate.meter] <= f32(gate.max))
        for gate in gates
    ) and all(town.name_of(name) in town.completed for name in needs)
    return is_open(town, place) and (may_begin or goes_on(town, place))


def costs_in_force(town, affordance):
    if town.clock and not (affordance.interaction_type == "instant" and affordance.costs):
        return affordance.costs_per_tick
    return affordance.costs


def can_pay(town, place, meters):
    price = next((cost.amount for cost in costs_in_force(town, place.affordance) if cost.meter == "money"), 0)
    return not (price > 0 and meters["money"] < f32(price))


def binding_place(town):
    """The place whose unfinished use takes the next step, whatever the agent chooses."""
    place = town.activity and town.activity.place
    if not place or all(entry.early_exit_allowed for entry in place.capabilities("multi_tick")):
        return None
    can_go_on = goes_on(town, place) and is_open(town, place) and can_pay(town, place, after_interaction_cost(town))
    return place if can_go_on else None


def candidates(town, action):
    return [place for place in in_reach(town) if action in ("INTERACT", f"USE_{place.affordance.name}")]


def interact(town, places, lucky):
    """`lucky` names the affordances whose chance comes off on this step."""
    town.meters = after_interaction_cost(town)
    if town.pack.environment.interaction == "nearest":
        usable = [place for place in places if is_usable(town, place, town.meters)]
        places = sorted(usable, key=lambda place: town.space.length(town.space.offset(town.position, place.position)))
        del places[1:]
    used = None
    for place in places:
        name = place.affordance.name
        if name != used and is_usable(town, place, town.meters) and can_pay(town, place, town.meters):
            (_tick if town.clock else _use_at_once)(town, place, name in lucky)
            town.ticked.append(place)
            used = name
    if used:
        town.streaks = {used: town.streaks[used] + 1 if town.last_used == used else 1}
        town.used.add(used)
    town.last_used = used


def break_off(town):
    if town.activity:
        for meter, amount in _amounts(town.activity.place.affordance.effect_pipeline.on_early_exit):
            town.meters[meter] = clip(town.meters[meter] + amount)
    town.activity = None


def _use_at_once(town, place, lucky):
    affordance, skill = place.affordance, _skill(town, place)
    pipeline = affordance.effect_pipeline
    whole = affordance.interaction_type != "instant" and not pipeline.on_start
    if whole:
        effects = _amounts(pipeline.per_tick, affordance.duration_ticks, skill)
    else:
        effects = _amounts(pipeline.on_start, skill)
    completion = pipeline.on_completion if whole or place.capabilities("probabilistic") else []
    for meter, amount in effects + _finish(town, place, completion, skill, lucky):
        town.meters[meter] = clip(town.meters[meter] + amount)
    for meter, amount in _amounts(affordance.costs):
        town.meters[meter] -= amount


def _tick(town, place, lucky):
    if not goes_on(town, place):
        break_off(town)
        town.activity = Activity(place, town.position)
    affordance, skill = place.affordance, _skill(town, place)
    pipeline = affordance.effect_pipeline
    town.activity.progress += 1
    changes = _amounts(costs_in_force(town, affordance), -1)
    changes += _amounts(pipeline.on_start if town.activity.progress == 1 else [], skill)
    changes += _amounts(pipeline.per_tick, skill)
    if affordance.interaction_type == "instant" or town.activity.progress == affordance.duration_ticks:
        changes += _finish(town, place, pipeline.on_completion, skill, lucky)
        town.activity = None
    for meter, amount in changes:
        town.meters[meter] += amount
    town.clip_meters()


def _finish(town, place, completion, skill, lucky):
    """Record the end of a use, and return what it adds to the meters."""
    affordance = place.affordance
    for cooldown in place.capabilities("cooldown"):
        for copy in [place] if cooldown.scope == "place" else town.copies(affordance.name):
            copy.rests_until = town.steps + 1 + cooldown.cooldown_ticks
    for chance in place.capabilities("probabilistic"):
        if chance.success_probability == 0 or (chance.success_probability < 1 and not lucky):
            return _amounts(affordance.effect_pipeline.on_failure)
    town.completed[affordance.name] = town.steps + 1
    modes = [m for m in affordance.modes.values() if not m.hours or (town.clock and within(m.hours, town.hour))]
    extras = [(meter, f32(amount) * skill) for mode in modes for meter, amount in mode.effects.items()]
    return _amounts(completion, skill) + extras


def _skill(town, place):
    for scaling in place.capabilities("skill_scaling"):
        least, most = f32(scaling.base_multiplier), f32(scaling.max_multiplier)
        return least + (most - least) * clip(town.meters[scaling.skill])
    return f32(1)


def _amounts(entries, first=1, second=1):
    return [(entry.meter, f32(entry.amount) * f32(first) * f32(second)) for entry in entries]
