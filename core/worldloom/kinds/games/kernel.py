"""The games' numba kernels, each of which steps a whole batch without the GIL."""

from typing import Any

from numba import njit

from worldloom.jit.cache_key import source_hash
from worldloom.jit.decorators import JIT_OPTIONS, jit_only
from worldloom.kinds.board import opponents, step
from worldloom.kinds.board.rules import BoardShape
from worldloom.kinds.games.records import NONE
from worldloom.kinds.tiles import rules
from worldloom.kinds.town.tables import Table

OBSERVE, RESET = -1, -2
"""The commands that are not actions. Any other command is the index of an action."""


@jit_only
def _record_command(record: Any, command: int) -> bool:
    """Note a command in a game's record, and return whether the rules must run. A finished game ignores actions."""
    if command == RESET:
        record.step, record.action, record.ending, record.score, record.reward = 0, NONE, NONE, 0, 0
    elif command != OBSERVE:
        record.reward = 0
        if record.ending != NONE:
            return False
        record.step, record.action = record.step + 1, command
    return command != OBSERVE


def _compile() -> tuple[Any, ...]:
    source_digest = source_hash(__name__)
    jit_kernel = njit(nogil=True, cache=True, no_cfunc_wrapper=True, **JIT_OPTIONS)

    @jit_kernel
    def step_boards(
        commands: Table,
        cells: Table,
        records: Table,
        observations: Table,
        action_masks: Table,
        rule_fields: Any,
        scratch_fields: Any,
    ) -> None:
        source_digest  # noqa: B018
        shape, scratch = BoardShape(*rule_fields), opponents.OpponentScratch(*scratch_fields)
        for w, command in enumerate(commands):
            if _record_command(records[w], command):
                if command == RESET:
                    step.reset(shape, cells[w], records[w], scratch)
                else:
                    step.play(shape, cells[w], records[w], scratch)
            step.observe(shape, cells[w], records[w], observations[w], action_masks[w])

    @jit_kernel
    def step_tile_games(
        commands: Table,
        cells: Table,
        records: Table,
        observations: Table,
        action_masks: Table,
        rule_fields: Any,
        lanes: Table,
    ) -> None:
        source_digest  # noqa: B018
        tile_rules = rules.TileRules(*rule_fields)
        for w, command in enumerate(commands):
            if _record_command(records[w], command):
                if command == RESET:
                    rules.reset(tile_rules, cells[w], records[w])
                else:
                    rules.play(tile_rules, lanes, cells[w], records[w])
            rules.observe(lanes, cells[w], observations[w], action_masks[w])

    @jit_kernel
    def solve(rule_fields: Any, board: Table, solution: Table) -> None:
        source_digest  # noqa: B018
        opponents.solve(BoardShape(*rule_fields), board, solution)

    return step_boards, step_tile_games, solve


board_kernel, tile_kernel, solve_board = _compile()
"""The kernels. They take their rules as a plain tuple, which numba types far faster than a named one."""
