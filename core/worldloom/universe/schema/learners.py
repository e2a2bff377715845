"""What a learner declares to the pack compiler: its sections of brain.yaml, and which settings it reads."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from worldloom.errors import WorldloomError
from worldloom.learners import learner_names, load_learner
from worldloom.plugins import wrong_group_hint
from worldloom.universe.diagnostics import join_names, suggest
from worldloom.universe.schema.base import Section


class LearnerSection(Section):
    """A learner's own section of brain.yaml. A key that is left at None takes the learner's tuned default."""

    implies_algorithm: ClassVar[str | None] = None
    """The learner of a pack that gives this section and no `algorithm`."""


class LearnerSchema(BaseModel):
    """The part of `LearnerSettings` that compiling a pack needs."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    sections: ClassVar[dict[str, type[LearnerSection]]] = {}
    """Its sections of brain.yaml by key. Each key of a section sets the field of that name. A subclass adds to them."""
    fixed_fields: ClassVar[tuple[str, ...]] = ("worlds", "network", "sequence_length")
    """The fields that a running learner cannot change, because they size a network or a buffer."""
    derived_fields: ClassVar[tuple[str, ...]] = ()
    """The fields whose defaults follow the worlds and the batch size, but which a run keeps when those change."""
    unused_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that all learners have, but that this one never reads."""
    scored_by_evaluation: ClassVar[bool] = False
    """Whether its training episodes explore too much to tell how well it plays."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.sections = {
            key: section for base in reversed(cls.__mro__) for key, section in vars(base).get("sections", {}).items()
        }

    @classmethod
    def reads(cls, field: str) -> bool:
        """Whether the learner has a setting of that name, and reads it."""
        return field in cls.model_fields and field not in cls.unused_fields

    @classmethod
    def section_values(cls, brain: Section) -> dict[str, Any]:
        """Return the values in the learner's sections of brain.yaml, by field, without those left to its defaults."""
        given = (getattr(brain, key, None) or section() for key, section in cls.sections.items())
        return {field: value for section in given for field, value in section if value is not None}

    @classmethod
    def addresses_of(cls, fields: tuple[str, ...]) -> dict[str, str]:
        """Return those of the fields that its sections can set, by address, such as `brain.ppo.horizon`."""
        return {
            f"brain.{key}.{field}": field
            for key, section in cls.sections.items()
            for field in fields
            if field in section.model_fields
        }


def learner_schema(name: str) -> type[LearnerSchema]:
    """Import a learner's settings class. Raises WorldloomError if it is not installed, or is wrongly declared."""
    require_learner(name)
    target = load_learner(name)
    schema = getattr(target, "settings_type", target)
    if not (isinstance(schema, type) and issubclass(schema, LearnerSchema)):
        raise _declaration_error(name, "its entry point names neither a Learner nor a LearnerSettings")
    for key, section in schema.sections.items():
        if not (isinstance(section, type) and issubclass(section, LearnerSection)):
            raise _declaration_error(name, f"its section {key} is not a subclass of LearnerSection")
        for field, info in section.model_fields.items():
            if info.is_required():
                raise _declaration_error(name, f"{key}.{field} has no default; None leaves it to the settings")
            if field not in schema.model_fields:
                raise _declaration_error(name, f"{key}.{field} sets nothing, as {schema.__name__} has no such field")
    return schema


def require_learner(name: str) -> None:
    """Raise WorldloomError unless a learner of that name is built in or installed."""
    if name not in (names := learner_names()):
        hint = suggest(name, names, f"The learners are {join_names(names)}. {install_hint(name)}")
        raise WorldloomError(f'there is no learner "{name}"\nhint: {hint}')


def install_hint(name: str) -> str:
    if name in learner_names():
        return f'The learner "{name}" does not list such a section in the `sections` of its `settings_type`.'
    missing = f'If "{name[:80]}" is a plug-in\'s learner, install the package that provides it.'
    return wrong_group_hint("learners", name) or missing


def _declaration_error(name: str, problem: str) -> WorldloomError:
    return WorldloomError(f"the plug-in {name} cannot be used: {problem}\nhint: correct, update or uninstall it")
