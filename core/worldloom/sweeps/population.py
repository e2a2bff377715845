"""Population-based training: after a round, the weakest runs become copies of the strongest, with perturbed values."""

import math
from random import Random

from worldloom.runs import Run, fork
from worldloom.sweeps.folder import Sweep
from worldloom.sweeps.plan import Member
from worldloom.sweeps.swapping import swapped_in
from worldloom.universe import check

_SHARE = 0.25
"""The fraction of the population that counts as strong, and the fraction that counts as weak."""


def select(sweep: Sweep) -> None:
    """Choose a strong run for each weak one to copy, and perturb its values.

    A run that failed counts as weak, and one that ties with the strong is left alone.
    """
    plan, pack, number = sweep.plan, sweep.pack, sweep.selections + 1
    chance, count = Random(f"{plan.first_seed}/{number}"), math.ceil(_SHARE * len(sweep.members))
    ranked = sorted((member for member in sweep.members if member.score is not None), key=_score, reverse=True)
    strong, failed = ranked[:count], [member for member in sweep.members if member.score is None]
    for member in [*ranked[count:][-count:], *failed] if strong else ():
        if _score(model := chance.choice(strong)) > _score(member):
            values = tuple(axis.nudged(value, chance) for axis, value in zip(plan.axes, model.values, strict=True))
            member.values = values if check(pack, plan.overrides(values)).universe else model.values
            member.copied[number], member.awaits_copy = model.name, True
    sweep.selections = number
    sweep.save()


def make_copies(sweep: Sweep) -> None:
    """Make the copies that `exploit_and_explore` chose. No run trains meanwhile, so it can be redone after a crash."""
    by_name = {member.name: member for member in sweep.members}
    for member in sweep.members:
        if member.awaits_copy:
            model = by_name[member.copied[sweep.selections]]
            with swapped_in(sweep.folder_of(member)) as draft:
                fork(Run.open(sweep.folder_of(model)), "newest", draft)
            member.seed, member.error, member.awaits_copy = model.seed, "", False
            sweep.save()


def _score(member: Member) -> float:
    return -math.inf if member.score is None else member.score
