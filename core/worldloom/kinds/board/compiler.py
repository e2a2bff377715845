"""Compile an n-in-a-row board game, such as tic-tac-toe, Connect Four or Gomoku."""

from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Self

from worldloom.errors import WorldloomError
from worldloom.kinds.board.constants import OPPONENTS, BoardEnding
from worldloom.kinds.board.schema import MAX_SOLVED_CELLS, BoardFile, BoardPack
from worldloom.kinds.games.universe import GridGame, cell_names, grid_symmetries, plane_layout
from worldloom.universe.diagnostics import join_names
from worldloom.universe.findings import Findings
from worldloom.universe.shared_fields import shared_fields
from worldloom.universe.universe import FAILURE_COLOR, SUCCESS_COLOR, Ending

PLANES = ("own", "opposing", "moves_first")
"""The observation's planes: the stones of the player to move, the opponent's, and all ones if that player began."""
STONE_COLORS = ("#5aa2ff", "#f0a030")


_ENDINGS = (
    Ending("drawn"),
    Ending("won", SUCCESS_COLOR),
    Ending("lost", FAILURE_COLOR),
    Ending("made an illegal move"),
    *(Ending(f"{seat} player won", color) for seat, color in zip(("first", "second"), STONE_COLORS, strict=True)),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class BoardGame(GridGame):
    pack: BoardPack
    opponent: str | None
    """The bot that replies to each move within the same step. With None, the two players' steps alternate."""

    @property
    def rules(self) -> BoardFile:
        return self.pack.board

    @property
    def takes_turns(self) -> bool:
        return self.opponent is None

    def rules_files(self) -> dict[str, str]:
        return {"board.yaml": self.rules.model_dump_json(exclude_defaults=True)}

    def with_opponent_of(self, other: Self) -> Self:
        return self.against(other.opponent)

    @property
    def opponents(self) -> tuple[str, ...]:
        return tuple(name for name in OPPONENTS if name != "perfect" or self.rules.can_be_solved)

    def against(self, opponent: str | None) -> Self:
        if opponent is not None and opponent not in OPPONENTS:
            raise WorldloomError(f'there is no opponent "{opponent}"\nhint: The opponents are {join_names(OPPONENTS)}.')
        if opponent == "perfect" and not self.rules.can_be_solved:
            raise WorldloomError(
                f"the perfect opponent plays boards of at most {MAX_SOLVED_CELLS} cells, and {self.name} has "
                f"{self.rules.width * self.rules.height}\nhint: the opponent mcts plays any size"
            )
        return replace(self, opponent=opponent)


def compile_board(pack: BoardPack, findings: Findings) -> BoardGame:
    rules = pack.board
    width, height, cells = rules.width, rules.height, rules.width * rules.height
    actions = tuple(ascii_uppercase[:width]) if rules.gravity else cell_names(width, height)
    layout = plane_layout("board", PLANES, width, height)
    return BoardGame(
        **shared_fields(pack, findings),
        observation=layout,
        action_names=actions,
        action_labels=actions,
        lifespan=cells,
        endings=_ENDINGS,
        success=BoardEnding.WON.value,
        reward_terms=("result",),
        players=2,
        symmetries=grid_symmetries(layout, [[cell] for cell in range(cells - len(actions), cells)]),
        summary=f"{width} × {height} board · {rules.in_a_row} in a row" + " · gravity" * rules.gravity,
        pack=pack,
        opponent=rules.opponent,
    )
