"""What a town's states and observations mean, for the analysis that all kinds share."""

from collections.abc import Iterator

from worldloom.kinds.town.universe import Town
from worldloom.universe.universe import ObservationField
from worldloom.worlds.explainer import Explainer
from worldloom.worlds.protocol import Floats, WorldState

_FIELD_GROUPS = {"time_sin": "hour", "time_cos": "hour", "position": "position", "grid_encoding": "the map"}
_FIELD_GROUPS |= {"local_window": "the view"} | {f"velocity_{part}": "velocity" for part in (*"xyz", "magnitude")}
_LABEL_TEMPLATES = {"affordance_offsets": "to {}", "affordance_at_position": "at {}", "local_view": "{} in view"}
_LABEL_TEMPLATES |= {"meters": "{}", "cues": "{}"}


class TownExplainer(Explainer[Town]):
    def input_groups(self, field: ObservationField) -> Iterator[tuple[str, int]]:
        if field.name in _FIELD_GROUPS:
            yield _FIELD_GROUPS[field.name], field.size
        elif field.name in _LABEL_TEMPLATES:
            axes = self.universe.geometry.axes
            trailing = {"affordance_offsets": 1, "local_view": axes}.get(field.name, 0)
            size = field.size // field.image[0] if field.image else axes if trailing else 1
            for name in self.universe.observation.names[field.offset : field.offset + field.size : size]:
                label = name[len(field.name) + 1 : -1].rsplit(",", trailing)[0]
                yield _LABEL_TEMPLATES[field.name].format("nothing" if label == "none" else label), size
        else:
            yield from super().input_groups(field)

    def meter_values(self, state: WorldState) -> Floats:
        return state["slots"][0, : len(self.universe.meters)]
