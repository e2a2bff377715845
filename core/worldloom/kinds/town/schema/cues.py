"""cues.yaml: outward signs of the state of the meters."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from worldloom.universe.schema.base import Cosmetic, File, Fraction, LenientSection, MeterName, Name, Prose, Section


class Condition(LenientSection):
    """A test of one meter."""

    meter: MeterName
    """The meter that is tested."""
    operator: Literal["<", "<=", ">", ">=", "==", "!="]
    """How the meter is compared with `threshold`. Put it in quotes."""
    threshold: Fraction
    """What the meter is compared with."""


class Cue(Section):
    cue_id: Name
    """Its name among the inputs."""
    name: Annotated[Name | None, Cosmetic] = None
    """What is drawn over the agent. By default, the `cue_id`."""
    category: Prose = None
    visibility: Prose = None
    description: Prose = None
    teaching_note: Prose = None
    strategic_value: Prose = None


class SimpleCue(Cue):
    """A sign that shows while one condition holds."""

    condition: Condition


class CompoundCue(Cue):
    """A sign that shows while all, or any, of several conditions hold."""

    conditions: Annotated[list[Condition], Field(min_length=1, max_length=100)]
    """The tests of the meters."""
    logic: Literal["all_of", "any_of"] = "all_of"
    """Whether all of the conditions must hold, or any one."""


class VisualCue(LenientSection):
    """A label that is drawn while the meter is in a range. A meter's ranges must tile 0 to 1."""

    range: tuple[Fraction, Fraction]
    """The lowest and highest value of the meter at which it shows."""
    label: Name
    """What is drawn over the agent."""
    icon: Prose = None
    observable_effects: Prose = None


class CuesFile(File):
    """Outward signs of the state of the meters. They are drawn over the agent, and the field `cues` observes them."""

    strict_keys: ClassVar[bool] = True

    simple_cues: list[SimpleCue] = Field(default=[], max_length=1000)
    compound_cues: list[CompoundCue] = Field(default=[], max_length=1000)
    visual_cues: dict[MeterName, Annotated[list[VisualCue], Field(max_length=100)]] = {}
    """For each meter, the labels that show as it falls and rises."""
    derived_cues: Prose = None
    behavioral_cues: Prose = None
    cue_reliability: Prose = None
    training_strategy: Prose = None
    teaching_value: Prose = None
    game_design_insights: Prose = None
    implementation_phases: Prose = None
    future_extensions: Prose = None
    current_status: Prose = None
    next_steps: Prose = None
