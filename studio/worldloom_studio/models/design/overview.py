"""A summary of any universe, for the kinds that have no outline of their own."""

from worldloom.universe import Universe
from worldloom_studio.models.formatting import join_truncated, pluralise

BROKEN_PACK_OVERVIEW = {"": "Mend the text, and what the universe is made of appears here."}
_MAX_NAMES = 7


def overview(universe: Universe) -> dict[str, str]:
    """Return a universe's inputs, actions, rewards, endings and stages as short texts, by heading."""
    fields = [field.name for field in universe.observation.fields]
    stages = [stage.name or "" for stage in universe.stages]
    ends = f"Ends within {universe.lifespan:,} steps" if universe.cut_off is None else "Ends with no time limit"
    lists = {
        pluralise(universe.observation.size, "input"): fields,
        universe.action_spec.summary: list(universe.action_labels),
        "Rewarded for": list(universe.reward_terms),
        ends: [ending.label for ending in universe.endings],
        pluralise(len(stages), "stage"): stages if len(stages) > 1 else [],
    }
    named = {
        heading: join_truncated(names, _MAX_NAMES, ", ").replace("_", " ") for heading, names in lists.items() if names
    }
    return {universe.source.kind.noun: universe.summary} | named
