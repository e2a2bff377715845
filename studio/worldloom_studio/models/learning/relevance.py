"""Tell the settings that training would read from those that it would ignore, without loading the learners."""

from typing import Any, get_args

from worldloom.universe.schema.base import Section
from worldloom.universe.schema.brain import BrainFile, Loss, Lstm, Optimizer
from worldloom.universe.schema.structure import alternatives, describe
from worldloom.universe.schema.training import Training, TrainingFile

LEARNERS: tuple[str, ...] = get_args(alternatives(BrainFile.model_fields["algorithm"].annotation)[0])


def is_read(pack: Any, section: Section, key: str) -> bool:
    """Whether a key of one of the pack's sections counts, given the learner and the section's other keys."""
    learner, architecture = pack.brain.learner, pack.brain.architecture
    match section, key:
        case BrainFile(), "ppo":
            return learner == "ppo"
        case BrainFile(), "q_learning" | "replay":
            return learner == "dqn"
        case Loss(type=kind), "huber_delta":
            return kind == "huber"
        case Lstm(num_layers=1), "dropout":
            return False
        case Optimizer(sgd_momentum=0), "sgd_nesterov":
            return False
        case Training(), "sequence_length":
            return architecture is not None and architecture.type == "recurrent"
        case TrainingFile(), "exploration":
            return pack.drive_as_code.drive_as_code.intrinsic.strategy != "none"
    return _meets_its_help(section, key, learner)


def _meets_its_help(section: Section, key: str, learner: str) -> bool:
    """Help begins by saying when a key counts: "DQN: ", "With `prioritized`: " or "`adam` and `adamw`: "."""
    condition, fields = describe(type(section), key).partition(": ")[0], type(section).model_fields
    names = condition.split("`")[1::2]
    if condition.lower() in LEARNERS:
        return condition.lower() == learner
    if names and names[0] in fields and condition == f"With `{names[0]}`":
        return bool(getattr(section, names[0]))
    types = get_args(fields["type"].annotation) if "type" in fields else ()
    if condition == " and ".join(f"`{name}`" for name in names) and names and set(names) <= set(types):
        return dict(section)["type"] in names
    return True
