"""What every view of an inspected episode is."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.models.inspect.inspection import Subject

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Moment


class InspectView(QWidget):
    """It is refreshed only while it is in sight and there is an episode."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.commands, self.studio, self.inspection = commands, commands.studio, commands.studio.inspection
        self.tools = QWidget()
        """Stands in the panel's header while this view is shown. Give it a layout to use it."""
        self._subject: Subject | None = None
        self._moment: Moment | None = None

    def refresh(self) -> None:
        """Called ten times a second, and whenever the timeline moves. A view that polls a job extends it."""
        subject, moment = self.inspection.subject, self.inspection.moment
        if subject and subject is not self._subject:
            self._subject, self._moment = subject, None
            self.show_subject(subject)
        if moment is not self._moment:
            self._moment = moment
            self.show_moment(moment)

    def show_subject(self, subject: Subject) -> None:
        """There is another episode, or other weights. Whatever takes long belongs in a job."""

    def show_moment(self, moment: "Moment") -> None:
        """The timeline has moved, or the user supposes something. All views together have one frame for this."""

    def seek(self, index: int) -> None:
        """Take every view to one of the episode's moments."""
        self.inspection.timeline.pause()
        self.inspection.timeline.seek(index)
        self.commands.moment_changed.emit()
