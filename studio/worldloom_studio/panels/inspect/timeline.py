"""The timeline that drives every other view."""

from worldloom_studio.commands import Commands
from worldloom_studio.controls import column, row
from worldloom_studio.panels.inspect.transport import TransportBar
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.panels.scrubber import Scrubber


class TimelineView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.transport, self.plot = TransportBar(commands), Scrubber()
        self.plot.actionTriggered.connect(lambda: self.seek(self.plot.sliderPosition()))
        self.tools.setLayout(row(self.transport, None))
        self.setLayout(column(self.plot))

    def refresh(self) -> None:
        super().refresh()
        timeline = self.inspection.timeline
        self.transport.refresh()
        self.plot.show_position(timeline.index, timeline.last, timeline.last)
