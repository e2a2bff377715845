"""A ragdoll's reward: the weight of each term, in the task itself or at one stage."""

from worldloom.universe.findings import Path
from worldloom.universe.ragdoll.ragdoll import TERMS
from worldloom.universe.schema.ragdoll import RagdollPack
from worldloom.universe.schema.structure import describe
from worldloom.universe.schema.task import Weights
from worldloom_studio.models.forms.numbers import Span, read_number
from worldloom_studio.models.learning.stages import STAGES
from worldloom_studio.models.reward.accounts import Account, Knob

_WEIGHTS = ("task", "reward")


def scopes(pack: RagdollPack) -> dict[int | None, str]:
    """Return the label of each scope in which a weight can be set: a stage's number, or None for all stages."""
    curriculum = pack.training.curriculum
    stages = curriculum.stages if curriculum.kind == "staged" else []
    named = {number: f"{number}. {stage.name or 'Stage'}".replace("&", "&&") for number, stage in enumerate(stages, 1)}
    return {None: "Every stage"} | named


def accounts_of(pack: RagdollPack, stage: int | None) -> list[Account]:
    """Return a summary of each reward term, in order. With a `stage`, its slider edits that stage's overrides."""
    stages, found = pack.training.curriculum.stages, []
    for term in TERMS:
        address, weight = ".".join((*_WEIGHTS, term)), getattr(pack.task.reward, term)
        path: Path = (*_WEIGHTS, term)
        note = ""
        if stage:
            own = read_number(str(stages[stage - 1].overrides.get(address)))
            path, note = (*STAGES, stage - 1, "overrides", address), "" if own is None else f" Elsewhere {weight:g}."
            weight = weight if own is None else own
        elif differing := [str(number) for number, each in enumerate(stages, 1) if address in each.overrides]:
            note = f" It differs at stage {', '.join(differing)}."
        knob = Knob("weight", path, weight, Span(0, 1))
        found.append(Account(path, term.capitalize(), describe(Weights, term) + note, (knob,)))
    return found
