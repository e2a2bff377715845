"""Policies that come with bundled universes, to show what training leads to before there is a run."""

import tomllib
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from worldloom.universe import Universe, at_stage, load
from worldloom.universe.compatibility import find_incompatibilities
from worldloom.universe.source.pack_source import BUNDLED_FOLDER

if TYPE_CHECKING:
    from worldloom.training import Policy

POLICIES_FOLDER = BUNDLED_FOLDER.parent / "policies"


@dataclass(frozen=True)
class Pretrained:
    policy: "Policy"
    stage_universe: Universe
    """The universe at the stage that shows the policy best."""


@lru_cache(maxsize=1)
def pretrained_for(universe: Universe) -> Pretrained | None:
    """Return a bundled universe's policy, unless edits changed its inputs or actions. This loads torch."""
    from worldloom.deploy.safetensors_file import read_safetensors

    name = universe.name
    if (
        universe.source.folder != BUNDLED_FOLDER / name
        or not (metadata_path := POLICIES_FOLDER / f"{name}.toml").is_file()
    ):
        return None
    if find_incompatibilities(_load_bundled(name), universe):
        return None
    stage_name = tomllib.loads(metadata_path.read_text(encoding="utf-8"))["stage"]
    stage = next((number for number, stage in enumerate(universe.stages, 1) if stage.name == stage_name), 1)
    return Pretrained(read_safetensors(metadata_path.with_suffix(".safetensors")), at_stage(universe, stage))


@lru_cache(maxsize=1)
def _load_bundled(name: str) -> Universe:
    return load(BUNDLED_FOLDER / name)
