"""Decide which settings training reads and which it ignores, without importing the learners."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any, TypeVar, get_args

from worldloom.plugins import installed_plugins
from worldloom.universe.kinds import kind_of_parsed
from worldloom.universe.relevance.search import is_search_key_relevant
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.brain import Architecture, BrainFile, Dueling, Loss, Lstm, Optimizer, Ppo
from worldloom.universe.schema.curriculum import Curriculum, Stage
from worldloom.universe.schema.intrinsic import Intrinsic
from worldloom.universe.schema.introspection import is_prose, key_help, sections_in, union_members
from worldloom.universe.schema.learners import ALGORITHMS, SEARCH_ALGORITHMS
from worldloom.universe.schema.search import Search
from worldloom.universe.schema.training import Training, TrainingFile

S = TypeVar("S", bound=Section)

_INTRINSIC_STRATEGIES = {
    "rnd_config": ("rnd", "adaptive_rnd"),
    "icm_config": ("icm",),
    "count_config": ("count_based",),
    "adaptive_config": ("adaptive_rnd",),
}


def is_relevant(pack: Any, section: Section, key: str) -> bool:
    """Whether training reads a key of one of the pack's sections, given the learner and the other settings."""
    learner, architecture = pack.brain.learner, pack.brain.architecture
    match section, key:
        case BrainFile(), _ if learner in installed_plugins("learners"):
            return key != "search"  # Only the plug-in knows which sections it reads.
        case BrainFile(), "ppo":
            return learner == "ppo"
        case BrainFile(), "q_learning":
            return learner == "dqn"
        case BrainFile(), "replay":
            return learner != "ppo"
        case BrainFile(), "search" | "loss":
            return (learner in SEARCH_ALGORITHMS) == (key == "search")
        case Search(), _:
            return is_search_key_relevant(key, learner, pack.brain.search, kind_of_parsed(pack))
        case Architecture(type=kind), _:
            return key in ("type", kind)
        case Dueling(shared_layers=[]), "activation" | "dropout" | "layer_norm":
            return False
        case Ppo(), "mirror_weight":
            return all(map(kind_of_parsed(pack).may_have, ("continuous_actions", "symmetries")))
        case Ppo(), "initial_spread" | "least_spread":
            return kind_of_parsed(pack).may_have("continuous_actions")
        case Loss(type=kind), "huber_delta":
            return kind == "huber"
        case Lstm(num_layers=1), "dropout":
            return False
        case Optimizer(sgd_momentum=0), "sgd_nesterov":
            return False
        case Training(), "sequence_length":
            return architecture is not None and architecture.type == "recurrent"
        case Curriculum() | Stage(), "difficulty" | "max_steps_per_episode" if not kind_of_parsed(pack).has_meters:
            return False
        case Curriculum(kind="static"), "min_steps_at_stage":
            return False
        case Intrinsic(strategy=strategy), _ if key in _INTRINSIC_STRATEGIES:
            return strategy in _INTRINSIC_STRATEGIES[key]
        case TrainingFile(), "exploration":
            return pack.drive_as_code.drive_as_code.intrinsic.strategy != "none"
    return section.is_used(key) and _condition_from_help(type(section), key)(section, learner)


def is_address_relevant(pack: Any, address: str) -> bool:
    """Whether training reads every key along `file.key.path`, as far as that leads through sections."""
    stem, *keys = address.split(".")
    section = getattr(pack, stem)
    for key in keys:
        if not isinstance(section, Section) or key not in type(section).model_fields:
            break
        if not is_relevant(pack, section, key):
            return False
        section = getattr(section, key)
    return True


def relevant_value_keys(pack: Any, section: Section, exclude: Collection[str] = ()) -> tuple[str, ...]:
    """Return the keys of a section that training reads and that hold neither prose nor nested sections."""
    kind = type(section)
    return tuple(
        key
        for key, field in kind.model_fields.items()
        if not (key in exclude or is_prose(kind, key) or sections_in(field.annotation))
        and is_relevant(pack, section, key)
    )


def fill_defaults(section: S, **values: Any) -> S:
    """Return a copy of a section with `values` filled in as defaults, which do not join its `model_fields_set`."""
    return type(section).model_construct(section.model_fields_set, **dict(section) | values)


@cache
def _condition_from_help(section: type[Section], key: str) -> Callable[[Any, str], bool]:
    """Return a predicate on the section and the learner that says whether a key is read.

    It is taken from the opening words of the key's help: "DQN: ", "With `prioritized`: " or "`adam` and `adamw`: ".
    """
    opening, fields = key_help(section, key).partition(": ")[0], section.model_fields
    names = opening.split("`")[1::2]
    if opening.lower() in ALGORITHMS:
        return lambda _, learner: learner == opening.lower()
    if names and names[0] in fields and opening == f"With `{names[0]}`":
        return lambda owner, _: bool(getattr(owner, names[0]))
    tag = fields.get("type") or fields.get("kind")
    types = {choice for kind in union_members(tag.annotation) for choice in get_args(kind)} if tag else set()
    if names and set(names) <= types and opening == " and ".join(f"`{name}`" for name in names):
        return lambda owner, _: (getattr(owner, "kind", None) or owner.type) in names
    return lambda *_: True
