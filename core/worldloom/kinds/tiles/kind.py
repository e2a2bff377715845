"""The `Kind` of a game of sliding tiles."""

from worldloom.kinds.tiles.schema import TilesPack
from worldloom.universe.kinds import Kind

TILES = Kind(
    "a game of tiles",
    TilesPack,
    ("tiles",),
    compiler="worldloom.kinds.tiles.compiler:compile_tiles",
    world="worldloom.kinds.tiles.world:TileWorld",
    features=("chance_outcomes", "symmetries"),
    precompile=("2048",),
    explainer="worldloom.kinds.tiles.explainer:TilesExplainer",
    editors=("worldloom_studio.ui.tiles.editor:TilesEditor",),
    learner_defaults="worldloom.kinds.tiles.learner_defaults:defaults_for",
)
