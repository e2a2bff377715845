"""The `Kind` of a board game."""

from worldloom.kinds.board.schema import BoardPack
from worldloom.universe.kinds import Kind

BOARD = Kind(
    "a board game",
    BoardPack,
    ("board",),
    compiler="worldloom.kinds.board.compiler:compile_board",
    world="worldloom.kinds.board.world:BoardWorld",
    features=("two_players", "symmetries"),
    precompile=("tictactoe", "board.opponent=perfect"),
    cuda_search="worldloom.kinds.board.cuda.build:load_cuda_search",
    explainer="worldloom.kinds.board.explainer:BoardExplainer",
    editors=(
        "worldloom_studio.ui.board.editor:BoardEditor",
        "worldloom_studio.ui.play.match_editor:MatchEditor",
    ),
)
