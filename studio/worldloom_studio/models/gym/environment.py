"""The environments that a Gymnasium pack can name, and the arguments that they take."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from pydantic import ValidationError

from worldloom.kinds.gym import kind
from worldloom.kinds.gym.schema import GymFile
from worldloom.universe import PackSource, Universe, editing
from worldloom.universe.editing.yaml_format import to_raw
from worldloom.universe.relevance.settings import fill_defaults, relevant_value_keys
from worldloom_studio.models.design.curriculum.stages import STAGES
from worldloom_studio.models.formatting import join_truncated
from worldloom_studio.models.workspace.document import Document

if TYPE_CHECKING:
    from worldloom.kinds.gym.compiler import GymUniverse

GYM = ("gym",)
ARGUMENTS = (*GYM, "arguments")


def time_limits() -> dict[str, int | None]:
    """Return the time limit of every environment that Gymnasium knows, by id."""
    from worldloom.kinds.gym import registry

    specs = registry.registered_specs()
    return {name: specs[name].max_episode_steps for name in sorted(specs, key=str.casefold)}


def compiled_gym_universe(universe: Universe | None, pack: Any) -> "GymUniverse | None":
    """Return the last universe that compiled, if it is of the environment that the draft names."""
    if universe is None or universe.source.kind is not kind.GYM:
        return None
    own = cast("GymUniverse", universe)
    return own if own.pack.gym.id == pack.gym.id else None


def effective_pack(pack: Any, last_compiled: Universe | None) -> Any:
    """Return the pack with the environment's own `lifespan` and `termination`, where it gives none."""
    if (universe := compiled_gym_universe(last_compiled, pack)) is None:
        return pack
    lifespan = pack.gym.lifespan or universe.spec.max_episode_steps
    termination = pack.gym.termination or universe.termination
    return replace(pack, gym=fill_defaults(pack.gym, lifespan=lifespan, termination=termination))


def relevant_keys(pack: Any, universe: "GymUniverse | None") -> tuple[str, ...]:
    """Return the keys that the form shows. `action_limit` is relevant only to unbounded actions."""
    is_bounded = getattr(universe and universe.action_space, "is_bounded", lambda: True)()
    is_inactive = is_bounded and "action_limit" not in pack.gym.model_fields_set
    return relevant_value_keys(pack, pack.gym, ("format", "id", "action_limit") if is_inactive else ("format", "id"))


def describe_actions(universe: Universe, limit: int) -> str:
    spec = universe.action_spec
    return join_truncated(spec.listing(), limit, "\n" if spec.shape else ", ")


def set_environment(document: Document, name: str) -> None:
    """Change the environment, and remove the old one's arguments from the pack and its stages."""
    stages = document.draft.pack.training.curriculum.stages
    stale = [
        (*STAGES, index, "overrides", address)
        for index, stage in enumerate(stages)
        for address in stage.overrides
        if address.split(".")[:2] == list(ARGUMENTS)
    ]

    def edit(source: PackSource) -> PackSource:
        for path in (ARGUMENTS, *stale):
            source = editing.remove(source, path)
        return editing.put(source, (*GYM, "id"), name)

    if name != document.draft.pack.gym.id:
        document.apply_edit("change the environment", edit, (*GYM, "id"))


def default_arguments(universe: "GymUniverse | None") -> dict[str, Any]:
    """Return the arguments that a pack may give the environment, each with its default."""
    if universe is None:
        return {}
    from worldloom.kinds.gym import registry

    defaults = {
        name: universe.spec.kwargs.get(name, parameter.default)
        for name, parameter in registry.parameters(universe.spec).items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    return {name: value for name, value in defaults.items() if _can_be_written(name, value)}


def default_overrides(pack: Any, last_compiled: Universe | None) -> dict[str, Any]:
    """Return the environment's arguments by the address at which a stage overrides them, each with its default."""
    defaults = default_arguments(compiled_gym_universe(last_compiled, pack))
    return {".".join((*ARGUMENTS, name)): value for name, value in defaults.items()}


def _can_be_written(name: str, value: Any) -> bool:
    if not isinstance(value, bool | int | float | str | list | tuple):
        return False
    try:
        read = GymFile(id="any", arguments={name: to_raw(value)}).arguments[name]
    except ValidationError:
        return False
    return isinstance(read, str) == isinstance(value, str)  # infinity would come back as a word
