"""The environments that a Gymnasium pack can name, and the arguments that they take."""

from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from worldloom.universe import PackSource, Universe, editing
from worldloom.universe.editing.spelling import as_read
from worldloom.universe.schema.gym import GymFile
from worldloom_studio.models.document import Document

if TYPE_CHECKING:
    from gymnasium.envs.registration import EnvSpec

GYM = ("gym",)
ARGUMENTS = (*GYM, "arguments")


def registered() -> dict[str, "EnvSpec"]:
    from worldloom.universe.gym import registry

    return dict(sorted(registry.known().items(), key=lambda entry: entry[0].casefold()))


def choose(document: Document, name: str) -> None:
    """The arguments of one environment mean nothing to another, so they go, from the stages too."""
    stages = document.draft.pack.training.curriculum.stages
    stale = [
        ("training", "curriculum", "stages", index, "overrides", address)
        for index, stage in enumerate(stages)
        for address in stage.overrides
        if address.split(".")[:2] == list(ARGUMENTS)
    ]

    def edit(source: PackSource) -> PackSource:
        for path in (ARGUMENTS, *stale):
            source = editing.remove(source, path)
        return editing.put(source, (*GYM, "id"), name)

    if name != document.draft.pack.gym.id:
        document.change("change the environment", edit, (*GYM, "id"))


def usual_arguments(universe: Universe | None) -> dict[str, Any]:
    """Those that a pack may give, each with the value that the environment has without it."""
    if universe is None or universe.kind != "gym":
        return {}
    from worldloom.universe.gym import registry
    from worldloom.universe.gym.environment import GymUniverse

    assert isinstance(universe, GymUniverse)
    usual = {
        name: universe.spec.kwargs.get(name, parameter.default)
        for name, parameter in registry.parameters(universe.spec).items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    return {name: value for name, value in usual.items() if _can_be_written(name, value)}


def has_unbounded_actions(universe: Universe | None) -> bool:
    is_bounded = getattr(getattr(universe, "action_space", None), "is_bounded", None)
    return is_bounded is not None and not is_bounded()


def _can_be_written(name: str, value: Any) -> bool:
    if not isinstance(value, bool | int | float | str | list | tuple):
        return False
    try:
        read = GymFile(id="any", arguments={name: as_read(value)}).arguments[name]
    except ValidationError:
        return False
    return isinstance(read, str) == isinstance(value, str)  # infinity would come back as a word
