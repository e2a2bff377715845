"""What the panels that show a run's metrics have in common."""

from PySide6.QtWidgets import QWidget

from worldloom.universe import Universe
from worldloom_studio.controls import column
from worldloom_studio.models.session import Snapshot
from worldloom_studio.panels.panel import BODY_MARGINS, Panel, Promise


class MetricsPanel(Panel):
    """Redraws when the curves, the theme or the subclass's `choices` change, and until then says what will appear."""

    _drawn: object = None

    def assemble_around(self, content: QWidget, *header: QWidget | int | None) -> None:
        self._promise = Promise(content, self.commands.train)
        self.assemble(column(self._promise, margins=BODY_MARGINS), *header)

    def choices(self) -> object:
        return None

    def promise(self) -> str:
        raise NotImplementedError

    def draw(self, snapshot: Snapshot, universe: Universe) -> bool:
        """Returns whether there was anything to draw."""
        raise NotImplementedError

    def refresh(self) -> None:
        studio, snapshot = self.studio, self.studio.snapshot
        state = (studio.session, snapshot and snapshot.curves, studio.is_training, studio.theme, self.choices())
        if state == self._drawn:
            return
        self._drawn = state
        if studio.session and snapshot and self.draw(snapshot, studio.session.universe):
            self._promise.keep()
        else:
            self._promise.say(self.promise(), button=not studio.is_training)
