"""`architecture.encoder` in brain.yaml: the name of a plug-in encoder, and the arguments that the plug-in declares."""

from contextlib import suppress
from typing import Annotated, Any, ClassVar

from pydantic import PrivateAttr, SerializeAsAny, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator

from worldloom.errors import WorldloomError
from worldloom.plugins import installed_plugins, load_plugin, wrong_group_hint
from worldloom.universe.diagnostics import suggest
from worldloom.universe.schema.base import Cosmetic, Name, Section, infer_types
from worldloom.universe.schema.markers import Advanced


class EncoderChoice(Section):
    """A plug-in's module that reads the whole observation, in place of the network's own encoders. The arguments that
    the plug-in declares go beside `type`."""

    strict_keys: ClassVar[bool] = False
    has_plugin_keys: ClassVar[bool] = True

    type: Name
    """The name of the plug-in's entry point in `worldloom.encoders`."""
    package: Annotated[Name | None, Cosmetic, Advanced] = None
    """The package that a reader who lacks the plug-in is told to install. A run notes it by itself."""

    _written: dict[str, Any] = PrivateAttr(default_factory=dict)

    @property
    def as_written(self) -> dict[str, Any]:
        """The name and the arguments that the text gives, which are the same with or without the plug-in."""
        return self._written

    def load(self) -> Any:
        """Return the plug-in's class. Raises WorldloomError if it is not installed, or is broken."""
        if self.type not in (installed := installed_plugins("encoders")):
            package = f"the package {self.package}" if self.package else "the package that provides it"
            advice = wrong_group_hint("encoders", self.type) or f"install {package}, beside Worldloom"
            hint = suggest(self.type, installed, advice)
            raise WorldloomError(f'the encoder "{self.type}" is a plug-in that is not installed\nhint: {hint}')
        encoder = load_plugin("encoders", self.type)
        schema = getattr(encoder, "settings_type", EncoderSettings)
        if not (callable(encoder) and isinstance(schema, type) and issubclass(schema, EncoderSettings)):
            raise WorldloomError(
                f'the plug-in "{self.type}" is not an encoder\n'
                "hint: name a torch.nn.Module's class, whose `settings_type`, if any, is a subclass of EncoderSettings"
            )
        return encoder


class EncoderSettings(EncoderChoice):
    """The arguments of a plug-in encoder. A subclass has a field for each, with a docstring below it as its help."""

    strict_keys: ClassVar[bool] = True


def _validate_by_plugin(data: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    """Validate the arguments by the plug-in's schema. Without it they go unchecked, so that its runs still open."""
    if not isinstance(data, dict):
        return validate(data)
    choice = validate({key: data.get(key) for key in EncoderChoice.model_fields})
    with suppress(WorldloomError):
        schema: type[EncoderSettings] = getattr(choice.load(), "settings_type", EncoderSettings)
        package = installed_plugins("encoders")[choice.type].dist
        choice = schema.model_validate(data, context=info.context)
        choice = choice.model_copy(update={"package": package.name} if package else None)
    choice._written = infer_types({key: value for key, value in data.items() if value is not None and key != "package"})
    return choice


AnyEncoder = Annotated[SerializeAsAny[EncoderChoice], WrapValidator(_validate_by_plugin)]
