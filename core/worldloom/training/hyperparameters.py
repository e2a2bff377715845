"""Resolve the learner's hyperparameters for each version and stage of a run's pack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from worldloom.agents import Learner, Policy
from worldloom.agents.config import LearnerSettings, SettingsTooLarge
from worldloom.agents.conformance import require_saveable
from worldloom.errors import WorldloomError
from worldloom.training.learner_classes import default_algorithm, is_plugin_learner, learner_class
from worldloom.universe import PackReference, PackSource, Universe, check

_DISPLAY_NAMES = {"worlds": "num_agents", "network": "the architecture", "has_evaluator": "whether it evaluates"}


@dataclass(frozen=True)
class Hyperparameters:
    """The learner's settings as a run began, from which those of any later pack version or stage are derived.

    A run keeps the settings that it began with, so that a release with other defaults never changes it. Only what a
    later pack says differently from the first is laid over them.
    """

    learner: type[Learner]
    initial_universe: Universe
    initial_values: dict[str, Any]

    def settings(self, universe: Universe, worlds: int | None = None) -> LearnerSettings:
        """Return the learner's settings for a universe. `worlds` is their present number, if it has grown."""
        settings_class, packs = self.learner.settings_type, [self.initial_universe, universe]
        asked = (
            settings_class.for_pack(pack, on_gpu=self._initial_settings.tuned_for_gpu).model_dump() for pack in packs
        )
        before, after = asked if packs[0] is not universe else ({}, {})
        given_before, given_after = (settings_class.section_values(pack.brain) for pack in packs)
        for name in settings_class.derived_fields if before else ():
            if given_before.get(name) == given_after.get(name):
                after[name] = before[name]
        values = _overlay(self._initial_settings.model_dump(), before, after)
        if any(before.get(size) != after.get(size) for size in ("worlds", "batch_size")):
            values["max_worlds"] = None  # a size that the user gave is as large as it says
        try:
            settings = settings_class.model_validate(values)
        except ValidationError as error:
            raise _damaged_settings_error(error) from error
        if before != after:
            settings.refuse_if_too_large(universe)
        return settings.with_worlds(worlds) if worlds else settings

    @cached_property
    def _initial_settings(self) -> LearnerSettings:
        """The initial settings, validated.

        Anyone can edit run.json, so they are held to the limits of a pack's. A plug-in's learner is tried with them.
        """
        try:
            first = self.learner.settings_type.model_validate(self.initial_values)
        except ValidationError as error:
            raise _damaged_settings_error(error) from error
        if errors := first.range_errors():
            raise WorldloomError(f"the settings in the run's run.json are out of range: {'; '.join(errors)}")
        if first.network.encoder:
            first.meta_network(self.initial_universe)  # A missing or broken plug-in has a message of its own.
        try:
            first.with_worlds(max(first.worlds, first.max_worlds or 0)).refuse_if_too_large(self.initial_universe)
        except SettingsTooLarge as error:
            raise WorldloomError(f"the settings in the run's run.json are too large: {error.excess}") from error
        if is_plugin_learner(self.learner):
            require_saveable(self.learner, self.initial_universe, first)
        return first

    def forbidden_changes(self, universe: Universe) -> list[str]:
        """Return a phrase for each setting that the universe changes but that a running learner cannot."""
        first, wanted = self.settings(self.initial_universe), self.settings(universe)
        changed = [name for name in first.fixed_fields if getattr(first, name) != getattr(wanted, name)]
        before, after = (pack.training.population.num_agents for pack in (self.initial_universe, universe))
        if first.max_worlds and before != after and "worlds" not in changed:
            changed.append("worlds")  # they may have grown past the number that it gives
        return [f"{_DISPLAY_NAMES.get(name, name)} cannot change during a run" for name in changed]


@dataclass(frozen=True)
class OverriddenPack:
    """The pack that a universe was loaded from, and the user's `--set` overrides of it."""

    pack: PackReference | PackSource
    overrides: Sequence[str]

    def sets(self, address: str) -> bool:
        return any(override.partition("=")[0].strip() == address for override in self.overrides)

    def original(self) -> Universe | None:
        """Return the pack compiled without the overrides, or None if it does not compile."""
        return check(self.pack).universe

    def with_overrides_cleared(self) -> Universe | None:
        """Return the pack compiled with every learner setting that the user overrode left blank."""
        addresses = (override.partition("=")[0].strip() for override in self.overrides)
        blanks = [f"{address}=null" for address in addresses if address.startswith(("brain.", "training."))]
        return check(self.pack, blanks).universe or self.original()


def initial_settings(
    algorithm: str,
    universe: Universe,
    overridden: OverriddenPack | None,
    initial_policy: Policy | None,
    *,
    on_gpu: bool,
    with_imitation: bool = False,
) -> LearnerSettings:
    """Return the settings that a new run begins with.

    Where the pack was written for another learner, its shared settings are ignored, but the user's overrides are not. A
    pack with no architecture takes that of `initial_policy`.
    """
    original = overridden and not overridden.sets("brain.algorithm") and overridden.original()
    learner, borrowed = (
        learner_class(algorithm, with_imitation=with_imitation),
        algorithm != default_algorithm(original or universe),
    )
    fits = initial_policy and initial_policy.network.spec.architecture.type in learner.settings_type.network_types
    initial_policy = initial_policy if fits and universe.brain.architecture is None else None
    if initial_policy and not borrowed:
        brain = universe.brain.model_copy(update={"architecture": initial_policy.network.spec.architecture})
        universe = replace(universe, brain=brain)
    settings = learner.settings_type.for_pack(universe, borrowed=borrowed, on_gpu=on_gpu)
    if initial_policy and borrowed:
        settings = settings.with_network_of(initial_policy)
    if borrowed and overridden and (cleared := overridden.with_overrides_cleared()):
        settings = Hyperparameters(learner, cleared, settings.model_dump()).settings(universe)
    return settings


def _damaged_settings_error(error: ValidationError) -> WorldloomError:
    first_error = error.errors()[0]
    path = ".".join(map(str, first_error["loc"]))
    return WorldloomError(f"the settings in the run's run.json are damaged at {path}: {first_error['msg']}")


def _overlay(base: Any, before: Any, after: Any) -> Any:
    """Return `base`, with whatever changed from `before` to `after`."""
    if before == after:
        return base
    if all(isinstance(tree, dict) and tree.keys() == after.keys() for tree in (after, before, base)):
        return {key: _overlay(base[key], before[key], after[key]) for key in after}
    return after
