"""The bars above and below the panels, which every perspective shares."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QLabel, QMenu, QWidget

from worldloom.universe import bundled_names
from worldloom.universe.source import BUNDLED
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, Command, CommandButton, ElidedLabel, Picker, icon, plain_tip, row
from worldloom_studio.models.folders import shortened
from worldloom_studio.models.status import problem_count, run_state


class TopBar(QWidget):
    def __init__(self, commands: Commands, switches: Sequence[Command], reset_layout: Command) -> None:
        super().__init__()
        self._commands, self._studio = commands, commands.studio
        logo = QLabel()
        logo.setPixmap(self.windowIcon().pixmap(22))
        self._name = ElidedLabel(tone="name")
        self._name.setMinimumWidth(70)
        self._name.setMaximumWidth(220)

        train = CommandButton(commands.train, "primary")
        train.setFixedWidth(92)
        self._learner = Picker("Learner for the next run")
        self._learner.setMinimumWidth(70)
        self._learner.picked.connect(self._set_learner)
        self._dot, self._dot_color = QLabel(), ""
        self.state = ElidedLabel(tone="muted", steady_width=232)
        self.state.setMinimumWidth(224)

        opener = Button("Open", "folder-open-outline")
        opener.setMenu(self._open_menu(opener))
        more = Button("More", "dots-vertical", "quiet", icon_only=True)
        more.setMenu(QMenu(more))
        for group in ((commands.save, commands.save_as, commands.export), (commands.show_runs, reset_layout)):
            more.menu().addActions(group)
            more.menu().addSeparator()
        more.menu().addAction(commands.quit)

        layout = row(
            *(logo, 4, self._name, 10),
            *(CommandButton(switch, "switch") for switch in switches),
            *(18, None),
            *(train, CommandButton(commands.step), CommandButton(commands.stop), self._learner, 8),
            *(self._dot, self.state, 4),
            *(opener, CommandButton(commands.switch_theme, "quiet", icon_only=True), more),
            margins=(6, 10, 0, 10),
        )
        self.setLayout(layout)

    def refresh(self) -> None:
        studio = self._studio
        self._name.setText(studio.document.source.name)
        state, color = run_state(studio)
        self.state.setText(state)
        if (color := getattr(studio.theme, color)) != self._dot_color:
            self._dot_color = color
            self._dot.setPixmap(icon("circle", color).pixmap(11))
        of_pack = (studio.learner_of_pack or "").upper()
        learners = {name: name.upper() for name in (*studio.learners, studio.learner) if name}
        chosen = (studio.learner or of_pack).upper() or "…"
        self._learner.offer({None: f"The pack's own ({of_pack})", **learners}, studio.learner, chosen)
        self._learner.setEnabled(bool(studio.learners) and not studio.is_training)

    def _open_menu(self, parent: QWidget) -> QMenu:
        menu = QMenu(parent)
        menu.addActions([self._commands.open_pack, self._commands.open_run])
        menu.addSeparator()
        menu.addAction("Bundled universes").setEnabled(False)
        for name in bundled_names():
            menu.addAction(name, partial(self._commands.open, BUNDLED / name))
        return menu

    def _set_learner(self, learner: str | None) -> None:
        self._studio.learner = learner
        self.refresh()


class StatusBar(QWidget):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._studio = commands.studio
        self.line, self._folder = ElidedLabel(tone="small"), ElidedLabel(tone="small")
        self._folder.setMaximumWidth(420)
        self.problems = Button("", tone="link")
        self.problems.clicked.connect(commands.show_problems.trigger)
        self.setFixedHeight(30)
        self.setLayout(layout := row(self.line, self.problems, self._folder, margins=(4, 0, 4, 0), gap=14))
        layout.setStretchFactor(self.line, 1)

    def refresh(self, line: str) -> None:
        studio = self._studio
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
