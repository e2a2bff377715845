"""Check, before any run starts, that a pack can take a sweep's values."""

from collections.abc import Iterator, Sequence

from worldloom.errors import WorldloomError
from worldloom.sweeps.plan import DEVICE_ADDRESS, Member, Plan
from worldloom.universe import PackError, Universe, load
from worldloom.universe.schema.learners import learner_title, require_learner
from worldloom.universe.unread import LEARNER, given_by, unread, unread_error

_BUDGET = "training.training.max_episodes"


def vet(universe: Universe, plan: Plan, members: list[Member], overrides: Sequence[str] = ()) -> None:
    """Raise WorldloomError if a run could not use its values. `overrides` are those the universe was loaded with."""
    if plan.algo:
        require_learner(plan.algo)
    settings = [member.values for member in members]
    if plan.rounds:
        for place, axis in enumerate(plan.axes):
            settings += [(*settings[0][:place], value, *settings[0][place + 1 :]) for value in axis.extremes]
    compiled = (_variant(universe, plan.overrides(values)) for values in dict.fromkeys(settings))
    variants = _refusing_idle_axes(plan, compiled, given_by([*overrides, *plan.fixed]))
    if plan.rounds or plan.teacher:
        _ask_the_learner(plan, variants)
    for _ in variants:
        pass


def _refusing_idle_axes(plan: Plan, variants: Iterator[Universe], given: list[str]) -> Iterator[Universe]:
    """Yield the variants, and then raise WorldloomError if none of them reads some axis or `given` address.

    Such an axis would fill the table with rows that differ only in name.
    """
    idle, algo = [axis.address for axis in plan.axes], "ppo" if plan.teacher else plan.algo
    if LEARNER in idle and algo:
        raise WorldloomError(f"{LEARNER} cannot vary while every run is to use {learner_title(algo)}")
    if _BUDGET in idle:
        raise WorldloomError(f"{_BUDGET} cannot vary, as the runs of a sweep share one budget")
    if DEVICE_ADDRESS in idle:
        raise WorldloomError(f"{DEVICE_ADDRESS} cannot vary, as the runs of a sweep share one kind of device")
    if both := next((address for address in given if address in idle), None):
        raise WorldloomError(f"{both} is both set and varied; give it only once")
    for variant in variants:
        idle, given = unread(variant, idle, algo), unread(variant, given, algo)
        yield variant
    if given:
        raise unread_error(given[0], algo or variant.brain.learner)
    if idle:
        raise WorldloomError(f"varying {idle[0]} would change nothing: with these settings it is never read")


def _variant(universe: Universe, overrides: list[str]) -> Universe:
    try:
        return load(universe.source, overrides)
    except PackError as error:
        cause = error.diagnostics[0]
        raise WorldloomError(f"with {', '.join(overrides)}: {cause.message}\nhint: {cause.hint}") from None


def _ask_the_learner(plan: Plan, variants: Iterator[Universe]) -> None:
    """Check that the learner supports the teacher, and that a population's values may change during a run."""
    from worldloom.training import Incompatible
    from worldloom.training.outset import plan_run

    setup = plan_run(next(variants), plan.algo, device="cpu", teacher=plan.teacher).setup
    try:
        for variant in variants if plan.rounds else ():
            setup.admit(variant)
    except Incompatible as error:
        raise WorldloomError(
            f"a population can vary only what may change during a run, and here {'; '.join(error.differences)}"
        ) from None
