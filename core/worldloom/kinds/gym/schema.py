"""gym.yaml: which Gymnasium environment a pack stands for."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from worldloom.universe.schema.base import Count, File, Name, Positive, YamlBool, schema_error
from worldloom.universe.schema.brain import BrainFile
from worldloom.universe.schema.reward import RewardFile
from worldloom.universe.schema.training import TrainingFile

Termination = Literal["failure", "success", "by_reward"]

_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_DECIMAL = re.compile(r"[-+]?([0-9]{1,18}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_BOOLEAN_WORDS = ("true", "false", "yes", "no", "on", "off")
_WORD = re.compile(r"[\w-]{1,200}")


def _reject_module_prefix(name: str) -> str:
    if ":" in name:
        hint = "a pack never runs code; give the id alone, and name the module in WORLDLOOM_GYM_MODULES"
        raise schema_error(f'"{name}" would import a module', hint)
    return name


def _safe_argument(value: Any) -> Any:
    """Convert an argument to its type. Text is limited to one word, so that it cannot be a path, a URL or code."""
    match value:
        case dict():
            return {_require_word(key): _safe_argument(member) for key, member in value.items()}
        case list():
            return [_safe_argument(member) for member in value]
        case str() if value.lower() in _BOOLEAN_WORDS:  # quoted or not, as a stage's overrides arrive quoted
            return YamlBool(value).truth
        case str() if _INTEGER.fullmatch(value):
            return int(value)
        case str() if _DECIMAL.fullmatch(value):
            return float(value)
        case str():
            return _require_word(value)
    return value


def _require_word(text: str) -> str:
    if not _WORD.fullmatch(text):
        hint = "a pack cannot hand paths or code to an environment; register it with this argument in your own module"
        raise schema_error(f'"{text[:80]}" is not a number or a single word', hint)
    return str(text)


class GymFile(File):
    """The Gymnasium environment."""

    strict_keys = True

    id: Annotated[Name, AfterValidator(_reject_module_prefix)]
    """The id under which Gymnasium knows it, such as `CartPole-v1`."""
    arguments: dict[Name, Annotated[Any, AfterValidator(_safe_argument)]] = Field(default={}, max_length=100)
    """Keyword arguments for it: numbers, true or false, single words, and lists or mappings of those."""
    lifespan: Count | None = None
    """Steps after which an episode is cut short. By default the environment's own time limit. With neither,
    an episode ends by itself, or is reported as cut off after 100,000 steps."""
    termination: Termination | None = None
    """What it means when the environment ends an episode. `by_reward` is a success if the last reward is above 0.
    Known for Gymnasium's own environments, and `by_reward` for others."""
    action_limit: Positive = 1.0
    """How far from 0, or from its other bound, a continuous action may go on a side that has no bound."""
    action_masks: bool = True
    """Whether to obey the mask in the environment's `info`, its `action_masks()` or its observation."""
    sensitive_inputs: bool = True
    """Whether the network reads every input, however little it varies. Otherwise it skips those whose bounds are
    equal, and takes changes far below 0.01 for noise."""


@dataclass(frozen=True)
class GymPack:
    """A Gymnasium pack's parsed files, each in the field named after it. An absent file has its defaults."""

    gym: GymFile
    drive_as_code: RewardFile
    training: TrainingFile
    brain: BrainFile
