"""The basic widgets: labels, buttons, commands, drop-downs and box layouts.

A widget's `tone` is a Qt property that selects its look in style.qss.
"""

import html
from collections.abc import Mapping
from functools import cache
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QColor, QIcon, QKeySequence, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QLabel,
    QMenu,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionButton,
    QWidget,
)

from worldloom_studio.models.wording import shorter
from worldloom_studio.render.icons import glyph, icon_font
from worldloom_studio.style import mixed
from worldloom_studio.theme import DARK, Theme

_ICON_SIDE, _GLYPH_SIZE = 80, 70

DELETING_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
"""The key that a Mac labels "delete" is Backspace to Qt."""
CONTROL_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
"""The modifiers for shortcuts whose Cmd form macOS reserves. There, Qt calls Cmd "Control" and Control "Meta"."""


@cache
def icon(name: str, color: str, disabled: str | None = None) -> QIcon:
    """Return a Material Design icon, which Qt scales down to any size."""
    result = QIcon()
    for mode in QIcon.Mode:
        picture = QPixmap(_ICON_SIDE, _ICON_SIDE)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setFont(icon_font(_GLYPH_SIZE))
            painter.setPen(QColor(disabled if disabled and mode is QIcon.Mode.Disabled else color))
            painter.drawText(picture.rect(), Qt.AlignmentFlag.AlignCenter, glyph(name) or "")
        result.addPixmap(picture, mode)
    return result


def plain_tip(text: str) -> str:
    """Return a tooltip that shows `text` literally. Qt would otherwise render anything that looks like HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str, longest: int = 60) -> str:
    """Shorten `text` for a menu or a tab, and escape the & that Qt would read as a mnemonic."""
    return shorter(text, longest).replace("&", "&&")


def set_look(widget: QWidget, name: str, value: str | bool) -> None:
    """Set a Qt property that the style sheet selects on, and repolish the widget."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def row(*items: QWidget | int | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0), gap: int = 6) -> QBoxLayout:
    """Return a horizontal layout of the items. A number adds that much spacing, and None adds a stretch."""
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    layout.setContentsMargins(*margins)
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, int):
            layout.addSpacing(item)
        else:
            layout.addWidget(item)
    return layout


def column(*items: QWidget | int | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0), gap: int = 6) -> QBoxLayout:
    """Return a vertical layout of the items, which are given as for `hbox`."""
    layout = row(*items, margins=margins, gap=gap)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout


class Label(QLabel):
    """A label that shows plain text, never HTML."""

    def __init__(self, text: str = "", tone: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)


class ElidedLabel(Label):
    """A one-line label that elides its text when space is short, and has the whole text as its tooltip."""

    def __init__(self, tone: str = "", steady_width: int | None = None) -> None:
        """With `preferred_width`, the size hint ignores the text, so that the label's neighbours stay put."""
        super().__init__(tone=tone)
        self._steady_width = steady_width

    def sizeHint(self) -> QSize:
        natural = super().sizeHint()
        return QSize(self._steady_width or natural.width(), natural.height())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def setText(self, text: str) -> None:
        if text != self.text():
            super().setText(text)
            self.setToolTip(plain_tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


class Button(QPushButton):
    """A push button with a themed icon. With `icon_only`, the text is its tooltip and accessible name."""

    def __init__(self, text: str, icon_name: str = "", tone: str = "", *, icon_only: bool = False) -> None:
        super().__init__()
        self._icon_only = icon_only
        self._look = ("", "", "")
        self._theme = DARK
        self.setProperty("tone", tone)
        self.setIconSize(QSize(20, 20) if icon_only else QSize(17, 17))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.relabel(text, icon_name)

    def relabel(self, text: str, icon_name: str = "", icon_color: str = "") -> None:
        """Set the text and the icon. `icon_color` names a colour of the theme."""
        if (text, icon_name, icon_color) != self._look:
            self._look = (text, icon_name, icon_color)
            self.setAccessibleName(text)
            self.show_text(not self._icon_only)
            self.restyle(self._theme)

    def show_text(self, is_shown: bool) -> None:
        text, icon_name, _ = self._look
        self._icon_only = not is_shown
        self.setText((" " if icon_name else "") + text.replace("&", "&&") if is_shown else "")
        if not is_shown:
            self.setToolTip(self._tip())

    def _tip(self) -> str:
        return self._look[0]

    def setMenu(self, menu: QMenu) -> None:
        super().setMenu(menu)
        # The menu takes the pointer without the button hearing that it left, and it would stay lit.
        menu.aboutToHide.connect(self._unlight)

    def _unlight(self) -> None:
        self.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        _, name, color = self._look
        color = getattr(theme, color or ("on_accent" if self.property("tone") == "primary" else "text"))
        self.setIcon(icon(name, color, mixed(theme.muted, theme.panel, 0.45)) if name else QIcon())


class Command(QAction):
    """A QAction with an icon name, which a menu, a shortcut or any number of buttons can trigger."""

    def __init__(
        self, parent: QWidget, text: str, icon_name: str = "", keys: str | QKeySequence.StandardKey = "", tip: str = ""
    ) -> None:
        super().__init__(text, parent)
        self.icon_name = icon_name
        self.long_name = text
        """The name in the command palette and the list of shortcuts, where it must make sense out of context."""
        self.setShortcut(QKeySequence(keys))
        self.describe(tip or text)
        parent.addAction(self)

    @property
    def keys(self) -> str:
        return self.shortcut().toString(QKeySequence.SequenceFormat.NativeText)

    def describe(self, tip: str) -> None:
        self.setToolTip(plain_tip(f"{tip}  ({self.keys})" if self.keys else tip))

    def relabel(self, text: str, icon_name: str) -> None:
        self.icon_name = icon_name
        self.setText(text)


class CommandButton(Button):
    """A button that triggers a command, and mirrors its text, icon and state."""

    def __init__(self, command: Command, tone: str = "", *, icon_only: bool = False) -> None:
        self._command = command
        super().__init__(command.text(), command.icon_name, tone, icon_only=icon_only)
        self.setCheckable(command.isCheckable())
        self.clicked.connect(command.trigger)
        command.changed.connect(self._follow)
        self._follow()

    def nextCheckState(self) -> None:
        """Do nothing, because the command decides whether the button is checked."""

    def _tip(self) -> str:
        return self._command.toolTip()

    def _follow(self) -> None:
        self.relabel(self._command.text(), self._command.icon_name)
        self.setToolTip(self._tip())
        self.setEnabled(self._command.isEnabled())
        self.setChecked(self._command.isChecked())


class Dropdown(Button):
    """A button that shows the current choice, with a menu to change it."""

    def __init__(self, purpose: str) -> None:
        super().__init__(purpose, tone="picker")
        self._purpose = purpose
        self.setToolTip(purpose)

    def show_choice(self, label: str) -> None:
        self.relabel(label)
        self.setAccessibleName(f"{self._purpose}: {label}")

    def restyle(self, theme: Theme) -> None:
        super().restyle(theme)
        self._chevron = icon("chevron-down", theme.muted)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Qt ignores the padding of a button that has a menu, and would centre the text against the chevron.
        look = QStyleOptionButton()
        self.initStyleOption(look)
        with QPainter(self) as painter:
            self.style().drawControl(QStyle.ControlElement.CE_PushButtonBevel, look, painter, self)
            look.rect = self.rect().adjusted(6, 0, -20, 0)
            middle, flags = Qt.TextElideMode.ElideMiddle, Qt.TextFlag.TextShowMnemonic
            look.text = self.fontMetrics().elidedText(look.text, middle, look.rect.width(), flags)
            self.style().drawControl(QStyle.ControlElement.CE_PushButtonLabel, look, painter, self)
            self._chevron.paint(painter, self.width() - 24, (self.height() - 16) // 2, 16, 16)


class Picker(Dropdown):
    """A combo box: a drop-down that picks one of a few values."""

    picked = Signal(object)

    def __init__(self, purpose: str) -> None:
        super().__init__(purpose)
        self._choices: Mapping[Any, str] = {}
        self._group = QActionGroup(self)
        self._group.triggered.connect(self._pick)
        self.setMenu(QMenu(self))

    def offer(self, choices: Mapping[Any, str], current: Any, short_label: str = "") -> None:
        """Set the choices, as a label for each value, and the current one.

        `short_label` overrides the button's text.
        """
        if choices != self._choices:
            self._choices = choices
            self.menu().clear()
            for label in choices.values():
                self._group.addAction(self.menu().addAction(label)).setCheckable(True)
        self._group.actions()[list(choices).index(current)].setChecked(True)
        self.show_choice(short_label or choices[current])

    def _pick(self, action: QAction) -> None:
        self.picked.emit(list(self._choices)[self._group.actions().index(action)])
