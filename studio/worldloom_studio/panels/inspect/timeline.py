"""The Timeline view, which drives every other view of Inspect, with its breakpoints and takeover."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QScrollBar

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, Command, CommandButton, ElidedLabel, column, row, set_look
from worldloom_studio.models.inspect.debugger import Debugger
from worldloom_studio.models.inspect.takeover import Takeover
from worldloom_studio.models.inspect.tracks import Tracer
from worldloom_studio.panels.inspect.timeline_breaks import BreakpointPopover
from worldloom_studio.panels.inspect.timeline_futures import Futures
from worldloom_studio.panels.inspect.timeline_picture import LEGEND_HEIGHT
from worldloom_studio.panels.inspect.timeline_plot import TimelinePlot
from worldloom_studio.panels.inspect.timeline_sources import SourcePicker
from worldloom_studio.panels.inspect.transport import TransportBar
from worldloom_studio.panels.inspect.view import InspectView


class TimelineView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.debugger, self.takeover = Debugger(self.studio), Takeover(self.inspection, self.studio.errands)
        self._tracer = Tracer(self.studio.errands)
        self.transport, self.plot, self.source = TransportBar(commands), TimelinePlot(), SourcePicker(commands)
        self.futures = Futures(commands, self.takeover)  # After the transport, so that it gets the keys first.
        self.transport.played.connect(self._after_playing)
        self.plot.sought.connect(self.seek)
        self.plot.span_changed.connect(self._show_span)
        commands.take_over.triggered.connect(self._take_over)
        self._lay_out_tools()
        self._lay_out_plot()
        self.setLayout(layout := row(self.futures, gap=14))
        layout.insertLayout(0, column(self.plot, self._scroll, gap=0), 1)

    def refresh(self) -> None:
        inspection, takeover = self.inspection, self.takeover
        if not inspection.subject:
            return
        is_another = takeover.poll()
        futures = [subject for subject in (takeover.original, takeover.yours) if subject] or [inspection.subject]
        tracks = self._tracer.tracks_of([subject.episode for subject in futures])
        shown = tracks[futures.index(inspection.subject)] if tracks else None
        if self.debugger.follow(shown) or is_another:
            self.commands.moment_changed.emit()
            return
        if tracks and shown:
            other = next((each for each in tracks if each is not shown), None)
            self.plot.show_tracks(shown, other, futures[-1].fork or 0, tuple(self.debugger.hits))
            self.popover.tracks = shown
        self.plot.show_playhead(inspection.step - 1 + inspection.timeline.blend)
        self.transport.refresh()
        self.source.refresh()
        self.futures.refresh(tracks)
        self.commands.take_over.setEnabled(self.isVisible() and not takeover.is_driving)
        self._switch.setEnabled(self.isVisible() and takeover.yours is not None)
        self._show_breaks()

    def showEvent(self, event: QShowEvent) -> None:
        self.commands.take_over.setEnabled(not self.takeover.is_driving)

    def hideEvent(self, event: QHideEvent) -> None:
        self.commands.take_over.setEnabled(False)
        self.debugger.cancel()

    def _lay_out_tools(self) -> None:
        add = self.transport.add_command
        self._jumps = {
            -1: add("Previous break", "chevron-double-left", "Shift+N", partial(self._jump, -1)),
            1: add("Next break", "chevron-double-right", "N", partial(self._jump, 1)),
        }
        self._breaks = Button("Breakpoints", "record-circle-outline", "quiet", icon_only=True)
        self.popover = BreakpointPopover(self._breaks, self.studio.breakpoints)
        self.popover.changed.connect(self.refresh)
        self._breaks.setMenu(self.popover)
        add("Breakpoints", "", "B", self._breaks.showMenu)
        self._switch = add("Switch to the other future", "", "F", partial(self._change, self.takeover.switch))
        layout = add("Another layout", "dice-5-outline", "L", self.source.another_layout)
        before, after, drive, dice = map(_tool, (*self._jumps.values(), self.commands.take_over, layout))
        self.tools.setLayout(
            row(self.transport, None, before, self._breaks, after, drive, 8, self.source, 2, dice, gap=0)
        )

    def _lay_out_plot(self) -> None:
        """Build the plot's controls. The status shares the legend's line, so the curves stay put when it appears."""
        add = self.transport.add_command
        zoom_in = add("Zoom in on the timeline", "magnify-plus-outline", "+", partial(self.plot.zoom, 2))
        zoom_out = add("Zoom out of the timeline", "magnify-minus-outline", "-", partial(self.plot.zoom, 0.5))
        add("Show the whole timeline", "", "0", partial(self.plot.zoom, 1e-9))
        self.news, self._search = ElidedLabel("verdict"), Button("Search further layouts", tone="offer")
        self._search.clicked.connect(lambda: self._change(self._search_or_stop))
        zooms = [CommandButton(command, "tiny", icon_only=True) for command in (zoom_out, zoom_in)]
        self.plot.corner.setFixedHeight(LEGEND_HEIGHT)
        self.plot.corner.setLayout(row(8, self.news, self._search, 4, *zooms, gap=2))
        self._scroll = QScrollBar(Qt.Orientation.Horizontal)
        self._scroll.setAccessibleName("Steps in view")
        self._scroll.actionTriggered.connect(lambda: self.plot.scroll_to(self._scroll.sliderPosition()))
        self._scroll.hide()

    def _show_span(self) -> None:
        span = self.plot.span
        self._scroll.setVisible(span.is_zoomed)
        self._scroll.setRange(span.first, round(span.last - span.width))
        self._scroll.setPageStep(round(span.width))
        self._scroll.setValue(round(span.start))

    def _show_breaks(self) -> None:
        debugger, index = self.debugger, self.inspection.timeline.index
        self.news.setText(debugger.news)
        set_look(self.news, "alert", "warning" if index in debugger.hits else "")
        self._search.setVisible(debugger.can_search or debugger.is_searching)
        self._search.relabel("Stop searching" if debugger.is_searching else "Search further layouts")
        look = ("record-circle", "danger") if self.studio.breakpoints.active else ("record-circle-outline", "")
        self._breaks.relabel("Breakpoints", *look)
        for way, command in self._jumps.items():
            command.setEnabled(self.isVisible() and debugger.next_from(index, way) is not None)

    def _change(self, deed: Callable[[], None]) -> None:
        self.commands.obey(deed)
        self.commands.moment_changed.emit()

    def _take_over(self) -> None:
        self._change(self.takeover.begin)
        self.plot.setFocus()  # A slider or a button that kept the focus would keep the player's keys as well.

    def _search_or_stop(self) -> None:
        (self.debugger.cancel if self.debugger.is_searching else self.debugger.search)()

    def _jump(self, way: int) -> None:
        if (index := self.debugger.next_from(self.inspection.timeline.index, way)) is not None:
            self.seek(index)

    def _after_playing(self, start: int) -> None:
        """Pause at a breakpoint. At the end of a live episode, request the next one if training is running."""
        inspection, timeline = self.inspection, self.inspection.timeline
        self.takeover.let_go()
        if self.debugger.stop_after(start) or timeline.playing or not inspection.subject:
            return
        if self.studio.is_training and inspection.source.is_live and not inspection.is_held:
            timeline.playing = True
            if inspection.source == inspection.subject.source:
                inspection.turn_to(replace(inspection.source, seed=inspection.source.seed + 1))


def _tool(command: Command) -> CommandButton:
    return CommandButton(command, "quiet", icon_only=True)
