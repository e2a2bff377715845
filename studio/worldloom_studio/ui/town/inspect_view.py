"""A town in the World view of Inspect: under a map overlay, with an agent that can be dragged."""

from dataclasses import replace

from worldloom.analysis.supposing import supposed, town_of
from worldloom.worlds.scene import Point, Scene
from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.inspect.custom_overlay import CustomOverlay
from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.models.town.map_overlays import OverlayKind, OverlayModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render import Frame
from worldloom_studio.render.town.overlay import MAX_OPACITY, MapOverlay
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.world import InspectWorldView
from worldloom_studio.ui.town.inspect_map import DraggableAgentView
from worldloom_studio.ui.widgets.controls import Picker, hbox, menu_text
from worldloom_studio.ui.world.axes_picker import AxesPicker
from worldloom_studio.ui.world.world_view import WorldView

_MIN_HEIGHT_FOR_GAUGES = 380


class TownInspectView(InspectWorldView):
    map: DraggableAgentView

    def __init__(
        self,
        workspace: Workspace,
        inspection: InspectionModel,
        shared_camera: SharedCamera,
        inspect_commands: InspectCommands,
    ) -> None:
        super().__init__(workspace, inspection, shared_camera, inspect_commands)
        self.overlay_model = OverlayModel(self.inspection)
        self._overlay: MapOverlay | None = None
        self._picker_choice: OverlayKind | CustomOverlay | None = None
        self._custom_overlay: CustomOverlay | None = None
        """The last custom overlay that another view requested, which stays on the menu."""
        self._overlay_picker, self._axes_picker = Picker("Overlay"), AxesPicker()
        self._overlay_picker.picked.connect(self._select_overlay)
        self._axes_picker.picked.connect(self._set_axes)
        self.map.agent_moved.connect(self._move_agent)
        self.toolbar.setLayout(hbox(None, self._axes_picker, self._overlay_picker))

    def on_episode_changed(self, inspected: InspectedEpisode) -> None:
        scene = inspected.episode.moments[0].scene
        self._axes_picker.set_axis_names(scene.axis_names)
        self._overlay_picker.setVisible(bool(scene.position))
        self.overlay_model.axes = self._axes_picker.axes
        self._picker_choice = self._custom_overlay = None

    def _make_map(self, shared_camera: SharedCamera) -> WorldView:
        return DraggableAgentView(shared_camera)

    def _show_legend(self) -> None:
        if self.overlay_model.selection is not self._picker_choice:
            self._update_overlay_picker(self.overlay_model.selection)
        if (overlay_layer := self.overlay_model.layer()) is not self.map.overlay_layer:
            self.map.overlay_layer = overlay_layer
            self._overlay = (
                MapOverlay(overlay_layer.lattice, overlay_layer.tone, overlay_layer.intensities, overlay_layer.glyphs)
                if overlay_layer
                else None
            )
        if overlay_layer:
            self.legend.set_legend(overlay_layer.caption, (overlay_layer.tone, MAX_OPACITY), overlay_layer.legend_ends)
        else:
            super()._show_legend()

    def _legend_hint(self) -> str:
        if not self.inspection.moment.scene.position:
            return super()._legend_hint()
        has_none = self.overlay_model.selection is OverlayKind.NONE
        return "Drag the agent to see what it would do elsewhere." if has_none else "Measuring…"

    def _frame(self) -> Frame:
        frame = super()._frame()
        scene, previous = self._fit_scene(frame.scene), frame.previous and self._fit_scene(frame.previous)
        return replace(frame, scene=scene, previous=previous, axes=self.overlay_model.axes, extras=(self._overlay,))

    def _fit_scene(self, scene: Scene) -> Scene:
        """Drop the gauges if the panel is too short for them and the map. The timeline shows their values too."""
        return replace(scene, gauges=()) if scene.position and self.height() < _MIN_HEIGHT_FOR_GAUGES else scene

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
