"""Population-based training: after a round, the weakest runs become copies of the strongest, with perturbed values."""

import math
from random import Random

from worldloom.runs import Run, fork
from worldloom.sweeps.replace_run import replacing_run
from worldloom.sweeps.spec import SweepRun
from worldloom.sweeps.sweep import Sweep
from worldloom.universe import check

_TRUNCATION_FRACTION = 0.25
"""The fraction of the population that counts as strong, and the fraction that counts as weak."""


def exploit_and_explore(sweep: Sweep) -> None:
    """Choose a strong run for each weak one to copy, and perturb its values.

    A run that failed counts as weak, and one that ties with the strong is left alone.
    """
    spec, pack, number = sweep.spec, sweep.pack, sweep.selections + 1
    rng, count = Random(f"{spec.first_seed}/{number}"), math.ceil(_TRUNCATION_FRACTION * len(sweep.runs))
    ranked = sorted((sweep_run for sweep_run in sweep.runs if sweep_run.score is not None), key=_score, reverse=True)
    strong, failed = ranked[:count], [sweep_run for sweep_run in sweep.runs if sweep_run.score is None]
    for sweep_run in [*ranked[count:][-count:], *failed] if strong else ():
        if _score(source_run := rng.choice(strong)) > _score(sweep_run):
            values = tuple(axis.perturb(value, rng) for axis, value in zip(spec.axes, source_run.values, strict=True))
            sweep_run.values = values if check(pack, spec.overrides(values)).universe else source_run.values
            sweep_run.copied[number], sweep_run.awaits_copy = source_run.name, True
    sweep.selections = number
    sweep.save()


def copy_selected_runs(sweep: Sweep) -> None:
    """Make the copies that `exploit_and_explore` chose. No run trains meanwhile, so it can be redone after a crash."""
    by_name = {sweep_run.name: sweep_run for sweep_run in sweep.runs}
    for sweep_run in sweep.runs:
        if sweep_run.awaits_copy:
            source_run = by_name[sweep_run.copied[sweep.selections]]
            with replacing_run(sweep.folder_of(sweep_run)) as draft:
                fork(Run.open(sweep.folder_of(source_run)), "newest", draft)
            sweep_run.seed, sweep_run.error, sweep_run.awaits_copy = source_run.seed, "", False
            sweep.save()


def _score(sweep_run: SweepRun) -> float:
    return -math.inf if sweep_run.score is None else sweep_run.score
