"""The Network tab: the choice of learner, a diagram of its network, and pages of its hyperparameters."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from worldloom.universe.schema.learners import learner_title
from worldloom_studio.commands import Commands
from worldloom_studio.controls import ElidedLabel, Label, Picker, column, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.network.diagram import DiagramView
from worldloom_studio.editors.network.group import GroupView
from worldloom_studio.editors.network.rate_plot import RatePlot
from worldloom_studio.editors.parts import Pages, Repeater, holder, remark, scrolling, two_columns
from worldloom_studio.models.learning import layers, settings
from worldloom_studio.models.learning.plan import Outlook, Plan, Planner

if TYPE_CHECKING:
    from worldloom.analysis.anatomy import Anatomy, Part

_LOADING = "Loading the learners. The network and its settings appear in a moment."


class NetworkEditor(Editor):
    title = "Network"
    stems = ("brain", "training")

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._planner, self._planned_for = Planner(), self.document
        self._outlook: Outlook | None = None
        self._followed: object = None
        self.learner, self.type, self.count = Picker("Learner"), Picker("Type of network"), ElidedLabel("title")
        self.learner.picked.connect(lambda name: self.attempt(lambda: self._choose_learner(name)))
        self.type.picked.connect(lambda kind: self.attempt(lambda: self._choose_type(kind)))
        self.refusal, self.overruled = remark(tone="warning"), remark(tone="warning")
        self.diagram, self.rate = DiagramView(), RatePlot()
        self.diagram.clicked.connect(self._go_to)

        self.groups = {
            title: Repeater(lambda _: GroupView(self), two_columns())
            for title in ("Layers", "Optimiser", "Learning", "Pace")
        }
        self._on_gpu = remark("A GPU has defaults of its own: wider layers, and worlds that multiply.")
        below: dict[str, list[QWidget]] = {
            "Optimiser": [self.rate],
            "Pace": [self._on_gpu],
        }
        self._scrollers = {
            title: scrolling(holder(column(groups, *below.get(title, ()), None, margins=(0, 0, 6, 0), gap=10)))
            for title, groups in self.groups.items()
        }
        shape = column()
        shape.addWidget(scrolling(self.diagram), 1)
        shape.addWidget(self._scrollers["Layers"], 1)
        self.pages = Pages({**self._scrollers, "Layers": holder(shape)})
        self.pages.turned.connect(self._fill_page)
        self.pages.header.addWidget(Label("Grey values are defaults", "small"))

        top = row(Label("Learner", "muted"), self.learner, 6, Label("Network", "muted"), self.type, None, self.count)
        body = column(holder(top), self.overruled, self.refusal, margins=(4, 4, 0, 0), gap=8)
        body.addWidget(self.pages, 1)
        body.addStretch()
        self.waiting, self._stack = remark(tone="muted"), QStackedWidget()
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack.addWidget(self.waiting)
        self._stack.addWidget(holder(body))
        self.setLayout(column(self._stack))

    @property
    def plan(self) -> Plan | None:
        return self._outlook.plan if self._outlook else None

    def refresh(self) -> None:
        engine, universe, document = self.studio.engine, self.studio.checker.universe, self.document
        if document is not self._planned_for:
            self._planner, self._planned_for = Planner(), document
        is_planned = engine.succeeded and universe and self._planner.poll(universe, document.draft.pack)
        if self._planner.outlook is not self._outlook and (is_planned or not self._planner.outlook):
            self._outlook, self._shown = self._planner.outlook, None
        if engine.error:
            self.waiting.setText(f"The learners could not be loaded.\n{engine.error}")
        else:
            faulty = "The network depends on what the agent sees and does.\nMend the pack's errors to see it."
            self.waiting.setText(_LOADING if universe else faulty)
        self._stack.setCurrentIndex(self._outlook is not None)
        if is_planned and self._outlook:
            self._show_overruling(document.draft.pack.brain.learner)
            super().refresh()

    def show_pack(self, pack: Any) -> None:
        assert self._outlook is not None
        learner, plan = pack.brain.learner, self.plan
        self.learner.offer({name: learner_title(name) for name in (*self._outlook.learners, learner)}, learner)
        self.refusal.setText(self._outlook.refusal)
        self.refusal.setVisible(bool(self._outlook.refusal))
        self.count.setText(_size_in_words(plan.anatomy) if plan and plan.anatomy else "")
        self._on_gpu.setVisible(bool(plan and plan.differs_on_gpu))
        self.type.setEnabled(plan is not None)
        self.pages.setVisible(plan is not None)
        if plan:
            self._show_plan(pack, plan)

    def _show_plan(self, pack: Any, plan: Plan) -> None:
        focus, pages, in_force = self.document.focus, settings.pages(pack, plan), settings.in_force(pack, plan)
        self.type.offer({name: name.capitalize() for name in plan.settings.networks}, plan.settings.network.type)
        self.diagram.show_anatomy(plan.anatomy, layers.parts_at(plan, focus.path))
        self.rate.show_rates(*settings.rates(plan))
        with QSignalBlocker(self.pages):
            for number, groups in enumerate(pages.values()):
                if focus is not self._followed and any(group.holds(focus.path) for group in groups):
                    self.pages.turn_to(number)
        self._followed, (title, groups) = focus, list(pages.items())[self.pages.index]
        for view, group in zip(self.groups[title].hold(len(groups)), groups, strict=True):
            view.show_group(group, in_force)

    def _fill_page(self) -> None:
        """Refresh the new page, since only the visible one is kept up to date."""
        self._shown = None
        self.refresh()

    def _show_overruling(self, learner: str) -> None:
        """Warn if the top bar's choice of learner overrides the pack's."""
        other = self.studio.setup.learner or learner
        self.overruled.setVisible(other != learner)
        self.overruled.setText(
            f"{learner_title(other)} is chosen beside Train, and brings its own network, optimiser and pace."
        )

    def _choose_learner(self, name: str) -> None:
        if name != self.document.draft.pack.brain.learner:
            self.document.put(("brain", "algorithm"), name)
        self.studio.change_setup(learner=None)

    def _choose_type(self, kind: str) -> None:
        if self.plan:
            layers.choose_type(self.document, self.plan.settings.network, kind)

    def _go_to(self, part: "Part") -> None:
        path = layers.place_of(self.plan, part.key) if self.plan else ()
        self.attempt(lambda: self.document.select(path))
        for view in self.groups["Layers"].members:
            if view.group.holds(path):
                line = (
                    view.layers.members[int(path[-1])].slider if isinstance(path[-1], int) else view.form.line_at(path)
                )
                if line:
                    line.setFocus()
                    self._scrollers["Layers"].ensureWidgetVisible(line)


def _size_in_words(anatomy: "Anatomy") -> str:
    model = f", and {anatomy.model_parameters:,} in its model" if anatomy.model_parameters else ""
    return f"{anatomy.parameters:,} parameters{model}"
