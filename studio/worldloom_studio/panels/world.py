"""The live world, with the controls of its playback."""

import time
from itertools import combinations

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from worldloom.worlds.scene import Space, TownStage
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, CommandButton, ElidedLabel, Picker, column, row, set_look
from worldloom_studio.models.playback import SPEEDS
from worldloom_studio.models.status import who_plays
from worldloom_studio.panels.panel import BODY_MARGINS, Panel, Promise
from worldloom_studio.panels.scene_view import SceneView, explain_absent_world
from worldloom_studio.panels.scrubber import Scrubber
from worldloom_studio.render import TRAIL_STEPS, Frame
from worldloom_studio.render.town.sheets import axis_name

_FRAME_MILLISECONDS = 16
_LONGEST_FRAME_SECONDS = 0.1
"""After a stall the agent carries on from where it was, instead of leaping."""
_SPEED_LABELS = {speed: f"{speed} / s" for speed in SPEEDS}
_MOST_AXES_PAIRED = 7


class WorldPanel(Panel):
    title = "World"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._axes = (0, 1)
        self._animated_at = 0.0
        self._timer = QTimer(self, interval=_FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._animate)

        self.view, self.scrubber = SceneView(), Scrubber()
        self._play = Button("Pause the agent", "pause", "quiet", icon_only=True)
        skip = Button("Next episode", "skip-next", "quiet", icon_only=True)
        keep = CommandButton(commands.keep_watched, "quiet", icon_only=True)
        self._speed = Picker("Speed of the agent")
        self._speed.setMinimumWidth(76)
        self._play.clicked.connect(self._toggle)
        skip.clicked.connect(self._skip)
        self._speed.picked.connect(self._set_speed)
        self.scrubber.actionTriggered.connect(self._seek)
        content = QWidget()
        content.setLayout(layout := column(self.view, gap=4))
        layout.addLayout(row(self._play, self.scrubber, skip, keep, self._speed))
        layout.setStretch(0, 1)
        self._promise = Promise(content, commands.show_problems)

        self._caption = ElidedLabel(tone="muted")
        self._axes_picker = Picker("Axes shown")
        self._axes_picker.picked.connect(self._set_axes)
        self._export = CommandButton(commands.export)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress of the export")
        self._progress.setFixedWidth(110)
        self._exporting = QWidget()
        self._percent = ElidedLabel(tone="muted", steady_width=96)
        self._exporting.setLayout(row(self._percent, self._progress, CommandButton(commands.cancel_export), gap=10))
        header = (self.heading, 4, self._caption, None, self._axes_picker, self._export, self._exporting)
        self.assemble(column(self._promise, margins=BODY_MARGINS), *header)

    def refresh(self) -> None:
        studio, playback = self.studio, self.studio.playback
        self._export.setVisible(not studio.is_exporting)
        self._exporting.setVisible(studio.is_exporting)
        if studio.export and studio.is_exporting:
            self._progress.setValue(round(100 * (studio.export.latest or 0)))
            self._percent.setText(f"Exporting {self._progress.value()}%")
        self._caption.setText(who_plays(studio) if playback else "")
        set_look(self._caption, "tone", "warning" if studio.edits and not studio.can_steer else "muted")
        stage = playback.scene.stage if playback else None
        pairs = axis_pairs(stage.space) if isinstance(stage, TownStage) else {}
        self._axes = self._axes if self._axes in pairs else (0, 1)
        self._axes_picker.setVisible(bool(pairs))
        if pairs:
            self._axes_picker.offer(pairs, self._axes)
        if playback is None:
            explain_absent_world(self._promise, self.commands)
            return
        self._promise.keep()
        self._play.relabel(*(("Pause the agent", "pause") if playback.playing else ("Play the agent", "play")))
        self._speed.offer(_SPEED_LABELS, playback.speed)
        if self.view.frame is None or self.view.frame.scene is not playback.scene:
            self._show_moment()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _animate(self) -> None:
        before, self._animated_at = self._animated_at, time.perf_counter()
        if self.studio.playback and not self.scrubber.isSliderDown():
            self.studio.playback.advance(min(self._animated_at - before, _LONGEST_FRAME_SECONDS))
        self._show_moment()

    def _show_moment(self) -> None:
        if playback := self.studio.playback:
            trail = playback.trail(TRAIL_STEPS)
            self.view.show_frame(Frame(playback.scene, playback.previous, playback.blend, trail, self._axes))
            self.scrubber.show_position(playback.step, playback.last_step, playback.universe.lifespan)

    def _toggle(self) -> None:
        if playback := self.studio.playback:
            playback.toggle()
            self.refresh()

    def _skip(self) -> None:
        if playback := self.studio.playback:
            playback.next_episode()

    def _seek(self) -> None:
        if playback := self.studio.playback:
            playback.seek(self.scrubber.sliderPosition())
            self.scrubber.setSliderPosition(playback.step)

    def _set_speed(self, speed: int) -> None:
        if playback := self.studio.playback:
            playback.speed = speed
            self.refresh()

    def _set_axes(self, axes: tuple[int, int]) -> None:
        self._axes = axes
        self.refresh()


def axis_pairs(space: Space) -> dict[tuple[int, int], str]:
    """Empty if the view shows every axis. Of very many axes, each is offered against the first."""
    count = len(space.low)
    if count <= 2:
        return {}
    names = [axis_name(space, axis) for axis in range(count)]
    pairs = combinations(range(count), 2) if count <= _MOST_AXES_PAIRED else ((0, axis) for axis in range(1, count))
    return {(across, down): f"{names[across]} and {names[down]}" for across, down in pairs}
