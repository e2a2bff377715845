"""The main window's top bar and status bar, which every perspective shares."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from worldloom.learners import learner_title
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.status import device_in_use, has_long_title, problem_count, run_status
from worldloom_studio.models.workspace.folders import abbreviate_home
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.shell.commands import StudioCommands
from worldloom_studio.ui.shell.menus import file_menu, more_menu
from worldloom_studio.ui.train.popovers import RunSetupPopover, TrainForStepsPopover
from worldloom_studio.ui.widgets.controls import (
    Button,
    Command,
    CommandButton,
    Dropdown,
    ElidedLabel,
    Picker,
    hbox,
    icon,
    plain_tooltip,
)
from worldloom_studio.ui.workspace.navigation import Navigation

_MIN_WIDTH, _MIN_WIDTH_FOR_TEXT, _MIN_WIDTH_FOR_SEARCH = 1040, 1220, 1400


class TopBar(QWidget):
    """The toolbar with the perspective buttons, the training controls, the run's state and the menus."""

    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        training: TrainingModel,
        commands: StudioCommands,
        perspective_actions: Sequence[Command],
    ) -> None:
        super().__init__()
        self._workspace, self._engine, self._training = workspace, engine, training
        logo = QPushButton(self.windowIcon(), "")
        logo.setIconSize(QSize(22, 22))
        logo.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        logo.setProperty("tone", "quiet")
        logo.setAccessibleName(commands.welcome.text())
        logo.setToolTip(commands.welcome.toolTip())
        logo.clicked.connect(commands.welcome.trigger)
        self._title = ElidedLabel(tone="name")
        self._title.setMinimumWidth(74)
        self._title.setMaximumWidth(220)

        train = CommandButton(commands.training.train, "primary")
        train.setFixedWidth(92)
        train_for_steps = Button("Train for a number of steps", "chevron-down", "attached", icon_only=True)
        train_for_steps.setMenu(TrainForStepsPopover(train_for_steps, training, commands.training))
        self._setup_button = Dropdown("Learner and seed of the next run")
        self._setup_button.setMenu(RunSetupPopover(self._setup_button, workspace, training, commands.training))
        self._state_dot, self._dot_color = QLabel(), ""
        self.state = ElidedLabel(tone="muted", preferred_width=232)

        files = Button("File", "folder-outline")
        files.setMenu(file_menu(files, workspace, commands))
        more = Button("More", "dots-vertical", "quiet", icon_only=True)
        more.setMenu(more_menu(more, commands))
        step, stop = CommandButton(commands.training.step), CommandButton(commands.training.stop)
        self._collapsible_buttons = (step, stop, files)
        self._search_button = Button(f"Find a command   {commands.open_palette.shortcut_text}", "magnify", "search")
        self._search_button.clicked.connect(commands.open_palette.trigger)

        layout = hbox(
            *(logo, -4, self._title, 2),
            *(item for action in perspective_actions for item in (CommandButton(action, "switch"), -4)),
            *(8, None),
            *(train, step, -4, train_for_steps, stop, self._setup_button, 4),
            *(self._state_dot, self.state),
            *(self._search_button, files, CommandButton(commands.switch_theme, "quiet", icon_only=True), -6, more),
            margins=(0, 10, 0, 10),
        )
        self.setLayout(layout)

    def minimumSizeHint(self) -> QSize:
        """Return a fixed minimum width, since the buttons drop their text in a narrower window."""
        return QSize(_MIN_WIDTH, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._search_button.setVisible(self.width() >= _MIN_WIDTH_FOR_SEARCH)
        for button in self._collapsible_buttons:
            button.set_text_visible(self.width() >= _MIN_WIDTH_FOR_TEXT)

    def refresh(self, name: str) -> None:
        self._title.setText(name)
        state, color = run_status(self._workspace, self._engine, self._training)
        self.state.setText(state)
        if (color := getattr(self._workspace.theme, color)) != self._dot_color:
            self._dot_color = color
            self._state_dot.setPixmap(icon("circle", color).pixmap(11))
        learner = self._training.next_learner or "…"
        self._setup_button.set_current_text(
            "Taught" if self._training.setup.uses_imitation else learner_title(learner).split()[0]
        )
        self._setup_button.setMinimumWidth(self._setup_button.sizeHint().width() if has_long_title(learner) else 70)
        self.state.setMinimumWidth(156 if has_long_title(learner) else 206)
        self._setup_button.setEnabled(self._engine.succeeded)


class StatusBar(QWidget):
    """The bottom bar with the device picker, a status message, the problem count and the run's folder."""

    def __init__(
        self, workspace: Workspace, engine: EngineLoader, training: TrainingModel, navigation: Navigation
    ) -> None:
        super().__init__()
        self._workspace, self._engine, self._training = workspace, engine, training
        self._devices: dict[str | None, str] = {}
        self.device = Picker("Device")
        self.device.setObjectName("device")
        self.device.picked.connect(self._set_device)
        self.message, self._folder = ElidedLabel(tone="small"), ElidedLabel(tone="small")
        self._folder.setMaximumWidth(420)
        self.problems = Button("", tone="link")
        self.problems.clicked.connect(navigation.show_problems.trigger)
        self.setFixedHeight(30)
        self.setLayout(layout := hbox(self.device, self.message, self.problems, 8, self._folder, margins=(0, 0, 4, 0)))
        layout.setStretchFactor(self.message, 1)

    def refresh(self, message: str) -> None:
        self._update_device()
        self.message.setText(message)
        self._folder.setText(
            f"Run: {abbreviate_home(self._training.snapshot.path)}"
            if self._training.snapshot
            else f"Runs go to {abbreviate_home(self._training.runs_dir)}"
        )
        count = problem_count(self._workspace)
        self.problems.setVisible(bool(count))
        if count:
            is_fatal = self._workspace.checker.report.universe is None
            self.problems.set_label(count, *(("alert-circle", "danger") if is_fatal else ("alert", "warning")))
            self.problems.setToolTip(
                plain_tooltip("\n".join(problem.message for problem in self._workspace.checker.problems[:10]))
            )

    def _update_device(self) -> None:
        if self._engine.succeeded and not self._devices:
            from worldloom.training import available_devices

            self._devices = {None: "As the pack says"} | {name: name.upper() for name in available_devices()}
        self.device.setVisible(bool(self._devices))
        if self._devices:
            self.device.set_choices(
                self._devices,
                self._training.setup.device,
                device_in_use(self._workspace, self._engine, self._training).upper(),
            )

    def _set_device(self, device: str | None) -> None:
        self._workspace.execute(partial(self._training.change_setup, device=device))
