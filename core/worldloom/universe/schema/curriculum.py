"""The `curriculum` section of training.yaml: the length of an episode, and the stages that training goes through."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from worldloom.universe.schema.base import (
    Cosmetic,
    Count,
    Fraction,
    LenientSection,
    Name,
    NonNegative,
    Number,
    Prose,
    Section,
    infer_types,
    schema_error,
)
from worldloom.universe.schema.markers import TypicalRange, UsedIf, used_with

MilestoneMetric = Literal["survival", "success", "return", "entropy", "steps", "episodes", "kept"]
CurriculumType = Literal["static", "adversarial", "staged"]

MAX_STAGES = 32
_FRACTION_METRICS = ("survival", "success", "entropy", "kept")
_ADVERSARIAL_KEYS = ("survival_advance_threshold", "survival_retreat_threshold", "entropy_gate", "min_steps_at_stage")
_FOR_METERS = UsedIf(lambda _, pack: pack.kind.has_meters)
_FOR_ADVERSARIAL = used_with("kind", "adversarial")


class Milestone(Section):
    """A condition on a training metric, for advancing from a stage or retreating from it."""

    metric: MilestoneMetric
    """Of recent episodes: their mean length as a share of the lifespan (`survival`), the share that lived it out
    (`success`), or their mean `return`. Or the policy's `entropy` as a share of the most possible, or the `steps`
    or `episodes` spent at this stage. Or `kept`: the lowest success that an evaluation finds at any earlier stage."""
    above: Number | None = None
    """It holds when the metric is above this."""
    below: Number | None = None
    """It holds when the metric is below this."""

    @model_validator(mode="after")
    def _check_threshold(self) -> Self:
        if (self.above is None) == (self.below is None):
            raise schema_error("a condition needs either `above` or `below`", "give exactly one of them")
        if self.metric in _FRACTION_METRICS and self.above is not None and self.above >= 1:
            raise schema_error(f"{self.metric} is never above 1", "it is a share, so 70% is 0.7", "above")
        return self


Milestones = Annotated[list[Milestone], Field(max_length=20)]


class Stage(Section):
    """One stage of a curriculum. It may change any value that leaves the observation and the actions as they are."""

    name: Annotated[Name | None, Cosmetic] = None
    """What it is called. By default, its number."""
    difficulty: Annotated[NonNegative, TypicalRange(0, 2), _FOR_METERS] = 1.0
    """The factor on every meter's depletion."""
    overrides: dict[str, Any] = Field(default={}, max_length=100)
    """Values that differ from the pack's, each under its address, such as `bars.bars.energy.initial: 0.5`."""
    advance: Milestones = []
    """The next stage begins when all of these hold. With none, only the user can end this one."""
    retreat: Milestones = []
    """The stage before returns when all of these hold."""
    description: Prose = None

    def explicit_settings(self) -> dict[str, Any]:
        return super().explicit_settings() | {"overrides": infer_types(self.overrides)}

    def override_strings(self) -> list[str]:
        """Return the overrides as `address=value` strings, as `--set` takes them."""
        return [f"{address}={json.dumps(value, ensure_ascii=False)}" for address, value in self.overrides.items()]


class Curriculum(LenientSection):
    """The length of a life, and how the world changes during training."""

    max_steps_per_episode: Annotated[Count, _FOR_METERS] = 500
    """The lifespan: an agent that lives this many steps retires."""
    type: CurriculumType | None = None
    """By default `staged` if there are `stages`, `adversarial` if any of its four settings is given, else `static`."""
    difficulty: Annotated[NonNegative, TypicalRange(0, 2), _FOR_METERS, used_with("kind", "static")] = 1.0
    """The factor on every meter's depletion while training with a `static` curriculum."""
    stages: Annotated[list[Stage], used_with("kind", "staged")] = Field(default=[], max_length=MAX_STAGES)
    """The stages of a `staged` curriculum, in order."""
    survival_advance_threshold: Annotated[Fraction | None, _FOR_ADVERSARIAL] = None
    """An `adversarial` curriculum advances when recent episodes outlast this share of the lifespan. By default, 0.7."""
    survival_retreat_threshold: Annotated[Fraction | None, _FOR_ADVERSARIAL] = None
    """An `adversarial` curriculum goes back when they last less than this share. By default, 3/7 of the other."""
    entropy_gate: Annotated[Fraction | None, _FOR_ADVERSARIAL] = None
    """An `adversarial` curriculum advances only while the policy's entropy, as a share of the most, is below this."""
    min_steps_at_stage: Annotated[Count | None, used_with("kind", "adversarial", "staged")] = None
    """Steps, summed over the worlds, to spend at a stage before it can change."""

    @property
    def kind(self) -> CurriculumType:
        """The curriculum's `type`, inferred from its other keys if it is left out."""
        is_adversarial = any(getattr(self, key) is not None for key in _ADVERSARIAL_KEYS)
        return self.type or ("staged" if self.stages else "adversarial" if is_adversarial else "static")

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        advance, retreat = self.survival_advance_threshold, self.survival_retreat_threshold
        if advance is not None and retreat is not None and advance <= retreat:
            message = f"the advance threshold, {advance:g}, must be above the retreat threshold, {retreat:g}"
            raise schema_error(message, "raise it, or lower survival_retreat_threshold", "survival_advance_threshold")
        if self.type == "staged" and not self.stages:
            raise schema_error("a staged curriculum needs `stages`", "add them beside `type`", "type")
        return self
