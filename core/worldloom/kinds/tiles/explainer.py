"""What a state of 2048 means, for the analysis that all kinds share."""

from worldloom.kinds.games.explainer import GameExplainer
from worldloom.worlds.protocol import WorldState


class TilesExplainer(GameExplainer):
    def chance_outcome(self, state: WorldState) -> int:
        return max(0, int(state["agents.newest"][0]))  # It is negative if no tile has appeared.
