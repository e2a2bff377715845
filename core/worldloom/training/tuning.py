"""Resolve the learner's hyperparameters for each version and stage of a run's pack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from worldloom.agents import Learner, Policy
from worldloom.agents.conformance import require_saveable
from worldloom.agents.settings import LearnerSettings
from worldloom.errors import WorldloomError
from worldloom.training.algorithms import default_algorithm, is_plugged_in, learner_type
from worldloom.universe import PackReference, PackSource, Universe, check
from worldloom.universe.diagnostics import listed
from worldloom.universe.schema.learners import SEARCHING, learner_title
from worldloom.universe.searching import counts

_DQN_PACE = ("train_frequency", "epsilon_start", "epsilon_decay", "epsilon_min")
_PACK_NAMES = {"worlds": "num_agents", "network": "the architecture", "evaluates": "whether it evaluates"}


@dataclass(frozen=True)
class Tuning:
    """The learner's settings as a run began, from which those of any later pack version or stage are derived.

    A run keeps the settings that it began with, so that a release with other defaults never changes it. Only what a
    later pack says differently from the first is laid over them.
    """

    learner: type[Learner]
    first_pack: Universe
    first_settings: dict[str, Any]

    def settings(self, universe: Universe, worlds: int | None = None) -> LearnerSettings:
        """Return the learner's settings for a universe. `worlds` is their present number, if it has grown."""
        kind, packs = self.learner.settings_type, [self.first_pack, universe]
        asked = (kind.for_pack(pack, on_gpu=self._first.for_gpu).model_dump() for pack in packs)
        before, after = asked if packs[0] is not universe else ({}, {})
        if "horizon" in before and universe.brain.ppo.horizon == self.first_pack.brain.ppo.horizon:
            after["horizon"] = before["horizon"]  # its default follows the batch, but a run keeps its own
        if any(before.get(size) != after.get(size) for size in ("worlds", "batch_size")):
            before["most_worlds"], after["most_worlds"] = None, 0  # a size that the user gave is as large as it says
        try:
            settings = kind.model_validate(_overlay(self._first.model_dump(), before, after))
        except ValidationError as error:
            raise _damaged(error) from error
        if before != after:
            settings.refuse_if_too_large(universe)
        return settings.grown(worlds) if worlds else settings

    @cached_property
    def _first(self) -> LearnerSettings:
        """The initial settings, validated.

        Anyone can edit run.json, so they are held to the limits of a pack's. A plug-in's learner is tried with them.
        """
        try:
            first = self.learner.settings_type.model_validate(self.first_settings)
        except ValidationError as error:
            raise _damaged(error) from error
        if faults := first.out_of_range():
            raise WorldloomError(f"the settings in the run's run.json are out of range: {'; '.join(faults)}")
        try:
            first.grown(max(first.worlds, first.most_worlds or 0)).refuse_if_too_large(self.first_pack)
        except WorldloomError as error:
            excess = str(error).partition(". Lower ")[0]
            raise WorldloomError(f"the settings in the run's run.json are too large: {excess}") from error
        if is_plugged_in(self.learner):
            require_saveable(self.learner, self.first_pack, first)
        return first

    def unchangeable(self, universe: Universe) -> list[str]:
        """Return a phrase for each setting that the universe changes but that a running learner cannot."""
        first, wanted = self.settings(self.first_pack), self.settings(universe)
        changed = [name for name in first.fixed if getattr(first, name) != getattr(wanted, name)]
        before, after = (pack.training.population.num_agents for pack in (self.first_pack, universe))
        if first.most_worlds and before != after and "worlds" not in changed:
            changed.append("worlds")  # they may have grown past the number that it gives
        return [f"{_PACK_NAMES.get(name, name)} cannot change during a run" for name in changed]


@dataclass(frozen=True)
class Overridden:
    """The pack that a universe was loaded from, and the user's `--set` overrides of it."""

    pack: PackReference | PackSource
    overrides: Sequence[str]

    def sets(self, address: str) -> bool:
        return any(override.partition("=")[0].strip() == address for override in self.overrides)

    def original(self) -> Universe | None:
        """Return the pack compiled without the overrides, or None if it does not compile."""
        return check(self.pack).universe

    def unset(self) -> Universe | None:
        """Return the pack compiled with every learner setting that the user overrode left blank."""
        addresses = (override.partition("=")[0].strip() for override in self.overrides)
        blanks = [f"{address}=null" for address in addresses if address.startswith(("brain.", "training."))]
        return check(self.pack, blanks).universe or self.original()


def first_settings(
    algorithm: str,
    universe: Universe,
    overridden: Overridden | None,
    donor: Policy | None,
    *,
    on_gpu: bool,
    taught: bool = False,
) -> LearnerSettings:
    """Return the settings that a new run begins with.

    Where the pack was written for another learner, its shared settings are ignored, but the user's overrides are not. A
    pack with no architecture takes that of `initial_policy`.
    """
    original = overridden and not overridden.sets("brain.algorithm") and overridden.original()
    learner, borrowed = learner_type(algorithm, taught=taught), algorithm != default_algorithm(original or universe)
    fits = donor and donor.network.blueprint.architecture.type in learner.settings_type.networks
    donor = donor if fits and universe.brain.architecture is None else None
    if donor and not borrowed:
        brain = universe.brain.model_copy(update={"architecture": donor.network.blueprint.architecture})
        universe = replace(universe, brain=brain)
    settings = learner.settings_type.for_pack(universe, borrowed=borrowed, on_gpu=on_gpu)
    if donor and borrowed:
        settings = settings.with_network_of(donor)
    if borrowed and overridden and (unset := overridden.unset()):
        settings = Tuning(learner, unset, settings.model_dump()).settings(universe)
    return settings


def idle_settings(algorithm: str, universe: Universe) -> list[str]:
    """Return a notice of the settings that a pack gives but its own learner does not read, if there are any."""
    brain = universe.brain
    given = brain.search.model_dump(exclude_defaults=True) if algorithm in SEARCHING else {}
    idle = [f"search.{key}" for key in given if not counts(key, algorithm, brain.search, universe.source.kind)]
    if algorithm == default_algorithm(universe):
        idle += _of_other_learners(algorithm, universe)
    return [f"{learner_title(algorithm)} does not use {listed(idle)}."] if idle else []


def _of_other_learners(algorithm: str, universe: Universe) -> list[str]:
    brain, pace = universe.brain, universe.training.training
    idle = [key for key in _DQN_PACE if algorithm != "dqn" and getattr(pace, key) is not None]
    unread = {"ppo": ("replay", "search"), "dqn": ("ppo", "search")}.get(algorithm, ("ppo", "q_learning", "loss"))
    for name, section in ((name, getattr(brain, name)) for name in unread if getattr(brain, name)):
        idle += [f"{name}.{key}" for key in section.model_dump(exclude_defaults=True)]
    return idle


def _damaged(error: ValidationError) -> WorldloomError:
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    return WorldloomError(f"the settings in the run's run.json are damaged at {place}: {fault['msg']}")


def _overlay(base: Any, before: Any, after: Any) -> Any:
    """Return `base`, with whatever changed from `before` to `after`."""
    if before == after:
        return base
    if all(isinstance(tree, dict) and tree.keys() == after.keys() for tree in (after, before, base)):
        return {key: _overlay(base[key], before[key], after[key]) for key in after}
    return after
