"""The takeover pane beside the timeline: controls while the user plays, then their branch beside the agent's."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QStackedWidget, QWidget

from worldloom_studio.models.formatting import format_signed
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.takeover import Takeover
from worldloom_studio.models.inspect.tracks import TimelineTracks
from worldloom_studio.models.play import key_bindings
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.fallback_keys import FallbackKeyFilter, key_name
from worldloom_studio.ui.play.action_pad import ActionPad
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, Label, hbox, set_style_property, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable, wrapped_label
from worldloom_studio.ui.widgets.style import restyle_all

_WIDTH = 264
_HINT = "Keys take steps. Backspace undoes one."
_SWALLOWED_KEYS = ("Space", "Left", "Right", "Home", "End", "L")
"""Keys ignored while the user plays. They would move the timeline, and the next step would truncate the branch."""
_STAT_NAMES = ("Length", "Return", "Ending")


class TakeoverPane(QWidget):
    def __init__(
        self, workspace: Workspace, inspection: InspectionModel, inspect_commands: InspectCommands, takeover: Takeover
    ) -> None:
        super().__init__()
        self._workspace, self._inspect_commands = workspace, inspect_commands
        self._takeover, self._inspection = takeover, inspection
        self._held_keys: set[str] = set()
        self._pad_key: object = None
        self._key_actions = {
            "Backspace": takeover.undo_step,
            "Return": takeover.hand_back_to_agent,
            "Enter": takeover.hand_back_to_agent,
        }
        self._key_actions["Esc"] = takeover.stop_driving
        self.pad, self.hint_label = ActionPad(), wrapped_label()
        self._pad_scroll_area = scrollable(self.pad)
        self._pad_scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._hand_back_button = self._make_button(
            "Hand back", "robot", "Let the agent finish the episode  (Return)", "primary"
        )
        self._hand_back_button.clicked.connect(lambda: self._apply(takeover.hand_back_to_agent))
        discard = self._make_button("Discard", "delete-outline", "Forget your future")
        discard.clicked.connect(lambda: self._apply(takeover.discard))
        self._status = ElidedLabel("small")

        self._pages = QStackedWidget()
        self._pages.addWidget(container(vbox(self.hint_label, self._pad_scroll_area, spacing=4)))
        self._pages.addWidget(container(self._build_table()))
        self.setFixedWidth(_WIDTH)
        self.setLayout(layout := vbox(self._pages))
        layout.addLayout(hbox(self._hand_back_button, self._status, None, discard))
        FallbackKeyFilter(self, inspect_commands.window, self._handle_key)
        inspect_commands.move_picked.connect(self._play_on_board)

    def refresh(self, tracks: list[TimelineTracks] | None) -> None:
        """Update the pane. `tracks` are the original episode's and the user's branch's; None until ready."""
        takeover = self._takeover
        self.setVisible(takeover.branch is not None)
        if not takeover.branch:
            return
        can_continue = takeover.branch.episode.moments[-1].scene.ending is None and not takeover.is_finishing
        shows_user_branch = self._inspection.inspected is takeover.branch
        self._hand_back_button.setVisible(can_continue and shows_user_branch)
        self._status.setVisible(not (can_continue and shows_user_branch))
        self._status.setText(
            "The agent plays on…" if takeover.is_finishing else f"Forked at step {takeover.branch.takeover_step:,}"
        )
        self._pages.setCurrentIndex(0 if takeover.is_driving else 1)
        if takeover.is_driving:
            self._show_controls()
            return
        self._held_keys.clear()
        for button, is_shown in zip(self._branch_buttons, (not shows_user_branch, shows_user_branch), strict=True):
            button.setChecked(is_shown)
        for labels, branch in zip(self.stat_labels, tracks or (), strict=False):
            scene = branch.episode.moments[-1].scene
            texts = (f"{branch.last_step:,}", format_signed(branch.total_reward), scene.ending or "not yet")
            for label, text in zip(labels, texts, strict=True):
                label.setText(text)
            set_style_property(labels[-1], "alert", "danger" if scene.died else "good" if scene.ending else "")

    def _make_button(self, text: str, icon_name: str, tip: str, tone: str = "") -> Button:
        button = Button(text, icon_name, tone)
        button.setToolTip(tip)
        return button

    def _build_table(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(4)
        self._branch_buttons = [
            self._make_button(f"{whose} future", "", "Show this one; the other is dashed  (F)", "toggle")
            for whose in ("Agent's", "Your")
        ]
        self.stat_labels = [[wrapped_label(tone="note") for _ in _STAT_NAMES] for _ in self._branch_buttons]
        for grid_row, stat in enumerate(_STAT_NAMES, 1):
            grid.addWidget(Label(stat, "small"), grid_row, 0, Qt.AlignmentFlag.AlignTop)
        for grid_column, (button, labels) in enumerate(zip(self._branch_buttons, self.stat_labels, strict=True), 1):
            button.setCheckable(True)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            button.clicked.connect(partial(self._select_branch, button))
            grid.addWidget(button, 0, grid_column)
            grid.setColumnStretch(grid_column, 1)
            for grid_row, label in enumerate(labels, 1):
                label.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
                label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
                grid.addWidget(label, grid_row, grid_column)
        grid.setRowStretch(len(_STAT_NAMES), 1)
        return grid

    def _play_on_board(self, action: int) -> None:
        if self._takeover.is_driving:
            self._act(action)

    def _show_controls(self) -> None:
        moment, refusal = self._inspection.moment, self._takeover.message
        if moment.universe is not self._pad_key:
            self._pad_key = moment.universe
            self.pad = ActionPad(key_bindings.play_controls(moment.universe))
            self.pad.action_chosen.connect(self._act)
            self._pad_scroll_area.setWidget(self.pad)
            restyle_all(self.pad, self._workspace.theme)
        self.pad.set_action_mask(moment.universe.action_spec.effective_mask(moment.action_mask))
        self.hint_label.setText(refusal or _HINT)
        set_style_property(self.hint_label, "alert", "warning" if refusal else "")

    def _select_branch(self, button: Button, _checked: bool = False) -> None:
        """Switch to the clicked branch. A click on the one already shown has just unchecked it, and only refreshes."""
        self._apply(self._takeover.switch_branch if button.isChecked() else lambda: None)

    def _act(self, action: Any) -> None:
        self._apply(partial(self._takeover.act, action))

    def _apply(self, action: Callable[[], None]) -> None:
        if not self._workspace.run_catching(action):
            self._workspace.request_refresh()
        self._inspect_commands.moment_changed.emit()

    def _handle_key(self, event: QKeyEvent) -> bool:
        key = key_name(event)
        if not self._takeover.is_driving:
            return False
        if event.type() == QEvent.Type.KeyRelease:
            if not event.isAutoRepeat():
                self._held_keys.discard(key)
            return False
        if (action := self.pad.action_for(key, {*self._held_keys, key})) is not None:
            self._held_keys.add(key)
            self._act(action)
        elif key in self._key_actions:
            self._apply(self._key_actions[key])
        return action is not None or key in (*self._key_actions, *_SWALLOWED_KEYS)
