"""A form that shows the defaults which the schema leaves to the learner or the compiler."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from worldloom.universe import PackSource, editing
from worldloom.universe.findings import Path
from worldloom_studio.models.document import Document
from worldloom_studio.models.forms import edits
from worldloom_studio.models.forms.listing import Listing, in_order
from worldloom_studio.models.forms.rows import Row
from worldloom_studio.models.forms.shapes import spot_at
from worldloom_studio.models.forms.sheet import Sheet
from worldloom_studio.models.forms.vocabulary import Vocabulary
from worldloom_studio.models.learning.layers import ARCHITECTURE, member, spelt_out
from worldloom_studio.models.learning.settings import LOSS, SCHEDULE

_LABELS: dict[str | int, str] = {
    "gae_lambda": "GAE lambda",
    "use_double_dqn": "Double DQN",
    "num_agents": "Worlds",
    "max_steps_per_episode": "Lifespan",
    "survival_advance_threshold": "Advance above",
    "survival_retreat_threshold": "Retreat below",
}
_SCHEDULES: dict[str, dict[str, float]] = {
    "step_decay": {"step_size": 1000, "gamma": 0.5},
    "exponential": {"gamma": 0.9995},
    "cosine": {"t_max": 5000},
}
"""The keys that each type of schedule requires, with initial values."""


class TunedSheet(Sheet):
    """A form in which a setting that the pack leaves out shows the value that training would use."""

    def __init__(self, document: Document, path: Path, only: Sequence[str], in_force: Any, title: str) -> None:
        """`filled_pack` is the draft with those values filled in. `title` goes into the name of each field."""
        super().__init__(document, path, only)
        self._in_force, self._title = in_force, title

    def _all_rows(self) -> list[Row]:
        spot = spot_at(self._in_force, self.path)
        fields = Listing(Vocabulary(self.document), {}).fields(spot, owner=self._title) if spot else {}
        rows = in_order(fields[key] for key in self._only if key in fields)
        return [_relabelled(row, _LABELS.get(row.path[len(self.path)], row.label)) for row in rows]

    def _change(self, verb: str, row: Row, edit: edits.Edit, place: Path, gesture: Hashable | None = None) -> None:
        if (root := self.path[:2]) in (ARCHITECTURE, LOSS):
            section = member(self._in_force.brain, root[1:])
            edit = edits.in_turn(partial(spelt_out, root=root, section=section, keys=self.path[2:]), edit)
        if row.path == (*SCHEDULE, "type"):
            edit = edits.in_turn(edit, partial(_with_needs, kind=row.value))
        super()._change(verb, row, edit, place, gesture)


def _relabelled(row: Row, label: str) -> Row:
    return replace(row, label=label, name=row.name.replace(row.label, label))


def _with_needs(source: PackSource, kind: str) -> PackSource:
    """Add the keys that a type of schedule requires. `gamma` is always reset, as a decay that suits one type is far too
    steep or too slow for the other."""
    for key, first in _SCHEDULES.get(kind, {}).items():
        if key == "gamma" or editing.written(source, (*SCHEDULE, key)) is None:
            source = editing.put(source, (*SCHEDULE, key), first)
    return source
