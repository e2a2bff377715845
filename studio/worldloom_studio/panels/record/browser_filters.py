"""The controls that filter and sort the list of recordings."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from worldloom.runs.recordings import Order
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Label, Picker, column, row
from worldloom_studio.editors.parts import ValueField
from worldloom_studio.models.record.wording import ORDERS, choices, return_from


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands, self._shelf = commands, commands.studio.shelf
        self._pickers = {field: Picker(f"Filter by {field}") for field in ("stage", "reason", "ending")}
        self._order = Picker("Order")
        self.bounds = {"least_return": ValueField("Least return"), "most_return": ValueField("Most return")}
        for field, picker in self._pickers.items():
            picker.picked.connect(partial(self._narrow, field))
        for field, bound in self.bounds.items():
            bound.entered.connect(partial(self._bound, field))
        self._order.picked.connect(self._sort)
        stage, reason, ending, order = pickers = (*self._pickers.values(), self._order)
        for picker in pickers:
            picker.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        least, most = self.bounds.values()
        self.setLayout(layout := column())
        layout.addLayout(row(stage, reason))
        layout.addLayout(row(ending, order))
        layout.addLayout(row(Label("Return from", "muted"), least, Label("to", "muted"), most))

    def refresh(self) -> None:
        shelf = self._shelf
        for field, offered in choices(shelf).items():
            self._pickers[field].offer(offered, getattr(shelf.filter, field))
        self._order.offer(ORDERS, shelf.order)
        for field, bound in self.bounds.items():
            value = getattr(shelf.filter, field)
            bound.show_value("" if value is None else f"{value:.12g}", "any")

    def _narrow(self, field: str, value: object) -> None:
        self._shelf.narrow(**{field: value})
        self.changed.emit()

    def _bound(self, field: str, text: str) -> None:
        self._commands.obey(lambda: self._narrow(field, return_from(text)))
        self.refresh()

    def _sort(self, order: Order) -> None:
        self._shelf.arrange(self._shelf.filter, order)
        self.changed.emit()
