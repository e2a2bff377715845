"""The buttons, keys and timer that move the inspected episode's timeline."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QElapsedTimer, QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.timeline import PLAYBACK_RATES, Timeline
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.fallback_keys import FallbackKeyFilter, key_name
from worldloom_studio.ui.widgets.controls import Command, CommandButton, ElidedLabel, Picker, hbox

_FRAME_MILLISECONDS = 25
_MAX_FRAME_SECONDS = 0.25
"""The most that one frame advances playback, so that the playhead does not leap after a stall."""
_JUMP_STEPS = 10


class TransportBar(QWidget):
    """Playback controls, whose timer, keys and palette commands are active only while the bar is visible.

    The view that owns the bar calls its `refresh`.
    """

    played = Signal(int)
    """Emitted with the previous index when playback advances, before the views update, so a slot may still pause."""

    def __init__(self, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__()
        self._inspect_commands = inspect_commands
        self._inspection = inspection
        self._bar_commands: list[Command] = []
        self._key_actions: dict[str, Callable[[], object]] = {
            "Shift+Left": partial(self._move, lambda timeline: timeline.step(-_JUMP_STEPS)),
            "Shift+Right": partial(self._move, lambda timeline: timeline.step(_JUMP_STEPS)),
            "[": partial(self._move, lambda timeline: timeline.change_rate(-1)),
            "]": partial(self._move, lambda timeline: timeline.change_rate(1)),
        }
        moves = (
            self._add_move_command(
                "First step", "skip-backward", "Home", lambda timeline: timeline.step(-timeline.last_index)
            ),
            self._add_move_command("Previous step", "skip-previous", "Left", lambda timeline: timeline.step(-1)),
            play := self._add_move_command("Play the episode", "play", "Space", Timeline.toggle),
            self._add_move_command("Next step", "skip-next", "Right", lambda timeline: timeline.step(1)),
            self._add_move_command(
                "Last step", "skip-forward", "End", lambda timeline: timeline.step(timeline.last_index)
            ),
        )
        self._play_command, self.position_label, self._rate_picker = (
            play,
            ElidedLabel("muted", preferred_width=124),
            Picker("Speed"),
        )
        self.position_label.setAccessibleName("Place in the episode")
        self._rate_picker.picked.connect(self._set_rate)
        buttons = [CommandButton(command, "quiet", icon_only=True) for command in moves]
        for button in buttons:
            button.setFixedWidth(28)
        self.setLayout(hbox(*buttons, 4, self._rate_picker, 8, self.position_label, spacing=0))

        self._clock = QElapsedTimer()
        self._timer = QTimer(self, interval=_FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        FallbackKeyFilter(self, inspect_commands.window, self._handle_key)

    def add_command(self, text: str, icon_name: str, key: str, action: Callable[[], object]) -> Command:
        """Add a command whose key works anywhere in the window while the bar is visible."""
        command = Command(self._inspect_commands.window, text, icon_name, tooltip=f"{text}  ({key})")
        command.triggered.connect(lambda: action())
        command.setEnabled(self.isVisible())
        self._bar_commands.append(command)
        self._key_actions[key] = command.trigger
        return command

    def refresh(self) -> None:
        if not self._inspection.inspected:
            return
        timeline, step = self._inspection.timeline, self._inspection.step
        self.position_label.setText(f"step {step:,} of {step + timeline.last_index - timeline.index:,}")
        self._rate_picker.set_choices({rate: f"{rate:g}×" for rate in PLAYBACK_RATES}, timeline.rate)
        self._play_command.set_label(
            *(("Pause the episode", "pause") if timeline.playing else ("Play the episode", "play"))
        )
        if not timeline.playing:
            self._timer.stop()
        elif self.isVisible() and not self._timer.isActive():
            self._clock.start()
            self._timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        for command in self._bar_commands:
            command.setEnabled(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        for command in self._bar_commands:
            command.setEnabled(False)

    def _add_move_command(self, text: str, icon_name: str, key: str, move: Callable[[Timeline], None]) -> Command:
        return self.add_command(text, icon_name, key, partial(self._move, move))

    def _move(self, move: Callable[[Timeline], None]) -> None:
        move(self._inspection.timeline)
        self._inspect_commands.moment_changed.emit()

    def _set_rate(self, rate: float) -> None:
        self._inspection.timeline.rate = rate
        self.refresh()

    def _advance(self) -> None:
        timeline = self._inspection.timeline
        start = timeline.index
        timeline.advance(min(self._clock.restart() / 1000, _MAX_FRAME_SECONDS))
        self.played.emit(start)
        self._inspect_commands.moment_changed.emit()

    def _handle_key(self, event: QKeyEvent) -> bool:
        action = self._key_actions.get(key_name(event)) if event.type() == QEvent.Type.KeyPress else None
        if action:
            action()
        return action is not None
