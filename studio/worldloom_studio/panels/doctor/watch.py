"""A player for one of the doctor's example episodes, shown in place of the editors."""

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, column, row, set_look
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.parts import holder
from worldloom_studio.models.document import Document
from worldloom_studio.panels.panel import Promise
from worldloom_studio.panels.reel_view import ReelView


class WatchEditor(Editor):
    title = "Watch"
    stems = ()

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._screening = screening = commands.studio.doctor.screening
        self.who, self.note = ElidedLabel(tone="title"), ElidedLabel(tone="muted")
        self._another = Button("Another episode", "skip-next", "quiet")
        self._another.clicked.connect(lambda: commands.obey(screening.show_another))
        close = Button("Stop watching", "close", "quiet", icon_only=True)
        close.clicked.connect(commands.editor_left)
        self.player = ReelView(lambda: screening.reel, self._another)
        content = holder(layout := column(self.player, gap=2))
        heading = row(self.who, self.note, self.player.axes_picker, close, margins=(4, 0, 0, 0), gap=10)
        heading.setStretch(1, 1)
        layout.insertLayout(0, heading)
        self._promise = Promise(content, commands.doctor.watch_planner)
        self.setLayout(column(self._promise))

    @classmethod
    def is_offered(cls, document: Document) -> bool:
        """This editor has no tab, and is opened from a score or a finding."""
        return False

    def refresh(self) -> None:
        screening, universe = self._screening, self.studio.checker.universe
        if not screening.witness:
            self.commands.editor_left.emit()
        elif not screening.reel:
            self._promise.say("Playing the episode through.", busy=screening.is_filming)
        else:
            is_older = universe is None or universe.hash != screening.witness.town.hash
            note = "In the town as it was before your edits" if is_older else screening.note
            self.who.setText(screening.witness.caption)
            self.note.setText("Playing it through…" if screening.is_filming else note)
            set_look(self.note, "alert", "warning" if is_older else "")
            self._another.setVisible(screening.has_others)
            self._another.setEnabled(not screening.is_filming)
            self.player.refresh()
            self._promise.keep()
