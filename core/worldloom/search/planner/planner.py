"""The planner's Python interface: a player that reads a town's tables and true state, and needs no training."""

from copy import copy
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.search.planner.kernel import Task, kernel_for
from worldloom.search.planner.mind import MOST_TRIED, PLAN, make_mind
from worldloom.search.planner.options import NEVER
from worldloom.search.planner.temperament import Temperament
from worldloom.universe.town.exposing import blinded
from worldloom.universe.town.rules import Table
from worldloom.universe.town.town import Town
from worldloom.worlds import World
from worldloom.worlds.town.world import TownWorld, allocate

Goal = Literal["survival", "reward"]

MOST_ROUTINES = 64
EFFORT = 300
_HORIZON, _LEAST_HORIZON = 600, 60
_USUAL_COST = 100


class Planner:
    """Plays a town by a heuristic, improved by rollouts as far as `effort` allows. `tune` finds a good heuristic.

    Use it from one thread at a time. It keeps a plan for each world, and drops that by itself when the world is reset
    or takes another action than it advised.
    """

    _plans: Table

    def __init__(self, town: Town, goal: Goal = "survival", genes: Table | None = None, effort: int = EFFORT) -> None:
        """Build a planner whose heuristic has the given `parameters`, or else an initial guess.

        `effort` is the number of steps that it may simulate for each real one, in a town of typical size. With 0, its
        action depends on the current state alone.
        """
        self.town, self.goal = town, goal
        self._mind = make_mind(town.rules, max(MOST_ROUTINES, MOST_TRIED), paid=goal == "reward")
        self.temperament = Temperament.of(town.rules, self._mind)
        self.cost = max(1.0, self._work_in_a_step() / _USUAL_COST)
        """The cost of simulating one step here, relative to a town of typical size."""
        blind = blinded(town)
        self._rules, self._imagined = blind.rules, allocate(blind, len(self._mind.futures))
        self._adopt(self.temperament.guess if genes is None else genes, effort)
        self._kernel = kernel_for(self._rules, self._mind, self._imagined, self._plans)

    def act(self, world: World) -> NDArray[np.int64]:
        """Return an allowed action for each world of the batch, without changing the worlds."""
        if len(self._plans) != world.count:
            self._plans = np.zeros(world.count, PLAN)
        return self._ask(Task.ACT, world, world.count)

    def with_routine(self, genes: Table, effort: int = 0) -> "Planner":
        """Return a planner with other parameters. It shares this one's scratch, so only one may run at a time."""
        other = copy(self)
        other._adopt(genes, effort)
        return other

    def steps_to_places(self, world: World) -> NDArray[np.float64]:
        """Return the steps [W, places] from each agent to each place: infinite if unreachable, estimated off a grid."""
        places = len(self.town.rules.places)
        steps = self._ask(Task.MEASURE, world, world.count * places).reshape(world.count, places)
        return np.where(steps < NEVER, steps, np.inf)

    def try_routines(self, genes: Table, world: World, index: int, horizon: int) -> NDArray[np.float64]:
        """Return the rollout score of each of up to MAX_HEURISTICS parameter vectors, from world `index`."""
        mind = self._mind._replace(routines=self.temperament.routines(genes), horizon=horizon)
        futures = mind.futures[: len(genes)]
        futures["routine"], futures["until"] = np.arange(len(genes)), 0
        batch = self._own(world).batch
        self._kernel(Task.TRY, self._rules, mind, batch, self._imagined, self._plans, mind.orders, index, index + 1)
        return futures["score"].copy()

    def _adopt(self, genes: Table, effort: int) -> None:
        if genes.shape != self.temperament.guess.shape:
            raise WorldloomError(f"these genes are not those of a planner for {self.town.name}")
        self.genes, self.effort = genes, effort
        self._plans = np.zeros(0, PLAN)
        self._mind = self._mind._replace(
            horizon=max(_LEAST_HORIZON, int(_HORIZON / self.cost)),
            effort=int(np.ceil(effort / self.cost)),
            routines=self.temperament.routines(genes[None]),
        )

    def _ask(self, task: Task, world: World, answers: int) -> NDArray[np.int64]:
        out, batch = np.zeros(answers, np.int64), self._own(world).batch
        self._kernel(task.value, self._rules, self._mind, batch, self._imagined, self._plans, out, 0, world.count)
        return out

    def _own(self, world: World) -> TownWorld:
        if not isinstance(world, TownWorld) or world.universe.hash != self.town.hash:  # the kernel checks no bounds
            raise WorldloomError(f"this planner was made for {self.town.name} as it was, and knows no other universe")
        return world

    def _work_in_a_step(self) -> float:
        rules, options = self.town.rules, self._mind.options
        appraising = len(options) * (1 + len(rules.axes) * (not len(self._mind.charts)))
        effects = int((options["end"] - options["first"]).sum())
        return appraising + effects + (len(rules.couplings) + len(rules.program) + len(rules.actions)) / 4
