"""The planner's Python interface: a player that reads a town's tables and true state, and needs no training."""

from copy import copy
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.jit.tables import Table
from worldloom.kinds.town.editing.observability import without_observation
from worldloom.kinds.town.simulation.world import TownWorld, allocate_batch
from worldloom.kinds.town.universe import Town
from worldloom.search.planner.heuristic_params import HeuristicParams
from worldloom.search.planner.kernel import PlannerTask, kernel_for
from worldloom.search.planner.options import NEVER
from worldloom.search.planner.scratch import MAX_ROLLOUT_OPTIONS, PLAN, make_scratch
from worldloom.worlds import World

PlannerGoal = Literal["survival", "reward"]

MAX_HEURISTICS = 64
DEFAULT_EFFORT = 300
_HORIZON, _MIN_HORIZON = 600, 60
_TYPICAL_STEP_COST = 100


class Planner:
    """Plays a town by a heuristic, improved by rollouts as far as `effort` allows. `tune` finds a good heuristic.

    Use it from one thread at a time. It keeps a plan for each world, and drops that by itself when the world is reset
    or takes another action than it advised.
    """

    _plans: Table

    def __init__(
        self, town: Town, goal: PlannerGoal = "survival", parameters: Table | None = None, effort: int = DEFAULT_EFFORT
    ) -> None:
        """Build a planner whose heuristic has the given `parameters`, or else an initial guess.

        `effort` is the number of steps that it may simulate for each real one, in a town of typical size. With 0, its
        action depends on the current state alone.
        """
        self.town, self.goal = town, goal
        self._scratch = make_scratch(town.rules, max(MAX_HEURISTICS, MAX_ROLLOUT_OPTIONS), for_reward=goal == "reward")
        self.parameter_space = HeuristicParams.of(town.rules, self._scratch)
        self.step_cost = max(1.0, self._work_per_step() / _TYPICAL_STEP_COST)
        """The cost of simulating one step here, relative to a town of typical size."""
        unobserved = without_observation(town)
        self._rules, self._simulated = unobserved.rules, allocate_batch(unobserved, len(self._scratch.rollouts))
        self._set_parameters(self.parameter_space.initial if parameters is None else parameters, effort)
        self._kernel = kernel_for(self._rules, self._scratch, self._simulated, self._plans)

    def act(self, world: World) -> NDArray[np.int64]:
        """Return an allowed action for each world of the batch, without changing the worlds."""
        if len(self._plans) != world.count:
            self._plans = np.zeros(world.count, PLAN)
        return self._run_kernel(PlannerTask.ACT, world, world.count)

    def with_parameters(self, parameters: Table, effort: int = 0) -> "Planner":
        """Return a planner with other parameters. It shares this one's scratch, so only one may run at a time."""
        other = copy(self)
        other._set_parameters(parameters, effort)
        return other

    def steps_to_places(self, world: World) -> NDArray[np.float64]:
        """Return the steps [W, places] from each agent to each place: infinite if unreachable, estimated off a grid."""
        places = len(self.town.rules.places)
        steps = self._run_kernel(PlannerTask.DISTANCES, world, world.count * places).reshape(world.count, places)
        return np.where(steps < NEVER, steps, np.inf)

    def evaluate_parameters(self, parameters: Table, world: World, index: int, horizon: int) -> NDArray[np.float64]:
        """Return the rollout score of each of up to MAX_HEURISTICS parameter vectors, from world `index`."""
        scratch = self._scratch._replace(heuristics=self.parameter_space.decode(parameters), horizon=horizon)
        rollouts = scratch.rollouts[: len(parameters)]
        rollouts["heuristic"], rollouts["until"] = np.arange(len(parameters)), 0
        batch = self._check_world(world).batch
        self._kernel(
            PlannerTask.EVALUATE,
            self._rules,
            scratch,
            batch,
            self._simulated,
            self._plans,
            scratch.rollout_actions,
            index,
            index + 1,
        )
        return rollouts["score"].copy()

    def _set_parameters(self, parameters: Table, effort: int) -> None:
        if parameters.shape != self.parameter_space.initial.shape:
            raise WorldloomError(f"these genes are not those of a planner for {self.town.name}")
        self.parameters, self.effort = parameters, effort
        self._plans = np.zeros(0, PLAN)
        self._scratch = self._scratch._replace(
            horizon=max(_MIN_HORIZON, int(_HORIZON / self.step_cost)),
            effort=int(np.ceil(effort / self.step_cost)),
            heuristics=self.parameter_space.decode(parameters[None]),
        )

    def _run_kernel(self, task: PlannerTask, world: World, output_size: int) -> NDArray[np.int64]:
        out, batch = np.zeros(output_size, np.int64), self._check_world(world).batch
        self._kernel(task.value, self._rules, self._scratch, batch, self._simulated, self._plans, out, 0, world.count)
        return out

    def _check_world(self, world: World) -> TownWorld:
        if not isinstance(world, TownWorld) or world.universe.hash != self.town.hash:  # the kernel checks no bounds
            raise WorldloomError(f"this planner was made for {self.town.name} as it was, and knows no other universe")
        return world

    def _work_per_step(self) -> float:
        rules, options = self.town.rules, self._scratch.options
        scoring = len(options) * (1 + len(rules.axes) * (not len(self._scratch.distance_maps)))
        effects = int((options["end"] - options["first"]).sum())
        return scoring + effects + (len(rules.couplings) + len(rules.program) + len(rules.actions)) / 4
