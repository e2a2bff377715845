"""The popover forms of the top bar: the number of steps to train, and the setup of the next run."""

from importlib.util import find_spec

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QFormLayout, QLayout, QMenu, QSpinBox, QWidget, QWidgetAction

from worldloom.learners import IMITATION_LEARNER, learner_names, learner_title
from worldloom.runs.demonstrations import demonstration_files
from worldloom_studio.models.formatting import pluralise
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.widgets.controls import Command, CommandButton, Label, Picker, hbox

_MAX_INT = 2**31 - 1


class Popover(QMenu):
    """A menu that holds a small form with a spin box. Its button or Enter triggers the command and closes it."""

    def __init__(self, parent: QWidget, command: Command, spin_box_name: str, minimum: int) -> None:
        super().__init__(parent)
        self.button = CommandButton(command, "primary")
        self.spin_box = QSpinBox(minimum=minimum, maximum=_MAX_INT)
        self.spin_box.setAccessibleName(spin_box_name)
        self.spin_box.setGroupSeparatorShown(True)
        self.spin_box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.spin_box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.spin_box.returnPressed.connect(command.trigger)
        command.triggered.connect(self.close)

    def set_content(self, form: QLayout) -> None:
        form.setContentsMargins(10, 8, 10, 8)
        action = QWidgetAction(self)
        action.setDefaultWidget(content := QWidget())
        content.setLayout(form)
        self.addAction(action)

    def showEvent(self, event: object) -> None:
        self.spin_box.setFocus()
        self.spin_box.selectAll()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Make Tab move between the form's widgets, and not between menu entries."""
        return QWidget.focusNextPrevChild(self, forwards)


class TrainForStepsPopover(Popover):
    """Asks how many steps to train before pausing."""

    def __init__(self, parent: QWidget, training: TrainingModel, train_commands: TrainCommands) -> None:
        super().__init__(parent, train_commands.train_for_steps, "Steps to train", minimum=1)
        self._training = training
        self.spin_box.setValue(training.train_for_steps)
        self.spin_box.valueChanged.connect(self._set_steps)
        self.set_content(hbox(Label("Train for"), self.spin_box, Label("steps, then pause"), 4, self.button, spacing=8))

    def _set_steps(self, steps: int) -> None:
        self._training.train_for_steps = steps


class RunSetupPopover(Popover):
    """Sets the learner, the seed, imitation and TensorBoard logging for the next run."""

    def __init__(
        self, parent: QWidget, workspace: Workspace, training: TrainingModel, train_commands: TrainCommands
    ) -> None:
        super().__init__(parent, train_commands.new_run, "Seed", minimum=0)
        self._workspace, self._training = workspace, training
        self.learner = Picker("Learner")
        self.teacher, self.demonstrations = QCheckBox("Teacher: imitate the planner first"), QCheckBox()
        self.teacher.setAccessibleName("Teacher")
        self.demonstrations.setAccessibleName("Demonstrations")
        self.teacher.clicked.connect(lambda checked: self._change_setup(teacher=checked))
        self.demonstrations.clicked.connect(lambda checked: self._change_setup(demonstrations=checked))
        self.tensorboard = QCheckBox("Also write TensorBoard files")
        self.tensorboard.setAccessibleName("TensorBoard")
        if not find_spec("tensorboard"):
            self.tensorboard.setEnabled(False)
            self.tensorboard.setToolTip('Needs the tensorboard extra: pip install "worldloom[tensorboard]"')
        self.learner.picked.connect(lambda learner: self._change_setup(learner=learner))
        self.spin_box.valueChanged.connect(lambda seed: self._change_setup(seed=seed))
        self.tensorboard.clicked.connect(lambda checked: self._change_setup(tensorboard=checked))
        self.aboutToShow.connect(self._update_fields)
        form = QFormLayout(horizontalSpacing=14, verticalSpacing=10)
        form.addRow(Label("The next run", "title"))
        form.addRow(Label("Learner"), self.learner)
        form.addRow(Label("Seed"), self.spin_box)
        for check_box in (self.teacher, self.demonstrations, self.tensorboard):
            form.addRow(check_box)
        form.addRow(hbox(None, self.button))
        self.set_content(form)

    def _update_fields(self) -> None:
        setup, pack_learner = self._training.setup, learner_title(self._training.pack_learner or "")
        learners = {name: learner_title(name) for name in (*learner_names(), setup.learner) if name}
        self.learner.set_choices({None: f"The pack's own ({pack_learner})", **learners}, setup.algorithm)
        self.learner.setEnabled(not setup.uses_imitation)
        self.learner.setToolTip(
            f"Only {learner_title(IMITATION_LEARNER)} imitates" if setup.uses_imitation else "Learner"
        )
        self._update_imitation_fields()
        self.spin_box.blockSignals(True)
        self.spin_box.setValue(min(setup.seed, _MAX_INT))
        self.spin_box.blockSignals(False)
        self.tensorboard.setChecked(setup.tensorboard)

    def _update_imitation_fields(self) -> None:
        setup, universe = self._training.setup, self._workspace.checker.universe
        has_planner, episode_count = (
            universe is None or universe.has_planner,
            len(demonstration_files(self._training.demonstrations_dir)),
        )
        self.teacher.setChecked(setup.teacher)
        self.teacher.setEnabled(has_planner or setup.teacher)
        self.teacher.setToolTip(
            "The network copies the planner, then improves by reinforcement"
            if has_planner
            else "The planner plays only towns"
        )
        self.demonstrations.setText(
            "Demonstrations: " + (f"imitate my {pluralise(episode_count, 'episode')}" if episode_count else "none yet")
        )
        self.demonstrations.setChecked(setup.demonstrations)
        self.demonstrations.setEnabled(episode_count > 0 or setup.demonstrations)
        self.demonstrations.setToolTip("Play a town in Design, and keep episodes there")

    def _change_setup(self, **changes: object) -> None:
        self._workspace.run_and_refresh(lambda: self._training.change_setup(**changes))
        if "seed" not in changes:
            self._update_fields()
