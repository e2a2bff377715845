"""The World view of Inspect: the inspected moment, with what the search made of it."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render import TRAIL_STEPS, Frame
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.legend import OverlayLegend
from worldloom_studio.ui.inspect.what_if_base import WhatIfBaseView
from worldloom_studio.ui.widgets.controls import hbox, vbox
from worldloom_studio.ui.world.world_view import WorldView


class InspectWorldView(WhatIfBaseView):
    """The view for any kind. A kind's `inspect_view` hook names a subclass."""

    def __init__(
        self,
        workspace: Workspace,
        inspection: InspectionModel,
        shared_camera: SharedCamera,
        inspect_commands: InspectCommands,
    ) -> None:
        super().__init__(workspace, inspection, inspect_commands)
        self.map, self.legend = self._make_map(shared_camera), OverlayLegend()
        self.map.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.map.action_picked.connect(inspect_commands.move_picked)
        footer = QWidget()
        footer.setLayout(hbox(self.legend, self.end_button))
        footer.setFixedHeight(22)
        self.setLayout(layout := vbox(self.map, footer, spacing=0))
        layout.setStretch(0, 1)

    def refresh(self) -> None:
        super().refresh()
        self._show_legend()
        self.map.set_frame(self._with_search(self._frame()))

    def _make_map(self, shared_camera: SharedCamera) -> WorldView:
        return WorldView(shared_camera)

    def _show_legend(self) -> None:
        self.legend.set_legend(self._legend_hint())

    def _frame(self) -> Frame:
        assert self.inspection.inspected
        scene, timeline = self.inspection.moment.scene, self.inspection.timeline
        earlier = self.inspection.inspected.episode.moments[max(0, timeline.index - TRAIL_STEPS) : timeline.index]
        if not earlier or scene.position != self.inspection.actual_moment.scene.position:
            return Frame(scene)
        return Frame(scene, earlier[-1].scene, timeline.blend, [moment.scene.position for moment in earlier])

    def _with_search(self, frame: Frame) -> Frame:
        """Add the search's visit counts to a frame, and in a turn-taking game the moves to the selected node."""
        assert self.inspection.inspected
        search_tree, search_spec = (
            self.inspection.search_tree,
            self.inspection.inspected.episode.policy.network.spec.search,
        )
        if not (search_tree.shown and search_spec) or frame.blend < 1:
            return frame
        return replace(
            frame,
            visits=search_tree.shown.root_visit_counts(),
            variation=search_tree.selected_actions() if search_spec.takes_turns else (),
        )

    def _legend_hint(self) -> str:
        """Return the legend's text for when there is no overlay."""
        moment = self.inspection.moment
        if moment.thought.tree_report and moment.universe.is_played_in_moves:
            is_line = moment.universe.players == 2 and self.inspection.search_tree.selected
            return "Rings: the moves to the expanded node." if is_line else "Green: the search's visits to each move."
        if moment.scene.has_camera:
            return "Drag to turn the camera, and scroll to zoom."
        return "" if moment.universe.is_played_in_moves else "This world has no map to overlay."
