"""Check, before any run starts, that a pack can take a sweep's values."""

from collections.abc import Iterator, Sequence

from worldloom.errors import WorldloomError
from worldloom.learners import IMITATION_LEARNER, learner_title
from worldloom.sweeps.spec import DEVICE_ADDRESS, SweepRun, SweepSpec
from worldloom.universe import PackError, Universe, load
from worldloom.universe.relevance.overrides import (
    ALGORITHM_ADDRESS,
    assigned_addresses,
    ignored_addresses,
    ignored_override_error,
)
from worldloom.universe.schema.learners import require_learner

_BUDGET_ADDRESS = "training.training.max_episodes"


def validate_sweep(
    universe: Universe, spec: SweepSpec, sweep_runs: list[SweepRun], overrides: Sequence[str] = ()
) -> None:
    """Raise WorldloomError if a run could not use its values. `overrides` are those the universe was loaded with."""
    if spec.algo:
        require_learner(spec.algo)
    settings = [sweep_run.values for sweep_run in sweep_runs]
    if spec.rounds:
        for index, axis in enumerate(spec.axes):
            settings += [(*settings[0][:index], value, *settings[0][index + 1 :]) for value in axis.values_to_check]
    compiled = (_compile_variant(universe, spec.overrides(values)) for values in dict.fromkeys(settings))
    variants = _refusing_unused_axes(spec, compiled, assigned_addresses([*overrides, *spec.fixed]))
    if spec.rounds or spec.teacher:
        _check_with_learner(spec, variants)
    for _ in variants:
        pass


def _refusing_unused_axes(spec: SweepSpec, variants: Iterator[Universe], given: list[str]) -> Iterator[Universe]:
    """Yield the variants, and then raise WorldloomError if none of them reads some axis or `given` address.

    Such an axis would fill the table with rows that differ only in name.
    """
    unused, algo = [axis.address for axis in spec.axes], IMITATION_LEARNER if spec.teacher else spec.algo
    if ALGORITHM_ADDRESS in unused and algo:
        raise WorldloomError(f"{ALGORITHM_ADDRESS} cannot vary while every run is to use {learner_title(algo)}")
    if _BUDGET_ADDRESS in unused:
        raise WorldloomError(f"{_BUDGET_ADDRESS} cannot vary, as the runs of a sweep share one budget")
    if DEVICE_ADDRESS in unused:
        raise WorldloomError(f"{DEVICE_ADDRESS} cannot vary, as the runs of a sweep share one kind of device")
    if both := next((address for address in given if address in unused), None):
        raise WorldloomError(f"{both} is both set and varied; give it only once")
    for variant in variants:
        unused, given = ignored_addresses(variant, unused, algo), ignored_addresses(variant, given, algo)
        yield variant
    if given:
        raise ignored_override_error(given[0], algo or variant.brain.learner)
    if unused:
        raise WorldloomError(f"varying {unused[0]} would change nothing: with these settings it is never read")


def _compile_variant(universe: Universe, overrides: list[str]) -> Universe:
    try:
        return load(universe.source, overrides)
    except PackError as error:
        cause = error.diagnostics[0]
        raise WorldloomError(f"with {', '.join(overrides)}: {cause.message}\nhint: {cause.hint}") from None


def _check_with_learner(spec: SweepSpec, variants: Iterator[Universe]) -> None:
    """Check that the learner supports the teacher, and that a population's values may change during a run."""
    from worldloom.training import Incompatible
    from worldloom.training.run_config import configure_run

    setup = configure_run(next(variants), spec.algo, device="cpu", teacher=spec.teacher).setup
    try:
        for variant in variants if spec.rounds else ():
            setup.validate_universe(variant)
    except Incompatible as error:
        raise WorldloomError(
            f"a population can vary only what may change during a run, and here {'; '.join(error.differences)}"
        ) from None
