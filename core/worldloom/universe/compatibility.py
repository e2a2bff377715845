"""Check whether a network trained on one universe is compatible with another."""

from collections.abc import Iterator, Sequence

from worldloom.universe.diagnostics import join_names
from worldloom.universe.universe import Universe


def find_incompatibilities(old: Universe, new: Universe) -> list[str]:
    """Return a phrase for each way in which the observations or the actions differ. With none, the network fits."""
    found = [
        *_name_changes("inputs", old.observation.names, new.observation.names),
        *_name_changes("actions", old.action_names, new.action_names),
    ]
    if not found and old.action_spec.axes != new.action_spec.axes:
        found.append("the range of the actions differs")
    if not found and old.action_spec.choices != new.action_spec.choices:
        found.append("the actions are divided into other choices")
    return found


def _name_changes(noun: str, old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    before, after = set(old), set(new)
    if added := [name for name in new if name not in before]:
        yield f"there are new {noun}: {join_names(added)}"
    if removed := [name for name in old if name not in after]:
        yield f"some {noun} are gone: {join_names(removed)}"
    if before == after and old != new:
        yield f"the {noun} are in another order"
