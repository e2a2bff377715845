"""A ragdoll's reward: the weight of each term, in the task itself or at one stage."""

from worldloom.kinds.ragdoll.schema.pack import RagdollPack
from worldloom.kinds.ragdoll.schema.task import Weights
from worldloom.kinds.ragdoll.universe import REWARD_TERMS
from worldloom.universe.findings import PackPath
from worldloom.universe.schema.introspection import key_help
from worldloom_studio.models.design.curriculum.stages import STAGES
from worldloom_studio.models.design.reward.summaries import RewardSlider, RewardSummary
from worldloom_studio.models.forms.numbers import NumberRange, parse_number

_WEIGHTS = ("task", "reward")


def stage_choices(pack: RagdollPack) -> dict[int | None, str]:
    """Return the label of each scope in which a weight can be set: a stage's number, or None for all stages."""
    curriculum = pack.training.curriculum
    stages = curriculum.stages if curriculum.kind == "staged" else []
    named = {number: f"{number}. {stage.name or 'Stage'}".replace("&", "&&") for number, stage in enumerate(stages, 1)}
    return {None: "Every stage"} | named


def weight_summaries(pack: RagdollPack, stage: int | None) -> list[RewardSummary]:
    """Return a summary of each reward term, in order. With a `stage`, its slider edits that stage's overrides."""
    stages, found = pack.training.curriculum.stages, []
    for term in REWARD_TERMS:
        address, weight = ".".join((*_WEIGHTS, term)), getattr(pack.task.reward, term)
        path: PackPath = (*_WEIGHTS, term)
        note = ""
        if stage:
            own = parse_number(str(stages[stage - 1].overrides.get(address)))
            path, note = (*STAGES, stage - 1, "overrides", address), "" if own is None else f" Elsewhere {weight:g}."
            weight = weight if own is None else own
        elif differing := [str(number) for number, each in enumerate(stages, 1) if address in each.overrides]:
            note = f" It differs at stage {', '.join(differing)}."
        slider = RewardSlider("weight", path, weight, NumberRange(0, 1))
        found.append(RewardSummary(path, term.capitalize(), key_help(Weights, term) + note, (slider,)))
    return found
