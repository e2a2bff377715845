"""Find out, before any run starts, whether a pack can take a sweep's values."""

from collections.abc import Iterator

from worldloom.errors import WorldloomError
from worldloom.sweeps.plan import Member, Plan
from worldloom.universe import PackError, Universe, load
from worldloom.universe.schema.learners import require_learner


def vet(universe: Universe, plan: Plan, members: list[Member]) -> None:
    if plan.algo:
        require_learner(plan.algo)
    settings = [member.values for member in members]
    if plan.rounds:
        for place, axis in enumerate(plan.axes):
            settings += [(*settings[0][:place], value, *settings[0][place + 1 :]) for value in axis.extremes]
    variants = (_variant(universe, plan.overrides(values)) for values in dict.fromkeys(settings))
    if plan.rounds:
        _refuse_fixed_values(plan, variants)
    for _ in variants:
        pass


def _variant(universe: Universe, overrides: list[str]) -> Universe:
    try:
        return load(universe.source, overrides)
    except PackError as error:
        cause = error.diagnostics[0]
        raise WorldloomError(f"with {', '.join(overrides)}: {cause.message}\nhint: {cause.hint}") from None


def _refuse_fixed_values(plan: Plan, variants: Iterator[Universe]) -> None:
    """Only the learner knows what it can take on in the middle of a run."""
    from worldloom.training import Incompatible
    from worldloom.training.outset import plan_run

    setup = plan_run(next(variants), plan.algo, device="cpu").setup
    try:
        for variant in variants:
            setup.admit(variant)
    except Incompatible as error:
        raise WorldloomError(
            f"a population can vary only what may change during a run, and here {'; '.join(error.differences)}"
        ) from None
