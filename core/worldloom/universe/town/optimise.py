"""Pass 6: flatten a checked pack into the kernel's tables, rounding every constant to 32 bits."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from worldloom.universe.schema import affordances as kinds
from worldloom.universe.schema.cascades import MODULATIONS
from worldloom.universe.schema.pack import Pack
from worldloom.universe.town import rules
from worldloom.universe.town.expressions import assemble_write
from worldloom.universe.town.observation import Observed, observation_tables
from worldloom.universe.town.placement import Placement
from worldloom.universe.town.program import Program
from worldloom.universe.town.rewards import assemble_reward, reward_slots
from worldloom.universe.town.rules import HOURS, NONE, ActionKind, Coupling, Rules, Table, table
from worldloom.universe.town.signs import Sign, interval
from worldloom.universe.town.space_tables import points, space_rules
from worldloom.universe.town.symbols import Symbols
from worldloom.universe.town.uses import ALL_DAY, hour_bits, plan_use

Row = dict[str, Any]


def optimise(
    pack: Pack,
    symbols: Symbols,
    placements: list[Placement],
    observed: list[Observed],
    signs: list[Sign],
    endings: list[int],
) -> Rules:
    """Build the kernel's read-only tables. `endings` gives the index of each terminal condition's ending."""
    builder, geometry, bars = _Builder(pack, symbols), symbols.geometry, pack.bars.in_order()
    program = builder.program
    builder.reset_tick_variables()
    reward_first = len(program)
    assemble_reward(program, symbols, pack.reward, pack.clock)
    sensing_first = len(program)
    fields, scalings = observation_tables(observed, program)
    sensing_end = len(program)
    actions, affordances = builder.actions(), builder.affordances(placements)
    move_costs = builder.amount_list((bar.name, -cost) for bar in bars if (cost := bar.base_move_depletion))
    interaction_costs = builder.amount_list((bar.name, -cost) for bar in bars if (cost := bar.base_interaction_cost))
    deaths, cues = builder.deaths(endings), builder.cues(signs)
    uses = np.flatnonzero(actions["kind"] == ActionKind.INTERACT).tolist() or [0, -1]
    money = symbols.meters.get(pack.bars.money, NONE)
    angles = np.arange(HOURS) * (2 * np.pi / HOURS)
    compiled = Rules(
        **space_rules(geometry, symbols.actions, actions),
        vision=pack.environment.vision_range,
        starts_apart=any(placement.home is None for placement in placements),
        clock=pack.clock,
        lifespan=pack.training.curriculum.max_steps_per_episode,
        money=money,
        money_toll=np.float32(0 if money == NONE else builder.tolls[money]),
        move_costs=move_costs,
        interaction_costs=interaction_costs,
        retirement_bonus=np.float32(pack.reward.retirement_bonus),
        reward_first=reward_first,
        sensing_first=sensing_first,
        sensing_end=sensing_end,
        first_use=uses[0],
        end_use=uses[-1] + 1,
        reward_slot=symbols.slots,
        places=table(rules.PLACE, [{"affordance": p.affordance, "fixed": p.home is not None} for p in placements]),
        homes=points([placement.home or geometry.low for placement in placements], geometry.axes),
        initial=builder.initial(),
        depletion=np.array([bar.base_depletion for bar in bars], np.float32),
        lists=np.array(builder.lists, np.int64),
        amounts=table(rules.AMOUNT, builder.amounts),
        couplings=builder.couplings(),
        conditions=table(rules.CONDITION, builder.conditions),
        deaths=deaths,
        cues=cues,
        affordances=affordances,
        gates=table(rules.GATE, builder.gates),
        required=np.array(builder.required, np.int64),
        modes=table(rules.MODE, builder.modes),
        actions=actions,
        program=program.instructions(),
        dial=np.stack([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32),
        fields=fields,
        scalings=scalings,
    )
    return rules.frozen(compiled)


class _Builder:
    """Builds the tables, and collects the shared ones that rows of other tables point into."""

    def __init__(self, pack: Pack, symbols: Symbols) -> None:
        self.pack, self.symbols, self.meters = pack, symbols, symbols.meters
        self.program = Program(symbols.slots + reward_slots(pack.reward))
        self.lists = [0, 0]
        self.amounts: list[Row] = []
        self.conditions: list[Row] = []
        self.gates: list[Row] = []
        self.required: list[int] = []
        self.modes: list[Row] = []
        self.tolls = [bar.base_interaction_cost for bar in pack.bars.in_order()]
        self.own_variables = [variable for variable in symbols.variables.values() if variable.group == "custom"]

    def amount_list(self, amounts: Iterable[tuple[str, Any]]) -> int:
        """Append an amount list and return its number.

        An amount of 0 is kept, since adding it may clip a meter that a cost has overdrawn.
        """
        rows = [{"meter": self.meters[meter], "amount": amount} for meter, amount in amounts]
        if not rows:
            return rules.NO_AMOUNTS
        self.amounts += rows
        self.lists.append(len(self.amounts))
        return len(self.lists) - 2

    def initial(self) -> Table:
        slots = np.zeros(self.program.slots, np.float32)
        slots[: len(self.meters)] = [bar.initial for bar in self.pack.bars.in_order()]
        for variable in self.own_variables:
            slots[variable.slot : variable.slot + variable.size] = variable.defaults()
        slots[list(self.program.constants.values())] = list(self.program.constants)
        return slots

    def reset_tick_variables(self) -> None:
        for variable in self.own_variables:
            if variable.declaration and variable.declaration.lifetime == "tick":
                for index, default in enumerate(variable.defaults()):
                    self.program.store(variable.slot + index, default)

    def couplings(self) -> Table:
        file = self.pack.cascades
        kind = Coupling.MULTIPLIER if file.math_type == "multiplier" else Coupling.PENALTY
        passes = defaultdict[str | None, list[Row]](list)
        for cascade in file.cascades:
            row = {"kind": kind, "rate": cascade.strength, "threshold": cascade.threshold} | self._ends(cascade)
            passes[cascade.category if file.execution_order else None].append(row)
        passes[MODULATIONS] = [
            {"kind": Coupling.MODULATION, "rate": m.baseline_depletion, "base": m.base_multiplier, "range": m.range}
            | self._ends(m)
            for m in file.modulations
        ]
        order = file.execution_order if MODULATIONS in file.execution_order else [MODULATIONS, *file.execution_order]
        rows = [row for name in dict.fromkeys(order) for row in sorted(passes[name], key=lambda row: row["target"])]
        return table(rules.COUPLING, rows if file.execution_order else rows + passes[None])

    def _ends(self, coupling: Any) -> Row:
        return {"source": self.meters[coupling.source], "target": self.meters[coupling.target]}

    def deaths(self, endings: list[int]) -> Table:
        first = len(self.conditions)
        for condition in self.pack.bars.terminal_conditions:
            self._add_condition(condition.meter, *interval(condition.operator, condition.value))
        return table(rules.DEATH, [{"condition": first + n, "ending": ending} for n, ending in enumerate(endings)])

    def cues(self, signs: list[Sign]) -> Table:
        rows = []
        for sign in signs:
            first = len(self.conditions)
            for test in sign.tests:
                self._add_condition(*test)
            rows.append({"first": first, "end": len(self.conditions), "needed": sign.needed})
        return table(rules.CUE, rows)

    def _add_condition(self, meter: str, low: float, high: float, inside: bool) -> None:
        self.conditions.append({"meter": self.meters[meter], "low": low, "high": high, "inside": inside})

    def actions(self) -> Table:
        rows = []
        for action in self.symbols.actions:
            row = {"kind": action.kind, "target": action.target, "enabled": action.enabled}
            if own := action.custom:
                row["moves"], row["teleports"] = action.delta is not None, action.landing is not None
                row["effects"] = self.amount_list(
                    [*((m, -cost) for m, cost in own.costs.items()), *own.effects.items()]
                )
                row["first"] = len(self.program)
                for write in own.writes:
                    assemble_write(self.program, self.symbols, own, write)
                row["end"] = len(self.program)
            rows.append(row)
        return table(rules.ACTION, rows)

    def affordances(self, placements: list[Placement]) -> Table:
        copies = Counter(placement.affordance for placement in placements)
        channels = {number: channel for channel, number in enumerate(self.symbols.deployed)}
        rows, place = [], 0
        for number, affordance in enumerate(self.pack.affordances.affordances):
            row = {"channel": channels.get(number, NONE), "first_place": place, "end_place": place + copies[number]}
            rows.append(row | self._use(affordance) | self._capabilities(affordance) | self._requirements(affordance))
            place += copies[number]
        return table(rules.AFFORDANCE, rows)

    def _use(self, affordance: kinds.Affordance) -> Row:
        clock = self.pack.clock
        use = plan_use(affordance, clock)
        row: Row = {
            "hours": hour_bits(affordance.operating_hours) if clock else ALL_DAY,
            "ticks": use.ticks,
            "price": use.price(self.pack.bars.money),
            "costs": self.amount_list((cost.meter, -cost.amount) for cost in use.costs),
            "first_mode": len(self.modes),
        }
        for key, amounts in use.effects.items():
            times = np.float32(use.repeats if key == "per_tick" else 1)
            row[key] = self.amount_list((entry.meter, np.float32(entry.amount) * times) for entry in amounts)
        for mode in affordance.modes.values():
            if clock or not mode.hours:
                self.modes.append(
                    {"hours": hour_bits(mode.hours or (0, 0)), "effects": self.amount_list(mode.effects.items())}
                )
        return row | {"end_mode": len(self.modes)}

    def _capabilities(self, affordance: kinds.Affordance) -> Row:
        row: Row = {"resumable": True, "success": 1.0, "skill": NONE}
        if multi_tick := affordance.capability(kinds.MultiTick):
            row |= {"resumable": multi_tick.resumable, "binding": not multi_tick.early_exit_allowed}
        if cooldown := max(affordance.all_of(kinds.Cooldown), key=lambda entry: entry.cooldown_ticks, default=None):
            row |= {"cooldown": cooldown.cooldown_ticks, "rests_alone": cooldown.scope == "place"}
        if chance := affordance.capability(kinds.Probabilistic):
            row["success"] = chance.success_probability
        if scaling := affordance.capability(kinds.SkillScaling):
            base, most = np.float32(scaling.base_multiplier), np.float32(scaling.max_multiplier)
            row |= {"skill": self.meters[scaling.skill], "skill_base": base, "skill_range": most - base}
        return row

    def _requirements(self, affordance: kinds.Affordance) -> Row:
        row = {"first_gate": len(self.gates), "first_required": len(self.required)}
        for gate in [*affordance.all_of(kinds.MeterGated), *affordance.availability]:
            meter = self.meters[gate.meter]
            low, high = -np.inf if gate.min is None else gate.min, np.inf if gate.max is None else gate.max
            self.gates.append({"meter": meter, "low": low, "high": high, "toll": self.tolls[meter]})
        for capability in affordance.all_of(kinds.Prerequisite):
            self.required += [self.symbols.affordances[name] for name in capability.required_affordances]
        return row | {"end_gate": len(self.gates), "end_required": len(self.required)}
