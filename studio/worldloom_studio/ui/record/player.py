"""The Player view: play and trim the inspected episode, and save it as a recording."""

from collections.abc import Callable
from functools import partial

from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.formatting import format_clock, join_dotted
from worldloom_studio.models.inspect.inspection import EpisodeSource, InspectedEpisode, InspectionModel
from worldloom_studio.models.inspect.timeline import Timeline
from worldloom_studio.models.record import trim
from worldloom_studio.models.record.actions import RecordingActions
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render import TRAIL_STEPS, Frame
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.timeline.transport import TransportBar
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.record.trim_slider import TrimSlider
from worldloom_studio.ui.widgets.controls import CommandButton, ElidedLabel, hbox, vbox
from worldloom_studio.ui.world.axes_picker import AxesPicker
from worldloom_studio.ui.world.world_view import WorldView


class PlayerView(InspectView):
    def __init__(
        self,
        workspace: Workspace,
        inspection: InspectionModel,
        recording_actions: RecordingActions,
        shared_camera: SharedCamera,
        inspect_commands: InspectCommands,
    ) -> None:
        super().__init__(inspection, inspect_commands)
        self._workspace, self._recording_actions = workspace, recording_actions
        self._playing_timeline: Timeline | None = None
        self.world_view, self.slider, self.transport = (
            WorldView(shared_camera),
            TrimSlider(),
            TransportBar(inspection, inspect_commands),
        )
        self.clip_label, self._axes_picker = ElidedLabel("small"), AxesPicker()
        self.clip_label.setAccessibleName("What is kept and exported")
        add = self.transport.add_command
        trims = (
            add("Start the clip here", "format-horizontal-align-left", "I", partial(self._trim, trim.set_clip_start)),
            add("End the clip here", "format-horizontal-align-right", "O", partial(self._trim, trim.set_clip_end)),
            add("Use the whole episode", "arrow-expand-horizontal", "X", self._clear_trim),
        )
        another = add("New episode", "dice-multiple-outline", "N", self._play_another)
        keep = add("Keep", "bookmark-plus-outline", "K", self._keep_episode)
        keep.long_name = "Keep this episode as a recording"
        keep.set_tooltip("Keep it as a recording, as it is trimmed  (K)")

        self.toolbar.setLayout(
            hbox(None, self._axes_picker, CommandButton(another, "quiet", icon_only=True), CommandButton(keep))
        )
        self.setLayout(layout := vbox(self.world_view, self.slider, spacing=4))
        layout.setStretch(0, 1)
        buttons = [CommandButton(command, "quiet", icon_only=True) for command in trims]
        layout.addLayout(hbox(self.transport, None, *buttons, spacing=0))
        layout.addWidget(self.clip_label)
        self.slider.actionTriggered.connect(lambda: self.seek(self.slider.sliderPosition()))
        self.slider.trimmed.connect(self._on_handle_dragged)
        self.transport.played.connect(lambda: trim.stop_at_end(self.inspection.timeline))

    def on_episode_changed(self, inspected: InspectedEpisode) -> None:
        self._axes_picker.set_axis_names(inspected.episode.moments[0].scene.axis_names)

    def refresh(self) -> None:
        timeline, inspected = self.inspection.timeline, self.inspection.inspected
        if timeline.playing and timeline is not self._playing_timeline:
            trim.seek_into_clip(timeline)
        self._playing_timeline = timeline if timeline.playing else None
        super().refresh()
        if not inspected:
            return
        self.transport.refresh()
        moments, index, (first, last) = inspected.episode.moments, timeline.index, trim.clip_bounds(timeline)
        before = [moment.scene for moment in moments[max(0, index - TRAIL_STEPS) : index]]
        previous, trail = before[-1] if before else None, [scene.position for scene in before]
        self.world_view.set_frame(Frame(moments[index].scene, previous, timeline.blend, trail, self._axes_picker.axes))
        self.slider.set_position(index, timeline.last_index, (first, last))
        steps = f"Steps {moments[first].scene.step:,} to {moments[last].scene.step:,}"
        duration = format_clock((last - first) / trim.playing_speed(timeline))
        self.clip_label.setText(join_dotted(steps, duration, "" if timeline.clip else "drag a handle to trim"))

    def _trim(self, cut: Callable[[Timeline, int], None]) -> None:
        cut(self.inspection.timeline, self.inspection.timeline.index)
        self.inspect_commands.moment_changed.emit()

    def _clear_trim(self) -> None:
        self.inspection.timeline.clip = None
        self.inspect_commands.moment_changed.emit()

    def _on_handle_dragged(self, side: int, index: int) -> None:
        trim.drag_handle(self.inspection.timeline, side, index)
        self.inspect_commands.moment_changed.emit()

    def _keep_episode(self) -> None:
        self._workspace.execute(self._recording_actions.save_inspected_episode)

    def _play_another(self) -> None:
        source = self.inspection.source
        checkpoint = source.checkpoint if source.recording is None else None
        self._workspace.execute(partial(self.inspection.set_source, EpisodeSource(checkpoint, seed=source.seed + 1)))
