"""One episode, step by step."""

import re

import numpy as np

from . import interaction
from .arithmetic import LARGEST, clip, evaluate, f32, holds
from .observation import read
from .reward import reward_terms
from .space import Space

_STANDARD = re.compile(
    "grid_encoding|local_window|position|velocity_(x|y|z|magnitude)|affordance_at_position|time_(sin|cos)"
    "|(interaction|lifetime)_progress"
)


class ReferenceTown:
    def __init__(self, pack, layout, start, difficulty):
        """`layout` holds the name and position of each place."""
        self.pack, self.space, self.difficulty = pack, Space(pack.substrate), f32(difficulty)
        self.clock, self.lifespan = pack.clock, pack.training.curriculum.max_steps_per_episode
        self.bars = sorted(pack.bars.bars, key=lambda bar: bar.index or 0)
        self.affordances = {affordance.name: affordance for affordance in pack.affordances.affordances}
        enabled = {self.name_of(name) for name in pack.environment.enabled_affordances or self.affordances}
        self.deployed = [affordance for name, affordance in self.affordances.items() if name in enabled]

        self.moves = self.space.moves()
        one_each = pack.environment.interaction == "per_affordance"
        self.uses = [f"USE_{affordance.name}" for affordance in self.deployed] if one_each else ["INTERACT"]
        self.customs = {action.name: action for action in pack.global_actions.custom_actions}
        self.actions = [*self.moves, *self.uses, "WAIT", *self.customs]

        self.places = [interaction.Place(self.affordances[name], self.space.point(point)) for name, point in layout]
        self.position, self.velocity = self.space.point(start), [0] * self.space.axes
        self.meters = {bar.name: f32(bar.initial) for bar in self.bars}
        declared = pack.variables_reference.variables
        self.declared = {v.id: v for v in declared if v.id not in self.meters and not _STANDARD.fullmatch(v.id)}
        self.variables = {name: _default(variable) for name, variable in self.declared.items()}
        self.steps = self.hour = 0
        self.activity = self.last_used = self.death = None
        self.streaks, self.completed, self.used, self.ticked = {}, {}, set(), []

    def name_of(self, reference):
        by_id = {affordance.id: name for name, affordance in self.affordances.items()}
        return reference if reference in self.affordances else by_id[reference]

    def copies(self, name):
        return [place for place in self.places if place.affordance.name == name]

    def clip_meters(self):
        self.meters = {name: clip(value) for name, value in self.meters.items()}

    @property
    def retired(self):
        return self.steps >= self.lifespan

    def step(self, action, lucky=()):
        """Returns the terms of the reward, with the retirement bonus last."""
        was_done = self.death or self.retired
        self.variables |= {name: _default(v) for name, v in self.declared.items() if v.lifetime == "tick"}
        self._act(action, lucky)
        for bar in self.bars:
            self._drain(bar.name, f32(bar.base_depletion) * self.difficulty)
        self._couple()
        if not was_done:
            conditions = self.pack.bars.terminal_conditions
            self.death = next((c for c in conditions if holds(self.meters[c.meter], c.operator, c.value)), None)
        self.steps += 1
        terms = [0 if was_done or self.death else float(term) for term in reward_terms(self)]
        self.hour = (self.hour + 1) % 24
        return [*terms, self.pack.reward.retirement_bonus if self.retired else 0]

    def _act(self, action, lucky):
        self.velocity, self.ticked = [0] * self.space.axes, []
        if bound := interaction.binding_place(self):
            interaction.interact(self, [bound], lucky)
        elif action in self.uses:
            interaction.interact(self, interaction.candidates(self, action), lucky)
        elif action in self.customs:
            self._act_custom(self.customs[action])
        elif delta := self.moves.get(action):
            before, self.position = self.position, self.space.move(self.position, delta)
            self.velocity = self.space.offset(before, self.position)
            for bar in self.bars:
                self._drain(bar.name, f32(bar.base_move_depletion))
            if self.position != before:
                interaction.break_off(self)
        place = self.activity and self.activity.place
        if place and place not in self.ticked and not all(c.resumable for c in place.capabilities("multi_tick")):
            interaction.break_off(self)

    def _act_custom(self, action):
        for meter, cost in action.costs.items():
            self.meters[meter] -= f32(cost)
        for meter, effect in action.effects.items():
            self.meters[meter] += f32(effect)
        if action.delta is not None:
            self.position = self.space.move(self.position, action.delta)
        if action.teleport_to is not None:
            self.position = self.space.point(action.teleport_to)
        self.clip_meters()
        for write in action.writes:
            name, _, index = write.variable_id.rstrip("]").partition("[")
            value = evaluate(write.expression, lambda name: read(self, name))
            if name in self.meters:
                self.meters[name] = clip(value)
            else:
                self.variables[name][int(index or 0)] = _as_type(value, self.declared[name].type)

    def _drain(self, meter, loss):
        self.meters[meter] = clip(self.meters[meter] - loss)

    def _couple(self):
        file, order = self.pack.cascades, list(self.meters)

        def by_target(couplings):
            return sorted(couplings, key=lambda coupling: order.index(coupling.target))

        passes = file.execution_order or ["in file order"]
        for name in passes if "modulations" in passes else ["modulations", *passes]:
            if name == "modulations":
                for m in by_target(file.modulations):
                    factor = f32(m.base_multiplier) + f32(m.range) * (1 - self.meters[m.source])
                    self._drain(m.target, f32(m.baseline_depletion) * factor)
            else:
                listed = by_target(cascade for cascade in file.cascades if cascade.category == name)
                for cascade in listed if file.execution_order else file.cascades:
                    self._cascade(cascade)

    def _cascade(self, cascade):
        source, threshold = self.meters[cascade.source], f32(cascade.threshold)
        if source < threshold:
            loss = f32(cascade.strength) * ((threshold - source) / threshold)
            share = self.meters[cascade.target] if self.pack.cascades.math_type == "multiplier" else 1
            self._drain(cascade.target, loss * share)


def _default(variable):
    size = {"vec2i": 2, "vec3i": 3}.get(variable.type, variable.dims or 1)
    return [_as_type(value, variable.type) for value in [*variable.default, *[0] * size][:size]]


def _as_type(value, kind):
    if kind == "bool":
        return f32(value != 0)
    value = np.trunc(value) if kind in ("vec2i", "vec3i", "vecNi") else value
    return f32(0) if np.isnan(value) else clip(value, -LARGEST, LARGEST)
