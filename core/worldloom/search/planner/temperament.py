"""The parameters of the planner's heuristic, as unconstrained vectors that an optimiser can vary freely."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from worldloom.search.planner.mind import Mind
from worldloom.search.planner.needs import guess_needs
from worldloom.search.planner.options import Kind
from worldloom.search.planner.routine import CURIOSITY, PATIENCE, UNLOCKING
from worldloom.universe.town.rules import NONE, Op, Rules, Sensor, Table

_LIKING = 0.002
"""A preference is this times the sinh of its parameter, so that one search covers both tiny and huge values."""
_OFF = -100.0
"""The logarithm that stands for a weight of 0."""
_CRAVING, _URGENT = 8.0, 1.5


@dataclass(frozen=True, eq=False)
class Temperament:
    """The layout and the search distribution of a town's heuristic parameters, with ways to edit a vector of them.

    Parameters are in the order of a heuristic's coefficients. The needs' weights and the last three are logarithms.
    """

    guess: Table
    """The initial guess, which is inferred from the town's tables."""
    spread: Table
    """The standard deviation with which tuning first samples each parameter."""
    needs: int
    subjects: Table  # [groups]: the affordance that each option group uses, or NONE

    @classmethod
    def of(cls, rules: Rules, mind: Mind) -> Self:
        weights, ideals = guess_needs(rules, paid=mind.paid)
        matters, tastes = weights > 0, mind.options[np.unique(mind.options["taste"], return_index=True)[1]]
        likings = np.where(tastes["kind"] == Kind.DO, *((1.0, 2.5) if mind.paid else (0.3, 1.5)))
        unlocks = tastes["unlocks"].any()
        varied = mind.paid and ((rules.program["op"] == Op.SENSE) & (rules.program["a"] == Sensor.VARIETY)).any()
        guess = [np.log(weights, where=matters, out=np.full(len(weights), _OFF)), ideals, np.zeros(len(tastes))]
        guess.append(np.array([1.0, -1.0 if unlocks else _OFF, -2.0 if varied else _OFF]))
        spread = [matters * 1.0, matters * 0.25, likings, np.array([1.0, 1.5 * unlocks, 2.0 * varied])]
        subjects = np.where(
            tastes["kind"] == Kind.USE, np.append(rules.places["affordance"], NONE)[tastes["place"]], NONE
        )
        return cls(np.concatenate(guess), np.concatenate(spread), len(weights), subjects)

    @property
    def tastes(self) -> slice:
        """The slice of a parameter vector that holds the preference for each option group."""
        return slice(2 * self.needs, PATIENCE)

    def routines(self, genes: Table) -> Table:
        """Convert parameter vectors [N, P] to the coefficients [N, P] that the kernel reads."""
        numbers = np.where(genes > _OFF / 2, np.exp(genes.clip(max=12)), 0)
        numbers[:, self.needs : 2 * self.needs] = genes[:, self.needs : 2 * self.needs]
        numbers[:, self.tastes] = _LIKING * np.sinh(genes[:, self.tastes].clip(-12, 12))
        return numbers.astype(np.float32, order="C")

    def adapted(self, genes: Table) -> Table:
        """Return another goal's or town's parameters where they apply here, and the initial guess elsewhere."""
        return np.where((self.spread > 0) & (genes > _OFF / 2), genes, self.guess)

    def craving(self, genes: Table, affordance: int) -> Table:
        """Return a copy that uses an affordance whenever it can, and first whatever unlocks others."""
        genes = genes.copy()
        genes[self.tastes][self.subjects == affordance] = _CRAVING
        genes[UNLOCKING] = _URGENT
        return genes

    def aiming(self, genes: Table, meter: int, level: float) -> Table:
        """Return a copy that gives high priority to bringing a meter to a level."""
        genes = genes.copy()
        genes[meter], genes[self.needs + meter] = _URGENT, level
        return genes

    def neglecting(self, genes: Table, meter: int) -> Table:
        """Return a copy that gives a meter no weight, and has no positive preferences."""
        genes = genes.copy()
        genes[meter] = _OFF
        genes[self.tastes] = genes[self.tastes].clip(max=0)
        return genes

    def curious(self, genes: Table) -> Table:
        """Return a copy that tries every affordance once."""
        genes = genes.copy()
        genes[CURIOSITY] = _URGENT
        return genes
