"""The Map tab: the map view with its tools, palettes and toolbars."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from worldloom.universe.schema.pack import Pack
from worldloom_studio.commands import Commands
from worldloom_studio.controls import CommandButton, ElidedLabel, Label, column, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.map.bars import SliceBar, SpaceBar
from worldloom_studio.editors.map.keys import MapKeys
from worldloom_studio.editors.map.painter import RANDOM_ICON, place_of
from worldloom_studio.editors.map.palette import Offer, Palette
from worldloom_studio.editors.map.view import MapView
from worldloom_studio.models.entries import AFFORDANCES
from worldloom_studio.models.map.desk import Cargo, Desk, Tool
from worldloom_studio.models.map.kits import KITS, Kit
from worldloom_studio.models.map.layout import Layout
from worldloom_studio.models.notice import Notice

_HINTS = {
    Tool.SELECT: "Drag an affordance from the right onto the map.",
    Tool.WALL: "Drag over the cells that cannot be entered.",
    Tool.START: "Mark where the agent may begin. With no start, it begins anywhere.",
    Tool.ERASE: "Drag over the walls and starts that should go.",
}


class MapEditor(Editor):
    title = "Map"
    stems = ("substrate", "affordances")

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.view = MapView(self.attempt)
        self._space_bar, self._slice_bar = SpaceBar(self.attempt), SliceBar(self.attempt)
        self.keys = keys = MapKeys(self.view, commands, self.attempt, lambda: self._slice_bar.axis)
        self.own, self.ready = Palette("The pack's affordances", self.view), Palette("New affordances", self.view)
        self.ready.hold_rows(len(KITS) // 2)
        self._own_title = Label("IN THIS PACK", "heading")
        for palette in (self.own, self.ready):
            palette.chosen.connect(self._choose)
            palette.said.connect(self._say)
            palette.entered_by_key.connect(self._drop_at_cursor)
        self.status, self._pin_all = ElidedLabel("small", steady_width=200), CommandButton(keys.pin_all, "link")
        self.view.said.connect(self._say)
        self._desk: Desk | None = None

        tools = [CommandButton(command, "tool", icon_only=True) for command in keys.tools.values()]
        zooms = [CommandButton(command, "quiet", icon_only=True) for command in (keys.zoom_in, keys.zoom_out, keys.fit)]
        shelves = column(Label("NEW", "heading"), self.ready, 6, self._own_title, self.own, gap=3)
        table = row(self.view)
        table.setStretchFactor(self.view, 1)
        table.addLayout(shelves)
        middle = column(self._space_bar, self._slice_bar, gap=6)
        middle.addLayout(table, 1)
        body = row()
        body.addLayout(column(*tools, None, *zooms, gap=5))
        body.addLayout(middle, 1)
        foot = row(self.status, self._pin_all)
        foot.setStretchFactor(self.status, 1)
        page = column(gap=4)
        page.addLayout(body, 1)
        page.addLayout(foot)
        self._page = QWidget(visible=False)
        self._page.setLayout(page)
        self.setLayout(column(self._page))
        self.status.setMinimumHeight(22)

    @property
    def desk(self) -> Desk:
        return self.view.desk

    def refresh(self) -> None:
        super().refresh()
        self._page.setVisible(self.document.draft.pack is not None)

    def show_pack(self, pack: Pack) -> None:
        view = self.view
        if self._desk is None or self._desk.document is not self.document:
            self._desk = view.desk = Desk(self.document)
            view.fit()
        desk = self._desk
        layout, selected = desk.layout, desk.selected
        desk.follow()
        if desk.layout.pack.substrate is not layout.pack.substrate or desk.layout.copies != layout.copies:
            view.cancel()
        if desk.selected and desk.selected != selected:
            view.reveal_cursor()
        self._space_bar.show_desk(desk)
        self._slice_bar.show_desk(desk)
        self.keys.refresh()
        self.own.offer([_offer(desk.layout, number) for number in range(len(desk.layout.looks))])
        self._own_title.setVisible(bool(self.own.offers))
        self.ready.offer([_kit_offer(desk.layout, kit) for kit in KITS])
        self._pin_all.setVisible(self.keys.pin_all.isEnabled())
        self._say("")
        view.update()

    def attempt(self, edit: Callable[[], object]) -> bool:
        """Run an edit, refresh at once, and warn of anything that the edit had to drop from the pack."""
        self.refresh()
        succeeded = super().attempt(edit)
        if notes := self.desk.notes:
            self.studio.notice, self.desk.notes = Notice("\n".join(notes), is_warning=True), []
        self.refresh()
        return succeeded

    def _say(self, sentence: str) -> None:
        self.status.setText(sentence or _HINTS[self.desk.tool])
        self.view.setAccessibleDescription(self.status.text())

    def _choose(self, cargo: Cargo) -> None:
        if isinstance(cargo, int):
            self.attempt(lambda: self.document.select((*AFFORDANCES, cargo)))
        else:
            self.view.pick_up(cargo)
            self._say(f"Click where the new {cargo.name} should stand, or press Escape.")

    def _drop_at_cursor(self, cargo: Cargo) -> None:
        if self.attempt(lambda: self.desk.drop(cargo, self.desk.free_spot())):
            self.view.setFocus()
            self.view.reveal_cursor()


def _kit_offer(layout: Layout, kit: Kit) -> Offer:
    place = place_of(layout, kit)
    if meter := kit.meter_in(layout.pack):
        return Offer(kit, place, f"restores {meter}")
    if kit.needs:
        return Offer(kit, place, f"restores {kit.needs[0]}, and adds that meter", "plus")
    return Offer(kit, place, "restores the meter that is worst served")


def _offer(layout: Layout, number: int) -> Offer:
    place = place_of(layout, number)
    if number not in layout.deployed:
        return Offer(number, place, "left out of the world; drag to bring it in", "eye-off", faded=True)
    if any(map(layout.is_random, layout.by_affordance[number])):
        return Offer(number, place, "placed at random; drag to pin it", RANDOM_ICON)
    return Offer(number, place, "drag to add a copy" if layout.geometry.axes else "always in reach")
