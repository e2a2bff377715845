"""The takeover pane beside the timeline: controls while the user plays, then their branch beside the agent's."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QStackedWidget, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, Label, column, row, set_look
from worldloom_studio.editors.parts import holder, remark, scrolling
from worldloom_studio.editors.play.pad import Pad
from worldloom_studio.models.inspect.takeover import Takeover
from worldloom_studio.models.inspect.tracks import Tracks
from worldloom_studio.models.play import keys
from worldloom_studio.models.wording import signed
from worldloom_studio.panels.inspect.spare_keys import SpareKeys, key_name
from worldloom_studio.style import restyle_all

_WIDTH = 264
_HINT = "Keys take steps. Backspace undoes one."
_STRAY = ("Space", "Left", "Right", "Home", "End", "L")
"""Keys ignored while the user plays. They would move the timeline, and the next step would truncate the branch."""
_FACTS = ("Length", "Return", "Ending")


class Futures(QWidget):
    def __init__(self, commands: Commands, takeover: Takeover) -> None:
        super().__init__()
        self._commands, self._takeover, self._inspection = commands, takeover, commands.studio.inspection
        self._held: set[str] = set()
        self._padded: object = None
        self._keys = {"Backspace": takeover.take_back, "Return": takeover.hand_back, "Enter": takeover.hand_back}
        self._keys["Esc"] = takeover.let_go
        self.pad, self.news = Pad([], []), remark()
        self._actions = scrolling(self.pad)
        self._actions.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._hand_back = self._button("Hand back", "robot", "Let the agent finish the episode  (Return)", "primary")
        self._hand_back.clicked.connect(lambda: self._do(takeover.hand_back))
        discard = self._button("Discard", "delete-outline", "Forget your future")
        discard.clicked.connect(lambda: self._do(takeover.discard))
        self._status = ElidedLabel("small")

        self._pages = QStackedWidget()
        self._pages.addWidget(holder(column(self.news, self._actions, gap=4)))
        self._pages.addWidget(holder(self._table()))
        self.setFixedWidth(_WIDTH)
        self.setLayout(layout := column(self._pages))
        layout.addLayout(row(self._hand_back, self._status, None, discard))
        SpareKeys(self, commands.window, self._take_key)
        commands.move_picked.connect(self._play_on_board)

    def refresh(self, tracks: list[Tracks] | None) -> None:
        """Update the pane. `tracks` are the original episode's and the user's branch's; None until ready."""
        takeover = self._takeover
        self.setVisible(takeover.yours is not None)
        if not takeover.yours:
            return
        is_open = takeover.yours.episode.moments[-1].scene.ending is None and not takeover.is_finishing
        is_yours = self._inspection.subject is takeover.yours
        self._hand_back.setVisible(is_open and is_yours)
        self._status.setVisible(not (is_open and is_yours))
        self._status.setText(
            "The agent plays on…" if takeover.is_finishing else f"Forked at step {takeover.yours.fork:,}"
        )
        self._pages.setCurrentIndex(0 if takeover.is_driving else 1)
        if takeover.is_driving:
            self._show_controls()
            return
        self._held.clear()
        for switch, is_shown in zip(self._switches, (not is_yours, is_yours), strict=True):
            switch.setChecked(is_shown)
        for labels, future in zip(self.facts, tracks or (), strict=False):
            scene = future.episode.moments[-1].scene
            texts = (f"{future.last:,}", signed(future.earned), scene.ending or "not yet")
            for label, text in zip(labels, texts, strict=True):
                label.setText(text)
            set_look(labels[-1], "alert", "danger" if scene.died else "good" if scene.ending else "")

    def _button(self, text: str, icon_name: str, tip: str, tone: str = "") -> Button:
        button = Button(text, icon_name, tone)
        button.setToolTip(tip)
        return button

    def _table(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(4)
        self._switches = [
            self._button(f"{whose} future", "", "Show this one; the other is dashed  (F)", "toggle")
            for whose in ("Agent's", "Your")
        ]
        self.facts = [[remark(tone="verdict") for _ in _FACTS] for _ in self._switches]
        for line, fact in enumerate(_FACTS, 1):
            grid.addWidget(Label(fact, "small"), line, 0, Qt.AlignmentFlag.AlignTop)
        for side, (switch, labels) in enumerate(zip(self._switches, self.facts, strict=True), 1):
            switch.setCheckable(True)
            switch.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            switch.clicked.connect(partial(self._choose, switch))
            grid.addWidget(switch, 0, side)
            grid.setColumnStretch(side, 1)
            for line, label in enumerate(labels, 1):
                label.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
                label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
                grid.addWidget(label, line, side)
        grid.setRowStretch(len(_FACTS), 1)
        return grid

    def _play_on_board(self, action: int) -> None:
        if self._takeover.is_driving:
            self._act(action)

    def _show_controls(self) -> None:
        moment, refusal = self._inspection.moment, self._takeover.remark
        if moment.universe is not self._padded:
            self._padded = moment.universe
            self.pad = Pad(keys.choices(moment.universe), keys.levers(moment.universe))
            self.pad.chosen.connect(self._act)
            self._actions.setWidget(self.pad)
            restyle_all(self.pad, self._commands.studio.theme)
        self.pad.show_mask(moment.allowed >= moment.allowed.any())
        self.news.setText(refusal or _HINT)
        set_look(self.news, "alert", "warning" if refusal else "")

    def _choose(self, switch: Button, _checked: bool = False) -> None:
        """Switch to the clicked branch. A click on the one already shown has just unchecked it, and only refreshes."""
        self._do(self._takeover.switch if switch.isChecked() else lambda: None)

    def _act(self, action: Any) -> None:
        self._do(partial(self._takeover.act, action))

    def _do(self, deed: Callable[[], None]) -> None:
        if not self._commands.try_to(deed):
            self._commands.performed.emit()
        self._commands.moment_changed.emit()

    def _take_key(self, event: QKeyEvent) -> bool:
        key = key_name(event)
        if not self._takeover.is_driving:
            return False
        if event.type() == QEvent.Type.KeyRelease:
            if not event.isAutoRepeat():
                self._held.discard(key)
            return False
        if (action := self.pad.action_for(key, {*self._held, key})) is not None:
            self._held.add(key)
            self._act(action)
        elif key in self._keys:
            self._do(self._keys[key])
        return action is not None or key in (*self._keys, *_STRAY)
