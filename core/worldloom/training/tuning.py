"""The learner's settings for each version and stage of a run's pack."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from worldloom.agents import Learner
from worldloom.agents.settings import LearnerSettings
from worldloom.errors import WorldloomError
from worldloom.training.algorithms import default_algorithm, learner_type
from worldloom.universe import Universe

_PACK_NAMES = {"worlds": "num_agents", "network": "the architecture"}


@dataclass(frozen=True)
class Tuning:
    """A run keeps the settings that it began with, so that a release with other defaults never changes it. Only
    what a later pack says differently from the first is laid over them."""

    learner: type[Learner]
    first_pack: Universe
    first_settings: dict[str, Any]

    def settings(self, universe: Universe) -> LearnerSettings:
        kind, packs = self.learner.settings_type, [self.first_pack, universe]
        before, after = (kind.for_pack(pack).model_dump() for pack in packs) if packs[0] is not universe else ({}, {})
        try:
            return kind.model_validate(_overlay(self.first_settings, before, after))
        except ValidationError as error:
            raise WorldloomError("the settings in the run's run.json are damaged") from error

    def unchangeable(self, universe: Universe) -> list[str]:
        """What the universe asks for that a running learner cannot take on, in phrases."""
        first, wanted = self.settings(self.first_pack), self.settings(universe)
        changed = [name for name in first.fixed if getattr(first, name) != getattr(wanted, name)]
        return [f"{_PACK_NAMES.get(name, name)} cannot change during a run" for name in changed]


def first_settings(algorithm: str, universe: Universe, unedited: Universe, *, on_gpu: bool) -> LearnerSettings:
    """Where the pack was written for another learner, its shared settings are set aside; the user's edits are not."""
    learner, borrowed = learner_type(algorithm), algorithm != default_algorithm(universe)
    settings = learner.settings_type.for_pack(universe, borrowed=borrowed, on_gpu=on_gpu)
    return Tuning(learner, unedited, settings.model_dump()).settings(universe) if borrowed else settings


def _overlay(base: Any, before: Any, after: Any) -> Any:
    """`base`, with whatever changed from `before` to `after`."""
    if before == after:
        return base
    if all(isinstance(tree, dict) and tree.keys() == after.keys() for tree in (after, before, base)):
        return {key: _overlay(base[key], before[key], after[key]) for key in after}
    return after
