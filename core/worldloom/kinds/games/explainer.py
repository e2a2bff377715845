"""What the observation of a game on a grid means, for the analysis that all kinds share."""

from collections.abc import Iterator

from worldloom.kinds.games.universe import GridGame, cell_names
from worldloom.universe.universe import ObservationField
from worldloom.worlds.explainer import Explainer


class GameExplainer(Explainer[GridGame]):
    def input_groups(self, field: ObservationField) -> Iterator[tuple[str, int]]:
        channels, height, width = field.image or ()
        return ((f"cell {name}", 1) for name in cell_names(width, height) * channels)
