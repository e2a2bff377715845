"""The Map tab: the map view with its tools, palettes and toolbars."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from worldloom.kinds.town.schema.pack import TownPack
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.town.entries import AFFORDANCES
from worldloom_studio.models.town.map.editor import DragPayload, MapEditorModel, MapTool
from worldloom_studio.models.town.map.layout import MapLayout
from worldloom_studio.models.town.map.presets import AFFORDANCE_PRESETS, AffordancePreset
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.town.map.painter import RANDOM_ICON, place_of
from worldloom_studio.ui.town.map.palette import AffordancePalette, PaletteEntry
from worldloom_studio.ui.town.map.shortcuts import MapShortcuts
from worldloom_studio.ui.town.map.toolbars import SliceToolbar, SubstrateToolbar
from worldloom_studio.ui.town.map.view import MapView
from worldloom_studio.ui.widgets.controls import CommandButton, ElidedLabel, Label, hbox, vbox
from worldloom_studio.ui.workspace.edit_commands import EditCommands

_HINTS = {
    MapTool.SELECT: "Drag an affordance from the right onto the map.",
    MapTool.WALL: "Drag over the cells that cannot be entered.",
    MapTool.START: "Mark where the agent may begin. With no start, it begins anywhere.",
    MapTool.ERASE: "Drag over the walls and starts that should go.",
}


class MapEditor(Editor):
    title = "Map"
    file_stems = ("substrate", "affordances")

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self.view = MapView(self.try_edit)
        self._substrate_toolbar, self._slice_toolbar = SubstrateToolbar(self.try_edit), SliceToolbar(self.try_edit)
        self.shortcuts = shortcuts = MapShortcuts(
            self.view, edit_commands, self.try_edit, lambda: self._slice_toolbar.axis
        )
        self.pack_palette, self.preset_palette = (
            AffordancePalette("The pack's affordances", self.view),
            AffordancePalette("New affordances", self.view),
        )
        self.preset_palette.set_fixed_rows(len(AFFORDANCE_PRESETS) // 2)
        self._pack_palette_title = Label("IN THIS PACK", "heading")
        for palette in (self.pack_palette, self.preset_palette):
            palette.item_clicked.connect(self._on_palette_clicked)
            palette.status_changed.connect(self._set_status)
            palette.item_activated.connect(self._drop_at_cursor)
        self.status, self._pin_all = ElidedLabel("small", preferred_width=200), CommandButton(shortcuts.pin_all, "link")
        self.view.status_changed.connect(self._set_status)
        self._model: MapEditorModel | None = None

        tools = [CommandButton(command, "tool", icon_only=True) for command in shortcuts.tools.values()]
        zooms = [
            CommandButton(command, "quiet", icon_only=True)
            for command in (shortcuts.zoom_in, shortcuts.zoom_out, shortcuts.fit)
        ]
        palettes = vbox(
            Label("NEW", "heading"), self.preset_palette, 6, self._pack_palette_title, self.pack_palette, spacing=3
        )
        map_row = hbox(self.view)
        map_row.setStretchFactor(self.view, 1)
        map_row.addLayout(palettes)
        middle = vbox(self._substrate_toolbar, self._slice_toolbar, spacing=6)
        middle.addLayout(map_row, 1)
        body = hbox()
        body.addLayout(vbox(*tools, None, *zooms, spacing=5))
        body.addLayout(middle, 1)
        footer = hbox(self.status, self._pin_all)
        footer.setStretchFactor(self.status, 1)
        page = vbox(spacing=4)
        page.addLayout(body, 1)
        page.addLayout(footer)
        self._page = QWidget(visible=False)
        self._page.setLayout(page)
        self.setLayout(vbox(self._page))
        self.status.setMinimumHeight(22)

    @property
    def model(self) -> MapEditorModel:
        return self.view.model

    def refresh(self) -> None:
        super().refresh()
        self._page.setVisible(self.document.draft.pack is not None)

    def show_pack(self, pack: TownPack) -> None:
        view = self.view
        if self._model is None or self._model.document is not self.document:
            self._model = view.model = MapEditorModel(self.document)
            view.fit()
        model = self._model
        layout, selected = model.layout, model.selected
        model.sync()
        if model.layout.pack.substrate is not layout.pack.substrate or model.layout.placements != layout.placements:
            view.cancel_drag()
        if model.selected and model.selected != selected:
            view.ensure_cursor_visible()
        self._substrate_toolbar.set_model(model)
        self._slice_toolbar.set_model(model)
        self.shortcuts.refresh()
        self.pack_palette.set_entries(
            [_affordance_entry(model.layout, index) for index in range(len(model.layout.looks))]
        )
        self._pack_palette_title.setVisible(bool(self.pack_palette.entries))
        self.preset_palette.set_entries([_preset_entry(model.layout, preset) for preset in AFFORDANCE_PRESETS])
        self._pin_all.setVisible(self.shortcuts.pin_all.isEnabled())
        self._set_status("")
        view.update()

    def try_edit(self, edit: Callable[[], object]) -> bool:
        """Run an edit, refresh at once, and warn of anything that the edit had to drop from the pack."""
        self.refresh()
        succeeded = super().try_edit(edit)
        if notes := self.model.notes:
            self.workspace.notice, self.model.notes = Notice("\n".join(notes), is_warning=True), []
        self.refresh()
        return succeeded

    def _set_status(self, text: str) -> None:
        self.status.setText(text or _HINTS[self.model.tool])
        self.view.setAccessibleDescription(self.status.text())

    def _on_palette_clicked(self, payload: DragPayload) -> None:
        if isinstance(payload, int):
            self.try_edit(lambda: self.document.select((*AFFORDANCES, payload)))
        else:
            self.view.start_drag(payload)
            self._set_status(f"Click where the new {payload.name} should stand, or press Escape.")

    def _drop_at_cursor(self, payload: DragPayload) -> None:
        if self.try_edit(lambda: self.model.drop(payload, self.model.free_position())):
            self.view.setFocus()
            self.view.ensure_cursor_visible()


def _preset_entry(layout: MapLayout, preset: AffordancePreset) -> PaletteEntry:
    place = place_of(layout, preset)
    if meter := preset.meter_in(layout.pack):
        return PaletteEntry(preset, place, f"restores {meter}")
    if preset.meter_names:
        return PaletteEntry(preset, place, f"restores {preset.meter_names[0]}, and adds that meter", "plus")
    return PaletteEntry(preset, place, "restores the meter that is worst served")


def _affordance_entry(layout: MapLayout, index: int) -> PaletteEntry:
    place = place_of(layout, index)
    if index not in layout.deployed:
        return PaletteEntry(index, place, "left out of the world; drag to bring it in", "eye-off", faded=True)
    if any(map(layout.is_random, layout.by_affordance[index])):
        return PaletteEntry(index, place, "placed at random; drag to pin it", RANDOM_ICON)
    return PaletteEntry(index, place, "drag to add a copy" if layout.geometry.axes else "always in reach")
