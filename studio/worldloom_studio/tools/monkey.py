"""A random user for monkey testing, who sends real clicks and drags to the window."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QTabBar, QWidget

from worldloom.universe.overrides import apply_override
from worldloom_studio.models.learning.overrides import as_text, offered
from worldloom_studio.prompts import Decision, Prompts
from worldloom_studio.window import Window

_LEFT = Qt.MouseButton.LeftButton


class ScratchPrompts(Prompts):
    """A stand-in for the file dialogs that writes everything into one folder, and opens nothing."""

    def __init__(self, folder: Path) -> None:
        self._paths = (folder / str(number) for number in itertools.count())

    def folder_to_open(self, window: QWidget, start: Path) -> None:
        return None

    def zip_to_open(self, window: QWidget, start: Path) -> None:
        return None

    def captures_to_import(self, window: QWidget, start: Path) -> list[Path]:
        return []

    def gym_environment(self, window: QWidget, known: list[str]) -> None:
        return None

    def folder_for_copy(self, window: QWidget, suggestion: Path) -> Path:
        return next(self._paths)

    def folder_to_fill(self, window: QWidget, title: str, start: Path) -> Path:
        return next(self._paths)

    def file_to_write(self, window: QWidget, title: str, suggestion: Path, suffixes: Sequence[str]) -> Path:
        return next(self._paths).with_suffix(suggestion.suffix)

    def about_unsaved(self, window: QWidget, files: list[str]) -> Decision:
        return "discard"


class Monkey:
    def __init__(self, window: Window, seed: int) -> None:
        self.deed = ""
        """A description of the current or latest action, for reports."""
        self._window, self._studio, self._chance = window, window.studio, Random(seed)
        self._first_text = window.studio.document.source
        self._habits: dict[Callable[[], None], int] = {
            self._click_a_button: 12,
            self._click_a_tab: 12,
            self._click_or_drag: 12,
            self._switch_perspective: 6,
            self._go_on_training: 8,
            self._edit: 3,
            self._undo_everything: 1,
            self._pause: 1,
            self._export: 1,
        }

    def act(self) -> None:
        """Perform one action, drawn at random by weight."""
        self._chance.choices(list(self._habits), list(self._habits.values()))[0]()

    def _shown(self, kind: type[QWidget]) -> list[QWidget]:
        return [each for each in self._window.findChildren(kind) if each.isVisible() and each.isEnabled()]

    def _click_a_button(self) -> None:
        button = self._chance.choice(self._shown(QAbstractButton))
        self.deed = f"a click on the button {button.accessibleName()}"
        QTest.mouseClick(button, _LEFT)

    def _click_a_tab(self) -> None:
        bars = [bar for bar in self._window.findChildren(QTabBar) if bar.isVisible()]
        if tabs := [(bar, place) for bar in bars for place in range(bar.count()) if bar.isTabVisible(place)]:
            bar, place = self._chance.choice(tabs)
            self.deed = f"a click on the tab {bar.tabText(place)}"
            QTest.mouseClick(bar, _LEFT, pos=bar.tabRect(place).center())

    def _click_or_drag(self) -> None:
        area, chance = self._window.pages, self._chance
        start = QPoint(chance.randrange(area.width()), chance.randrange(area.height()))
        if (widget := area.childAt(start)) is None or widget.inherits("QDockWidget"):
            return
        start = widget.mapFrom(area, start)
        end = start + QPoint(chance.randint(-60, 60), chance.randint(-60, 60)) * chance.randint(0, 1)
        self.deed = f"a {'click' if end == start else 'drag'} in {widget.accessibleName() or type(widget).__name__}"
        QTest.mousePress(widget, _LEFT, pos=start)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, _LEFT, pos=end)

    def _switch_perspective(self) -> None:
        name, switch = self._chance.choice(list(self._window.pages.switches.items()))
        self.deed = f"turning to {name}"
        switch.trigger()

    def _go_on_training(self) -> None:
        self.deed = "Train"
        if self._studio.checker.report.universe is None:
            self._undo_everything()
        elif not self._studio.is_training:
            self._window.commands.train.trigger()

    def _pause(self) -> None:
        self.deed = "Pause"
        if self._studio.is_training:
            self._window.commands.train.trigger()

    def _edit(self) -> None:
        document, commands = self._studio.document, self._window.commands
        values = offered(document, self._studio.checker.universe) if document.draft.pack else {}
        fractions = {address: text for address, value in values.items() if (text := as_text(value)).startswith("0.")}
        if fractions:
            address, text = self._chance.choice(list(fractions.items()))
            self.deed = override = f"{address}={float(text) * self._chance.uniform(0.9, 1):.4f}"
            commands.obey(lambda: document.change("edit", lambda source: apply_override(source, override)))
            commands.apply_edits.trigger()

    def _undo_everything(self) -> None:
        self.deed = "going back to the first text"
        self._window.commands.obey(lambda: self._studio.document.change("go back", lambda _: self._first_text))

    def _export(self) -> None:
        commands = self._window.commands
        command = self._chance.choice([commands.export, commands.export_csv, *commands.export_policy])
        self.deed = command.text()
        command.trigger()


def dismiss_popups() -> None:
    """Close any open menu or modal dialog, which would otherwise wait for ever."""
    if popup := QApplication.activePopupWidget() or QApplication.activeModalWidget():
        popup.close()
