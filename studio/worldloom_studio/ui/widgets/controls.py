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

from worldloom_studio.models.formatting import elide
from worldloom_studio.render.icons import glyph, icon_font
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.style import mix_hex

_ICON_SIZE, _GLYPH_SIZE = 80, 70

DELETE_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
"""The key that a Mac labels "delete" is Backspace to Qt."""
CONTROL_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
"""The modifiers for shortcuts whose Cmd form macOS reserves. There, Qt calls Cmd "Control" and Control "Meta"."""


@cache
def icon(name: str, color: str, disabled_color: str | None = None) -> QIcon:
    """Return a Material Design icon, which Qt scales down to any size."""
    result = QIcon()
    for mode in QIcon.Mode:
        pixmap = QPixmap(_ICON_SIZE, _ICON_SIZE)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setFont(icon_font(_GLYPH_SIZE))
            painter.setPen(QColor(disabled_color if disabled_color and mode is QIcon.Mode.Disabled else color))
            painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, glyph(name) or "")
        result.addPixmap(pixmap, mode)
    return result


def plain_tooltip(text: str) -> str:
    """Return a tooltip that shows `text` literally. Qt would otherwise render anything that looks like HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str, max_length: int = 60) -> str:
    """Shorten `text` for a menu or a tab, and escape the & that Qt would read as a mnemonic."""
    return elide(text, max_length).replace("&", "&&")


def set_style_property(widget: QWidget, name: str, value: str | bool) -> None:
    """Set a Qt property that the style sheet selects on, and repolish the widget."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def hbox(
    *items: QWidget | int | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 6
) -> QBoxLayout:
    """Return a horizontal layout of the items. A number adds that much spacing, and None adds a stretch."""
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, int):
            layout.addSpacing(item)
        else:
            layout.addWidget(item)
    return layout


def vbox(
    *items: QWidget | int | None, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 6
) -> QBoxLayout:
    """Return a vertical layout of the items, which are given as for `hbox`."""
    layout = hbox(*items, margins=margins, spacing=spacing)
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

    def __init__(self, tone: str = "", preferred_width: int | None = None) -> None:
        """With `preferred_width`, the size hint ignores the text, so that the label's neighbours stay put."""
        super().__init__(tone=tone)
        self._preferred_width = preferred_width

    def sizeHint(self) -> QSize:
        hint = super().sizeHint()
        return QSize(self._preferred_width or hint.width(), hint.height())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def setText(self, text: str) -> None:
        if text != self.text():
            super().setText(text)
            self.setToolTip(plain_tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        elided = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), elided)


class Button(QPushButton):
    """A push button with a themed icon. With `icon_only`, the text is its tooltip and accessible name."""

    def __init__(self, text: str, icon_name: str = "", tone: str = "", *, icon_only: bool = False) -> None:
        super().__init__()
        self._icon_only = icon_only
        self._label_state = ("", "", "")
        self._theme = DARK
        self.setProperty("tone", tone)
        self.setIconSize(QSize(20, 20) if icon_only else QSize(17, 17))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.set_label(text, icon_name)

    def set_label(self, text: str, icon_name: str = "", icon_color: str = "") -> None:
        """Set the text and the icon. `icon_color` names a colour of the theme."""
        if (text, icon_name, icon_color) != self._label_state:
            self._label_state = (text, icon_name, icon_color)
            self.setAccessibleName(text)
            self.set_text_visible(not self._icon_only)
            self.restyle(self._theme)

    def set_text_visible(self, is_visible: bool) -> None:
        text, icon_name, _ = self._label_state
        self._icon_only = not is_visible
        self.setText((" " if icon_name else "") + text.replace("&", "&&") if is_visible else "")
        if not is_visible:
            self.setToolTip(self._tooltip())

    def _tooltip(self) -> str:
        return self._label_state[0]

    def setMenu(self, menu: QMenu) -> None:
        super().setMenu(menu)
        # The menu takes the pointer without the button hearing that it left, and it would stay lit.
        menu.aboutToHide.connect(self._clear_hover)

    def _clear_hover(self) -> None:
        self.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        _, name, color = self._label_state
        color = getattr(theme, color or ("on_accent" if self.property("tone") == "primary" else "text"))
        self.setIcon(icon(name, color, mix_hex(theme.muted, theme.panel, 0.45)) if name else QIcon())


class Command(QAction):
    """A QAction with an icon name, which a menu, a shortcut or any number of buttons can trigger."""

    def __init__(
        self,
        parent: QWidget,
        text: str,
        icon_name: str = "",
        shortcut: str | QKeySequence.StandardKey = "",
        tooltip: str = "",
    ) -> None:
        super().__init__(text, parent)
        self.icon_name = icon_name
        self.long_name = text
        """The name in the command palette and the list of shortcuts, where it must make sense out of context."""
        self.setShortcut(QKeySequence(shortcut))
        self.set_tooltip(tooltip or text)
        parent.addAction(self)

    @property
    def shortcut_text(self) -> str:
        return self.shortcut().toString(QKeySequence.SequenceFormat.NativeText)

    def set_tooltip(self, tooltip: str) -> None:
        self.setToolTip(plain_tooltip(f"{tooltip}  ({self.shortcut_text})" if self.shortcut_text else tooltip))

    def set_label(self, text: str, icon_name: str) -> None:
        self.icon_name = icon_name
        self.setText(text)


class CommandButton(Button):
    """A button that triggers a command, and mirrors its text, icon and state."""

    def __init__(self, command: Command, tone: str = "", *, icon_only: bool = False) -> None:
        self._command = command
        super().__init__(command.text(), command.icon_name, tone, icon_only=icon_only)
        self.setCheckable(command.isCheckable())
        self.clicked.connect(command.trigger)
        command.changed.connect(self._on_command_changed)
        self._on_command_changed()

    def nextCheckState(self) -> None:
        """Do nothing, because the command decides whether the button is checked."""

    def _tooltip(self) -> str:
        return self._command.toolTip()

    def _on_command_changed(self) -> None:
        self.set_label(self._command.text(), self._command.icon_name)
        self.setToolTip(self._tooltip())
        self.setEnabled(self._command.isEnabled())
        self.setChecked(self._command.isChecked())


class Dropdown(Button):
    """A button that shows the current choice, with a menu to change it."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__(accessible_name, tone="picker")
        self._accessible_name = accessible_name
        self.setToolTip(accessible_name)

    def set_current_text(self, label: str) -> None:
        self.set_label(label)
        self.setAccessibleName(f"{self._accessible_name}: {label}")

    def restyle(self, theme: Theme) -> None:
        super().restyle(theme)
        self._chevron = icon("chevron-down", theme.muted)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Qt ignores the padding of a button that has a menu, and would centre the text against the chevron.
        option = QStyleOptionButton()
        self.initStyleOption(option)
        with QPainter(self) as painter:
            self.style().drawControl(QStyle.ControlElement.CE_PushButtonBevel, option, painter, self)
            option.rect = self.rect().adjusted(6, 0, -20, 0)
            elide_mode, flags = Qt.TextElideMode.ElideMiddle, Qt.TextFlag.TextShowMnemonic
            option.text = self.fontMetrics().elidedText(option.text, elide_mode, option.rect.width(), flags)
            self.style().drawControl(QStyle.ControlElement.CE_PushButtonLabel, option, painter, self)
            self._chevron.paint(painter, self.width() - 24, (self.height() - 16) // 2, 16, 16)


class Picker(Dropdown):
    """A combo box: a drop-down that picks one of a few values."""

    picked = Signal(object)

    def __init__(self, accessible_name: str) -> None:
        super().__init__(accessible_name)
        self._choices: Mapping[Any, str] = {}
        self._group = QActionGroup(self)
        self._group.triggered.connect(self._on_triggered)
        self.setMenu(QMenu(self))

    def set_choices(self, choices: Mapping[Any, str], current: Any, short_label: str = "") -> None:
        """Set the choices, as a label for each value, and the current one.

        `short_label` overrides the button's text. With one, `current` need not be among the choices.
        """
        if choices != self._choices:
            self._choices = choices
            self.menu().clear()
            for label in choices.values():
                self._group.addAction(self.menu().addAction(label)).setCheckable(True)
        for value, action in zip(choices, self._group.actions(), strict=True):
            action.setChecked(value == current)
        self.set_current_text(short_label or choices[current])

    def _on_triggered(self, action: QAction) -> None:
        self.picked.emit(list(self._choices)[self._group.actions().index(action)])
