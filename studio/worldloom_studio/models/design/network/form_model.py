"""A form that shows the defaults which the schema leaves to the learner or the compiler."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from worldloom.universe import PackSource, editing
from worldloom.universe.findings import PackPath
from worldloom_studio.models.design.network.hyperparameters import LOSS, SCHEDULE
from worldloom_studio.models.design.network.layers import ARCHITECTURE, nested_value, with_defaults_written
from worldloom_studio.models.forms import edits
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.forms.field_types import node_at
from worldloom_studio.models.forms.form_model import FormModel
from worldloom_studio.models.forms.row_builder import RowBuilder, flatten_rows
from worldloom_studio.models.forms.rows import FormRow
from worldloom_studio.models.workspace.document import Document

_LABELS: dict[str | int, str] = {
    "gae_lambda": "GAE lambda",
    "use_double_dqn": "Double DQN",
    "num_agents": "Worlds",
    "max_steps_per_episode": "Lifespan",
    "survival_advance_threshold": "Advance above",
    "survival_retreat_threshold": "Retreat below",
}
_SCHEDULE_DEFAULTS: dict[str, dict[str, float]] = {
    "step_decay": {"step_size": 1000, "gamma": 0.5},
    "exponential": {"gamma": 0.9995},
    "cosine": {"t_max": 5000},
}
"""The keys that each type of schedule requires, with initial values."""


class DefaultsFormModel(FormModel):
    """A form in which a setting that the pack leaves out shows the value that training would use."""

    def __init__(self, document: Document, path: PackPath, only: Sequence[str], filled_pack: Any, title: str) -> None:
        """`filled_pack` is the draft with those values filled in. `title` goes into the name of each field."""
        super().__init__(document, path, only)
        self._filled_pack, self._title = filled_pack, title

    def _all_rows(self) -> list[FormRow]:
        node = node_at(self._filled_pack, self.path)
        fields = RowBuilder(FormContext.of(self.document), {}).rows_by_key(node, owner=self._title) if node else {}
        rows = flatten_rows(fields[key] for key in self._only if key in fields)
        return [_relabelled(row, _LABELS.get(row.path[len(self.path)], row.label)) for row in rows]

    def _apply_edit(
        self, verb: str, row: FormRow, edit: edits.SourceEdit, target_path: PackPath, merge_key: Hashable | None = None
    ) -> None:
        if (root := self.path[:2]) in (ARCHITECTURE, LOSS):
            section = nested_value(self._filled_pack.brain, root[1:])
            edit = edits.chain_edits(
                partial(with_defaults_written, root=root, section=section, keys=self.path[2:]), edit
            )
        if row.path == (*SCHEDULE, "type"):
            edit = edits.chain_edits(edit, partial(_with_schedule_defaults, kind=row.value))
        super()._apply_edit(verb, row, edit, target_path, merge_key)


def _relabelled(row: FormRow, label: str) -> FormRow:
    return replace(row, label=label, name=row.name.replace(row.label, label))


def _with_schedule_defaults(source: PackSource, kind: str) -> PackSource:
    """Add the keys that a type of schedule requires. `gamma` is always reset, as a decay that suits one type is far too
    steep or too slow for the other."""
    for key, first in _SCHEDULE_DEFAULTS.get(kind, {}).items():
        if key == "gamma" or editing.raw_value(source, (*SCHEDULE, key)) is None:
            source = editing.put(source, (*SCHEDULE, key), first)
    return source
