"""The base class of the views of an inspected episode."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.ui.inspect.commands import InspectCommands

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Moment


class InspectView(QWidget):
    """A view of the inspected episode, refreshed only while it is visible and there is an episode."""

    def __init__(self, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__()
        self.inspection, self.inspect_commands = inspection, inspect_commands
        self.toolbar = QWidget()
        """A widget shown in the panel's header while this view is current. Give it a layout to use it."""
        self._inspected: InspectedEpisode | None = None
        self._moment: Moment | None = None

    def refresh(self) -> None:
        """Call the hooks below for whatever changed. Runs ten times a second, and whenever the timeline moves.

        A view that polls a job extends it.
        """
        inspected, moment = self.inspection.inspected, self.inspection.moment
        if inspected and inspected is not self._inspected:
            self._inspected, self._moment = inspected, None
            self.on_episode_changed(inspected)
        if moment is not self._moment:
            self._moment = moment
            self.on_moment_changed(moment)

    def on_episode_changed(self, inspected: InspectedEpisode) -> None:
        """Called when the episode or the weights change. Slow work belongs in a job."""

    def on_moment_changed(self, moment: "Moment") -> None:
        """Called when the timeline moves or a what-if changes. All views together have one frame's time for this."""

    def seek(self, index: int) -> None:
        """Pause, and move every view to the moment at `index`."""
        self.inspection.timeline.pause()
        self.inspection.timeline.seek(index)
        self.inspect_commands.moment_changed.emit()
