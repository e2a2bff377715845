"""The commands that keep what the live view shows, as a video or as a recording."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.film.video_export import VideoExport
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.record.actions import RecordingActions
from worldloom_studio.models.train.live_preview import LivePreview
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render.video import VIDEO_SUFFIXES
from worldloom_studio.ui.train.video_export import export_watched_episode
from worldloom_studio.ui.workspace.command_group import CommandGroup
from worldloom_studio.ui.workspace.file_commands import FileCommands, StandardLocation


class LiveViewCommands(CommandGroup):
    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        training: TrainingModel,
        live_preview: LivePreview,
        shared_camera: SharedCamera,
        recording_actions: RecordingActions,
        video_export: VideoExport,
        file_commands: FileCommands,
    ) -> None:
        super().__init__(window, workspace)
        self._training, self._live_preview, self._shared_camera = training, live_preview, shared_camera
        self._recording_actions, self._video_export = recording_actions, video_export
        self._file_commands = file_commands
        self.export_previewed: Callable[[], None] | None = None
        """Writes the video that the Export panel previews. It is None unless that panel is visible."""
        add = self.add_command
        self.export_video = add(
            self._export_video, "Export video", "movie-open-outline", "Ctrl+E", "Film a whole episode"
        )
        self.save_live_episode = add(
            recording_actions.save_live_episode, "Keep the watched episode as a recording", "bookmark-plus-outline"
        )
        self.cancel_export = add(video_export.cancel, "Cancel", tip="Cancel the export")
        self.cancel_export.long_name = "Cancel the export"

    def refresh(self) -> None:
        is_exporting = self._video_export.is_running
        self.export_video.setEnabled(bool(self._live_preview.playback or self.export_previewed) and not is_exporting)
        self.save_live_episode.setEnabled(self._recording_actions.can_save_live_episode())
        self.cancel_export.setEnabled(is_exporting)

    def _export_video(self) -> None:
        if self.export_previewed:
            self.export_previewed()
            return
        snapshot = self._training.snapshot
        name = snapshot.path.name if snapshot else self._workspace.document.source.name
        path = self._file_commands.ask_for_file("Export video", name, VIDEO_SUFFIXES, StandardLocation.MoviesLocation)
        if path and (playback := self._live_preview.playback):
            notice = Notice(f"The video is saved as {path}", folder=path.parent)
            work = export_watched_episode(playback, path, self._workspace.theme, self._shared_camera.camera)
            self._video_export.start(work, lambda: notice)
