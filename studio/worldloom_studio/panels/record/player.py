"""The Player view: play and trim the inspected episode, and save it as a recording."""

from collections.abc import Callable
from functools import partial

from worldloom_studio.commands import Commands
from worldloom_studio.controls import CommandButton, ElidedLabel, column, row
from worldloom_studio.models.inspect.inspection import Source, Subject
from worldloom_studio.models.inspect.timeline import Timeline
from worldloom_studio.models.record import keeping, trim
from worldloom_studio.models.wording import clock, dotted
from worldloom_studio.panels.axes_picker import AxesPicker
from worldloom_studio.panels.inspect.transport import TransportBar
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.panels.record.player_track import Track
from worldloom_studio.panels.scene_view import SceneView
from worldloom_studio.render import TRAIL_STEPS, Frame


class PlayerView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._playing: Timeline | None = None
        self.world, self.track, self.transport = SceneView(self.studio.viewpoint), Track(), TransportBar(commands)
        self.extent, self._axes_picker = ElidedLabel("small"), AxesPicker()
        self.extent.setAccessibleName("What is kept and exported")
        add = self.transport.add_command
        trims = (
            add("Start the clip here", "format-horizontal-align-left", "I", partial(self._trim, trim.start_at)),
            add("End the clip here", "format-horizontal-align-right", "O", partial(self._trim, trim.end_at)),
            add("Use the whole episode", "arrow-expand-horizontal", "X", self._untrim),
        )
        another = add("New episode", "dice-multiple-outline", "N", self._play_another)
        keep = add("Keep", "bookmark-plus-outline", "K", self._keep)
        keep.long_name = "Keep this episode as a recording"
        keep.describe("Keep it as a recording, as it is trimmed  (K)")

        self.tools.setLayout(
            row(None, self._axes_picker, CommandButton(another, "quiet", icon_only=True), CommandButton(keep))
        )
        self.setLayout(layout := column(self.world, self.track, gap=4))
        layout.setStretch(0, 1)
        buttons = [CommandButton(command, "quiet", icon_only=True) for command in trims]
        layout.addLayout(row(self.transport, None, *buttons, gap=0))
        layout.addWidget(self.extent)
        self.track.actionTriggered.connect(lambda: self.seek(self.track.sliderPosition()))
        self.track.trimmed.connect(self._drag)
        self.transport.played.connect(lambda: trim.stop_at_end(self.inspection.timeline))

    def show_subject(self, subject: Subject) -> None:
        self._axes_picker.show_space(subject.episode.moments[0].scene.space)

    def refresh(self) -> None:
        timeline, subject = self.inspection.timeline, self.inspection.subject
        if timeline.playing and timeline is not self._playing:
            trim.enter(timeline)
        self._playing = timeline if timeline.playing else None
        super().refresh()
        if not subject:
            return
        self.transport.refresh()
        moments, index, (first, last) = subject.episode.moments, timeline.index, trim.bounds(timeline)
        before = [moment.scene for moment in moments[max(0, index - TRAIL_STEPS) : index]]
        previous, trail = before[-1] if before else None, [scene.position for scene in before]
        self.world.show_frame(Frame(moments[index].scene, previous, timeline.blend, trail, self._axes_picker.axes))
        self.track.show_position(index, timeline.last, (first, last))
        steps = f"Steps {moments[first].scene.step:,} to {moments[last].scene.step:,}"
        lasts = clock((last - first) / trim.playing_speed(timeline))
        self.extent.setText(dotted(steps, lasts, "" if timeline.clip else "drag a handle to trim"))

    def _trim(self, cut: Callable[[Timeline, int], None]) -> None:
        cut(self.inspection.timeline, self.inspection.timeline.index)
        self.commands.moment_changed.emit()

    def _untrim(self) -> None:
        self.inspection.timeline.clip = None
        self.commands.moment_changed.emit()

    def _drag(self, side: int, index: int) -> None:
        trim.drag(self.inspection.timeline, side, index)
        self.commands.moment_changed.emit()

    def _keep(self) -> None:
        self.commands.obey(partial(keeping.keep_inspected, self.studio))

    def _play_another(self) -> None:
        source = self.inspection.source
        checkpoint = source.checkpoint if source.recording is None else None
        self.commands.obey(partial(self.inspection.turn_to, Source(checkpoint, seed=source.seed + 1)))
