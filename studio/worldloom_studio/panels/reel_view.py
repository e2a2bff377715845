"""An animated world view with playback controls: play, pause, seek and speed."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.controls import Button, Picker, column, row
from worldloom_studio.models.outlook import Viewpoint
from worldloom_studio.models.reel import SPEEDS, Reel
from worldloom_studio.panels.axes_picker import AxesPicker
from worldloom_studio.panels.scene_view import SceneView
from worldloom_studio.panels.scrubber import Scrubber
from worldloom_studio.render import TRAIL_STEPS, Frame

_FRAME_MILLISECONDS = 16
_THINKING_SECONDS = 0.04
_LONGEST_FRAME_SECONDS = 0.1
"""The most that one frame advances playback, so that the agent does not leap after a stall."""
_SPEED_LABELS = {speed: f"{speed} / s" for speed in SPEEDS}


class ReelView(QWidget):
    """A player for a `SceneBuffer`, which runs only while visible. Its owner adds `axes_picker` to a layout."""

    def __init__(self, reel: Callable[[], Reel | None], *buttons: QWidget, viewpoint: Viewpoint | None = None) -> None:
        super().__init__()
        self._reel, self._animated_at = reel, 0.0
        self._timer = QTimer(self, interval=_FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._animate)

        self.view, self.scrubber = SceneView(viewpoint), Scrubber()
        self._play = Button("Pause the agent", "pause", "quiet", icon_only=True)
        self._speed, self.axes_picker = Picker("Speed of the agent"), AxesPicker()
        self._speed.setMinimumWidth(76)
        self._play.clicked.connect(self._toggle)
        self._speed.picked.connect(self._set_speed)
        self.scrubber.actionTriggered.connect(self._seek)
        self.axes_picker.picked.connect(self.refresh)
        self.setLayout(layout := column(self.view, gap=4))
        layout.addLayout(row(self._play, self.scrubber, *buttons, self._speed))
        layout.setStretch(0, 1)

    def refresh(self) -> None:
        reel = self._reel()
        self.axes_picker.show_space(reel.scene.space if reel else None)
        if reel:
            self._play.relabel(*(("Pause the agent", "pause") if reel.playing else ("Play the agent", "play")))
            self._speed.offer(_SPEED_LABELS, reel.speed)
            if self.view.frame is None or self.view.frame.scene is not reel.scene:
                self._show_moment()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _animate(self) -> None:
        before, self._animated_at = self._animated_at, time.perf_counter()
        if (reel := self._reel()) and not self.scrubber.isSliderDown():
            reel.advance(min(self._animated_at - before, _LONGEST_FRAME_SECONDS), _THINKING_SECONDS)
        self._show_moment()

    def _show_moment(self) -> None:
        if reel := self._reel():
            trail = reel.trail(TRAIL_STEPS)
            self.view.show_frame(
                Frame(reel.scene, reel.previous, reel.blend, trail, self.axes_picker.axes, overtime=reel.overtime)
            )
            # With no time limit, the slider's length is the next power of ten.
            length = reel.universe.lifespan if reel.scene.has_time_limit else 10 ** len(str(reel.last_step))
            self.scrubber.show_position(reel.step, reel.last_step, max(length, reel.last_step))

    def _toggle(self) -> None:
        if reel := self._reel():
            reel.toggle()
            self.refresh()

    def _seek(self) -> None:
        if reel := self._reel():
            reel.seek(self.scrubber.sliderPosition())
            self.scrubber.setSliderPosition(reel.step)

    def _set_speed(self, speed: int) -> None:
        if reel := self._reel():
            reel.speed = speed
            self.refresh()
