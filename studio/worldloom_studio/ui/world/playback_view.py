"""An animated world view with playback controls: play, pause, seek and speed."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.train.scene_buffer import SPEEDS, SceneBuffer
from worldloom_studio.render import TRAIL_STEPS, Frame
from worldloom_studio.ui.widgets.controls import Button, Picker, hbox, vbox
from worldloom_studio.ui.world.axes_picker import AxesPicker
from worldloom_studio.ui.world.scrubber import Scrubber
from worldloom_studio.ui.world.world_view import WorldView

_FRAME_MILLISECONDS = 16
_STEP_BUDGET_SECONDS = 0.04
_MAX_FRAME_SECONDS = 0.1
"""The most that one frame advances playback, so that the agent does not leap after a stall."""
_SPEED_LABELS = {speed: f"{speed} / s" for speed in SPEEDS}


class PlaybackView(QWidget):
    """A player for a `SceneBuffer`, which runs only while visible. Its owner adds `axes_picker` to a layout."""

    def __init__(
        self,
        get_scene_buffer: Callable[[], SceneBuffer | None],
        *buttons: QWidget,
        shared_camera: SharedCamera | None = None,
    ) -> None:
        super().__init__()
        self._get_scene_buffer, self._last_frame_time = get_scene_buffer, 0.0
        self._timer = QTimer(self, interval=_FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._animate)

        self.view, self.scrubber = WorldView(shared_camera), Scrubber()
        self._play_button = Button("Pause the agent", "pause", "quiet", icon_only=True)
        self._speed_picker, self.axes_picker = Picker("Speed of the agent"), AxesPicker()
        self._speed_picker.setMinimumWidth(76)
        self._play_button.clicked.connect(self._toggle_play)
        self._speed_picker.picked.connect(self._set_speed)
        self.scrubber.actionTriggered.connect(self._seek)
        self.axes_picker.picked.connect(self.refresh)
        self.setLayout(layout := vbox(self.view, spacing=4))
        layout.addLayout(hbox(self._play_button, self.scrubber, *buttons, self._speed_picker))
        layout.setStretch(0, 1)

    def refresh(self) -> None:
        scene_buffer = self._get_scene_buffer()
        self.axes_picker.set_axis_names(scene_buffer.scene.axis_names if scene_buffer else ())
        if scene_buffer:
            self._play_button.set_label(
                *(("Pause the agent", "pause") if scene_buffer.playing else ("Play the agent", "play"))
            )
            self._speed_picker.set_choices(_SPEED_LABELS, scene_buffer.speed)
            if self.view.frame is None or self.view.frame.scene is not scene_buffer.scene:
                self._update_frame()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _animate(self) -> None:
        before, self._last_frame_time = self._last_frame_time, time.perf_counter()
        if (scene_buffer := self._get_scene_buffer()) and not self.scrubber.isSliderDown():
            scene_buffer.advance(min(self._last_frame_time - before, _MAX_FRAME_SECONDS), _STEP_BUDGET_SECONDS)
        self._update_frame()

    def _update_frame(self) -> None:
        if scene_buffer := self._get_scene_buffer():
            trail = scene_buffer.trail(TRAIL_STEPS)
            self.view.set_frame(
                Frame(
                    scene_buffer.scene,
                    scene_buffer.previous,
                    scene_buffer.blend,
                    trail,
                    self.axes_picker.axes,
                    steps_past_end=scene_buffer.steps_past_end,
                )
            )
            # With no time limit, the slider's length is the next power of ten.
            length = (
                scene_buffer.universe.lifespan
                if scene_buffer.scene.has_time_limit
                else 10 ** len(str(scene_buffer.last_step))
            )
            self.scrubber.set_position(scene_buffer.step, scene_buffer.last_step, max(length, scene_buffer.last_step))

    def _toggle_play(self) -> None:
        if scene_buffer := self._get_scene_buffer():
            scene_buffer.toggle()
            self.refresh()

    def _seek(self) -> None:
        if scene_buffer := self._get_scene_buffer():
            scene_buffer.seek(self.scrubber.sliderPosition())
            self.scrubber.setSliderPosition(scene_buffer.step)

    def _set_speed(self, speed: int) -> None:
        if scene_buffer := self._get_scene_buffer():
            scene_buffer.speed = speed
            self.refresh()
