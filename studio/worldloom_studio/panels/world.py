"""The World panel of the Train perspective, in which the open run's newest policy plays live."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, CommandButton, ElidedLabel, column, row, set_look
from worldloom_studio.models.meddling import Aim, Shove
from worldloom_studio.models.status import who_plays
from worldloom_studio.panels.panel import BODY_MARGINS, Panel, Promise
from worldloom_studio.panels.reel_view import ReelView
from worldloom_studio.panels.scene_view import explain_absent_world


class WorldPanel(Panel):
    title = "World"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        skip = Button("Next episode", "skip-next", "quiet", icon_only=True)
        skip.clicked.connect(self._skip)
        keep = CommandButton(commands.keep_watched, "quiet", icon_only=True)
        self._player = ReelView(lambda: commands.studio.playback, skip, keep, viewpoint=commands.studio.viewpoint)
        self.view, self.scrubber = self._player.view, self._player.scrubber
        self.view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.view.orbiter.can_meddle = True
        self.view.orbiter.shoved.connect(partial(self._meddle, Shove))
        self.view.orbiter.aimed.connect(partial(self._meddle, Aim))
        self._promise = Promise(self._player, commands.show_problems)

        self._caption = ElidedLabel(tone="muted")
        self._export = CommandButton(commands.export)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress of the export")
        self._progress.setFixedWidth(110)
        self._exporting = QWidget()
        self._percent = ElidedLabel(tone="muted", steady_width=96)
        self._exporting.setLayout(row(self._percent, self._progress, CommandButton(commands.cancel_export), gap=10))
        self._challenge = Button("Play against it", "gamepad-variant")
        self._challenge.clicked.connect(commands.play.trigger)
        buttons = self._player.axes_picker, self._challenge, self._export, self._exporting
        header = (self.heading, 4, self._caption, None, *buttons)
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
        self._challenge.setVisible(bool(playback and playback.universe.players == 2 and studio.snapshot))
        self._player.refresh()
        if playback:
            self._promise.keep()
        else:
            explain_absent_world(self._promise, self.commands)

    def _meddle(self, kind: type[Shove | Aim], vector: tuple[float, float]) -> None:
        if playback := self.studio.playback:
            playback.meddle(kind(*vector))
            self._player.refresh()

    def _skip(self) -> None:
        if playback := self.studio.playback:
            playback.next_episode()
