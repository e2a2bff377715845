"""A random user for monkey testing, who sends real clicks and drags to the window."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QTabBar, QWidget

from worldloom.universe.overrides import apply_override
from worldloom_studio.models.design.curriculum.overrides import overridable_values, to_yaml_text
from worldloom_studio.ui.shell.main_window import MainWindow
from worldloom_studio.ui.widgets.prompts import Prompts, SaveDecision

_LEFT = Qt.MouseButton.LeftButton


class ScratchPrompts(Prompts):
    """A stand-in for the file dialogs that writes everything into one folder, and opens nothing."""

    def __init__(self, folder: Path) -> None:
        self._paths = (folder / str(number) for number in itertools.count())

    def folder_to_open(self, window: QWidget, start: Path) -> None:
        return None

    def zip_to_open(self, window: QWidget, start: Path) -> None:
        return None

    def bvh_files_to_import(self, window: QWidget, start: Path) -> list[Path]:
        return []

    def gym_environment(self, window: QWidget, known: list[str]) -> None:
        return None

    def folder_for_copy(self, window: QWidget, suggestion: Path) -> Path:
        return next(self._paths)

    def output_folder(self, window: QWidget, title: str, start: Path) -> Path:
        return next(self._paths)

    def file_to_write(self, window: QWidget, title: str, suggestion: Path, suffixes: Sequence[str]) -> Path:
        return next(self._paths).with_suffix(suggestion.suffix)

    def ask_to_save(self, window: QWidget, files: list[str]) -> SaveDecision:
        return "discard"


class RandomUser:
    def __init__(self, window: MainWindow, seed: int) -> None:
        self.last_action = ""
        """A description of the current or latest action, for reports."""
        self._window, self._studio, self._rng = window, window.studio, Random(seed)
        self._original_source = window.studio.workspace.document.source
        self._action_weights: dict[Callable[[], None], int] = {
            self._click_a_button: 12,
            self._click_a_tab: 12,
            self._click_or_drag: 12,
            self._switch_perspective: 6,
            self._resume_training: 8,
            self._edit: 3,
            self._undo_everything: 1,
            self._pause: 1,
            self._export: 1,
        }

    def act(self) -> None:
        """Perform one action, drawn at random by weight."""
        self._rng.choices(list(self._action_weights), list(self._action_weights.values()))[0]()

    def _visible_widgets(self, widget_type: type[QWidget]) -> list[QWidget]:
        return [
            widget for widget in self._window.findChildren(widget_type) if widget.isVisible() and widget.isEnabled()
        ]

    def _click_a_button(self) -> None:
        button = self._rng.choice(self._visible_widgets(QAbstractButton))
        self.last_action = f"a click on the button {button.accessibleName()}"
        QTest.mouseClick(button, _LEFT)

    def _click_a_tab(self) -> None:
        bars = [bar for bar in self._window.findChildren(QTabBar) if bar.isVisible()]
        if tabs := [(bar, index) for bar in bars for index in range(bar.count()) if bar.isTabVisible(index)]:
            bar, index = self._rng.choice(tabs)
            self.last_action = f"a click on the tab {bar.tabText(index)}"
            QTest.mouseClick(bar, _LEFT, pos=bar.tabRect(index).center())

    def _click_or_drag(self) -> None:
        area, rng = self._window.pages, self._rng
        start = QPoint(rng.randrange(area.width()), rng.randrange(area.height()))
        if (widget := area.childAt(start)) is None or widget.inherits("QDockWidget"):
            return
        start = widget.mapFrom(area, start)
        end = start + QPoint(rng.randint(-60, 60), rng.randint(-60, 60)) * rng.randint(0, 1)
        self.last_action = (
            f"a {'click' if end == start else 'drag'} in {widget.accessibleName() or type(widget).__name__}"
        )
        QTest.mousePress(widget, _LEFT, pos=start)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, _LEFT, pos=end)

    def _switch_perspective(self) -> None:
        name, action = self._rng.choice(list(self._window.pages.perspective_actions.items()))
        self.last_action = f"turning to {name}"
        action.trigger()

    def _resume_training(self) -> None:
        self.last_action = "Train"
        if self._studio.workspace.checker.report.universe is None:
            self._undo_everything()
        elif not self._studio.training.is_training:
            self._window.commands.training.train.trigger()

    def _pause(self) -> None:
        self.last_action = "Pause"
        if self._studio.training.is_training:
            self._window.commands.training.train.trigger()

    def _edit(self) -> None:
        document, commands = self._studio.workspace.document, self._window.commands
        values = overridable_values(document, self._studio.workspace.checker.universe) if document.draft.pack else {}
        fractions = {
            address: text for address, value in values.items() if (text := to_yaml_text(value)).startswith("0.")
        }
        if fractions:
            address, text = self._rng.choice(list(fractions.items()))
            self.last_action = override = f"{address}={float(text) * self._rng.uniform(0.9, 1):.4f}"
            self._studio.workspace.execute(
                lambda: document.apply_edit("edit", lambda source: apply_override(source, override))
            )
            commands.training.apply_edits.trigger()

    def _undo_everything(self) -> None:
        self.last_action = "going back to the first text"
        self._window.studio.workspace.execute(
            lambda: self._studio.workspace.document.apply_edit("go back", lambda _: self._original_source)
        )

    def _export(self) -> None:
        commands = self._window.commands
        command = self._rng.choice(
            [commands.live_view.export_video, commands.training.export_csv, *commands.deploy.export_policy]
        )
        self.last_action = command.text()
        command.trigger()


def dismiss_popups() -> None:
    """Close any open menu or modal dialog, which would otherwise wait for ever."""
    if popup := QApplication.activePopupWidget() or QApplication.activeModalWidget():
        popup.close()
