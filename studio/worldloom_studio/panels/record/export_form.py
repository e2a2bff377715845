"""The form of video export settings: format, size, frame rate, speed, overlays and caption."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtWidgets import QCheckBox, QGridLayout, QMenu, QSizePolicy, QWidget

from worldloom.runs import Run
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, Dropdown, Label, Picker, row
from worldloom_studio.editors.parts import ValueField, holder
from worldloom_studio.models.film.booth import Booth, Mode
from worldloom_studio.models.film.settings import Overlay
from worldloom_studio.models.film.takes import checkpoint_label
from worldloom_studio.models.wording import compact
from worldloom_studio.theme import DARK, LIGHT

_MODES = {"episode": "This episode", "montage": "Learning montage", "batch": "Recordings in the browser"}
_FORMATS = {"mp4": "MP4", "webm": "WebM", "gif": "GIF", "png": "PNG frames"}
_THEMES = {DARK: "Dark", LIGHT: "Light"}
_OVERLAYS: dict[Overlay, str] = {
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
    def __init__(self, commands: Commands, booth: Booth) -> None:
        super().__init__()
        self._commands, self._booth = commands, booth
        self._run: Run | None = None
        self._mode, self._format, self._theme = Picker("What to film"), Picker("Format"), Picker("Theme of the video")
        self._mode.picked.connect(self._obeying(self._set_mode))
        self._format.picked.connect(self._obeying(lambda kind: booth.choose(format=kind)))
        self._theme.picked.connect(self._obeying(lambda theme: booth.choose(theme=theme)))
        self._checkpoints, self._checkpoints_label = Dropdown("Checkpoints"), Label("Weights", "muted")
        self._checkpoints.setMenu(QMenu(self._checkpoints))
        self._checkpoints.menu().aboutToShow.connect(self._list_checkpoints)
        self.pixels = self._field("Size in pixels", booth.enter_size)
        self.fps = self._field("Frames a second", partial(booth.enter_number, "fps"))
        self.speed = self._field("Steps a second", partial(booth.enter_number, "speed"))
        self.caption = ValueField("Text of the caption")
        self.caption.textEdited.connect(self._obeying(lambda text: booth.choose(caption=text.strip())))
        self.overlays = {name: QCheckBox(label) for name, label in _OVERLAYS.items()}
        for name, box in self.overlays.items():
            box.clicked.connect(self._obeying(lambda _, name=name: booth.toggle_overlay(name)))
        for picker in (self._mode, self._checkpoints, self._format, self._theme):
            picker.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._lay_out()

    def show_choices(self, run: Run) -> None:
        booth, choices, settings = self._booth, self._booth.choices, self._booth.settings
        self._run = run
        self._mode.offer(_MODES, booth.mode)
        self._format.offer(_FORMATS, choices.format, choices.format.upper() if choices.format == "png" else "")
        self._theme.offer(_THEMES, choices.theme)
        self._checkpoints.show_choice(", ".join(map(compact, booth.checkpoints)) or "Early, middle and late")
        for widget in (self._checkpoints, self._checkpoints_label):
            widget.setVisible(booth.mode == "montage")
        self.pixels.show_value("{}x{}".format(*choices.size))
        self.fps.show_value(f"{choices.fps:g}" if choices.fps else "", f"{settings.real_fps:g}")
        self.speed.show_value(f"{choices.speed:g}" if choices.speed else "", f"{settings.speed:g}")
        self.caption.show_value(choices.caption, "How it ended, or your own text")
        self.caption.setEnabled("caption" in choices.overlays)
        for name, box in self.overlays.items():
            box.setChecked(name in choices.overlays)

    def _lay_out(self) -> None:
        usual = Button("Usual sizes", "aspect-ratio", "quiet", icon_only=True)
        usual.setMenu(menu := QMenu(usual))
        for name, size in _SIZES.items():
            action = menu.addAction(f"{name}\t{size[0]}x{size[1]}")
            action.triggered.connect(self._obeying(lambda _, size=size: self._booth.choose(size=size)))
        boxes = list(self.overlays.values())
        lines: list[tuple[QWidget, ...]] = [
            (Label("Film", "muted"), self._mode),
            (self._checkpoints_label, self._checkpoints),
            (Label("Format", "muted"), self._format, self._theme),
            (Label("Size", "muted"), holder(row(self.pixels, usual))),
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
        for line, widgets in enumerate(lines):
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, line, place, 1, 2 if (place, len(widgets)) == (1, 2) else 1)
        stops = [self._mode, self._checkpoints, self._format, self._theme, self.pixels, usual, self.fps, self.speed]
        for earlier, later in pairwise([*stops, *boxes, self.caption]):
            self.setTabOrder(earlier, later)
        for place in (1, 2):
            grid.setColumnStretch(place, 1)

    def _field(self, name: str, enter: Callable[[str], None]) -> ValueField:
        field = ValueField(name)
        field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        field.entered.connect(self._obeying(enter))
        return field

    def _obeying(self, change: Callable[..., None]) -> Callable[..., bool]:
        """Wrap `change` as a slot that runs it as a user's command, so that an error becomes a notice."""
        return lambda value=None: self._commands.obey(partial(change, value))

    def _set_mode(self, mode: Mode) -> None:
        self._booth.mode = mode

    def _list_checkpoints(self) -> None:
        menu, booth = self._checkpoints.menu(), self._booth
        kept = {checkpoint.steps for checkpoint in self._run.checkpoints()} if self._run else set()
        menu.clear()
        action = menu.addAction("Early, middle and late")
        action.setCheckable(True)
        action.setChecked(not booth.checkpoints)
        action.triggered.connect(self._obeying(lambda _: booth.checkpoints.clear()))
        menu.addSeparator()
        for steps in sorted(kept.union(booth.checkpoints)):
            action = menu.addAction(checkpoint_label(steps))
            action.setCheckable(True)
            action.setChecked(steps in booth.checkpoints)
            action.triggered.connect(self._obeying(lambda _, steps=steps: booth.toggle_checkpoint(steps)))
