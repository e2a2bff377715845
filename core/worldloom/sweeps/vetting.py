"""Find out, before any run starts, whether a pack can take a sweep's values."""

from collections.abc import Iterator
from dataclasses import replace

from worldloom.errors import WorldloomError
from worldloom.sweeps.plan import DEVICE_ADDRESS, Member, Plan
from worldloom.universe import PackError, Universe, load
from worldloom.universe.findings import Findings
from worldloom.universe.parse import parse
from worldloom.universe.relevance import filled, is_reached
from worldloom.universe.schema.learners import learner_title, require_learner

LEARNER = "brain.algorithm"
_BUDGET = "training.training.max_episodes"


def vet(universe: Universe, plan: Plan, members: list[Member]) -> None:
    if plan.algo:
        require_learner(plan.algo)
    settings = [member.values for member in members]
    if plan.rounds:
        for place, axis in enumerate(plan.axes):
            settings += [(*settings[0][:place], value, *settings[0][place + 1 :]) for value in axis.extremes]
    compiled = (_variant(universe, plan.overrides(values)) for values in dict.fromkeys(settings))
    variants = _refusing_idle_axes(plan, compiled)
    if plan.rounds or plan.teacher:
        _ask_the_learner(plan, variants)
    for _ in variants:
        pass


def _refusing_idle_axes(plan: Plan, variants: Iterator[Universe]) -> Iterator[Universe]:
    """Such an axis would fill the table with rows that differ only in name. In a file that a stage changes, it may
    come to count later."""
    idle, algo = [axis.address for axis in plan.axes], "ppo" if plan.teacher else plan.algo
    if LEARNER in idle and algo:
        raise WorldloomError(f"{LEARNER} cannot vary while every run is to use {learner_title(algo)}")
    if _BUDGET in idle:
        raise WorldloomError(f"{_BUDGET} cannot vary, as the runs of a sweep share one budget")
    if DEVICE_ADDRESS in idle:
        raise WorldloomError(f"{DEVICE_ADDRESS} cannot vary, as the runs of a sweep share one kind of device")
    for variant in variants:
        if idle:
            pack = parse(Findings(variant.source))
            pack = replace(pack, brain=filled(pack.brain, algorithm=algo)) if algo else pack
            staged = {address.partition(".")[0] for stage in variant.stages for address in stage.overrides}
            idle = [each for each in idle if each.partition(".")[0] not in staged and not is_reached(pack, each)]
        yield variant
    if idle:
        raise WorldloomError(f"varying {idle[0]} would change nothing: with these settings it is never read")


def _variant(universe: Universe, overrides: list[str]) -> Universe:
    try:
        return load(universe.source, overrides)
    except PackError as error:
        cause = error.diagnostics[0]
        raise WorldloomError(f"with {', '.join(overrides)}: {cause.message}\nhint: {cause.hint}") from None


def _ask_the_learner(plan: Plan, variants: Iterator[Universe]) -> None:
    """Only it knows whether it can be taught, and what it can take on in the middle of a run."""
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
