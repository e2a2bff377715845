"""A paged list of reward cards, under a heading with a menu to add one."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from PySide6.QtWidgets import QMenu, QWidget

from worldloom.universe.findings import Path
from worldloom_studio.controls import Picker, column
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.parts import Repeater, remark
from worldloom_studio.editors.reward.card import Card

C = TypeVar("C", bound=Card)

_PAGE = 16


class Deck(QWidget, Generic[C]):
    """A list of cards that shows the page with the selection. Choosing a page selects its first card."""

    def __init__(
        self, editor: Editor, kind: Callable[[Editor], C], heading: SectionHeading, offer: Callable[[QMenu], None]
    ) -> None:
        """`populate_menu` fills the heading's + menu each time that it opens."""
        super().__init__()
        self._editor, self._first = editor, 0
        self._paths: Sequence[Path] = ()
        self._cards, self._pages = Repeater(lambda _: kind(editor)), Picker("Page")
        self._pages.picked.connect(lambda first: editor.attempt(lambda: editor.document.select(self._paths[first])))
        self.while_empty = remark()
        heading.button.setMenu(menu := QMenu(heading))
        menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        menu.aboutToShow.connect(menu.clear)
        menu.aboutToShow.connect(lambda: offer(menu))
        self.setLayout(column(heading, self._pages, self._cards, self.while_empty))

    @property
    def cards(self) -> list[C]:
        return self._cards.members

    def deal(self, paths: Sequence[Path]) -> list[tuple[int, C]]:
        """Set the entries' paths, and return the index and the card of each entry on the visible page."""
        self._paths, selection, count = paths, self._editor.document.selection, len(paths)
        chosen = next((index for index, path in enumerate(paths) if selection[: len(path)] == path), self._first)
        self._first = max(0, min(chosen, count - 1)) // _PAGE * _PAGE
        self.while_empty.setVisible(not paths)
        self._pages.setVisible(count > _PAGE)
        if count > _PAGE:
            pages = {
                first: f"{first + 1} to {min(first + _PAGE, count)} of {count}" for first in range(0, count, _PAGE)
            }
            self._pages.offer(pages, self._first)
        return list(enumerate(self._cards.hold(min(_PAGE, count - self._first)), self._first))
