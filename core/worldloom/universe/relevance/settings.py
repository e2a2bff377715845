"""Decide which settings training reads and which it ignores, by the `UsedIf` markers on their fields."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from worldloom.universe.kinds import Kind, kind_of_parsed
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.intrinsic import Intrinsic
from worldloom.universe.schema.introspection import is_prose, markers_of, sections_in
from worldloom.universe.schema.learners import LearnerSchema, LearnerSection, learner_schema
from worldloom.universe.schema.markers import UsedIf
from worldloom.universe.universe import Universe

S = TypeVar("S", bound=Section)


@dataclass(frozen=True)
class PackContext:
    """What a `UsedIf` may ask about the rest of the pack."""

    kind: Kind
    learner: type[LearnerSchema]
    """The settings class of the learner that would train."""
    brain: BrainFile
    intrinsic: Intrinsic
    universe: Universe | None = None
    """The compiled pack. A form has none."""

    @classmethod
    def of_universe(cls, universe: Universe, brain: BrainFile) -> Self:
        """Return the context of a compiled pack, were it to train as `brain` says."""
        return cls(universe.source.kind, learner_schema(brain.learner), brain, universe.intrinsic, universe)

    def reads(self, section: Section, key: str) -> bool:
        """Whether training reads a key of one of the pack's sections."""
        if isinstance(section, LearnerSection) and type(section) not in self.learner.sections.values():
            return False
        conditions = _conditions(section, key)
        return all(each.test(section, self) for each in conditions if self.universe or not each.needs_universe)

    def reads_address(self, pack: Any, address: str) -> bool:
        """Whether training reads every key along `file.key.path`, as far as that leads through the pack's sections."""
        stem, *keys = address.split(".")
        section = getattr(pack, stem)
        for key in keys:
            if not isinstance(section, Section) or key not in type(section).model_fields:
                break
            if not self.reads(section, key):
                return False
            section = getattr(section, key)
        return True


def is_relevant(pack: Any, section: Section, key: str) -> bool:
    """Like `PackContext.reads`, for a pack that is parsed but not compiled."""
    if not (_conditions(section, key) or isinstance(section, LearnerSection)):
        return True
    brain, intrinsic = pack.brain, pack.drive_as_code.drive_as_code.intrinsic
    return PackContext(kind_of_parsed(pack), learner_schema(brain.learner), brain, intrinsic).reads(section, key)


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


def _conditions(section: Section, key: str) -> list[UsedIf]:
    return [marker for marker in markers_of(type(section), key) if isinstance(marker, UsedIf)]
