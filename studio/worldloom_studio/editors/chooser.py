"""A pop-up in which to find one of many entries by typing, and pick it."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from worldloom_studio.controls import Label, column
from worldloom_studio.editors.entry_list import Entry, EntryList

_MOST_SHOWN = 300
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -8, Qt.Key.Key_PageDown: 8}


class Chooser(QFrame):
    """A searchable list in a pop-up. An entry matches if its title has every typed word; an exact match is first."""

    picked = Signal(str)

    def __init__(self, parent: QWidget, purpose: str) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._offered: Sequence[Entry] = ()
        self.search = QLineEdit(placeholderText=purpose)
        self.search.setMinimumHeight(28)
        self.search.setAccessibleName(purpose)
        self.search.textChanged.connect(self._filter)
        self.list, self._note = EntryList("Matches"), Label(tone="small")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.chosen.connect(self._pick)
        self.setObjectName("chooser")
        self.setLayout(column(self.search, self.list, self._note, margins=(8, 8, 8, 8)))
        self.resize(480, 340)

    def offer(self, entries: Sequence[Entry], below: QWidget) -> None:
        self._offered = entries
        self.search.clear()
        self._filter()
        place, screen = below.mapToGlobal(QPoint(below.width(), below.height())), below.screen().availableGeometry()
        left = max(screen.left(), below.window().x(), place.x() - self.width())
        self.move(left, min(place.y(), screen.bottom() - self.height()))
        self.show()
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, row = Qt.Key(event.key()), self.list.currentRow()
        if key in _STEPS:
            self.list.setCurrentRow(max(0, min(row + _STEPS[key], self.list.count() - 1)))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and row >= 0:
            self._pick(row)
        else:
            super().keyPressEvent(event)

    def _filter(self) -> None:
        words = self.search.text().casefold().split()
        found = [entry for entry in self._offered if all(word in entry.title.casefold() for word in words)]
        found.sort(key=lambda entry: [entry.title.casefold()] != words)
        self.list.show_entries(found[:_MOST_SHOWN], 0 if found else None)
        self._note.setText(
            f"The first {_MOST_SHOWN} of {len(found):,}. Type to find others." if found else "None found."
        )
        self._note.setVisible(not 0 < len(found) <= _MOST_SHOWN)

    def _pick(self, row: int) -> None:
        self.hide()
        self.picked.emit(self.list.entries[row].title)
