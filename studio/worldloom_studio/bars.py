"""The main window's top bar and status bar, which every perspective shares."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from worldloom.universe.schema.learners import learner_title
from worldloom_studio.commands import Commands
from worldloom_studio.controls import (
    Button,
    Command,
    CommandButton,
    Dropdown,
    ElidedLabel,
    Picker,
    icon,
    plain_tip,
    row,
)
from worldloom_studio.menus import file_menu, more_menu
from worldloom_studio.models.folders import shortened
from worldloom_studio.models.status import device_in_use, is_long, problem_count, run_state
from worldloom_studio.popovers import SetupPopover, StretchPopover

_LEAST_WIDTH, _ROOM_FOR_WORDS, _ROOM_FOR_SEARCH_FIELD = 1040, 1220, 1400


class TopBar(QWidget):
    """The toolbar with the perspective buttons, the training controls, the run's state and the menus."""

    def __init__(self, commands: Commands, switches: Sequence[Command]) -> None:
        super().__init__()
        self._commands, self._studio = commands, commands.studio
        logo = QPushButton(self.windowIcon(), "")
        logo.setIconSize(QSize(22, 22))
        logo.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        logo.setProperty("tone", "quiet")
        logo.setAccessibleName(commands.welcome.text())
        logo.setToolTip(commands.welcome.toolTip())
        logo.clicked.connect(commands.welcome.trigger)
        self._name = ElidedLabel(tone="name")
        self._name.setMinimumWidth(74)
        self._name.setMaximumWidth(220)

        train = CommandButton(commands.train, "primary")
        train.setFixedWidth(92)
        stretch = Button("Train for a number of steps", "chevron-down", "attached", icon_only=True)
        stretch.setMenu(StretchPopover(stretch, commands))
        self._setup = Dropdown("Learner and seed of the next run")
        self._setup.setMenu(SetupPopover(self._setup, commands))
        self._dot, self._dot_color = QLabel(), ""
        self.state = ElidedLabel(tone="muted", steady_width=232)

        files = Button("File", "folder-outline")
        files.setMenu(file_menu(files, commands))
        more = Button("More", "dots-vertical", "quiet", icon_only=True)
        more.setMenu(more_menu(more, commands))
        step, stop = CommandButton(commands.step), CommandButton(commands.stop)
        self._shrinking = (step, stop, files)
        self._search_field = Button(f"Find a command   {commands.open_palette.keys}", "magnify", "search")
        self._search_field.clicked.connect(commands.open_palette.trigger)

        layout = row(
            *(logo, -4, self._name, 2),
            *(part for switch in switches for part in (CommandButton(switch, "switch"), -4)),
            *(8, None),
            *(train, step, -4, stretch, stop, self._setup, 4),
            *(self._dot, self.state),
            *(self._search_field, files, CommandButton(commands.switch_theme, "quiet", icon_only=True), -6, more),
            margins=(0, 10, 0, 10),
        )
        self.setLayout(layout)

    def minimumSizeHint(self) -> QSize:
        """Return a fixed minimum width, since the buttons drop their text in a narrower window."""
        return QSize(_LEAST_WIDTH, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._search_field.setVisible(self.width() >= _ROOM_FOR_SEARCH_FIELD)
        for button in self._shrinking:
            button.show_text(self.width() >= _ROOM_FOR_WORDS)

    def refresh(self, name: str) -> None:
        studio = self._studio
        self._name.setText(name)
        state, color = run_state(studio)
        self.state.setText(state)
        if (color := getattr(studio.theme, color)) != self._dot_color:
            self._dot_color = color
            self._dot.setPixmap(icon("circle", color).pixmap(11))
        learner = studio.next_learner or "…"
        self._setup.show_choice("Taught" if studio.setup.is_taught else learner_title(learner).split()[0])
        self._setup.setMinimumWidth(self._setup.sizeHint().width() if is_long(learner) else 70)
        self.state.setMinimumWidth(156 if is_long(learner) else 206)
        self._setup.setEnabled(studio.engine.succeeded)


class StatusBar(QWidget):
    """The bottom bar with the device picker, a status message, the problem count and the run's folder."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands, self._studio = commands, commands.studio
        self._devices: dict[str | None, str] = {}
        self.device = Picker("Device")
        self.device.setObjectName("device")
        self.device.picked.connect(self._set_device)
        self.line, self._folder = ElidedLabel(tone="small"), ElidedLabel(tone="small")
        self._folder.setMaximumWidth(420)
        self.problems = Button("", tone="link")
        self.problems.clicked.connect(commands.show_problems.trigger)
        self.setFixedHeight(30)
        self.setLayout(layout := row(self.device, self.line, self.problems, 8, self._folder, margins=(0, 0, 4, 0)))
        layout.setStretchFactor(self.line, 1)

    def refresh(self, line: str) -> None:
        studio = self._studio
        self._show_device()
        self.line.setText(line)
        self._folder.setText(
            f"Run: {shortened(studio.snapshot.path)}" if studio.snapshot else f"Runs go to {shortened(studio.runs)}"
        )
        count = problem_count(studio)
        self.problems.setVisible(bool(count))
        if count:
            is_fatal = studio.checker.report.universe is None
            self.problems.relabel(count, *(("alert-circle", "danger") if is_fatal else ("alert", "warning")))
            self.problems.setToolTip(plain_tip("\n".join(problem.message for problem in studio.checker.problems[:10])))

    def _show_device(self) -> None:
        studio = self._studio
        if studio.engine.succeeded and not self._devices:
            from worldloom.training import available_devices

            self._devices = {None: "As the pack says"} | {name: name.upper() for name in available_devices()}
        self.device.setVisible(bool(self._devices))
        if self._devices:
            self.device.offer(self._devices, studio.setup.device, device_in_use(studio).upper())

    def _set_device(self, device: str | None) -> None:
        self._commands.obey(partial(self._studio.change_setup, device=device))
