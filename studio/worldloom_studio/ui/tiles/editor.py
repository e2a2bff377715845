"""The Tiles tab: the rules of a game of sliding tiles."""

from worldloom.kinds.tiles.scene import TileScene
from worldloom.kinds.tiles.schema import TilesFile
from worldloom.worlds import Scene
from worldloom_studio.ui.games.rules_editor import RulesEditor


class TilesEditor(RulesEditor):
    title = "Tiles"
    file_stems = ("tiles",)

    def preview_scene(self, rules: TilesFile) -> Scene:
        """Return a scene of the tiles that lead to the goal."""
        cells = rules.size**2
        tiles = [2**power for power in range((rules.goal - 1).bit_length(), 0, -1)][:cells]
        return Scene(
            TileScene(rules.size, (0,) * (cells - len(tiles)) + (*reversed(tiles),), None, 0), (), 0, rules.lifespan
        )
