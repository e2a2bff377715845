"""The World view of Inspect: the inspected moment under a map overlay, with an agent that can be dragged."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from worldloom.analysis.supposing import supposed, town_of
from worldloom.worlds.scene import Point, Scene
from worldloom_studio.models.inspect.custom_overlay import CustomOverlay
from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.models.inspect.map_overlays import OverlayKind, OverlayModel
from worldloom_studio.models.ragdoll.camera import SharedCamera
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render import TRAIL_STEPS, Frame
from worldloom_studio.render.town.overlay import MapOverlay
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.what_if_base import WhatIfBaseView
from worldloom_studio.ui.inspect.world_map import InteractiveWorldView, OverlayLegend
from worldloom_studio.ui.widgets.controls import Picker, hbox, menu_text, vbox
from worldloom_studio.ui.world.axes_picker import AxesPicker

_MIN_HEIGHT_FOR_GAUGES = 380


class InspectWorldView(WhatIfBaseView):
    def __init__(
        self,
        workspace: Workspace,
        inspection: InspectionModel,
        shared_camera: SharedCamera,
        inspect_commands: InspectCommands,
    ) -> None:
        super().__init__(workspace, inspection, inspect_commands)
        self.overlay_model, self.map, self.legend = (
            OverlayModel(self.inspection),
            InteractiveWorldView(shared_camera),
            OverlayLegend(),
        )
        self._overlay: MapOverlay | None = None
        self._picker_choice: OverlayKind | CustomOverlay | None = None
        self._custom_overlay: CustomOverlay | None = None
        """The last custom overlay that another view requested, which stays on the menu."""
        self._overlay_picker, self._axes_picker = Picker("Overlay"), AxesPicker()
        self._overlay_picker.picked.connect(self._select_overlay)
        self._axes_picker.picked.connect(self._set_axes)
        self.map.agent_moved.connect(self._move_agent)
        self.map.move_picked.connect(inspect_commands.move_picked)
        self.toolbar.setLayout(hbox(None, self._axes_picker, self._overlay_picker))
        footer = QWidget()
        footer.setLayout(hbox(self.legend, self.end_button))
        footer.setFixedHeight(22)
        self.setLayout(layout := vbox(self.map, footer, spacing=0))
        layout.setStretch(0, 1)

    def on_episode_changed(self, inspected: InspectedEpisode) -> None:
        scene = inspected.episode.moments[0].scene
        self._axes_picker.set_axis_names(scene.axis_names)
        self._overlay_picker.setVisible(bool(scene.position))
        self.overlay_model.axes = self._axes_picker.axes
        self._picker_choice = self._custom_overlay = None

    def refresh(self) -> None:
        super().refresh()
        if self.overlay_model.selection is not self._picker_choice:
            self._update_overlay_picker(self.overlay_model.selection)
        if (overlay_layer := self.overlay_model.layer()) is not self.map.overlay_layer:
            self.map.overlay_layer = overlay_layer
            self._overlay = (
                MapOverlay(overlay_layer.lattice, overlay_layer.tone, overlay_layer.intensities, overlay_layer.glyphs)
                if overlay_layer
                else None
            )
        self.legend.set_overlay(overlay_layer, self._legend_hint())
        self.map.set_frame(self._with_search(self._frame()))

    def _frame(self) -> Frame:
        assert self.inspection.inspected
        scene, timeline = self._fit_scene(self.inspection.moment.scene), self.inspection.timeline
        earlier = self.inspection.inspected.episode.moments[max(0, timeline.index - TRAIL_STEPS) : timeline.index]
        if not earlier or scene.position != self.inspection.actual_moment.scene.position:
            return Frame(scene, axes=self.overlay_model.axes, extras=(self._overlay,))
        trail = [moment.scene.position for moment in earlier]
        return Frame(
            scene,
            self._fit_scene(earlier[-1].scene),
            timeline.blend,
            trail,
            self.overlay_model.axes,
            extras=(self._overlay,),
        )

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

    def _fit_scene(self, scene: Scene) -> Scene:
        """Drop the gauges if the panel is too short for them and the map. The timeline shows their values too."""
        return replace(scene, gauges=()) if scene.position and self.height() < _MIN_HEIGHT_FOR_GAUGES else scene

    def _legend_hint(self) -> str:
        """Return the legend's text for when there is no overlay."""
        moment = self.inspection.moment
        if moment.thought.tree_report and moment.universe.is_played_in_moves:
            is_line = moment.universe.players == 2 and self.inspection.search_tree.selected
            return "Rings: the moves to the expanded node." if is_line else "Green: the search's visits to each move."
        if moment.scene.has_camera:
            return "Drag to turn the camera, and scroll to zoom."
        if not moment.scene.position:
            return "" if moment.universe.is_played_in_moves else "This world has no map to overlay."
        return (
            "Drag the agent to see what it would do elsewhere."
            if self.overlay_model.selection is OverlayKind.NONE
            else "Measuring…"
        )

    def _update_overlay_picker(self, choice: OverlayKind | CustomOverlay) -> None:
        self._picker_choice, labels = (
            choice,
            dict[OverlayKind | CustomOverlay, str]({kind: kind.value.capitalize() for kind in OverlayKind}),
        )
        self._custom_overlay = choice if isinstance(choice, CustomOverlay) else self._custom_overlay
        if self._custom_overlay:
            labels[self._custom_overlay] = menu_text(self._custom_overlay.title)
        short_label = choice.title if isinstance(choice, CustomOverlay) else choice.value
        self._overlay_picker.set_choices(
            labels, choice, short_label if self._axes_picker.pairs else f"Overlay: {short_label}"
        )
        self._overlay_picker.setMaximumWidth(200)

    def _select_overlay(self, choice: OverlayKind | CustomOverlay) -> None:
        self.overlay_model.select(choice)
        self.inspect_commands.moment_changed.emit()

    def _set_axes(self, axes: tuple[int, int]) -> None:
        self.overlay_model.axes = axes
        self.inspect_commands.moment_changed.emit()

    def _move_agent(self, position: Point) -> None:
        moment, inspected = self.inspection.moment, self.inspection.inspected
        if inspected and position != moment.scene.position and not town_of(moment).geometry.position_error(position):
            self.apply_what_if(lambda moment: supposed(moment, inspected.episode.policy, position=position))
