"""The base class of the views of an inspected episode."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.models.inspect.inspection import Subject

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Moment


class InspectView(QWidget):
    """A view of the inspected episode, refreshed only while it is visible and there is an episode."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.commands, self.studio, self.inspection = commands, commands.studio, commands.studio.inspection
        self.tools = QWidget()
        """A widget shown in the panel's header while this view is current. Give it a layout to use it."""
        self._subject: Subject | None = None
        self._moment: Moment | None = None

    def refresh(self) -> None:
        """Call the hooks below for whatever changed. Runs ten times a second, and whenever the timeline moves.

        A view that polls a job extends it.
        """
        subject, moment = self.inspection.subject, self.inspection.moment
        if subject and subject is not self._subject:
            self._subject, self._moment = subject, None
            self.show_subject(subject)
        if moment is not self._moment:
            self._moment = moment
            self.show_moment(moment)

    def show_subject(self, subject: Subject) -> None:
        """Called when the episode or the weights change. Slow work belongs in a job."""

    def show_moment(self, moment: "Moment") -> None:
        """Called when the timeline moves or a what-if changes. All views together have one frame's time for this."""

    def seek(self, index: int) -> None:
        """Pause, and move every view to the moment at `index`."""
        self.inspection.timeline.pause()
        self.inspection.timeline.seek(index)
        self.commands.moment_changed.emit()
