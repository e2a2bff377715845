"""The World view of Inspect: the inspected moment under a map overlay, with an agent that can be dragged."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from worldloom.analysis.supposing import supposed, town_of
from worldloom.worlds.scene import Point, Scene
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Picker, column, menu_text, row
from worldloom_studio.models.inspect.atlas import Atlas, Kind
from worldloom_studio.models.inspect.inspection import Subject
from worldloom_studio.models.inspect.overlay import Overlay
from worldloom_studio.panels.axes_picker import AxesPicker
from worldloom_studio.panels.inspect.stage_map import Legend, StageMap
from worldloom_studio.panels.inspect.supposing import SupposingView
from worldloom_studio.render import TRAIL_STEPS, Frame
from worldloom_studio.render.town.wash import Wash

_LOWEST_WITH_GAUGES = 380


class StageView(SupposingView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.atlas, self.map, self.legend = Atlas(self.inspection), StageMap(self.studio.viewpoint), Legend()
        self._wash: Wash | None = None
        self._offered: Kind | Overlay | None = None
        self._guest: Overlay | None = None
        """The last custom overlay that another view requested, which stays on the menu."""
        self._overlays, self._axes = Picker("Overlay"), AxesPicker()
        self._overlays.picked.connect(self._choose)
        self._axes.picked.connect(self._set_axes)
        self.map.moved.connect(self._move_agent)
        self.map.picked.connect(commands.move_picked)
        self.tools.setLayout(row(None, self._axes, self._overlays))
        foot = QWidget()
        foot.setLayout(row(self.legend, self.end_button))
        foot.setFixedHeight(22)
        self.setLayout(layout := column(self.map, foot, gap=0))
        layout.setStretch(0, 1)

    def show_subject(self, subject: Subject) -> None:
        scene = subject.episode.moments[0].scene
        self._axes.show_space(scene.space)
        self._overlays.setVisible(bool(scene.position))
        self.atlas.axes = self._axes.axes
        self._offered = self._guest = None

    def refresh(self) -> None:
        super().refresh()
        if self.atlas.choice is not self._offered:
            self._offer(self.atlas.choice)
        if (plate := self.atlas.plate()) is not self.map.plate:
            self.map.plate = plate
            self._wash = Wash(plate.lattice, plate.tone, plate.shares, plate.signs) if plate else None
        self.legend.show_plate(plate, self._stand_in())
        self.map.show_frame(self._with_search(self._frame()))

    def _frame(self) -> Frame:
        assert self.inspection.subject
        scene, timeline = self._fitted(self.inspection.moment.scene), self.inspection.timeline
        earlier = self.inspection.subject.episode.moments[max(0, timeline.index - TRAIL_STEPS) : timeline.index]
        if not earlier or scene.position != self.inspection.actual.scene.position:
            return Frame(scene, axes=self.atlas.axes, wash=self._wash)
        trail = [moment.scene.position for moment in earlier]
        return Frame(scene, self._fitted(earlier[-1].scene), timeline.blend, trail, self.atlas.axes, wash=self._wash)

    def _with_search(self, frame: Frame) -> Frame:
        """Add the search's visit counts to a frame, and in a turn-taking game the moves to the selected node."""
        assert self.inspection.subject
        walk, lookahead = self.inspection.walk, self.inspection.subject.episode.policy.network.blueprint.search
        if not (walk.shown and lookahead) or frame.blend < 1:
            return frame
        return replace(frame, visits=walk.shown.visits(), line=walk.line() if lookahead.takes_turns else ())

    def _fitted(self, scene: Scene) -> Scene:
        """Drop the gauges if the panel is too short for them and the map. The timeline shows their values too."""
        return replace(scene, gauges=()) if scene.position and self.height() < _LOWEST_WITH_GAUGES else scene

    def _stand_in(self) -> str:
        """Return the legend's text for when there is no overlay."""
        moment = self.inspection.moment
        if moment.thought.deliberation and moment.universe.is_played_in_moves:
            is_line = moment.universe.players == 2 and self.inspection.walk.selected
            return "Rings: the moves to the expanded node." if is_line else "Green: the search's visits to each move."
        if moment.scene.has_camera:
            return "Drag to turn the camera, and scroll to zoom."
        if not moment.scene.position:
            return "" if moment.universe.is_played_in_moves else "This world has no map to overlay."
        return "Drag the agent to see what it would do elsewhere." if self.atlas.choice is Kind.NONE else "Measuring…"

    def _offer(self, choice: Kind | Overlay) -> None:
        self._offered, labels = choice, dict[Kind | Overlay, str]({kind: kind.value.capitalize() for kind in Kind})
        self._guest = choice if isinstance(choice, Overlay) else self._guest
        if self._guest:
            labels[self._guest] = menu_text(self._guest.title)
        short = choice.title if isinstance(choice, Overlay) else choice.value
        self._overlays.offer(labels, choice, short if self._axes.pairs else f"Overlay: {short}")
        self._overlays.setMaximumWidth(200)

    def _choose(self, choice: Kind | Overlay) -> None:
        self.atlas.choose(choice)
        self.commands.moment_changed.emit()

    def _set_axes(self, axes: tuple[int, int]) -> None:
        self.atlas.axes = axes
        self.commands.moment_changed.emit()

    def _move_agent(self, point: Point) -> None:
        moment, subject = self.inspection.moment, self.inspection.subject
        if subject and point != moment.scene.position and not town_of(moment).geometry.fault(point):
            self.suppose(lambda moment: supposed(moment, subject.episode.policy, position=point))
