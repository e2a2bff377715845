"""Choose the planner's heuristic for the teacher: one that survives, and that a network can learn.

Where affordances stay in place, a network can copy any heuristic, so it is taught the one that earns most. Where they
move, that one makes a poor teacher: it spends most steps on fine choices among many affordances, and leaves no margin
for the learner's mistakes. The simplest that survives is learned in seconds, and reinforcement can add the rest.
"""

from collections.abc import Callable, Generator
from functools import partial

import numpy as np

from worldloom.search.planner import Planner, tune
from worldloom.search.planner.planner import MOST_ROUTINES
from worldloom.search.planner.tuning import varies
from worldloom.universe.town.rules import Table
from worldloom.universe.town.town import Town
from worldloom.worlds import open_world

Cut = Callable[[Table], Table]

_STEPS_A_TRIAL = 12_000
"""The steps that each heuristic is scored on, spread over as many layouts as that makes."""
_MOST_LAYOUTS = 24
_SHORTEST_TRIAL, _LONGEST_TRIAL = 300, 5000
_TOLERANCE = 0.01
"""The fraction of its score that a heuristic may give up for being simpler."""
_MARGIN = 1.25
"""If possible, the chosen heuristic survives at this multiple of the difficulty."""
_SHUNNED = -12.0
_BLENDS = np.linspace(0, 1, 5)[:, None]


def routine_to_teach(town: Town, difficulty: float, seed: int, taught: Table) -> Generator[None, None, Table]:
    """Return the parameters of the heuristic to teach, yielding between pieces of the work.

    The `current` parameters stay if they fit the town and survive.
    """
    trials = _Trials(town, difficulty, seed)
    temperament = trials.planner.temperament
    if taught.shape == temperament.guess.shape and (yield from trials.survives(taught)):
        return taught
    genes = temperament.guess
    used = np.flatnonzero(temperament.subjects >= 0) + temperament.tastes.start
    needs = [partial(temperament.neglecting, meter=need) for need in range(temperament.needs)]
    cuts: list[Cut] = [*(partial(_shunning, taste=taste) for taste in used), *needs]
    stays_put = town.rules.places["fixed"].all() or not town.geometry.axes
    if stays_put or (yield from trials.survives(_after(cuts, genes)[-1])):  # Or survival has nothing to teach.
        earning = yield from _quietly(tune(town, "reward", seed=seed, difficulty=difficulty, effort=0))
        if (yield from trials.survives(earning)):
            return earning
    if (yield from (harder := _Trials(town, _MARGIN * difficulty, seed)).survives(genes)):
        trials = harder
    elif not (yield from trials.survives(genes)):
        best = yield from _quietly(tune(town, seed=seed, difficulty=difficulty, effort=0))
        blends = genes + _BLENDS * (best - genes)
        scores = yield from trials.scores(blends)
        genes = blends[np.argmax(scores >= (1 - _TOLERANCE) * scores.max())]
    return (yield from _pruned(genes, cuts, trials))


class _Trials:
    """Scores heuristics by survival, all on the same layouts."""

    def __init__(self, town: Town, difficulty: float, seed: int) -> None:
        self.planner = Planner(town, effort=0)
        self._horizon = min(town.lifespan, max(_SHORTEST_TRIAL, int(_LONGEST_TRIAL / self.planner.cost)))
        layouts = int(np.clip(_STEPS_A_TRIAL / self.planner.cost / self._horizon, 1, _MOST_LAYOUTS))
        self._world = open_world(town, layouts if varies(town) else 1, seed=seed)
        self._world.difficulty[:] = difficulty

    def scores(self, genes: Table) -> Generator[None, None, Table]:
        """Return the fraction of the horizon that each heuristic survives, plus a little for its safety margin."""
        totals = np.zeros(len(genes))
        for first in range(0, len(genes), MOST_ROUTINES):
            some = slice(first, first + MOST_ROUTINES)
            for index in range(self._world.count):
                totals[some] += self.planner.try_routines(genes[some], self._world, index, self._horizon)
                yield
        return totals / (self._world.count * self._horizon)

    def survives(self, genes: Table) -> Generator[None, None, bool]:
        return bool((yield from self.scores(genes[None]))[0] >= 1)


def _pruned(genes: Table, cuts: list[Cut], trials: _Trials) -> Generator[None, None, Table]:
    """Apply the most harmless simplifications first, many at once, until each that is left would cost too much."""
    enough = (1 - _TOLERANCE) * (yield from trials.scores(genes[None]))[0]
    while cuts:
        alone = yield from trials.scores(np.array([cut(genes) for cut in cuts]))
        cuts = [cuts[index] for index in np.argsort(-alone, kind="stable") if alone[index] >= enough]
        if cuts:
            together = _after(cuts, genes)
            made = np.append((yield from trials.scores(together)) >= enough, False).argmin()
            genes, cuts = together[made - 1], cuts[made:]
    return genes


def _after(cuts: list[Cut], genes: Table) -> Table:
    """Return the parameters after the first simplification, after the first two, and so on."""
    return np.array([genes := cut(genes) for cut in cuts])


def _shunning(genes: Table, taste: int) -> Table:
    return np.where(np.arange(len(genes)) == taste, _SHUNNED, genes)


def _quietly(tuning: Generator[float, None, Planner]) -> Generator[None, None, Table]:
    """Run the planner's tuning without passing on its progress, and return the tuned parameters."""
    while True:
        try:
            next(tuning)
        except StopIteration as end:
            return end.value.genes
        yield
