"""The controls that filter and sort the list of recordings."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from worldloom.runs.recordings import RecordingOrder
from worldloom_studio.models.record.formatting import ORDER_LABELS, filter_choices, parse_return
from worldloom_studio.models.record.recording_list import RecordingList
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Label, Picker, hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import ValueField


class RecordingFilterBar(QWidget):
    changed = Signal()

    def __init__(self, workspace: Workspace, recordings: RecordingList) -> None:
        super().__init__()
        self._workspace = workspace
        self._recordings = recordings
        self._pickers = {field: Picker(f"Filter by {field}") for field in ("stage", "reason", "ending")}
        self._order_picker = Picker("Order")
        self.bounds = {"least_return": ValueField("Least return"), "most_return": ValueField("Most return")}
        for field, picker in self._pickers.items():
            picker.picked.connect(partial(self._set_filter, field))
        for field, bound in self.bounds.items():
            bound.committed.connect(partial(self._set_bound, field))
        self._order_picker.picked.connect(self._set_order)
        stage, reason, ending, order = pickers = (*self._pickers.values(), self._order_picker)
        for picker in pickers:
            picker.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        minimum, maximum = self.bounds.values()
        self.setLayout(layout := vbox())
        layout.addLayout(hbox(stage, reason))
        layout.addLayout(hbox(ending, order))
        layout.addLayout(hbox(Label("Return from", "muted"), minimum, Label("to", "muted"), maximum))

    def refresh(self) -> None:
        recordings = self._recordings
        for field, options in filter_choices(recordings).items():
            self._pickers[field].set_choices(options, getattr(recordings.filter, field))
        self._order_picker.set_choices(ORDER_LABELS, recordings.order)
        for field, bound in self.bounds.items():
            value = getattr(recordings.filter, field)
            bound.set_value("" if value is None else f"{value:.12g}", "any")

    def _set_filter(self, field: str, value: object) -> None:
        self._recordings.update_filter(**{field: value})
        self.changed.emit()

    def _set_bound(self, field: str, text: str) -> None:
        self._workspace.execute(lambda: self._set_filter(field, parse_return(text)))
        self.refresh()

    def _set_order(self, order: RecordingOrder) -> None:
        self._recordings.set_filter_and_order(self._recordings.filter, order)
        self.changed.emit()
