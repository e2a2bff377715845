"""The routines that a town's planner could follow, as vectors of genes that a search can vary freely."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from worldloom.search.planner.mind import Mind
from worldloom.search.planner.needs import guess_needs
from worldloom.search.planner.options import Kind
from worldloom.universe.town.rules import Rules, Table

_LIKING = 0.002
"""A liking grows with the sinh of its gene, so that one search finds both a nudge and an obsession."""


@dataclass(frozen=True, eq=False)
class Temperament:
    """Genes lie in the order of a routine's numbers."""

    guess: Table
    spread: Table
    """How far from the guess a search should look."""
    matters: Table  # [needs]: a need that does not has no weight, whatever its gene
    tastes: slice

    @classmethod
    def of(cls, rules: Rules, mind: Mind) -> Self:
        weights, ideals = guess_needs(rules, paid=mind.paid)
        matters = weights > 0
        kinds = mind.options["kind"][np.unique(mind.options["taste"], return_index=True)[1]]
        likings = np.where(kinds == Kind.DO, 1.0, 2.5) if mind.paid else np.where(kinds == Kind.DO, 0.3, 1.5)
        guess = [np.log(np.where(matters, weights, 1)), ideals, np.zeros(len(kinds)), np.array([1.0, -1.0])]
        spread = [matters * 1.0, matters * 0.25, likings, [1.0, 1.5 * mind.options["unlocks"].any()]]
        return cls(np.concatenate(guess), np.concatenate(spread), matters, slice(2 * len(weights), -2))

    def routines(self, genes: Table) -> Table:
        """[routines, numbers] from [routines, genes]."""
        genes, needs = genes.clip(-12, 12), len(self.matters)
        weights, ideals = np.exp(genes[:, :needs]) * self.matters, genes[:, needs : 2 * needs]
        parts = [weights, ideals, _LIKING * np.sinh(genes[:, self.tastes]), np.exp(genes[:, -2:])]
        return np.hstack(parts).astype(np.float32, order="C")
