"""Policies that come with bundled universes, to show what training leads to before there is a run."""

import tomllib
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from worldloom.universe import Universe, at_stage, load
from worldloom.universe.fit import misfits
from worldloom.universe.source import BUNDLED

if TYPE_CHECKING:
    from worldloom.training import Policy

POLICIES = BUNDLED.parent / "policies"


@dataclass(frozen=True)
class Pretrained:
    policy: "Policy"
    lesson: Universe
    """The universe at the stage that shows the policy best."""


@lru_cache(maxsize=1)
def pretrained_for(universe: Universe) -> Pretrained | None:
    """Return a bundled universe's policy, unless edits changed its inputs or actions. This loads torch."""
    from worldloom.deploy.tensors import read_safetensors

    name = universe.name
    if universe.source.folder != BUNDLED / name or not (notes := POLICIES / f"{name}.toml").is_file():
        return None
    if misfits(_as_bundled(name), universe):
        return None
    wanted = tomllib.loads(notes.read_text(encoding="utf-8"))["stage"]
    stage = next((number for number, stage in enumerate(universe.stages, 1) if stage.name == wanted), 1)
    return Pretrained(read_safetensors(notes.with_suffix(".safetensors")), at_stage(universe, stage))


@lru_cache(maxsize=1)
def _as_bundled(name: str) -> Universe:
    return load(BUNDLED / name)
