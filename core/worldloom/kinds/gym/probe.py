"""Run a few episodes of an environment at compile time, to find its errors and learn whether it is deterministic."""

import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Space

from worldloom.global_rng import seeded_global_rng
from worldloom.kinds.gym import registry, spaces
from worldloom.kinds.gym.checked_env import CheckedEnv, describe_exception, to_env_actions
from worldloom.kinds.gym.schema import GymFile
from worldloom.universe.findings import Findings
from worldloom.universe.spaces import ActionSpec
from worldloom.worlds.protocol import EnvError

_MIN_EPISODES, _MIN_STEPS, _MAX_EPISODE_STEPS = 3, 100, 300
_SECONDS_PER_EPISODE = 0.1
_CACHE_SIZE = 64
_OVERSHOOT = 0.2
"""Random continuous actions cover this much more than their range, and are then clipped."""


@dataclass(frozen=True)
class EnvTraits:
    """What probing found out about an environment."""

    observation_space: Space[Any]
    action_space: spaces.EnvActionSpace
    metadata: Mapping[str, Any]
    is_deterministic: bool = True
    """Whether a second instance played the same episodes from the same seeds and actions."""
    uses_global_rng: bool = True


_cache: dict[str, tuple[EnvSpec, EnvTraits]] = {}
"""Earlier results. A pack is compiled at every edit and for every stage, mostly with the same environment."""


def probe_env(spec: EnvSpec, file: GymFile, findings: Findings) -> EnvTraits:
    """Probe an environment, or return the cached result. Raises PackError if it cannot be trained on."""
    key = repr((spec.id, file.arguments, file.action_masks, file.lifespan, file.action_limit))
    known_spec, traits = _cache.get(key, (None, None))
    if traits and known_spec is spec:
        return traits
    with seeded_global_rng(0):
        env = _make_env(spec, file, findings)
        try:
            spaces.check_spaces(env.observation_space, env.action_space, findings)
            assert isinstance(env.action_space, spaces.EnvActionSpace)
            traits = _play_episodes(spec, file, env, findings)
        except EnvError as error:
            # A run is still worth opening, for its curves, its recordings and its policy.
            severity: Any = "warning" if findings.source.run else "error"
            findings.add(severity, "BROKEN_ENVIRONMENT", _error_path(file), str(error), _hint(file))
            findings.raise_if_errors()
            return EnvTraits(env.observation_space, env.action_space, env.metadata)  # type: ignore[arg-type]
        finally:
            _close(env)
    if len(_cache) == _CACHE_SIZE:
        _cache.clear()
    _cache[key] = spec, traits
    return traits


def _make_env(spec: EnvSpec, file: GymFile, findings: Findings) -> registry.Env:
    registry.refuse_reserved_arguments(file.arguments, findings)
    try:
        if registry.check_arguments(spec, file.arguments, findings):
            env = registry.make(spec, file.arguments)
            _ = env.observation_space, env.action_space
    except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
        hint = "install what it needs into the Python environment that runs Worldloom"
        findings.error("MISSING_DEPENDENCY", registry.ID_PATH, f"{spec.id} cannot run here: {error}", hint)
    except registry.ANY_ERROR as error:
        findings.error(
            "BROKEN_ENVIRONMENT", _error_path(file), f"{spec.id} fails with {describe_exception(error)}", _hint(file)
        )
    findings.raise_if_errors()
    return env


def _play_episodes(spec: EnvSpec, file: GymFile, env: registry.Env, findings: Findings) -> EnvTraits:
    """Play random episodes, and replay them on a second instance to test for determinism.

    The replay is in reverse order, so that state which leaks from one episode into the next shows too.
    """
    space, subspaces = env.action_space, spaces.split_space(env.observation_space)
    assert isinstance(space, spaces.EnvActionSpace)
    members, names = [part.member for part in subspaces], spaces.observation_layout(subspaces, []).names
    bounds = spaces.finite_bounds(*spaces.flat_bounds(space), file.action_limit) if isinstance(space, Box) else None
    actions = ActionSpec.of(spaces.action_names(space, []), bounds=bounds, choices=spaces.action_choices(space))
    inputs, action_mask = np.zeros(len(names), np.float32), np.ones(actions.size, bool)

    def random_action(rng: np.random.Generator) -> Any:
        """Return a random legal action. A continuous one sometimes lies on a bound, as a learner's do."""
        action = actions.sample(rng, action_mask[None])
        if bounds:
            action = actions.checked(action + _OVERSHOOT * (action - np.mean(bounds, 0)), 1)
        return to_env_actions(space, action)[0]

    def episode(checked: CheckedEnv, seed: int, should_continue: Callable[[], bool]) -> int:
        """Play one episode, and return a checksum of all that the environment returned."""
        rng, checksum, result = np.random.default_rng(seed), 0, (0.0, False, False)
        checked.reset(seed, inputs, action_mask)
        while True:
            checked.check_finite(inputs, names)
            checksum = zlib.crc32(inputs.tobytes() + action_mask.tobytes() + repr(result).encode(), checksum)
            if result[1] or result[2] or not should_continue():
                return checksum
            result = checked.step(random_action(rng), inputs, action_mask)

    first = CheckedEnv(env, spec.id, members, read_masks=file.action_masks, own_rng=True)
    assert first.rng_state
    max_steps = min(file.lifespan or spec.max_episode_steps or _MAX_EPISODE_STEPS, _MAX_EPISODE_STEPS)
    played: list[tuple[int, int]] = []
    uses_global_rng, started = False, time.monotonic()

    def has_time() -> bool:
        return time.monotonic() < started + _SECONDS_PER_EPISODE * min(len(played) + 1, _MIN_EPISODES)

    while len(played) < _MIN_EPISODES or (sum(steps for steps, _ in played) < _MIN_STEPS and has_time()):
        checksum = episode(first, len(played), lambda: not first.steps or (first.steps < max_steps and has_time()))
        played.append((first.steps, checksum))
        uses_global_rng |= first.rng_state.was_used
    with seeded_global_rng(1):
        second = CheckedEnv(
            _make_env(spec, file, findings), spec.id, members, read_masks=file.action_masks, own_rng=True
        )
    try:
        is_deterministic = all(
            episode(second, seed, lambda steps=steps: second.steps < steps) == checksum  # type: ignore[misc]
            for seed, (steps, checksum) in reversed(list(enumerate(played)))
        )
    finally:
        _close(second.env)
    return EnvTraits(env.observation_space, space, env.metadata, is_deterministic, uses_global_rng)


def _close(env: registry.Env) -> None:
    with suppress(*registry.ANY_ERROR):  # It has told us all that we need.
        env.close()


def _error_path(file: GymFile) -> tuple[str, ...]:
    return registry.ARGUMENTS_PATH if file.arguments else registry.ID_PATH


def _hint(file: GymFile) -> str:
    return f"{'check the arguments, or ' if file.arguments else ''}mend the environment's own code"
