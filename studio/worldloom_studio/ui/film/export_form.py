"""The form of video export settings: format, size, frame rate, speed, overlays and caption."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtWidgets import QCheckBox, QGridLayout, QMenu, QSizePolicy, QWidget

from worldloom.runs import Run
from worldloom_studio.models.film.export import ExportMode, ExportModel
from worldloom_studio.models.film.settings import FilmOverlay
from worldloom_studio.models.film.takes import checkpoint_label
from worldloom_studio.models.formatting import format_compact
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.theme import DARK, LIGHT
from worldloom_studio.ui.widgets.controls import Button, Dropdown, Label, Picker, hbox
from worldloom_studio.ui.widgets.editor_widgets import ValueField, container

_MODES = {"episode": "This episode", "montage": "Learning montage", "batch": "Recordings in the browser"}
_FORMATS = {"mp4": "MP4", "webm": "WebM", "gif": "GIF", "png": "PNG frames"}
_THEMES = {DARK: "Dark", LIGHT: "Light"}
_OVERLAYS: dict[FilmOverlay, str] = {
    "meters": "Meters",
    "actions": "Actions",
    "network": "Network",
    "caption": "Caption",
}
_SIZES = {
    "HD": (1280, 720),
    "Full HD": (1920, 1080),
    "4K": (3840, 2160),
    "Square": (1080, 1080),
    "Portrait": (1080, 1920),
    "For a README": (800, 450),
    "Small": (480, 270),
}


class ExportForm(QWidget):
    def __init__(self, workspace: Workspace, model: ExportModel) -> None:
        super().__init__()
        self._workspace = workspace
        self._model = model
        self._run: Run | None = None
        self._mode_picker, self._format_picker, self._theme_picker = (
            Picker("What to film"),
            Picker("Format"),
            Picker("Theme of the video"),
        )
        self._mode_picker.picked.connect(self._as_slot(self._set_mode))
        self._format_picker.picked.connect(self._as_slot(lambda kind: model.update_settings(format=kind)))
        self._theme_picker.picked.connect(self._as_slot(lambda theme: model.update_settings(theme=theme)))
        self._checkpoints_dropdown, self._checkpoints_label = Dropdown("Checkpoints"), Label("Weights", "muted")
        self._checkpoints_dropdown.setMenu(QMenu(self._checkpoints_dropdown))
        self._checkpoints_dropdown.menu().aboutToShow.connect(self._fill_checkpoints_menu)
        self.resolution = self._make_field("Size in pixels", model.set_size_text)
        self.fps = self._make_field("Frames a second", partial(model.set_number_text, "fps"))
        self.speed = self._make_field("Steps a second", partial(model.set_number_text, "speed"))
        self.caption = ValueField("Text of the caption")
        self.caption.textEdited.connect(self._as_slot(lambda text: model.update_settings(caption=text.strip())))
        self.overlays = {name: QCheckBox(label) for name, label in _OVERLAYS.items()}
        for name, box in self.overlays.items():
            box.clicked.connect(self._as_slot(lambda _, name=name: model.toggle_overlay(name)))
        for picker in (self._mode_picker, self._checkpoints_dropdown, self._format_picker, self._theme_picker):
            picker.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._build_layout()

    def refresh(self, run: Run) -> None:
        model, choices, settings = self._model, self._model.user_settings, self._model.settings
        self._run = run
        self._mode_picker.set_choices(_MODES, model.mode)
        self._format_picker.set_choices(
            _FORMATS, choices.format, choices.format.upper() if choices.format == "png" else ""
        )
        self._theme_picker.set_choices(_THEMES, choices.theme)
        self._checkpoints_dropdown.set_current_text(
            ", ".join(map(format_compact, model.checkpoints)) or "Early, middle and late"
        )
        for widget in (self._checkpoints_dropdown, self._checkpoints_label):
            widget.setVisible(model.mode == "montage")
        self.resolution.set_value("{}x{}".format(*choices.size))
        self.fps.set_value(f"{choices.fps:g}" if choices.fps else "", f"{settings.effective_fps:g}")
        self.speed.set_value(f"{choices.speed:g}" if choices.speed else "", f"{settings.speed:g}")
        self.caption.set_value(choices.caption, "How it ended, or your own text")
        self.caption.setEnabled("caption" in choices.overlays)
        for name, box in self.overlays.items():
            box.setChecked(name in choices.overlays)

    def _build_layout(self) -> None:
        presets_button = Button("Usual sizes", "aspect-ratio", "quiet", icon_only=True)
        presets_button.setMenu(menu := QMenu(presets_button))
        for name, size in _SIZES.items():
            action = menu.addAction(f"{name}\t{size[0]}x{size[1]}")
            action.triggered.connect(self._as_slot(lambda _, size=size: self._model.update_settings(size=size)))
        boxes = list(self.overlays.values())
        grid_rows: list[tuple[QWidget, ...]] = [
            (Label("Film", "muted"), self._mode_picker),
            (self._checkpoints_label, self._checkpoints_dropdown),
            (Label("Format", "muted"), self._format_picker, self._theme_picker),
            (Label("Size", "muted"), container(hbox(self.resolution, presets_button))),
            (Label("Rate", "muted"), self.fps, Label("frames / s", "small")),
            (Label("Speed", "muted"), self.speed, Label("steps / s", "small")),
            (Label("Show", "muted"), *boxes[:2]),
            (Label(), *boxes[2:]),
            (Label("Caption", "muted"), self.caption),
        ]
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(8)
        grid.setVerticalSpacing(6)
        grid.setContentsMargins(0, 0, 0, 0)
        for grid_row, widgets in enumerate(grid_rows):
            for grid_column, widget in enumerate(widgets):
                grid.addWidget(widget, grid_row, grid_column, 1, 2 if (grid_column, len(widgets)) == (1, 2) else 1)
        tab_order = [
            self._mode_picker,
            self._checkpoints_dropdown,
            self._format_picker,
            self._theme_picker,
            self.resolution,
            presets_button,
            self.fps,
            self.speed,
        ]
        for earlier, later in pairwise([*tab_order, *boxes, self.caption]):
            self.setTabOrder(earlier, later)
        for grid_column in (1, 2):
            grid.setColumnStretch(grid_column, 1)

    def _make_field(self, name: str, on_entered: Callable[[str], None]) -> ValueField:
        field = ValueField(name)
        field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        field.committed.connect(self._as_slot(on_entered))
        return field

    def _as_slot(self, change: Callable[..., None]) -> Callable[..., bool]:
        """Wrap `change` as a slot that runs it as a user's command, so that an error becomes a notice."""
        return lambda value=None: self._workspace.execute(partial(change, value))

    def _set_mode(self, mode: ExportMode) -> None:
        self._model.mode = mode

    def _fill_checkpoints_menu(self) -> None:
        menu, model = self._checkpoints_dropdown.menu(), self._model
        saved_steps = {checkpoint.steps for checkpoint in self._run.checkpoints()} if self._run else set()
        menu.clear()
        action = menu.addAction("Early, middle and late")
        action.setCheckable(True)
        action.setChecked(not model.checkpoints)
        action.triggered.connect(self._as_slot(lambda _: model.checkpoints.clear()))
        menu.addSeparator()
        for steps in sorted(saved_steps.union(model.checkpoints)):
            action = menu.addAction(checkpoint_label(steps))
            action.setCheckable(True)
            action.setChecked(steps in model.checkpoints)
            action.triggered.connect(self._as_slot(lambda _, steps=steps: model.toggle_checkpoint(steps)))
