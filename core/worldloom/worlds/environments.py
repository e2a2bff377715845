"""Expose a universe as a Gymnasium `Env` or `VectorEnv`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Space
from gymnasium.utils import EzPickle
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from worldloom.errors import WorldloomError
from worldloom.registration import GENERIC_PACK_ID
from worldloom.universe import PackReference, Universe, load, universe_and_difficulty
from worldloom.worlds import Outcome, Scene, World, open_world
from worldloom.worlds.protocol import Flags, Floats, SeedsEachWorld

Info = dict[str, Any]
RgbArray = NDArray[np.uint8]

_METADATA = {"render_modes": ["rgb_array"], "render_fps": 8}


def make(pack: PackReference, render_mode: str | None = None, *, stage: int | None = None) -> "UniverseEnv":
    """Return a Gymnasium environment for a pack: a folder, the name of a bundled universe, `gym:<id>`, or a run.

    With a `stage`, counted from 1, the world is as that stage of the pack's curriculum makes it.
    """
    env = UniverseEnv(pack, render_mode, stage)
    env.spec = replace(
        gymnasium.spec(GENERIC_PACK_ID), kwargs={"pack": pack, "render_mode": render_mode, "stage": stage}
    )
    return env


def make_vec(
    pack: PackReference, num_envs: int, threads: int = 1, render_mode: str | None = None, *, stage: int | None = None
) -> "UniverseVectorEnv":
    """Return a Gymnasium vector environment that steps `num_envs` worlds of a pack together."""
    return UniverseVectorEnv(pack, num_envs, threads, render_mode, stage)


class UniverseEnv(gymnasium.Env[Floats, Any], EzPickle):
    """One world of a pack as a Gymnasium environment.

    For a town, `reset` takes the options `layout`, `start` and `difficulty`, each for that episode alone.
    """

    metadata: dict[str, Any] = _METADATA

    def __init__(self, pack: PackReference, render_mode: str | None = None, stage: int | None = None) -> None:
        EzPickle.__init__(self, pack, render_mode, stage)
        self.universe, self._difficulty = universe_and_difficulty(load(pack), stage)
        self.action_names = self.universe.action_names
        self.observation_space, self.action_space = _spaces(self.universe)
        self.render_mode = _checked_render_mode(render_mode)
        self._world = open_world(self.universe)
        self._batch_shape = (1, -1) if self.universe.action_spec.shape else (-1,)
        if render_mode:
            self.metadata = self.metadata | {"render_fps": self._world.scene().pace}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        _seed_and_reset(self._world, self.np_random, options, self._difficulty)
        return self._world.observations[0], _unbatch_info(_batch_info(self._world))

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, Info]:
        self._world.renew_buffers()
        outcome = self._world.step(np.reshape(action, self._batch_shape))
        terminated, truncated = bool(outcome.terminated[0]), bool(outcome.truncated[0])
        info = _unbatch_info(_batch_info(self._world, outcome))
        if terminated or truncated:
            info["ending"] = self.universe.endings[outcome.endings[0]].label
        return self._world.observations[0], float(outcome.rewards[0]), terminated, truncated, info

    def action_masks(self) -> Flags:
        """Return the mask of the actions allowed now, under the name that maskable learners look for."""
        return self._world.action_masks[0].copy()

    def render(self) -> Any:
        return _renderer()(self._world.scene()) if self.render_mode else None


class UniverseVectorEnv(VectorEnv[Floats, NDArray[Any], NDArray[Any]]):
    """A batch of a pack's worlds as a Gymnasium vector environment.

    A world that has ended resets on the next step, which ignores its action and gives no reward.
    """

    metadata: dict[str, Any] = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        pack: PackReference,
        num_envs: int = 1,
        threads: int = 1,
        render_mode: str | None = None,
        stage: int | None = None,
    ) -> None:
        self.universe, self._difficulty = universe_and_difficulty(load(pack), stage)
        self.action_names = self.universe.action_names
        self.render_mode = _checked_render_mode(render_mode)
        self._world = open_world(self.universe, num_envs, threads=threads)
        if render_mode:
            self.metadata = self.metadata | {"render_fps": self._world.scene().pace}
        self._ended = np.zeros(num_envs, bool)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = _spaces(self.universe)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Floats, Info]:
        """Begin new episodes. `layout` and `start` hold for the first ones, and `difficulty` until the next call.

        With a list of seeds, each world begins as `make` does with its seed, and None leaves a world's stream alone.
        With the option `reset_mask`, only those worlds begin anew, and a single seed stands for seed, seed + 1, ...
        """
        world, options = self._world, dict(options or {})
        is_partial, which = "reset_mask" in options, self._checked_reset_mask(options.pop("reset_mask", None))
        seeds = self._checked_seeds(seed)
        if np.ndim(seed) == 0 and not is_partial:  # type: ignore[arg-type]
            super().reset(seed=seeds[0])
            _seed_and_reset(world, self.np_random, options or None, self._difficulty)
        else:
            world.difficulty[which] = _checked_difficulty(options, self._difficulty)
            observations, masks = world.observations, world.action_masks
            world.renew_buffers()
            world.observations[:], world.action_masks[:] = observations, masks
            seeded = {index: seed for index, seed in enumerate(seeds) if which[index] and seed is not None}
            if seeded:
                _seed_worlds(world, seeded)
            world.reset(which, options or None)
        self._ended = self._ended & ~which
        return world.observations, _batch_info(world)

    def step(self, actions: NDArray[Any]) -> tuple[Floats, Floats, Flags, Flags, Info]:
        world, ended = self._world, self._ended.nonzero()
        world.renew_buffers()
        outcome = world.step(np.asarray(actions))
        if len(ended[0]):
            world.reset(self._ended)
            for array in (outcome.rewards, outcome.reward_terms, outcome.terminated, outcome.truncated):
                array[ended] = 0
        self._ended = outcome.terminated | outcome.truncated
        return world.observations, outcome.rewards, outcome.terminated, outcome.truncated, _batch_info(world, outcome)

    def render(self) -> tuple[RgbArray, ...] | None:
        worlds = range(self.num_envs)
        return tuple(_renderer()(self._world.scene(index)) for index in worlds) if self.render_mode else None

    def _checked_reset_mask(self, given: ArrayLike | None) -> Flags:
        which = np.ones(self.num_envs, bool) if given is None else np.asarray(given)
        if which.shape != (self.num_envs,) or which.dtype != bool:
            raise WorldloomError(f"reset_mask must hold {self.num_envs} truth values, one for each world")
        return which

    def _checked_seeds(self, seed: Any) -> list[int | None]:
        is_list = isinstance(seed, list | tuple) or np.ndim(seed) > 0
        seeds = list(seed) if is_list else [seed]
        if not all(one is None or (isinstance(one, int | np.integer) and one >= 0) for one in seeds):
            raise WorldloomError(f"a seed must be a whole number, 0 or more, and this is {seed!r:.80}")
        if not is_list:
            return [None if seed is None else int(seed) + index for index in range(self.num_envs)]
        if len(seeds) != self.num_envs:
            raise WorldloomError(f"there are {len(seeds)} seeds for {self.num_envs} worlds")
        return [None if one is None else int(one) for one in seeds]


def _spaces(universe: Universe) -> tuple[Space[Any], Space[Any]]:
    layout = universe.observation
    return Box(layout.low.copy(), layout.high.copy()), universe.action_spec.gymnasium_space()


def _checked_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise WorldloomError(f'the only render mode is "rgb_array", not "{render_mode}"')
    return render_mode


def _checked_difficulty(options: Info | None, default: float) -> float:
    difficulty = (options or {}).get("difficulty", default)
    if not isinstance(difficulty, int | float | np.number) or not 0 <= difficulty < math.inf:
        raise WorldloomError(f"difficulty must be a number, 0 or more, not {difficulty!r}")
    return float(difficulty)


def _world_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _seed_and_reset(world: World, rng: np.random.Generator, options: Info | None, default_difficulty: float) -> None:
    world.difficulty[:] = _checked_difficulty(options, default_difficulty)
    world.seed(_world_seed(rng))
    world.renew_buffers()
    world.reset(options=options)


def _seed_worlds(world: World, seeds: dict[int, int]) -> None:
    """Give some worlds of a batch the random stream that a single environment has with each seed. Reset them next."""
    seeds = {index: _world_seed(np.random.default_rng(seed)) for index, seed in seeds.items()}
    if isinstance(world, SeedsEachWorld):
        for index, seed in seeds.items():
            world.seed_world(index, seed)
        return
    single_world, state = open_world(world.universe), world.get_state()
    for index, seed in seeds.items():
        single_world.difficulty[:] = world.difficulty[index]
        single_world.seed(seed)
        for name, rows in single_world.get_state().items():
            state[name][index] = rows[0]
    world.set_state(state)


def _batch_info(world: World, outcome: Outcome | None = None) -> Info:
    info = world.describe() | {"action_mask": world.action_masks}
    if outcome:
        info["reward_terms"] = dict(zip(world.universe.reward_terms, outcome.reward_terms.T, strict=True))
    return info


def _unbatch_info(info: Any) -> Any:
    """Return the first world's part of a batched `info`."""
    if isinstance(info, dict):
        return {key: _unbatch_info(value) for key, value in info.items()}
    return info[0].item() if info.ndim == 1 else info[0]


@cache
def _renderer() -> Callable[[Scene], RgbArray]:
    """Return the studio's renderer, found through an entry point so that the core never imports Qt."""
    return entry_points(group="worldloom.renderers")["qt"].load()
