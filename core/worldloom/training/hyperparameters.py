"""Resolve the learner's hyperparameters for each version and stage of a run's pack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from worldloom.agents import Learner, Policy
from worldloom.agents.config import LearnerSettings
from worldloom.agents.conformance import require_saveable
from worldloom.errors import WorldloomError
from worldloom.training.algorithms import default_algorithm, is_plugin_learner, learner_class
from worldloom.universe import PackReference, PackSource, Universe, check
from worldloom.universe.diagnostics import join_names
from worldloom.universe.relevance.search import is_search_key_relevant
from worldloom.universe.schema.learners import SEARCH_ALGORITHMS, learner_title

_DQN_TRAINING_KEYS = ("train_frequency", "epsilon_start", "epsilon_decay", "epsilon_min")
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
        asked = (settings_class.for_pack(pack, on_gpu=self._initial_settings.for_gpu).model_dump() for pack in packs)
        before, after = asked if packs[0] is not universe else ({}, {})
        if "horizon" in before and universe.brain.ppo.horizon == self.initial_universe.brain.ppo.horizon:
            after["horizon"] = before["horizon"]  # its default follows the batch, but a run keeps its own
        if any(before.get(size) != after.get(size) for size in ("worlds", "batch_size")):
            before["most_worlds"], after["most_worlds"] = None, 0  # a size that the user gave is as large as it says
        try:
            settings = settings_class.model_validate(_overlay(self._initial_settings.model_dump(), before, after))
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
        try:
            first.with_worlds(max(first.worlds, first.most_worlds or 0)).refuse_if_too_large(self.initial_universe)
        except WorldloomError as error:
            excess = str(error).partition(". Lower ")[0]
            raise WorldloomError(f"the settings in the run's run.json are too large: {excess}") from error
        if is_plugin_learner(self.learner):
            require_saveable(self.learner, self.initial_universe, first)
        return first

    def forbidden_changes(self, universe: Universe) -> list[str]:
        """Return a phrase for each setting that the universe changes but that a running learner cannot."""
        first, wanted = self.settings(self.initial_universe), self.settings(universe)
        changed = [name for name in first.fixed_fields if getattr(first, name) != getattr(wanted, name)]
        before, after = (pack.training.population.num_agents for pack in (self.initial_universe, universe))
        if first.most_worlds and before != after and "worlds" not in changed:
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


def unused_settings_notices(algorithm: str, universe: Universe) -> list[str]:
    """Return a notice of the settings that a pack gives but its own learner does not read, if there are any."""
    brain = universe.brain
    given = brain.search.model_dump(exclude_defaults=True) if algorithm in SEARCH_ALGORITHMS else {}
    unused = [
        f"search.{key}"
        for key in given
        if not is_search_key_relevant(key, algorithm, brain.search, universe.source.kind)
    ]
    if algorithm == default_algorithm(universe):
        unused += _other_learners_settings(algorithm, universe)
    return [f"{learner_title(algorithm)} does not use {join_names(unused)}."] if unused else []


def _other_learners_settings(algorithm: str, universe: Universe) -> list[str]:
    brain, training = universe.brain, universe.training.training
    unused = [key for key in _DQN_TRAINING_KEYS if algorithm != "dqn" and getattr(training, key) is not None]
    unused_sections = {"ppo": ("replay", "search"), "dqn": ("ppo", "search")}.get(
        algorithm, ("ppo", "q_learning", "loss")
    )
    for name, section in ((name, getattr(brain, name)) for name in unused_sections if getattr(brain, name)):
        unused += [f"{name}.{key}" for key in section.model_dump(exclude_defaults=True)]
    return unused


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
