"""The popover forms of the top bar: the number of steps to train, and the setup of the next run."""

from importlib.util import find_spec

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QFormLayout, QLayout, QMenu, QSpinBox, QWidget, QWidgetAction

from worldloom.runs.demonstrations import demonstration_files
from worldloom.universe.schema.learners import learner_title
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Command, CommandButton, Label, Picker, row
from worldloom_studio.models.wording import counted

_LARGEST = 2**31 - 1


class Popover(QMenu):
    """A menu that holds a small form with a spin box. Its button or Enter triggers the command and closes it."""

    def __init__(self, parent: QWidget, command: Command, number_name: str, least: int) -> None:
        super().__init__(parent)
        self.button = CommandButton(command, "primary")
        self.number = QSpinBox(minimum=least, maximum=_LARGEST)
        self.number.setAccessibleName(number_name)
        self.number.setGroupSeparatorShown(True)
        self.number.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.number.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.number.returnPressed.connect(command.trigger)
        command.triggered.connect(self.close)

    def hold(self, form: QLayout) -> None:
        form.setContentsMargins(10, 8, 10, 8)
        action = QWidgetAction(self)
        action.setDefaultWidget(content := QWidget())
        content.setLayout(form)
        self.addAction(action)

    def showEvent(self, event: object) -> None:
        self.number.setFocus()
        self.number.selectAll()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Make Tab move between the form's widgets, and not between menu entries."""
        return QWidget.focusNextPrevChild(self, forwards)


class StretchPopover(Popover):
    """Asks how many steps to train before pausing."""

    def __init__(self, parent: QWidget, commands: Commands) -> None:
        super().__init__(parent, commands.train_a_stretch, "Steps to train", least=1)
        self._studio = commands.studio
        self.number.setValue(self._studio.stretch)
        self.number.valueChanged.connect(self._set_steps)
        self.hold(row(Label("Train for"), self.number, Label("steps, then pause"), 4, self.button, gap=8))

    def _set_steps(self, steps: int) -> None:
        self._studio.stretch = steps


class SetupPopover(Popover):
    """Sets the learner, the seed, imitation and TensorBoard logging for the next run."""

    def __init__(self, parent: QWidget, commands: Commands) -> None:
        super().__init__(parent, commands.new_run, "Seed", least=0)
        self._commands, self._studio = commands, commands.studio
        self.learner = Picker("Learner")
        self.teacher, self.demonstrations = QCheckBox("Teacher: imitate the planner first"), QCheckBox()
        self.teacher.setAccessibleName("Teacher")
        self.demonstrations.setAccessibleName("Demonstrations")
        self.teacher.clicked.connect(lambda wanted: self._change(teacher=wanted))
        self.demonstrations.clicked.connect(lambda wanted: self._change(demonstrations=wanted))
        self.tensorboard = QCheckBox("Also write TensorBoard files")
        self.tensorboard.setAccessibleName("TensorBoard")
        if not find_spec("tensorboard"):
            self.tensorboard.setEnabled(False)
            self.tensorboard.setToolTip('Needs the tensorboard extra: pip install "worldloom[tensorboard]"')
        self.learner.picked.connect(lambda learner: self._change(learner=learner))
        self.number.valueChanged.connect(lambda seed: self._change(seed=seed))
        self.tensorboard.clicked.connect(lambda wanted: self._change(tensorboard=wanted))
        self.aboutToShow.connect(self._show_setup)
        form = QFormLayout(horizontalSpacing=14, verticalSpacing=10)
        form.addRow(Label("The next run", "title"))
        form.addRow(Label("Learner"), self.learner)
        form.addRow(Label("Seed"), self.number)
        for switch in (self.teacher, self.demonstrations, self.tensorboard):
            form.addRow(switch)
        form.addRow(row(None, self.button))
        self.hold(form)

    def _show_setup(self) -> None:
        from worldloom.training import ALGORITHMS

        setup, of_pack = self._studio.setup, learner_title(self._studio.learner_of_pack or "")
        learners = {name: learner_title(name) for name in (*ALGORITHMS, setup.learner) if name}
        self.learner.offer({None: f"The pack's own ({of_pack})", **learners}, setup.algorithm)
        self.learner.setEnabled(not setup.is_taught)
        self.learner.setToolTip("Only PPO imitates" if setup.is_taught else "Learner")
        self._show_teaching()
        self.number.blockSignals(True)
        self.number.setValue(min(setup.seed, _LARGEST))
        self.number.blockSignals(False)
        self.tensorboard.setChecked(setup.tensorboard)

    def _show_teaching(self) -> None:
        setup, universe = self._studio.setup, self._studio.checker.universe
        is_town, kept = (
            universe is None or universe.has_planner,
            len(demonstration_files(self._studio.demonstrations)),
        )
        self.teacher.setChecked(setup.teacher)
        self.teacher.setEnabled(is_town or setup.teacher)
        self.teacher.setToolTip(
            "The network copies the planner, then improves by reinforcement"
            if is_town
            else "The planner plays only towns"
        )
        self.demonstrations.setText(
            "Demonstrations: " + (f"imitate my {counted(kept, 'episode')}" if kept else "none yet")
        )
        self.demonstrations.setChecked(setup.demonstrations)
        self.demonstrations.setEnabled(kept > 0 or setup.demonstrations)
        self.demonstrations.setToolTip("Play a town in Design, and keep episodes there")

    def _change(self, **changes: object) -> None:
        self._commands.perform(lambda: self._studio.change_setup(**changes))
        if "seed" not in changes:
            self._show_setup()
