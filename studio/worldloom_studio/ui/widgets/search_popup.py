"""A pop-up in which to find one of many entries by typing, and pick it."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from worldloom_studio.ui.widgets.controls import Label, vbox
from worldloom_studio.ui.widgets.entry_list import EntryList, ListEntry

_MAX_SHOWN = 300
_KEY_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -8, Qt.Key.Key_PageDown: 8}


class SearchPopup(QFrame):
    """A searchable list in a pop-up. An entry matches if its title has every typed word; an exact match is first."""

    picked = Signal(str)

    def __init__(self, parent: QWidget, placeholder: str) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._entries: Sequence[ListEntry] = ()
        self.search = QLineEdit(placeholderText=placeholder)
        self.search.setMinimumHeight(28)
        self.search.setAccessibleName(placeholder)
        self.search.textChanged.connect(self._filter)
        self.list, self._note = EntryList("Matches"), Label(tone="small")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.entry_selected.connect(self._pick)
        self.setObjectName("chooser")
        self.setLayout(vbox(self.search, self.list, self._note, margins=(8, 8, 8, 8)))
        self.resize(480, 340)

    def show_below(self, entries: Sequence[ListEntry], anchor: QWidget) -> None:
        self._entries = entries
        self.search.clear()
        self._filter()
        corner, screen = (
            anchor.mapToGlobal(QPoint(anchor.width(), anchor.height())),
            anchor.screen().availableGeometry(),
        )
        left = max(screen.left(), anchor.window().x(), corner.x() - self.width())
        self.move(left, min(corner.y(), screen.bottom() - self.height()))
        self.show()
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, row = Qt.Key(event.key()), self.list.currentRow()
        if key in _KEY_STEPS:
            self.list.setCurrentRow(max(0, min(row + _KEY_STEPS[key], self.list.count() - 1)))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and row >= 0:
            self._pick(row)
        else:
            super().keyPressEvent(event)

    def _filter(self) -> None:
        words = self.search.text().casefold().split()
        matches = [entry for entry in self._entries if all(word in entry.title.casefold() for word in words)]
        matches.sort(key=lambda entry: [entry.title.casefold()] != words)
        self.list.set_entries(matches[:_MAX_SHOWN], 0 if matches else None)
        self._note.setText(
            f"The first {_MAX_SHOWN} of {len(matches):,}. Type to find others." if matches else "None found."
        )
        self._note.setVisible(not 0 < len(matches) <= _MAX_SHOWN)

    def _pick(self, row: int) -> None:
        self.hide()
        self.picked.emit(self.list.entries[row].title)
