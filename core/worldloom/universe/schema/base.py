"""The base classes and field types that every file's schema is built from.

Scalars reach the schema as the text that the user typed, so `id: 010` stays "010" and `1e-4` is a number.
"""

import re
import unicodedata
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from worldloom.universe import limits
from worldloom.universe.schema.markers import Advanced, TypicalRange, ValueRole

PACK_FORMAT_VERSION = 1
"""The newest version of the pack format. It goes up when a release would misread a pack written for the next."""

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


class YamlBool(str):
    """Unquoted text, such as `no` or `on`, that YAML reads as true or false."""

    @property
    def truth(self) -> bool:
        return self.lower() in ("true", "yes", "on")


class Cosmetic:
    """Marks a field that cannot change how a universe plays or trains, and so stays out of its hash."""


class Unordered:
    """Marks a list of names whose order means nothing, and so stays out of the hash."""


def schema_error(message: str, hint: str, *at: str | int, code: str = "BAD_VALUE") -> PydanticCustomError:
    """Return the error for a validator to raise. `at` is the path from the validated mapping to the bad value."""
    return PydanticCustomError("pack", "{message}", {"message": message, "hint": hint, "at": at, "code": code})


class Section(BaseModel):
    """A mapping in a pack. An unknown key in it is an error, and a key with no value counts as absent.

    The docstring below a key is its help in editors, forms and the manual's YAML keys page.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    strict_keys: ClassVar[bool] = True
    has_plugin_keys: ClassVar[bool] = False
    """Whether a plug-in adds keys to those of the class."""
    retired_keys: ClassVar[dict[str, str]] = {}
    """Keys that are errors even in a lenient mapping, each with its hint."""

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        if info.context is not None:
            info.context.append((data, cls))
        return {key: value for key, value in data.items() if value is not None}

    def explicit_settings(self) -> dict[str, Any]:
        """Return the settings that the pack gives explicitly, for its hash. Equivalent spellings are normalised."""
        return {key: getattr(self, key) for key in self.model_fields_set}


class LenientSection(Section):
    """A mapping in which an unknown key is only a warning."""

    strict_keys: ClassVar[bool] = False


def _reject_boolean(value: Any) -> Any:
    if isinstance(value, YamlBool):
        raise schema_error(f"YAML reads {value} as true or false, not as a name", f'put it in quotes: "{value}"')
    return value


def _normalise_name(text: str) -> str:
    if not text.strip():
        raise schema_error("a name cannot be empty", "give it a name")
    if any(unicodedata.category(character) == "Cc" for character in text.strip()):
        raise schema_error("a name cannot hold a line break or a control character", "write it on one line")
    return unicodedata.normalize("NFC", text.strip())


def _int_from_exponent(value: Any) -> Any:
    """Convert text such as `1e6` to an int."""
    if isinstance(value, str) and "e" in value.lower() and _NUMBER.fullmatch(value) and float(value).is_integer():
        return int(float(value))
    return value


def infer_types(value: Any) -> Any:
    """Convert raw scalars to floats and booleans where they look like them, for values that have no schema."""
    match value:
        case dict():
            return {key: infer_types(member) for key, member in value.items()}
        case list():
            return [infer_types(member) for member in value]
        case YamlBool():
            return value.truth
        case str() if _NUMBER.fullmatch(value):
            return float(value)
    return value


class Reference(str):
    """A name that must be declared elsewhere in the pack. The resolver finds these by their type."""

    kind: ClassVar[str]

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls._from_text, handler.generate_schema(Name))

    @classmethod
    def _from_text(cls, text: str) -> Self:
        return cls(text)


class MeterName(Reference):
    kind = "meter"


class AffordanceName(Reference):
    kind = "affordance"


class ModifierName(Reference):
    kind = "modifier"


class VariableName(Reference):
    kind = "variable"


class ActionName(Reference):
    kind = "action"


_TEXT = WithJsonSchema({"type": ["string", "number"]})

Name = Annotated[str, Field(max_length=200), BeforeValidator(_reject_boolean), AfterValidator(_normalise_name), _TEXT]
Prose = Annotated[Any, Cosmetic]
Color = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$"), ValueRole.COLOR]
Icon = Annotated[Name, ValueRole.ICON]

Number = Annotated[float, Field(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]
Positive = Annotated[float, Field(gt=0, le=limits.MAGNITUDE)]
NonNegative = Annotated[float, Field(ge=0, le=limits.MAGNITUDE)]
Depletion = Annotated[NonNegative, TypicalRange(0, 0.05)]
Fraction = Annotated[float, Field(ge=0, le=1)]
OpenFraction = Annotated[float, Field(gt=0, lt=1)]
FractionBelowOne = Annotated[float, Field(ge=0, lt=1)]
FractionAboveZero = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=1, le=int(limits.MAGNITUDE)), BeforeValidator(_int_from_exponent)]
Index = Annotated[int, Field(ge=0, le=int(limits.MAGNITUDE))]
Hour = Annotated[int, Field(ge=0, le=23)]
Coordinate = Annotated[float, Field(ge=-limits.COORDINATE, le=limits.COORDINATE)]


class File(LenientSection):
    """The top level of a file."""

    format: Annotated[int, Field(ge=1, le=PACK_FORMAT_VERSION), Cosmetic, Advanced] = 1
    """The version of the pack format that the file is written in. A later one than Worldloom knows is refused."""
    version: Prose = None
    description: Prose = None
    status: Prose = None
    notes: Prose = None

    @classmethod
    def extended_for(cls, data: Any) -> type[Self]:
        """Return the schema for a file with this raw content, with the sections of the plug-ins that it mentions.

        Raises WorldloomError if one of those cannot be loaded.
        """
        return cls

    @classmethod
    def plugin_hint(cls, key: str, value: Any) -> str | None:
        """Return what to install, if an unknown key or a bad value at the top level may belong to a plug-in."""
        return None
