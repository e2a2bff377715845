"""Migrate the Gymnasium packs and policies of run format 1, which had no action masks and a default time limit."""

from contextlib import suppress
from os import PathLike
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.kinds.gym import registry
from worldloom.kinds.gym.kind import GYM
from worldloom.universe.compiler import load
from worldloom.universe.diagnostics import PackError
from worldloom.universe.findings import Findings, PackPath
from worldloom.universe.parse import parse_pack
from worldloom.universe.source.pack_source import PackSource
from worldloom.universe.storage.stored import read_pack

_FORMAT1_LIFESPAN = 1_000


def keep_environment_as_trained(source: PackSource) -> dict[PackPath, Any]:
    """Return the values that ignore masks, skip inputs with equal bounds, and cut endless episodes at 1,000 steps."""
    file = parse_pack(findings := Findings(source)).gym
    values: dict[PackPath, Any] = {("gym", "action_masks"): False, ("gym", "sensitive_inputs"): False}
    with suppress(PackError):  # Compiling reports an environment that is unknown.
        if not (file.lifespan or registry.find_spec(file.id, findings).max_episode_steps):
            values["gym", "lifespan"] = _FORMAT1_LIFESPAN
    return values


def add_observation_members(policy: dict[str, Any], run: PathLike[str]) -> dict[str, Any]:
    """Let a run's policy take the environment's own observations. Without the environment, it takes only flat ones."""
    with suppress(WorldloomError):
        if (source := read_pack(run)).kind is GYM:
            members = load(source).observation.members
            return policy | {"blueprint": policy["blueprint"] | {"observation_members": members}}
    return policy
