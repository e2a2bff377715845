"""The World panel of the Train perspective, in which the open run's newest policy plays live."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.film.video_export import VideoExport
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.train.live_preview import LivePreview
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.playback import Perturbation
from worldloom_studio.models.train.status import policy_caption
from worldloom_studio.ui.train.live_commands import LiveViewCommands
from worldloom_studio.ui.widgets.controls import Button, CommandButton, ElidedLabel, hbox, set_style_property, vbox
from worldloom_studio.ui.widgets.panel import BODY_MARGINS, Panel, Placeholder
from worldloom_studio.ui.workspace.navigation import Navigation
from worldloom_studio.ui.world.playback_view import PlaybackView
from worldloom_studio.ui.world.world_view import show_world_placeholder


class WorldPanel(Panel):
    title = "World"

    def __init__(
        self,
        engine: EngineLoader,
        training: TrainingModel,
        live_preview: LivePreview,
        video_export: VideoExport,
        shared_camera: SharedCamera,
        navigation: Navigation,
        live_commands: LiveViewCommands,
    ) -> None:
        super().__init__()
        self._engine, self._training, self._live_preview = engine, training, live_preview
        self._video_export = video_export
        next_button = Button("Next episode", "skip-next", "quiet", icon_only=True)
        next_button.clicked.connect(self._next_episode)
        keep_button = CommandButton(live_commands.save_live_episode, "quiet", icon_only=True)
        self._playback_view = PlaybackView(
            lambda: live_preview.playback, next_button, keep_button, shared_camera=shared_camera
        )
        self.view, self.scrubber = self._playback_view.view, self._playback_view.scrubber
        self.view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.view.can_perturb = True
        self.view.perturbed.connect(self._perturb)
        self._placeholder = Placeholder(self._playback_view, navigation.show_problems)

        self._caption = ElidedLabel(tone="muted")
        self._export_button = CommandButton(live_commands.export_video)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress of the export")
        self._progress.setFixedWidth(110)
        self._export_status = QWidget()
        self._percent = ElidedLabel(tone="muted", preferred_width=96)
        self._export_status.setLayout(
            hbox(self._percent, self._progress, CommandButton(live_commands.cancel_export), spacing=10)
        )
        self._challenge_button = Button("Play against it", "gamepad-variant")
        self._challenge_button.clicked.connect(navigation.play.trigger)
        buttons = self._playback_view.axes_picker, self._challenge_button, self._export_button, self._export_status
        header = (self.heading, 4, self._caption, None, *buttons)
        self.set_body(vbox(self._placeholder, margins=BODY_MARGINS), *header)

    def refresh(self) -> None:
        playback = self._live_preview.playback
        self._export_button.setVisible(not self._video_export.is_running)
        self._export_status.setVisible(self._video_export.is_running)
        if self._video_export.job and self._video_export.is_running:
            self._progress.setValue(round(100 * (self._video_export.job.latest or 0)))
            self._percent.setText(f"Exporting {self._progress.value()}%")
        self._caption.setText(policy_caption(self._training) if playback else "")
        set_style_property(
            self._caption,
            "tone",
            "warning" if self._training.pending_edits and not self._training.can_control_run else "muted",
        )
        self._challenge_button.setVisible(bool(playback and playback.universe.players == 2 and self._training.snapshot))
        self._playback_view.refresh()
        if playback:
            self._placeholder.show_content()
        else:
            show_world_placeholder(self._placeholder, self._engine, self._training)

    def _perturb(self, perturbation: Perturbation) -> None:
        if playback := self._live_preview.playback:
            playback.perturb(perturbation)
            self._playback_view.refresh()

    def _next_episode(self) -> None:
        if playback := self._live_preview.playback:
            playback.next_episode()
