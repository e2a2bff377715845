"""The learner and its network: a diagram above, and the settings that count for them below."""

from typing import TYPE_CHECKING, Any, get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from worldloom.universe.schema.brain import Architecture, BrainFile
from worldloom.universe.schema.structure import alternatives
from worldloom_studio.commands import Commands
from worldloom_studio.controls import ElidedLabel, Label, Picker, column, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.network.diagram import DiagramView
from worldloom_studio.editors.network.layer_rows import LayerRow
from worldloom_studio.editors.network.rate_plot import RatePlot
from worldloom_studio.editors.network.setting_grid import SettingGroups
from worldloom_studio.editors.parts import Pages, Repeater, holder, remark, scrolling
from worldloom_studio.models.learning import layers, settings
from worldloom_studio.models.learning.plan import Plan, plan_for

if TYPE_CHECKING:
    from worldloom.analysis.anatomy import Part

_LEARNERS = {name: name.upper() for name in get_args(alternatives(BrainFile.model_fields["algorithm"].annotation)[0])}
_TYPES = {name: name.capitalize() for name in get_args(Architecture.model_fields["type"].annotation)}


class NetworkEditor(Editor):
    title = "Network"
    stems = ("brain", "training")

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.plan: Plan
        self.learner, self.type, self.count = Picker("Learner"), Picker("Type of network"), ElidedLabel("title")
        self.learner.picked.connect(lambda name: self.attempt(lambda: self.document.put(("brain", "algorithm"), name)))
        self.type.picked.connect(self._choose_type)
        self.diagram, self.refusal = DiagramView(), remark(tone="warning")
        self.diagram.clicked.connect(self._go_to)
        self.rows, self.rate = Repeater(lambda _: LayerRow(self)), RatePlot()
        self._shape, self._optimiser, self._own, self._pace = (SettingGroups(self._change) for _ in range(4))
        on_gpu = remark("On a GPU, the default worlds, batch and replay are larger.")
        pages = {
            "Layers": (self.rows, self._shape),
            "Optimiser": (self._optimiser, self.rate),
            "Learning": (self._own,),
            "Pace": (self._pace, on_gpu),
        }
        self.pages = Pages(
            {title: scrolling(holder(column(*parts, None, margins=(0, 4, 8, 0)))) for title, parts in pages.items()}
        )
        legend = ElidedLabel("small")
        legend.setText("Grey values are defaults")
        self.pages.header.addWidget(legend)

        body = column(margins=(4, 4, 0, 0))
        body.addLayout(
            row(Label("Learner", "muted"), self.learner, 6, Label("Network", "muted"), self.type, None, self.count)
        )
        body.addWidget(self.refusal)
        body.addWidget(scrolling(self.diagram), 4)
        body.addWidget(self.pages, 5)
        self.waiting, self._stack = remark(tone="muted"), QStackedWidget()
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack.addWidget(self.waiting)
        self._stack.addWidget(holder(body))
        self.setLayout(column(self._stack))

    def refresh(self) -> None:
        engine = self.studio.engine
        if engine.error:
            self.waiting.setText(f"The learners could not be loaded.\n{engine.error}")
        elif not engine.succeeded:
            self.waiting.setText("Loading the learners. The network and its settings appear in a moment.")
        elif self.studio.checker.universe is None:
            self.waiting.setText(
                "The network depends on what the agent sees and does.\nMend the pack's errors to see it."
            )
        self._stack.setCurrentIndex(is_ready := engine.succeeded and self.studio.checker.universe is not None)
        if is_ready:
            super().refresh()

    def show_pack(self, pack: Any) -> None:
        assert self.studio.checker.universe is not None
        self.plan = plan = plan_for(self.studio.checker.universe, pack)
        source, rows, selection = self.document.source, layers.rows_of(plan), self.document.selection
        self.learner.offer(_LEARNERS, plan.algorithm)
        self.type.offer(_TYPES, plan.settings.network.type)
        self.count.setText(f"{plan.anatomy.parameters:,} parameters" if plan.anatomy else "")
        self.refusal.setText(plan.refusal)
        self.refusal.setVisible(bool(plan.refusal))
        selected = [key for each in rows if selection[:-1] == each.path for key in each.parts(int(selection[-1]))]
        self.diagram.show_anatomy(plan.anatomy, selected)
        for view, each in zip(self.rows.hold(len(rows)), rows, strict=True):
            view.show_row(plan.settings.network, each)
        self._shape.show_groups(settings.network_settings(source, plan))
        self._optimiser.show_groups(settings.optimiser_settings(source, plan))
        self._own.show_groups(settings.learner_settings(source, plan, pack))
        self._pace.show_groups(settings.pace_settings(source, plan, pack))
        self.rate.show_rates(*settings.rates(plan))

    def _choose_type(self, kind: str) -> None:
        self.attempt(lambda: layers.choose_type(self.document, self.plan.settings.network, kind))

    def _change(self, setting: settings.Setting, value: Any) -> None:
        self.attempt(lambda: settings.change(self.document, self.plan, setting, value))

    def _go_to(self, part: "Part") -> None:
        self.pages.turn_to(0)
        for view in self.rows.members:
            view.focus_part(part.key)
