"""The board game's numba kernels, which step a whole batch, and solve a small board."""

from typing import Any

from worldloom.jit.cache_key import source_hash
from worldloom.jit.decorators import jit_kernel
from worldloom.jit.tables import Table
from worldloom.kinds.board import opponents, step
from worldloom.kinds.board.rules import BoardRules
from worldloom.kinds.games.records import RESET, record_command


def _compile() -> tuple[Any, Any]:
    source_digest = source_hash(__name__)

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
        source_digest  # noqa: B018 - naming it here puts it in numba's cache key.
        rules, scratch = BoardRules(*rule_fields), opponents.OpponentScratch(*scratch_fields)
        for w, command in enumerate(commands):
            if record_command(records[w], command):
                if command == RESET:
                    step.reset(rules, cells[w], records[w], scratch)
                else:
                    step.play(rules, cells[w], records[w], scratch)
            step.observe(rules, cells[w], records[w], observations[w], action_masks[w])

    @jit_kernel
    def solve(rule_fields: Any, board: Table, solution: Table) -> None:
        source_digest  # noqa: B018 - naming it here puts it in numba's cache key.
        opponents.solve(BoardRules(*rule_fields), board, solution)

    return step_boards, solve


board_kernel, solve_board = _compile()
"""The kernels. They take their rules as a plain tuple, which numba types far faster than a named one."""
