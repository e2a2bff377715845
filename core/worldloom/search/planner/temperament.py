"""The routines that a town's planner could follow, as vectors of genes that a search can vary freely."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from worldloom.search.planner.mind import Mind
from worldloom.search.planner.needs import guess_needs
from worldloom.search.planner.options import Kind
from worldloom.search.planner.routine import CURIOSITY, PATIENCE, UNLOCKING
from worldloom.universe.town.rules import NONE, Op, Rules, Sensor, Table

_LIKING = 0.002
"""A liking grows with the sinh of its gene, so that one search finds both a nudge and an obsession."""
_OFF = -100.0
"""The logarithm of a weight that is 0 in 32 bits, or as good as."""
_CRAVING, _URGENT = 8.0, 1.5


@dataclass(frozen=True, eq=False)
class Temperament:
    """Genes lie in the order of a routine's numbers. Those of weights, and the last three, are logarithms."""

    guess: Table
    spread: Table
    """How far from the guess a search should look."""
    needs: int
    subjects: Table  # [tastes]: the affordance that each is for using, or NONE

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
        return slice(2 * self.needs, PATIENCE)

    def routines(self, genes: Table) -> Table:
        """[routines, numbers] from [routines, genes]."""
        numbers = np.where(genes > _OFF / 2, np.exp(genes.clip(max=12)), 0)
        numbers[:, self.needs : 2 * self.needs] = genes[:, self.needs : 2 * self.needs]
        numbers[:, self.tastes] = _LIKING * np.sinh(genes[:, self.tastes].clip(-12, 12))
        return numbers.astype(np.float32, order="C")

    def adapted(self, genes: Table) -> Table:
        """Another goal's genes, or a like town's, wherever they have something to say about this one."""
        return np.where((self.spread > 0) & (genes > _OFF / 2), genes, self.guess)

    def craving(self, genes: Table, affordance: int) -> Table:
        """The same, but using an affordance whenever it can be used, and first whatever unlocks others."""
        genes = genes.copy()
        genes[self.tastes][self.subjects == affordance] = _CRAVING
        genes[UNLOCKING] = _URGENT
        return genes

    def aiming(self, genes: Table, meter: int, level: float) -> Table:
        """The same, but set on bringing a meter to a level."""
        genes = genes.copy()
        genes[meter], genes[self.needs + meter] = _URGENT, level
        return genes

    def neglecting(self, genes: Table, meter: int) -> Table:
        genes = genes.copy()
        genes[meter] = _OFF
        genes[self.tastes] = genes[self.tastes].clip(max=0)
        return genes

    def curious(self, genes: Table) -> Table:
        """The same, but out to try everything once."""
        genes = genes.copy()
        genes[CURIOSITY] = _URGENT
        return genes
