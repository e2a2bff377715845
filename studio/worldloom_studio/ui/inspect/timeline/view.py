"""The Timeline view, which drives every other view of Inspect, with its breakpoints and takeover."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QScrollBar

from worldloom_studio.models.inspect.breakpoints import Breakpoints
from worldloom_studio.models.inspect.debugger import EpisodeDebugger
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.takeover import Takeover
from worldloom_studio.models.inspect.tracks import TrackLoader
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.timeline.breakpoints import BreakpointPopover
from worldloom_studio.ui.inspect.timeline.painter import LEGEND_HEIGHT
from worldloom_studio.ui.inspect.timeline.plot import TimelinePlot
from worldloom_studio.ui.inspect.timeline.source_picker import SourcePicker
from worldloom_studio.ui.inspect.timeline.takeover import TakeoverPane
from worldloom_studio.ui.inspect.timeline.transport import TransportBar
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.controls import (
    Button,
    Command,
    CommandButton,
    ElidedLabel,
    hbox,
    set_style_property,
    vbox,
)


class TimelineView(InspectView):
    def __init__(
        self,
        workspace: Workspace,
        jobs: JobManager,
        training: TrainingModel,
        inspection: InspectionModel,
        breakpoints: Breakpoints,
        inspect_commands: InspectCommands,
    ) -> None:
        super().__init__(inspection, inspect_commands)
        self._workspace, self._training, self._breakpoints = workspace, training, breakpoints
        self.debugger, self.takeover = EpisodeDebugger(jobs, inspection, breakpoints), Takeover(self.inspection, jobs)
        self._track_loader = TrackLoader(jobs)
        self.transport = TransportBar(inspection, inspect_commands)
        self.plot = TimelinePlot()
        self.source_picker = SourcePicker(workspace, training, inspection)
        # This is made after the transport, so that it gets the keys first.
        self.takeover_pane = TakeoverPane(workspace, inspection, inspect_commands, self.takeover)
        self.transport.played.connect(self._on_played)
        self.plot.seek_requested.connect(self.seek)
        self.plot.viewport_changed.connect(self._update_scroll_bar)
        inspect_commands.take_over.triggered.connect(self._take_over)
        self._build_toolbar()
        self._build_plot_controls()
        self.setLayout(layout := hbox(self.takeover_pane, spacing=14))
        layout.insertLayout(0, vbox(self.plot, self._scroll_bar, spacing=0), 1)

    def refresh(self) -> None:
        inspection, takeover = self.inspection, self.takeover
        if not inspection.inspected:
            return
        subject_changed = takeover.poll()
        branches = [inspected for inspected in (takeover.original, takeover.branch) if inspected] or [
            inspection.inspected
        ]
        tracks = self._track_loader.tracks_of([inspected.episode for inspected in branches])
        shown = tracks[branches.index(inspection.inspected)] if tracks else None
        if self.debugger.sync(shown) or subject_changed:
            self.inspect_commands.moment_changed.emit()
            return
        if tracks and shown:
            other = next((each for each in tracks if each is not shown), None)
            self.plot.set_tracks(shown, other, branches[-1].takeover_step or 0, tuple(self.debugger.hits))
            self.popover.tracks = shown
        self.plot.set_playhead(inspection.step - 1 + inspection.timeline.blend)
        self.transport.refresh()
        self.source_picker.refresh()
        self.takeover_pane.refresh(tracks)
        self.inspect_commands.take_over.setEnabled(self.isVisible() and not takeover.is_driving)
        self._switch_command.setEnabled(self.isVisible() and takeover.branch is not None)
        self._update_breakpoint_controls()

    def showEvent(self, event: QShowEvent) -> None:
        self.inspect_commands.take_over.setEnabled(not self.takeover.is_driving)

    def hideEvent(self, event: QHideEvent) -> None:
        self.inspect_commands.take_over.setEnabled(False)
        self.debugger.cancel()

    def _build_toolbar(self) -> None:
        add = self.transport.add_command
        self._jump_commands = {
            -1: add("Previous break", "chevron-double-left", "Shift+N", partial(self._jump_to_breakpoint, -1)),
            1: add("Next break", "chevron-double-right", "N", partial(self._jump_to_breakpoint, 1)),
        }
        self._breakpoints_button = Button("Breakpoints", "record-circle-outline", "quiet", icon_only=True)
        self.popover = BreakpointPopover(self._breakpoints_button, self._breakpoints)
        self.popover.changed.connect(self.refresh)
        self._breakpoints_button.setMenu(self.popover)
        add("Breakpoints", "", "B", self._breakpoints_button.showMenu)
        self._switch_command = add(
            "Switch to the other future", "", "F", partial(self._apply, self.takeover.switch_branch)
        )
        new_layout = add("Another layout", "dice-5-outline", "L", self.source_picker.another_layout)
        previous_button, next_button, take_over_button, layout_button = map(
            _tool_button, (*self._jump_commands.values(), self.inspect_commands.take_over, new_layout)
        )
        self.toolbar.setLayout(
            hbox(
                self.transport,
                None,
                previous_button,
                self._breakpoints_button,
                next_button,
                take_over_button,
                8,
                self.source_picker,
                2,
                layout_button,
                spacing=0,
            )
        )

    def _build_plot_controls(self) -> None:
        """Build the plot's controls. The status shares the legend's line, so the curves stay put when it appears."""
        add = self.transport.add_command
        zoom_in = add("Zoom in on the timeline", "magnify-plus-outline", "+", partial(self.plot.zoom, 2))
        zoom_out = add("Zoom out of the timeline", "magnify-minus-outline", "-", partial(self.plot.zoom, 0.5))
        add("Show the whole timeline", "", "0", partial(self.plot.zoom, 1e-9))
        self.status_label, self._search_button = ElidedLabel("note"), Button("Search further layouts", tone="offer")
        self._search_button.clicked.connect(lambda: self._apply(self._toggle_search))
        zooms = [CommandButton(command, "tiny", icon_only=True) for command in (zoom_out, zoom_in)]
        self.plot.corner_widget.setFixedHeight(LEGEND_HEIGHT)
        self.plot.corner_widget.setLayout(hbox(8, self.status_label, self._search_button, 4, *zooms, spacing=2))
        self._scroll_bar = QScrollBar(Qt.Orientation.Horizontal)
        self._scroll_bar.setAccessibleName("Steps in view")
        self._scroll_bar.actionTriggered.connect(lambda: self.plot.scroll_to(self._scroll_bar.sliderPosition()))
        self._scroll_bar.hide()

    def _update_scroll_bar(self) -> None:
        viewport = self.plot.viewport
        self._scroll_bar.setVisible(viewport.is_zoomed)
        self._scroll_bar.setRange(viewport.first, round(viewport.last - viewport.width))
        self._scroll_bar.setPageStep(round(viewport.width))
        self._scroll_bar.setValue(round(viewport.start))

    def _update_breakpoint_controls(self) -> None:
        debugger, index = self.debugger, self.inspection.timeline.index
        self.status_label.setText(debugger.status)
        set_style_property(self.status_label, "alert", "warning" if index in debugger.hits else "")
        self._search_button.setVisible(debugger.can_search or debugger.is_searching)
        self._search_button.set_label("Stop searching" if debugger.is_searching else "Search further layouts")
        style = ("record-circle", "danger") if self._breakpoints.active else ("record-circle-outline", "")
        self._breakpoints_button.set_label("Breakpoints", *style)
        for direction, command in self._jump_commands.items():
            command.setEnabled(self.isVisible() and debugger.next_hit(index, direction) is not None)

    def _apply(self, action: Callable[[], None]) -> None:
        self._workspace.execute(action)
        self.inspect_commands.moment_changed.emit()

    def _take_over(self) -> None:
        self._apply(self.takeover.begin)
        self.plot.setFocus()  # A slider or a button that kept the focus would keep the player's keys as well.

    def _toggle_search(self) -> None:
        (self.debugger.cancel if self.debugger.is_searching else self.debugger.search)()

    def _jump_to_breakpoint(self, direction: int) -> None:
        if (index := self.debugger.next_hit(self.inspection.timeline.index, direction)) is not None:
            self.seek(index)

    def _on_played(self, start: int) -> None:
        """Pause at a breakpoint. At the end of a live episode, request the next one if training is running."""
        inspection, timeline = self.inspection, self.inspection.timeline
        self.takeover.stop_driving()
        if self.debugger.pause_if_hit(start) or timeline.playing or not inspection.inspected:
            return
        if self._training.is_training and inspection.source.is_live and not inspection.is_pinned:
            timeline.playing = True
            if inspection.source == inspection.inspected.source:
                inspection.set_source(replace(inspection.source, seed=inspection.source.seed + 1))


def _tool_button(command: Command) -> CommandButton:
    return CommandButton(command, "quiet", icon_only=True)
