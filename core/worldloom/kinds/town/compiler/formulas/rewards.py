"""Compile the reward formulas of drive_as_code.yaml into instructions for the register machine."""

import operator
from collections import Counter
from dataclasses import dataclass
from functools import reduce

from worldloom.kinds.town.compiler.formulas.program import Operand, ProgramBuilder, Register
from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.tables import Op, Sensor
from worldloom.universe.schema import shaping
from worldloom.universe.schema.reward import Composition, Extrinsic, Modifier, Reward


def term_names(reward: Reward) -> tuple[str, ...]:
    """Return a unique name for each term that adds up to a step's reward."""
    composed = ["composition"] if _has_composition(reward.composition) else []
    seen: Counter[str] = Counter()
    names: dict[str, None] = {}
    for wanted in ["extrinsic", *(term.name or term.type for term in reward.shaping), *composed, "retirement"]:
        name = wanted
        while name in names:
            seen[wanted] += 1
            name = f"{wanted} {seen[wanted] + 1}"
        names[name] = None
    return tuple(names)


def factor_names(reward: Reward) -> tuple[str, ...]:
    """Return the names of the modifiers whose factors a world reports."""
    wanted = reward.modifiers if reward.composition.log_modifiers else reward.intrinsic.apply_modifiers
    return tuple(sorted(map(str, set(wanted))))


def reward_slot_count(reward: Reward) -> int:
    """Return the number of slots that the reward needs: for the total, each term and each reported factor."""
    return 1 + len(term_names(reward)) + len(factor_names(reward))


def compile_reward(program: ProgramBuilder, symbols: SymbolTable, reward: Reward, clock: bool) -> None:
    """Append the reward's instructions to the program.

    The total goes to the first slot after the variables, and the terms follow. The kernel adds the retirement bonus.
    """
    formulas, total_slot = _RewardFormulas(program, symbols, clock), symbols.slot_count
    for slot, name in enumerate(factor_names(reward), total_slot + 1 + len(term_names(reward))):
        program.store(slot, formulas.modifier_factor(reward.modifiers[name]))
    extrinsic = formulas.extrinsic(reward.extrinsic)
    for name in reward.extrinsic.apply_modifiers:
        extrinsic *= formulas.modifier_factor(reward.modifiers[name])
    terms = [program.store(total_slot + 1, extrinsic)]
    for term in reward.shaping:
        terms.append(program.store(total_slot + 1 + len(terms), formulas.shaping_term(term) * term.weight))
    total = program.store(total_slot, reduce(operator.add, terms))
    if _has_composition(reward.composition):
        change_slot = total_slot + 1 + len(terms)
        plain = program.store(change_slot, total)
        program.store(change_slot, program.store(total_slot, _compose(total, reward.composition)) - plain)


def _has_composition(composition: Composition) -> bool:
    return composition.normalize or composition.clip is not None


def _compose(total: Register, composition: Composition) -> Register:
    if composition.normalize:
        total = total.program.apply(Op.TANH, total)
    if composition.clip and composition.clip.min is not None:
        total = total.max(composition.clip.min)
    if composition.clip and composition.clip.max is not None:
        total = total.min(composition.clip.max)
    return total


@dataclass
class _RewardFormulas:
    """Emits the instructions of each type of extrinsic reward, modifier and shaping term."""

    program: ProgramBuilder
    symbols: SymbolTable
    clock: bool

    def meter(self, name: str) -> Register:
        return self.program.slot(self.symbols.meters[name])

    def variable(self, name: str) -> Register:
        return self.program.read(self.symbols.variables[name].for_formulas())

    def sense_affordance(self, sensor: Sensor, affordance: str) -> Register:
        return self.program.sense(sensor, self.symbols.affordances[affordance])

    def sum(self, base: Operand, parts: list[Register]) -> Register:
        return reduce(operator.add, parts, self.program.register_for(base))

    def modifier_factor(self, modifier: Modifier) -> Register:
        value = self.meter(modifier.bar) if modifier.bar else self.variable(modifier.variable or "")
        ranges = sorted(modifier.ranges, key=lambda entry: entry.min)
        factor = self.program.register_for(ranges[-1].multiplier)
        for entry in ranges[:-1]:
            factor = ((value >= entry.min) * (value < entry.max)).select(entry.multiplier, factor)
        return factor

    def extrinsic(self, spec: Extrinsic) -> Register:
        base, bars = spec.base or 0.0, [self.meter(name) for name in spec.bars]
        bonuses = [(self.meter(bonus.bar), bonus.center, bonus.scale) for bonus in spec.bar_bonuses]

        def centred() -> list[Register]:
            return [(value - center) * scale for value, center, scale in bonuses]

        def weighted() -> list[Register]:
            return [self.variable(bonus.variable) * bonus.weight for bonus in spec.variable_bonuses]

        match spec.type:
            case "multiplicative":
                factors = bars if spec.base in (None, 1) else [self.program.register_for(base), *bars]
                return reduce(operator.mul, factors or [self.program.register_for(1)])
            case "constant_base_with_shaped_bonus":
                return self.sum(spec.base_reward, centred() + weighted())
            case "additive_unweighted":
                return self.sum(base, bars)
            case "weighted_sum":
                return self.sum(base, [value * scale for value, _, scale in bonuses])
            case "polynomial":
                return self.sum(base, [value**center * scale for value, center, scale in bonuses])
            case "threshold_based":
                return self.sum(base, [(value >= center) * scale for value, center, scale in bonuses])
            case "aggregation":
                return self.sum(base, [self.aggregate(spec.operation, bars)] if bars else [])
            case "vfs_variable":
                return self.sum(base, weighted())
            case "hybrid":
                return self.sum(base, centred())

    def aggregate(self, operation: str, values: list[Register]) -> Register:
        combine = {"min": Register.min, "max": Register.max, "mean": Register.__add__, "product": Register.__mul__}[
            operation
        ]
        result = reduce(combine, values)
        return result / len(values) if operation == "mean" else result

    def shaping_term(self, term: shaping.Shaping) -> Register:
        """Return what a shaping term pays at a weight of 1."""
        match term:
            case shaping.ApproachReward():
                distance = self.sense_affordance(Sensor.DISTANCE, term.target_affordance)
                return (self.program.register_for(1) - distance / term.max_distance).max(0)
            case shaping.CompletionBonus():
                return self.sense_affordance(Sensor.JUST_COMPLETED, term.affordance)
            case shaping.StreakBonus():
                long_enough = self.sense_affordance(Sensor.STREAK, term.affordance) >= term.min_streak
                return self.sense_affordance(Sensor.JUST_COMPLETED, term.affordance) * long_enough
            case shaping.DiversityBonus():
                return self.program.sense(Sensor.UNIQUE_USED) >= term.min_unique_affordances
            case shaping.TimingBonus():
                return self.sum(0, [self.timing(entry) for entry in term.time_ranges if self.clock])
            case shaping.EfficiencyBonus():
                return self.meter(term.bar) >= term.threshold
            case shaping.EconomicEfficiency():
                return self.meter(term.money_bar) >= term.min_balance
            case shaping.CrisisAvoidance():
                return self.meter(term.bar) > term.crisis_threshold
            case shaping.StateAchievement():
                return self.aggregate("min", [self.meter(entry.bar) >= entry.min_value for entry in term.conditions])
            case shaping.BalanceBonus():
                values = [self.meter(name) for name in term.bars]
                return self.aggregate("max", values) - self.aggregate("min", values) <= term.max_imbalance
            case shaping.VariableReward():
                return self.variable(term.variable)

    def timing(self, entry: shaping.TimeRange) -> Register:
        hour = self.program.sense(Sensor.HOUR)
        after, before = hour >= entry.start_hour, hour <= entry.end_hour
        within = after.min(before) if entry.start_hour <= entry.end_hour else after.max(before)
        return within * self.sense_affordance(Sensor.LAST_USED, entry.affordance) * entry.multiplier
