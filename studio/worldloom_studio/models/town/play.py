"""Playing a town by hand: the keys that move the agent, and why an action did nothing."""

from worldloom.kinds.town.analysis.refusals import why_masked, why_nothing_used
from worldloom.kinds.town.compiler.actions import discretization
from worldloom.kinds.town.tables import ActionKind
from worldloom.kinds.town.universe import Town
from worldloom.worlds.protocol import WorldState

_AXIS_KEYS = (("Left", "Right"), ("Up", "Down"), ("PgUp", "PgDown"))
"""The keys that move back and forth along the horizontal axis, the vertical axis, and the first of the others."""


def action_keys(town: Town, axes: tuple[int, int]) -> dict[int, str]:
    """Return the arrows of the moves. Disabled actions get no key, nor discretised moves, which are too many."""
    is_discretised = bool(discretization(town.pack))
    keyless = {
        index: ""
        for index, action in enumerate(town.rules.actions)
        if not action.enabled or (action.kind == ActionKind.MOVE and is_discretised)
    }
    return keyless | _move_keys(town, axes)


def explain_action(town: Town, action: int, before: WorldState, after: WorldState | None) -> str:
    if after is None:
        return why_masked(town, before, action)
    used_nothing = (after["history.used_at"] == before["history.used_at"]).all()
    return why_nothing_used(town, before, action) if used_nothing else ""


def _move_keys(town: Town, axes: tuple[int, int]) -> dict[int, str]:
    """Return the key of the built-in move that goes farthest in each direction, by action."""
    rules, every, keys = town.rules, range(town.geometry.axes), dict[int, str]()
    deltas = rules.action_vectors[:, 0] * (rules.actions["kind"] == ActionKind.MOVE)[:, None]
    order = [axis for axis in dict.fromkeys([*axes, *every]) if axis in every]
    for axis, (back, forth) in zip(order, _AXIS_KEYS, strict=False):
        keys.setdefault(int(deltas[:, axis].argmin()), back)
        keys.setdefault(int(deltas[:, axis].argmax()), forth)
    return keys
