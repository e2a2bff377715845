"""A player for one of the doctor's example episodes, shown in place of the editors."""

from worldloom_studio.models.town.doctor.model import DoctorModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.town.doctor.commands import DoctorCommands
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, hbox, set_style_property, vbox
from worldloom_studio.ui.widgets.editor_widgets import container
from worldloom_studio.ui.widgets.panel import Placeholder
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation
from worldloom_studio.ui.world.playback_view import PlaybackView


class ExampleEpisodeTab(Editor):
    title = "Watch"
    placement = "hidden"
    file_stems = ()

    def __init__(
        self,
        workspace: Workspace,
        doctor: DoctorModel,
        edit_commands: EditCommands,
        navigation: Navigation,
        doctor_commands: DoctorCommands,
    ) -> None:
        super().__init__(workspace, edit_commands)
        self._navigation = navigation
        self._episode_player = episode_player = doctor.episode_player
        self.caption, self.note = ElidedLabel(tone="title"), ElidedLabel(tone="muted")
        self._next_button = Button("Another episode", "skip-next", "quiet")
        self._next_button.clicked.connect(lambda: workspace.execute(episode_player.show_another))
        close = Button("Stop watching", "close", "quiet", icon_only=True)
        close.clicked.connect(navigation.editor_closed)
        self.playback_view = PlaybackView(lambda: episode_player.scene_buffer, self._next_button)
        content = container(layout := vbox(self.playback_view, spacing=2))
        heading = hbox(self.caption, self.note, self.playback_view.axes_picker, close, margins=(4, 0, 0, 0), spacing=10)
        heading.setStretch(1, 1)
        layout.insertLayout(0, heading)
        self._placeholder = Placeholder(content, doctor_commands.watch_planner)
        self.setLayout(vbox(self._placeholder))

    def refresh(self) -> None:
        episode_player, universe = self._episode_player, self.workspace.checker.universe
        if not episode_player.example:
            self._navigation.editor_closed.emit()
        elif not episode_player.scene_buffer:
            self._placeholder.show_message("Playing the episode through.", busy=episode_player.is_loading)
        else:
            is_stale = universe is None or universe.hash != episode_player.example.town.hash
            note = "In the town as it was before your edits" if is_stale else episode_player.note
            self.caption.setText(episode_player.example.caption)
            self.note.setText("Playing it through…" if episode_player.is_loading else note)
            set_style_property(self.note, "alert", "warning" if is_stale else "")
            self._next_button.setVisible(episode_player.can_show_another)
            self._next_button.setEnabled(not episode_player.is_loading)
            self.playback_view.refresh()
            self._placeholder.show_content()
