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
from gymnasium.spaces import Box, Discrete, Space

from worldloom.universe.findings import Findings
from worldloom.universe.gym import registry, spaces
from worldloom.universe.gym.checked import CheckedEnv, EnvironmentFault, Mask, described, native_actions
from worldloom.universe.gym.generators import seeded
from worldloom.universe.schema.gym import GymFile

_LEAST_EPISODES, _LEAST_STEPS, _LONGEST_EPISODE = 3, 100, 300
_SECONDS_PER_EPISODE = 0.1
_MOST_REMEMBERED = 64


@dataclass(frozen=True)
class Traits:
    """What probing found out about an environment."""

    observation_space: Space[Any]
    action_space: Box | Discrete
    metadata: Mapping[str, Any]
    repeats: bool = True
    """Whether a second instance played the same episodes from the same seeds and actions."""
    uses_global_generators: bool = True


_remembered: dict[str, tuple[EnvSpec, Traits]] = {}
"""Earlier results. A pack is compiled at every edit and for every stage, mostly with the same environment."""


def probe(spec: EnvSpec, file: GymFile, findings: Findings) -> Traits:
    """Probe an environment, or return the cached result. Raises PackError if it cannot be trained on."""
    key = repr((spec.id, file.arguments, file.action_masks, file.lifespan, file.action_limit))
    known_spec, traits = _remembered.get(key, (None, None))
    if traits and known_spec is spec:
        return traits
    with seeded(0):
        env = _made(spec, file, findings)
        try:
            spaces.check_spaces(env.observation_space, env.action_space, findings)
            assert isinstance(env.action_space, Box | Discrete)
            traits = _play(spec, file, env, findings)
        except EnvironmentFault as fault:
            # A run is still worth opening, for its curves, its recordings and its policy.
            severity: Any = "warning" if findings.source.run else "error"
            findings.add(severity, "BROKEN_ENVIRONMENT", _place(file), str(fault), _hint(file))
            findings.end_stage()
            return Traits(env.observation_space, env.action_space, env.metadata)  # type: ignore[arg-type]
        finally:
            _close(env)
    if len(_remembered) == _MOST_REMEMBERED:
        _remembered.clear()
    _remembered[key] = spec, traits
    return traits


def _made(spec: EnvSpec, file: GymFile, findings: Findings) -> registry.Env:
    registry.refuse_reserved(file.arguments, findings)
    try:
        if registry.takes(spec, file.arguments, findings):
            env = registry.make(spec, file.arguments)
            _ = env.observation_space, env.action_space
    except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
        hint = "install what it needs into the Python environment that runs Worldloom"
        findings.error("MISSING_DEPENDENCY", registry.ID, f"{spec.id} cannot run here: {error}", hint)
    except registry.ANY_ERROR as error:
        findings.error("BROKEN_ENVIRONMENT", _place(file), f"{spec.id} fails with {described(error)}", _hint(file))
    findings.end_stage()
    return env


def _play(spec: EnvSpec, file: GymFile, env: registry.Env, findings: Findings) -> Traits:
    """Play random episodes, and replay them on a second instance to test for determinism.

    The replay is in reverse order, so that state which leaks from one episode into the next shows too.
    """
    space, parts = env.action_space, spaces.split(env.observation_space)
    assert isinstance(space, Box | Discrete)
    members, names = [part.member for part in parts], spaces.lay_out(parts, []).names
    inputs, mask = np.zeros(len(names), np.float32), np.ones(len(spaces.name_actions(space, [])), bool)

    def episode(player: CheckedEnv, seed: int, goes_on: Callable[[], bool]) -> int:
        """Play one episode, and return a checksum of all that the environment returned."""
        random, checksum, answer = np.random.default_rng(seed), 0, (0.0, False, False)
        player.reset(seed, inputs, mask)
        while True:
            player.check_numbers(inputs, names)
            checksum = zlib.crc32(inputs.tobytes() + mask.tobytes() + repr(answer).encode(), checksum)
            if answer[1] or answer[2] or not goes_on():
                return checksum
            answer = player.step(_any_action(space, mask, file.action_limit, random), inputs, mask)

    first = CheckedEnv(env, spec.id, members, masks=file.action_masks, streams=True)
    assert first.streams
    longest = min(file.lifespan or spec.max_episode_steps or _LONGEST_EPISODE, _LONGEST_EPISODE)
    played: list[tuple[int, int]] = []
    uses_global_generators, began = False, time.monotonic()

    def has_time() -> bool:
        return time.monotonic() < began + _SECONDS_PER_EPISODE * min(len(played) + 1, _LEAST_EPISODES)

    while len(played) < _LEAST_EPISODES or (sum(steps for steps, _ in played) < _LEAST_STEPS and has_time()):
        checksum = episode(first, len(played), lambda: not first.steps or (first.steps < longest and has_time()))
        played.append((first.steps, checksum))
        uses_global_generators |= first.streams.were_used
    with seeded(1):
        second = CheckedEnv(_made(spec, file, findings), spec.id, members, masks=file.action_masks, streams=True)
    try:
        repeats = all(
            episode(second, seed, lambda steps=steps: second.steps < steps) == checksum  # type: ignore[misc]
            for seed, (steps, checksum) in reversed(list(enumerate(played)))
        )
    finally:
        _close(second.env)
    return Traits(env.observation_space, space, env.metadata, repeats, uses_global_generators)


def _any_action(space: Box | Discrete, mask: Mask, reach: float, random: np.random.Generator) -> Any:
    """Return a random legal action. A continuous one sometimes lies on a bound, as a learner's do."""
    if isinstance(space, Discrete):
        return native_actions(space, random.choice(np.flatnonzero(mask >= mask.any()), 1))[0]
    low, high = spaces.closed(*spaces.bounds(space), reach)
    return native_actions(space, (low + (high - low) * random.uniform(-0.1, 1.1, (1, len(low)))).clip(low, high))[0]


def _close(env: registry.Env) -> None:
    with suppress(*registry.ANY_ERROR):  # It has told us all that we need.
        env.close()


def _place(file: GymFile) -> tuple[str, ...]:
    return registry.ARGUMENTS if file.arguments else registry.ID


def _hint(file: GymFile) -> str:
    return f"{'check the arguments, or ' if file.arguments else ''}mend the environment's own code"
