"""A paged list of reward cards, under a heading with a menu to add one."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from PySide6.QtWidgets import QMenu, QWidget

from worldloom.universe.findings import PackPath
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.reward.card import RewardCard
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.widgets.controls import Picker, vbox
from worldloom_studio.ui.widgets.editor_widgets import Repeater, wrapped_label

C = TypeVar("C", bound=RewardCard)

_PAGE_SIZE = 16


class PagedCardList(QWidget, Generic[C]):
    """A list of cards that shows the page with the selection. Choosing a page selects its first card."""

    def __init__(
        self,
        editor: Editor,
        card_class: Callable[[Editor], C],
        heading: SectionHeading,
        populate_menu: Callable[[QMenu], None],
    ) -> None:
        """`populate_menu` fills the heading's + menu each time that it opens."""
        super().__init__()
        self._editor, self._page_start = editor, 0
        self._paths: Sequence[PackPath] = ()
        self._cards, self._page_picker = Repeater(lambda _: card_class(editor)), Picker("Page")
        self._page_picker.picked.connect(
            lambda first: editor.try_edit(lambda: editor.document.select(self._paths[first]))
        )
        self.placeholder = wrapped_label()
        heading.add_button.setMenu(menu := QMenu(heading))
        menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        menu.aboutToShow.connect(menu.clear)
        menu.aboutToShow.connect(lambda: populate_menu(menu))
        self.setLayout(vbox(heading, self._page_picker, self._cards, self.placeholder))

    @property
    def cards(self) -> list[C]:
        return self._cards.widgets

    def set_paths(self, paths: Sequence[PackPath]) -> list[tuple[int, C]]:
        """Set the entries' paths, and return the index and the card of each entry on the visible page."""
        self._paths, selection, count = paths, self._editor.document.selection, len(paths)
        selected = next((index for index, path in enumerate(paths) if selection[: len(path)] == path), self._page_start)
        self._page_start = max(0, min(selected, count - 1)) // _PAGE_SIZE * _PAGE_SIZE
        self.placeholder.setVisible(not paths)
        self._page_picker.setVisible(count > _PAGE_SIZE)
        if count > _PAGE_SIZE:
            pages = {
                first: f"{first + 1} to {min(first + _PAGE_SIZE, count)} of {count}"
                for first in range(0, count, _PAGE_SIZE)
            }
            self._page_picker.set_choices(pages, self._page_start)
        return list(enumerate(self._cards.set_count(min(_PAGE_SIZE, count - self._page_start)), self._page_start))
