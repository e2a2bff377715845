"""The `environment` section of training.yaml: switches on the town's rules."""

from typing import Annotated, Any, Literal

from pydantic import Field

from worldloom.universe.schema.base import AffordanceName, Section, Unordered
from worldloom.universe.schema.markers import UsedIf


def _has_local_view(environment: "Environment", pack: Any) -> bool:
    fields = pack.universe.observation.fields
    return environment.partial_observability or any(field.name == "local_view" for field in fields)


class Environment(Section):
    """Switches on the town's rules."""

    partial_observability: bool = False
    """Show the agent only the cells within `vision_range`. For 2-D and 3-D grids."""
    vision_range: Annotated[int, Field(ge=0, le=500), UsedIf(_has_local_view, needs_universe=True)] = 2
    """How many cells the agent sees in each direction, in `local_window` and `local_view`."""
    enable_temporal_mechanics: bool = False
    """Run the clock: a step is an hour, opening hours count, and a use takes `duration_ticks` steps."""
    enabled_affordances: Annotated[Annotated[list[AffordanceName], Field(min_length=1)] | None, Unordered] = None
    """The affordances that are placed in the world. By default, all."""
    randomize_affordances: bool | None = None
    """True places every affordance at random in each episode; false needs a position for each. By default only
    those without a position are placed at random."""
    interaction: Literal["all", "nearest", "per_affordance"] = "all"
    """What INTERACT uses: every affordance in reach, or the nearest usable one. `per_affordance` replaces it
    with one action, `USE_<name>`, for each."""
