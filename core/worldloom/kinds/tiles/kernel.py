"""The numba kernel that steps a whole batch of games of 2048."""

from typing import Any

from worldloom.jit.cache_key import source_hash
from worldloom.jit.decorators import jit_kernel
from worldloom.jit.tables import Table
from worldloom.kinds.games.records import RESET, record_command
from worldloom.kinds.tiles import rules


def _compile() -> Any:
    source_digest = source_hash(__name__)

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
        source_digest  # noqa: B018 - naming it here puts it in numba's cache key.
        tile_rules = rules.TileRules(*rule_fields)
        for w, command in enumerate(commands):
            if record_command(records[w], command):
                if command == RESET:
                    rules.reset(tile_rules, cells[w], records[w])
                else:
                    rules.play(tile_rules, lanes, cells[w], records[w])
            rules.observe(lanes, cells[w], observations[w], action_masks[w])

    return step_tile_games


tile_kernel = _compile()
"""The kernel. It takes the rules as a plain tuple, which numba types far faster than a named one."""
