"""The model of the Board tab: presets of well-known games, and a preview."""

from functools import reduce
from typing import Any

from worldloom.kinds.board.scene import BoardScene
from worldloom.kinds.board.schema import BoardFile
from worldloom.universe import editing
from worldloom.worlds.scene import Scene
from worldloom_studio.models.workspace.document import Document

BOARD_PRESETS: dict[str, dict[str, Any]] = {
    "Tic-tac-toe": {"width": 3, "height": 3, "in_a_row": 3, "gravity": False},
    "Connect Four": {"width": 7, "height": 6, "in_a_row": 4, "gravity": True},
    "Gomoku, 8 × 8": {"width": 8, "height": 8, "in_a_row": 5, "gravity": False},
    "Gomoku, 15 × 15": {"width": 15, "height": 15, "in_a_row": 5, "gravity": False},
}


def matching_preset(rules: BoardFile) -> str | None:
    return next((name for name, values in BOARD_PRESETS.items() if values.items() <= dict(rules).items()), None)


def apply_preset(document: Document, name: str) -> None:
    """Set the rules of a well-known game. On a board too large to solve, the perfect opponent becomes `mcts`."""
    values = BOARD_PRESETS[name]
    if document.draft.pack.board.opponent == "perfect" and not BoardFile(**values).can_be_solved:
        values = values | {"opponent": "mcts"}
    document.apply_edit(
        f"play {name}",
        lambda source: reduce(lambda text, key: editing.put(text, ("board", key), values[key]), values, source),
        ("board",),
    )


def preview_scene(rules: BoardFile) -> Scene:
    """Return a scene that illustrates the rules by a winning line."""
    width, cells = rules.width, rules.width * rules.height
    line = range(cells - width, cells) if rules.in_a_row <= width else range(cells - width, -1, -width)
    won = tuple(line[: rules.in_a_row])
    stones = tuple(int(cell in won) for cell in range(cells))
    return Scene(
        BoardScene(width, rules.height, rules.gravity, stones, None, won, ("agent", rules.opponent)), (), 0, cells
    )
