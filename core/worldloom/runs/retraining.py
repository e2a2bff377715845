"""Prepare an earlier run's pack for a new run, so that it keeps the learner and settings which that run used."""

import json
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

from worldloom.runs.run import Run
from worldloom.universe import PackReference, PackSource, Universe, load, read_pack
from worldloom.universe.overrides import apply_override
from worldloom.universe.relevance.overrides import ALGORITHM_ADDRESS, address_of
from worldloom.universe.schema.learners import learner_schema

_SHARED_SETTINGS = {
    "training.population.num_agents": "worlds",
    "training.training.batch_size": "batch_size",
    "training.training.max_grad_norm": "max_grad_norm",
    "brain.architecture": "network",
    "brain.optimizer": "optimizer",
    "brain.loss": "loss",
}
"""The settings that a learner ignores in a pack written for another: each address, and its name in run.json."""


def pack_to_train(reference: PackReference | PackSource, algo: str | None, overrides: Iterable[str]) -> PackSource:
    """Return the pack that a new run should take its learner and settings from. The overrides are not applied.

    If it is the pack of a run that used another learner, the result names that learner and the settings that the run
    used, unless `algo`, an override or an edit of its text chooses otherwise.
    """
    source = reference if isinstance(reference, PackSource) else read_pack(reference)
    if source.run is None or ALGORITHM_ADDRESS in map(address_of, overrides):
        return source
    run = Run.open(source.run)
    if algo not in (None, run.algorithm):
        return source
    universe = load(source)
    if universe.brain.learner == run.algorithm or universe.brain.learner != run.universe(1).brain.learner:
        return source
    run.require_learner()
    values = {ALGORITHM_ADDRESS: run.algorithm, **dict(_settings_used(run, universe))}
    return reduce(apply_override, (f"{address}={_override_text(value)}" for address, value in values.items()), source)


def universe_to_train(universe: Universe, algo: str | None, overrides: Iterable[str] = ()) -> Universe:
    """Like `pack_to_train`, for a pack that is compiled. `overrides` are those that it has had, or is to have."""
    source = pack_to_train(universe.source, algo, overrides)
    return universe if source is universe.source else load(source)


def is_learner_setting(override: str) -> bool:
    """Whether an override, if written into the pack, might be ignored by a learner or change which others are."""
    return (address := address_of(override)).startswith("brain.") or any(
        f"{shared}.".startswith(f"{address}.") for shared in _SHARED_SETTINGS
    )


def _settings_used(run: Run, universe: Universe) -> Iterator[tuple[str, Any]]:
    """Yield the address of each shared setting that the run's learner ignored, with the value used in its place.

    A setting that an edit changed did count, and is left out.
    """
    settings, first = run.manifest.settings, run.universe(1)
    used = {address: settings.get(name) for address, name in _SHARED_SETTINGS.items()}
    optimizer = used.pop("brain.optimizer")
    if isinstance(optimizer, dict):
        used |= {f"brain.optimizer.{key}": optimizer.get(key) for key in universe.brain.optimizer.model_fields_set}
    if settings.get("max_worlds"):  # Both were defaults, and only those grow on a GPU.
        used |= dict.fromkeys(("training.population.num_agents", "training.training.batch_size"))
    else:  # The defaults of these would follow those two.
        learner = learner_schema(run.algorithm)
        given = learner.section_values(universe.brain)
        derived = learner.addresses_of(learner.derived_fields).items()
        yield from ((address, settings.get(name)) for address, name in derived if name not in given)
    for address, value in used.items():
        before, now = (reduce(getattr, address.split("."), pack) for pack in (first, universe))
        if now is not None and now == before:
            yield address, value


def _override_text(value: Any) -> str:
    """Return a value as the text of an override, without the keys whose values are None."""

    def without_nones(part: Any) -> Any:
        is_section = isinstance(part, dict)
        return (
            {key: without_nones(member) for key, member in part.items() if member is not None} if is_section else part
        )

    return json.dumps(without_nones(value))
