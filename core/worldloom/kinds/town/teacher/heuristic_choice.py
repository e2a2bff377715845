"""Choose the planner's heuristic for the teacher: one that survives, and that a network can learn.

Where affordances stay in place, a network can copy any heuristic, so it is taught the one that earns most. Where they
move, that one makes a poor teacher: it spends most steps on fine choices among many affordances, and leaves no margin
for the learner's mistakes. The simplest that survives is learned in seconds, and reinforcement can add the rest.
"""

from collections.abc import Callable, Generator
from functools import partial

import numpy as np

from worldloom.generators import with_constant_progress
from worldloom.jit.tables import Table
from worldloom.kinds.town.universe import Town
from worldloom.search.planner import Planner, tune
from worldloom.search.planner.planner import MAX_HEURISTICS
from worldloom.search.planner.tuning import episodes_vary
from worldloom.worlds import open_world

Simplification = Callable[[Table], Table]

_STEPS_PER_EVALUATION = 12_000
"""The steps that each heuristic is scored on, spread over as many layouts as that makes."""
_MAX_LAYOUTS = 24
_MIN_HORIZON, _MAX_HORIZON = 300, 5000
_TOLERANCE = 0.01
"""The fraction of its score that a heuristic may give up for being simpler."""
_DIFFICULTY_MARGIN = 1.25
"""If possible, the chosen heuristic survives at this multiple of the difficulty."""
_AVOID_PREFERENCE = -12.0
_BLEND_WEIGHTS = np.linspace(0, 1, 5)[:, None]


def choose_heuristic(town: Town, difficulty: float, seed: int, current: Table) -> Generator[None, None, Table]:
    """Return the parameters of the heuristic to teach, yielding between pieces of the work.

    The `current` parameters stay if they fit the town and survive.
    """
    evaluator = _HeuristicEvaluator(town, difficulty, seed)
    parameter_space = evaluator.planner.parameter_space
    if current.shape == parameter_space.initial.shape and (yield from evaluator.survives(current)):
        return current
    parameters = parameter_space.initial
    used = np.flatnonzero(parameter_space.group_affordances >= 0) + parameter_space.preferences.start
    needs = [partial(parameter_space.ignore_meter, meter=need) for need in range(parameter_space.need_count)]
    simplifications: list[Simplification] = [*(partial(_avoid, preference=preference) for preference in used), *needs]
    has_fixed_layout = town.rules.places["fixed"].all() or not town.geometry.axes
    # If even the simplest heuristic survives, survival has nothing to teach, so teach for reward.
    if has_fixed_layout or (yield from evaluator.survives(_apply_cumulatively(simplifications, parameters)[-1])):
        best_for_reward = yield from _tuned_parameters(tune(town, "reward", seed=seed, difficulty=difficulty, effort=0))
        if (yield from evaluator.survives(best_for_reward)):
            return best_for_reward
    if (yield from (harder := _HeuristicEvaluator(town, _DIFFICULTY_MARGIN * difficulty, seed)).survives(parameters)):
        evaluator = harder
    elif not (yield from evaluator.survives(parameters)):
        best = yield from _tuned_parameters(tune(town, seed=seed, difficulty=difficulty, effort=0))
        blends = parameters + _BLEND_WEIGHTS * (best - parameters)
        scores = yield from evaluator.scores(blends)
        parameters = blends[np.argmax(scores >= (1 - _TOLERANCE) * scores.max())]
    return (yield from _prune(parameters, simplifications, evaluator))


class _HeuristicEvaluator:
    """Scores heuristics by survival, all on the same layouts."""

    def __init__(self, town: Town, difficulty: float, seed: int) -> None:
        self.planner = Planner(town, effort=0)
        self._horizon = min(town.lifespan, max(_MIN_HORIZON, int(_MAX_HORIZON / self.planner.step_cost)))
        layouts = int(np.clip(_STEPS_PER_EVALUATION / self.planner.step_cost / self._horizon, 1, _MAX_LAYOUTS))
        self._world = open_world(town, layouts if episodes_vary(town) else 1, seed=seed)
        self._world.difficulty[:] = difficulty

    def scores(self, parameters: Table) -> Generator[None, None, Table]:
        """Return the fraction of the horizon that each heuristic survives, plus a little for its safety margin."""
        totals = np.zeros(len(parameters))
        for first in range(0, len(parameters), MAX_HEURISTICS):
            batch = slice(first, first + MAX_HEURISTICS)
            for index in range(self._world.count):
                totals[batch] += self.planner.evaluate_parameters(parameters[batch], self._world, index, self._horizon)
                yield
        return totals / (self._world.count * self._horizon)

    def survives(self, parameters: Table) -> Generator[None, None, bool]:
        return bool((yield from self.scores(parameters[None]))[0] >= 1)


def _prune(
    parameters: Table, simplifications: list[Simplification], evaluator: _HeuristicEvaluator
) -> Generator[None, None, Table]:
    """Apply the most harmless simplifications first, many at once, until each that is left would cost too much."""
    threshold = (1 - _TOLERANCE) * (yield from evaluator.scores(parameters[None]))[0]
    while simplifications:
        alone = yield from evaluator.scores(np.array([simplify(parameters) for simplify in simplifications]))
        simplifications = [
            simplifications[index] for index in np.argsort(-alone, kind="stable") if alone[index] >= threshold
        ]
        if simplifications:
            together = _apply_cumulatively(simplifications, parameters)
            applied = np.append((yield from evaluator.scores(together)) >= threshold, False).argmin()
            parameters, simplifications = together[applied - 1], simplifications[applied:]
    return parameters


def _apply_cumulatively(simplifications: list[Simplification], parameters: Table) -> Table:
    """Return the parameters after the first simplification, after the first two, and so on."""
    return np.array([parameters := simplify(parameters) for simplify in simplifications])


def _avoid(parameters: Table, preference: int) -> Table:
    return np.where(np.arange(len(parameters)) == preference, _AVOID_PREFERENCE, parameters)


def _tuned_parameters(tuning: Generator[float, None, Planner]) -> Generator[None, None, Table]:
    """Run the planner's tuning without passing on its progress, and return the tuned parameters."""
    return (yield from with_constant_progress(None, tuning)).parameters
