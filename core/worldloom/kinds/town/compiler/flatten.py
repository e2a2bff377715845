"""Pass 6: flatten a checked pack into the kernel's tables, rounding every constant to 32 bits."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from worldloom.jit.tables import Table, make_table
from worldloom.kinds.town import tables
from worldloom.kinds.town.compiler.affordance_use import ALL_HOURS, hour_bits, resolve_use
from worldloom.kinds.town.compiler.conditions import CueSpec, as_interval
from worldloom.kinds.town.compiler.formulas.expressions import compile_write
from worldloom.kinds.town.compiler.formulas.program import ProgramBuilder
from worldloom.kinds.town.compiler.formulas.rewards import compile_reward, reward_slot_count
from worldloom.kinds.town.compiler.observation import ObservedVariable, observation_tables
from worldloom.kinds.town.compiler.placement import AffordancePlacement
from worldloom.kinds.town.compiler.space_tables import point_array, space_tables
from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.schema import affordances as affordance_schema
from worldloom.kinds.town.schema.cascades import MODULATIONS
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.tables import HOURS_PER_DAY, NONE, ActionKind, CouplingKind, TownRules

Row = dict[str, Any]


def build_rules(
    pack: TownPack,
    symbols: SymbolTable,
    placements: list[AffordancePlacement],
    observed: list[ObservedVariable],
    cue_specs: list[CueSpec],
    endings: list[int],
) -> TownRules:
    """Build the kernel's read-only tables. `endings` gives the index of each terminal condition's ending."""
    builder, geometry, bars = _TableBuilder(pack, symbols), symbols.geometry, pack.bars.ordered_bars()
    program = builder.program
    builder.reset_tick_variables()
    reward_start = len(program)
    compile_reward(program, symbols, pack.reward, pack.clock)
    sensing_start = len(program)
    fields, scalings = observation_tables(observed, program)
    sensing_end = len(program)
    actions, affordances = builder.actions(), builder.affordances(placements)
    move_costs = builder.add_amounts((bar.name, -cost) for bar in bars if (cost := bar.base_move_depletion))
    interaction_costs = builder.add_amounts((bar.name, -cost) for bar in bars if (cost := bar.base_interaction_cost))
    deaths, cues = builder.deaths(endings), builder.cues(cue_specs)
    interactions = np.flatnonzero(actions["kind"] == ActionKind.INTERACT).tolist() or [0, -1]
    money = symbols.meters.get(pack.bars.currency_name, NONE)
    angles = np.arange(HOURS_PER_DAY) * (2 * np.pi / HOURS_PER_DAY)
    compiled = TownRules(
        **space_tables(geometry, symbols.actions, actions),
        vision_range=pack.environment.vision_range,
        start_avoids_places=any(placement.position is None for placement in placements),
        clock=pack.clock,
        lifespan=pack.training.curriculum.max_steps_per_episode,
        money=money,
        money_per_interact=np.float32(0 if money == NONE else builder.interaction_costs[money]),
        move_costs=move_costs,
        interaction_costs=interaction_costs,
        retirement_bonus=np.float32(pack.reward.retirement_bonus),
        reward_start=reward_start,
        sensing_start=sensing_start,
        sensing_end=sensing_end,
        first_interact=interactions[0],
        end_interact=interactions[-1] + 1,
        reward_slot=symbols.slot_count,
        places=make_table(
            tables.PLACE, [{"affordance": p.affordance, "fixed": p.position is not None} for p in placements]
        ),
        fixed_positions=point_array([placement.position or geometry.low for placement in placements], geometry.axes),
        initial_slots=builder.initial_slots(),
        depletion=np.array([bar.base_depletion for bar in bars], np.float32),
        amount_offsets=np.array(builder.amount_offsets, np.int64),
        amounts=make_table(tables.AMOUNT, builder.amounts),
        couplings=builder.couplings(),
        conditions=make_table(tables.CONDITION, builder.conditions),
        deaths=deaths,
        cues=cues,
        affordances=affordances,
        gates=make_table(tables.GATE, builder.gates),
        prerequisites=np.array(builder.prerequisites, np.int64),
        modes=make_table(tables.MODE, builder.modes),
        actions=actions,
        program=program.instructions(),
        hour_sin_cos=np.stack([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32),
        fields=fields,
        scalings=scalings,
    )
    return tables.read_only(compiled)


class _TableBuilder:
    """Builds the tables, and collects the shared ones that rows of other tables point into."""

    def __init__(self, pack: TownPack, symbols: SymbolTable) -> None:
        self.pack, self.symbols, self.meters = pack, symbols, symbols.meters
        self.program = ProgramBuilder(symbols.slot_count + reward_slot_count(pack.reward))
        self.amount_offsets = [0, 0]
        self.amounts: list[Row] = []
        self.conditions: list[Row] = []
        self.gates: list[Row] = []
        self.prerequisites: list[int] = []
        self.modes: list[Row] = []
        self.interaction_costs = [bar.base_interaction_cost for bar in pack.bars.ordered_bars()]
        self.custom_variables = [variable for variable in symbols.variables.values() if variable.group == "custom"]

    def add_amounts(self, amounts: Iterable[tuple[str, Any]]) -> int:
        """Append an amount list and return its number.

        An amount of 0 is kept, since adding it may clip a meter that a cost has overdrawn.
        """
        rows = [{"meter": self.meters[meter], "amount": amount} for meter, amount in amounts]
        if not rows:
            return tables.NO_AMOUNTS
        self.amounts += rows
        self.amount_offsets.append(len(self.amounts))
        return len(self.amount_offsets) - 2

    def initial_slots(self) -> Table:
        slots = np.zeros(self.program.slot_count, np.float32)
        slots[: len(self.meters)] = [bar.initial for bar in self.pack.bars.ordered_bars()]
        for variable in self.custom_variables:
            slots[variable.slot : variable.slot + variable.size] = variable.defaults()
        slots[list(self.program.constants.values())] = list(self.program.constants)
        return slots

    def reset_tick_variables(self) -> None:
        for variable in self.custom_variables:
            if variable.declaration and variable.declaration.lifetime == "tick":
                for index, default in enumerate(variable.defaults()):
                    self.program.store(variable.slot + index, default)

    def couplings(self) -> Table:
        file = self.pack.cascades
        kind = CouplingKind.MULTIPLIER if file.math_type == "multiplier" else CouplingKind.PENALTY
        passes = defaultdict[str | None, list[Row]](list)
        for cascade in file.cascades:
            row = {"kind": kind, "rate": cascade.strength, "threshold": cascade.threshold} | self._source_and_target(
                cascade
            )
            passes[cascade.category if file.execution_order else None].append(row)
        passes[MODULATIONS] = [
            {"kind": CouplingKind.MODULATION, "rate": m.baseline_depletion, "base": m.base_multiplier, "range": m.range}
            | self._source_and_target(m)
            for m in file.modulations
        ]
        order = file.execution_order if MODULATIONS in file.execution_order else [MODULATIONS, *file.execution_order]
        rows = [row for name in dict.fromkeys(order) for row in sorted(passes[name], key=lambda row: row["target"])]
        return make_table(tables.COUPLING, rows if file.execution_order else rows + passes[None])

    def _source_and_target(self, coupling: Any) -> Row:
        return {"source": self.meters[coupling.source], "target": self.meters[coupling.target]}

    def deaths(self, endings: list[int]) -> Table:
        first = len(self.conditions)
        for condition in self.pack.bars.terminal_conditions:
            self._add_condition(condition.meter, *as_interval(condition.operator, condition.value))
        return make_table(
            tables.DEATH, [{"condition": first + n, "ending": ending} for n, ending in enumerate(endings)]
        )

    def cues(self, cues: list[CueSpec]) -> Table:
        rows = []
        for cue in cues:
            first = len(self.conditions)
            for condition in cue.tests:
                self._add_condition(*condition)
            rows.append({"first": first, "end": len(self.conditions), "needed": cue.needed})
        return make_table(tables.CUE, rows)

    def _add_condition(self, meter: str, low: float, high: float, inside: bool) -> None:
        self.conditions.append({"meter": self.meters[meter], "low": low, "high": high, "inside": inside})

    def actions(self) -> Table:
        rows = []
        for action in self.symbols.actions:
            row = {"kind": action.kind, "target": action.target, "enabled": action.enabled}
            if custom := action.custom:
                row["moves"], row["teleports"] = action.delta is not None, action.destination is not None
                row["effects"] = self.add_amounts(
                    [*((m, -cost) for m, cost in custom.costs.items()), *custom.effects.items()]
                )
                row["first"] = len(self.program)
                for write in custom.writes:
                    compile_write(self.program, self.symbols, custom, write)
                row["end"] = len(self.program)
            rows.append(row)
        return make_table(tables.ACTION, rows)

    def affordances(self, placements: list[AffordancePlacement]) -> Table:
        copies = Counter(placement.affordance for placement in placements)
        channels = {number: channel for channel, number in enumerate(self.symbols.deployed)}
        rows, place = [], 0
        for number, affordance in enumerate(self.pack.affordances.affordances):
            row = {"channel": channels.get(number, NONE), "first_place": place, "end_place": place + copies[number]}
            rows.append(
                row
                | self._use_fields(affordance)
                | self._capability_fields(affordance)
                | self._requirement_fields(affordance)
            )
            place += copies[number]
        return make_table(tables.AFFORDANCE, rows)

    def _use_fields(self, affordance: affordance_schema.Affordance) -> Row:
        clock = self.pack.clock
        use = resolve_use(affordance, clock)
        row: Row = {
            "hours": hour_bits(affordance.operating_hours) if clock else ALL_HOURS,
            "ticks": use.ticks,
            "price": use.price(self.pack.bars.currency_name),
            "costs": self.add_amounts((cost.meter, -cost.amount) for cost in use.costs),
            "first_mode": len(self.modes),
        }
        for key, amounts in use.effects.items():
            times = np.float32(use.repeats if key == "per_tick" else 1)
            row[key] = self.add_amounts((entry.meter, np.float32(entry.amount) * times) for entry in amounts)
        for mode in affordance.modes.values():
            if clock or not mode.hours:
                self.modes.append(
                    {"hours": hour_bits(mode.hours or (0, 0)), "effects": self.add_amounts(mode.effects.items())}
                )
        return row | {"end_mode": len(self.modes)}

    def _capability_fields(self, affordance: affordance_schema.Affordance) -> Row:
        row: Row = {"resumable": True, "success": 1.0, "skill": NONE}
        if multi_tick := affordance.capability(affordance_schema.MultiTick):
            row |= {"resumable": multi_tick.resumable, "binding": not multi_tick.early_exit_allowed}
        if cooldown := max(
            affordance.capabilities_of(affordance_schema.Cooldown), key=lambda entry: entry.cooldown_ticks, default=None
        ):
            row |= {"cooldown": cooldown.cooldown_ticks, "rests_alone": cooldown.scope == "place"}
        if probabilistic := affordance.capability(affordance_schema.Probabilistic):
            row["success"] = probabilistic.success_probability
        if scaling := affordance.capability(affordance_schema.SkillScaling):
            base, most = np.float32(scaling.base_multiplier), np.float32(scaling.max_multiplier)
            row |= {"skill": self.meters[scaling.skill], "skill_base": base, "skill_range": most - base}
        return row

    def _requirement_fields(self, affordance: affordance_schema.Affordance) -> Row:
        row = {"first_gate": len(self.gates), "first_required": len(self.prerequisites)}
        for gate in [*affordance.capabilities_of(affordance_schema.MeterGated), *affordance.availability]:
            meter = self.meters[gate.meter]
            low, high = -np.inf if gate.min is None else gate.min, np.inf if gate.max is None else gate.max
            self.gates.append(
                {"meter": meter, "low": low, "high": high, "interaction_cost": self.interaction_costs[meter]}
            )
        for capability in affordance.capabilities_of(affordance_schema.Prerequisite):
            self.prerequisites += [self.symbols.affordances[name] for name in capability.required_affordances]
        return row | {"end_gate": len(self.gates), "end_required": len(self.prerequisites)}
