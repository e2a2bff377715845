"""Value, policy and intrinsic-reward maps: the agent moved to each point of the map, with all else unchanged."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from worldloom.agents import Policy
from worldloom.agents.intrinsic import ExplorationBonus
from worldloom.agents.intrinsic.base import IntrinsicReward
from worldloom.agents.networks import action_selection
from worldloom.agents.state import to_tensors
from worldloom.analysis.episodes import Moment
from worldloom.analysis.supposing import town_of, worlds_at
from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.geometry import Point
from worldloom.runs import Run
from worldloom.training.errors import reporting_checkpoint_mismatch
from worldloom.training.learner_classes import default_algorithm, learner_class
from worldloom.universe import at_stage
from worldloom.worlds.protocol import Flags, Floats

__all__ = ["IntrinsicRewardMap", "Lattice", "MapSurvey", "appraise", "everywhere", "visible_points"]

MAX_POINTS = 4096
_MAX_BATCH_VALUES = 2**23
"""The most values in all the observations and states of one survey, which limits its points."""
_CONTINUOUS_RESOLUTION = 24
_MAX_FLOORS = 9


@dataclass(frozen=True)
class Lattice:
    """A grid of equal bins over a slice of a town's space. On a grid a bin is a cell, unless there are too many."""

    origin: Point
    bin_size: Point
    """A bin's size along each axis. It is 0 along an axis that is not shown, where `origin` places the slice."""
    shape: tuple[int, ...]
    """The number of bins along each axis. Bins are numbered in row-major order."""
    has_cells: bool

    @classmethod
    def around(cls, moment: Moment, axes: tuple[int, int] = (0, 1), max_points: int = MAX_POINTS) -> Self:
        """Return the slice through the agent along two axes. On a 3-D grid it includes the nearest floors."""
        geometry, agent = town_of(moment).geometry, moment.scene.position
        if not geometry.axes:
            raise WorldloomError(f"{moment.universe.name} has no space, so there is no map")
        shown = list(axes) if len(set(axes) & set(range(geometry.axes))) == 2 else [0, 1][: geometry.axes]
        origin, bin_size, shape = list(agent), [0.0] * geometry.axes, [1] * geometry.axes
        if geometry.has_cells and geometry.axes == 3:
            up = 3 - sum(shown)
            floors = shape[up] = min(geometry.sizes[up], _MAX_FLOORS, max_points)
            origin[up], bin_size[up] = min(max(agent[up] - floors // 2, 0), geometry.sizes[up] - floors) - 0.5, 1.0
            max_points //= floors
        lengths = {axis: geometry.high[axis] - geometry.low[axis] + geometry.has_cells for axis in shown}
        for axes_left, axis in zip(range(len(shown), 0, -1), sorted(shown, key=lengths.__getitem__), strict=True):
            wanted = lengths[axis] if geometry.has_cells else _CONTINUOUS_RESOLUTION
            shape[axis] = max(1, int(min(wanted, max_points ** (1 / axes_left))))
            origin[axis], bin_size[axis] = geometry.low[axis] - geometry.has_cells / 2, lengths[axis] / shape[axis]
            max_points //= shape[axis]
        return cls(tuple(origin), tuple(bin_size), tuple(shape), geometry.has_cells)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def indices(self) -> NDArray[np.int64]:
        """Each bin's index along each axis, [size, axes]."""
        return np.arange(self.size)[:, None] // self._strides % self.shape

    @cached_property
    def points(self) -> Floats:
        """The centre of each bin, or the cell there, [size, axes]."""
        centres = self.origin + (self.indices + 0.5) * self.bin_size
        return (np.floor(centres + 0.5) if self.has_cells else centres).astype(np.float32)

    def bin_indices(self, points: ArrayLike) -> NDArray[np.int64]:
        """Return the bin of each point [N, axes], or -1 if it is outside. Axes that are not shown are ignored."""
        along = (np.asarray(points, float) - self.origin) / np.where(self.bin_size, self.bin_size, np.inf)
        inside = ((along > -1e-4) & (along < np.add(self.shape, 1e-4))).all(axis=1)
        return np.where(inside, along.astype(np.int64).clip(0, np.subtract(self.shape, 1)) @ self._strides, -1)

    def count(self, points: ArrayLike) -> NDArray[np.int64]:
        """Return the number of points in each bin."""
        return np.bincount(self.bin_indices(points) + 1, minlength=self.size + 1)[1:]

    @cached_property
    def _strides(self) -> NDArray[np.int64]:
        return np.cumprod([1, *self.shape[:0:-1]])[::-1]


@dataclass(frozen=True, eq=False)
class MapSurvey:
    """The observations of one moment with the agent moved to each of the N lattice points that are not walls."""

    moment: Moment
    lattice: Lattice
    free: Flags  # [lattice.size]
    observations: Floats  # [N, O]
    action_masks: Flags  # [N, A]

    @property
    def points(self) -> Floats:
        return self.lattice.points[self.free]

    @property
    def recurrent_state(self) -> torch.Tensor | None:
        """The moment's recurrent state, repeated for each point. None without an LSTM."""
        recurrent_state = self.moment.thought.recurrent_state
        return None if recurrent_state is None else recurrent_state.expand(len(self.observations), -1, -1)

    def scatter(self, values: ArrayLike, fill_value: float = np.nan) -> NDArray[Any]:
        """Expand one value for each free point into one for each bin, with `fill_value` at walls."""
        scattered = np.full(self.lattice.size, fill_value)
        scattered[self.free] = values
        return scattered


def everywhere(moment: Moment, axes: tuple[int, int] = (0, 1)) -> MapSurvey:
    """Observe a moment from every point of the map. A very large map or observation is sampled at even intervals."""
    town = town_of(moment)
    values_per_world = (
        moment.observation.size + moment.action_mask.size + sum(rows.size for rows in moment.state.values())
    )
    lattice = Lattice.around(moment, axes, max(4, min(MAX_POINTS, _MAX_BATCH_VALUES // values_per_world)))
    free = np.ones(lattice.size, bool)
    if town.geometry.walls:
        free = ~town.rules.walls[lattice.points.astype(np.int64) @ town.rules.axes["stride"]]
    if not free.any():
        return MapSurvey(moment, lattice, free, moment.observation[None][:0], moment.action_mask[None][:0])
    world = worlds_at(town, moment.state, lattice.points[free])
    return MapSurvey(moment, lattice, free, world.observations, world.action_masks)


@torch.no_grad()
def appraise(survey: MapSurvey, policy: Policy) -> tuple[Floats, NDArray[np.int64]]:
    """Return the state value, in the network's own units, and the greedy allowed action at each point of a survey."""
    network = policy.network
    outputs, _ = network(network.preprocess(torch.from_numpy(survey.observations)), survey.recurrent_state)
    best = action_selection.masked_argmax(
        outputs[:, : network.spec.num_actions],
        action_selection.allow_all_if_empty(torch.from_numpy(survey.action_masks)),
    )
    values = outputs[:, -1] if network.spec.critic else outputs.gather(1, best[:, None])[:, 0]
    return values.numpy(), best.numpy()


def visible_points(moment: Moment, lattice: Lattice) -> Flags:
    """Return which lattice points an image in the observation covers. With no map or local view, none is covered."""
    town, seen = town_of(moment), np.zeros(lattice.size, bool)
    geometry, gaps = town.geometry, np.abs(lattice.points - moment.scene.position)
    for field in town.observation.fields:
        if field.image and town.observation.varies[field.offset : field.offset + field.size].any():
            wraps = geometry.boundary == "wrap" and field.name.startswith("local_view")
            shortest = np.minimum(gaps, geometry.sizes - gaps) if wraps else gaps
            seen |= field.name.startswith("grid_encoding") | (shortest <= field.image[-1] // 2).all(axis=1)
    return seen


@dataclass(frozen=True)
class IntrinsicRewardMap:
    """Evaluates a run's intrinsic reward across the map, with the state that one of its checkpoints saved."""

    intrinsic_reward: IntrinsicReward
    steps: int

    @classmethod
    def from_run(cls, run: Run, steps: int) -> Self | None:
        """Load from the nearest checkpoint that can be resumed. Returns None if it has no intrinsic reward."""
        resumable = [checkpoint for checkpoint in run.checkpoints() if checkpoint.can_resume]
        if not resumable:
            return None
        checkpoint = min(resumable, key=lambda checkpoint: abs(checkpoint.steps - steps))
        stage_universe = at_stage(
            run.universe(checkpoint.default_pack_and_stage.pack_version), checkpoint.default_pack_and_stage.stage
        )
        if stage_universe.intrinsic.strategy == "none":
            return None
        stage_universe = replace(
            stage_universe, observation=replace(stage_universe.observation, varies=run.universe(1).observation.varies)
        )
        settings = learner_class(default_algorithm(stage_universe)).settings_type.for_pack(stage_universe)
        intrinsic_reward = ExplorationBonus(stage_universe, settings, 0, torch.device("cpu")).model
        with reporting_checkpoint_mismatch(checkpoint):
            intrinsic_reward.load_learned(to_tensors(checkpoint.load("training")["intrinsic"]["model"]))
        return cls(intrinsic_reward, checkpoint.steps)

    def evaluate(self, survey: MapSurvey, policy: Policy) -> Floats:
        """Return the intrinsic reward at each point, for the transition that the policy would make from there."""
        world = worlds_at(town_of(survey.moment), survey.moment.state, survey.points)
        world.step(actions := appraise(survey, policy)[1])
        return self.intrinsic_reward.evaluate(
            *map(torch.from_numpy, (survey.observations, actions, world.observations))
        ).numpy()
