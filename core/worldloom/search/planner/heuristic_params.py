"""The parameters of the planner's heuristic, as unconstrained vectors that an optimiser can vary freely."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.town.tables import NONE, Op, Sensor, TownRules
from worldloom.search.planner.heuristic import FIRST_USE_BONUS, TIME_OFFSET, UNLOCK_BONUS
from worldloom.search.planner.needs import initial_needs
from worldloom.search.planner.options import OptionKind
from worldloom.search.planner.scratch import Scratch

_PREFERENCE_SCALE = 0.002
"""A preference is this times the sinh of its parameter, so that one search covers both tiny and huge values."""
_LOG_ZERO = -100.0
"""The logarithm that stands for a weight of 0."""
_STRONG_PREFERENCE, _HIGH_LOG_WEIGHT = 8.0, 1.5


@dataclass(frozen=True, eq=False)
class HeuristicParams:
    """The layout and the search distribution of a town's heuristic parameters, with ways to edit a vector of them.

    Parameters are in the order of a heuristic's coefficients. The needs' weights and the last three are logarithms.
    """

    initial: Table
    """The initial guess, which is inferred from the town's tables."""
    std: Table
    """The standard deviation with which tuning first samples each parameter."""
    need_count: int
    group_affordances: Table  # [groups]: the affordance that each option group uses, or NONE

    @classmethod
    def of(cls, rules: TownRules, scratch: Scratch) -> Self:
        weights, setpoints = initial_needs(rules, for_reward=scratch.for_reward)
        matters, groups = weights > 0, scratch.options[np.unique(scratch.options["group"], return_index=True)[1]]
        preference_std = np.where(
            groups["kind"] == OptionKind.IN_PLACE, *((1.0, 2.5) if scratch.for_reward else (0.3, 1.5))
        )
        unlocks = groups["unlocks"].any()
        rewards_variety = (
            scratch.for_reward
            and ((rules.program["op"] == Op.SENSE) & (rules.program["a"] == Sensor.UNIQUE_USED)).any()
        )
        initial = [
            np.log(weights, where=matters, out=np.full(len(weights), _LOG_ZERO)),
            setpoints,
            np.zeros(len(groups)),
        ]
        initial.append(np.array([1.0, -1.0 if unlocks else _LOG_ZERO, -2.0 if rewards_variety else _LOG_ZERO]))
        std = [matters * 1.0, matters * 0.25, preference_std, np.array([1.0, 1.5 * unlocks, 2.0 * rewards_variety])]
        affordances = np.where(
            groups["kind"] == OptionKind.USE, np.append(rules.places["affordance"], NONE)[groups["place"]], NONE
        )
        return cls(np.concatenate(initial), np.concatenate(std), len(weights), affordances)

    @property
    def preferences(self) -> slice:
        """The slice of a parameter vector that holds the preference for each option group."""
        return slice(2 * self.need_count, TIME_OFFSET)

    def decode(self, parameters: Table) -> Table:
        """Convert parameter vectors [N, P] to the coefficients [N, P] that the kernel reads."""
        coefficients = np.where(parameters > _LOG_ZERO / 2, np.exp(parameters.clip(max=12)), 0)
        coefficients[:, self.need_count : 2 * self.need_count] = parameters[:, self.need_count : 2 * self.need_count]
        coefficients[:, self.preferences] = _PREFERENCE_SCALE * np.sinh(parameters[:, self.preferences].clip(-12, 12))
        return coefficients.astype(np.float32, order="C")

    def adapt(self, parameters: Table) -> Table:
        """Return another goal's or town's parameters where they apply here, and the initial guess elsewhere."""
        return np.where((self.std > 0) & (parameters > _LOG_ZERO / 2), parameters, self.initial)

    def prefer_affordance(self, parameters: Table, affordance: int) -> Table:
        """Return a copy that uses an affordance whenever it can, and first whatever unlocks others."""
        parameters = parameters.copy()
        parameters[self.preferences][self.group_affordances == affordance] = _STRONG_PREFERENCE
        parameters[UNLOCK_BONUS] = _HIGH_LOG_WEIGHT
        return parameters

    def target_meter(self, parameters: Table, meter: int, level: float) -> Table:
        """Return a copy that gives high priority to bringing a meter to a level."""
        parameters = parameters.copy()
        parameters[meter], parameters[self.need_count + meter] = _HIGH_LOG_WEIGHT, level
        return parameters

    def ignore_meter(self, parameters: Table, meter: int) -> Table:
        """Return a copy that gives a meter no weight, and has no positive preferences."""
        parameters = parameters.copy()
        parameters[meter] = _LOG_ZERO
        parameters[self.preferences] = parameters[self.preferences].clip(max=0)
        return parameters

    def prefer_unused(self, parameters: Table) -> Table:
        """Return a copy that tries every affordance once."""
        parameters = parameters.copy()
        parameters[FIRST_USE_BONUS] = _HIGH_LOG_WEIGHT
        return parameters
