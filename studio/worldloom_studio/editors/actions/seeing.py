"""The page that edits a town's observation: its fields, their normalisation, and the pack's variables."""

from PySide6.QtWidgets import QWidget

from worldloom.universe.findings import Path
from worldloom.universe.schema.pack import Pack
from worldloom.universe.schema.structure import summary
from worldloom.universe.schema.variables import Normalization
from worldloom.universe.town.symbols import Symbols
from worldloom_studio.controls import Button, Label, Picker, column, plain_tip, row
from worldloom_studio.editors.actions.vector import VectorView
from worldloom_studio.editors.chooser import Chooser
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry, EntryList, list_buttons
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.keyed_form import KeyedForm
from worldloom_studio.editors.parts import holder, remark
from worldloom_studio.models.learning import observation
from worldloom_studio.models.learning.observation import EXPOSED, VARIABLES
from worldloom_studio.models.wording import counted, dotted

_SCALINGS = {None: "none", "minmax": "min to max", "zscore": "z-score"}
_MOST_VARIABLES = 3
"""How many variables the list shows without scrolling."""


class ObservationPage(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._index = editor, 0
        self._on_offer: list[Entry] = []
        self._heading = SectionHeading("Fields", "Add a field")
        self.list, self.chooser = EntryList("Fields", movable=True), Chooser(self, "Find a field")
        self._heading.added.connect(lambda: self.chooser.offer(self._on_offer, self._heading))
        self.chooser.picked.connect(lambda name: editor.attempt(lambda: observation.observe(editor.document, name)))
        self.list.chosen.connect(lambda index: self._select((*EXPOSED, index)))
        self.list.moved.connect(
            lambda index, to: editor.attempt(lambda: observation.reorder(editor.document, index, to))
        )
        self.list.removed.connect(lambda index: editor.attempt(lambda: observation.hide(editor.document, index)))
        self._standard = Button("Use the standard fields", tone="link")
        self._standard.clicked.connect(lambda: editor.attempt(lambda: editor.document.remove(EXPOSED)))
        self._scaling, self.numbers = Picker("Normalisation"), KeyedForm(editor.commands)
        self._scaling.setToolTip(plain_tip(summary(Normalization)))
        self._scaling.picked.connect(self._normalise)

        variables, self.variables = SectionHeading("Variables", "Add a variable"), EntryList("Variables")
        variables.added.connect(lambda: editor.attempt(lambda: observation.add_variable(editor.document)))
        self.variables.chosen.connect(lambda index: self._select((*VARIABLES, index)))
        self.variables.removed.connect(lambda index: editor.commands.delete_entry((*VARIABLES, index)))
        self._no_variables = remark("None. A variable holds numbers that actions write.")
        self.vector = VectorView()

        left = column(
            self._heading,
            self.list,
            holder(row(*list_buttons(self.list, "field"), None, self._standard, gap=0)),
            holder(row(Label("Normalise", "muted"), self._scaling, None)),
            *(self.numbers, variables, self.variables, self._no_variables),
            gap=4,
        )
        layout = row(gap=16)
        layout.addLayout(left, 1)
        layout.addWidget(self.vector, 1)
        self.setLayout(layout)

    def show_pack(self, pack: Pack, symbols: Symbols) -> None:
        fields, selection = observation.observed(pack, symbols), self._editor.document.selection
        chosen = int(selection[2]) if len(selection) > 2 and selection[:2] in (EXPOSED, VARIABLES) else None
        self._index = min(chosen if chosen is not None and selection[:2] == EXPOSED else self._index, len(fields) - 1)
        self.list.show_entries([Entry(field.exposure.source_variable, field.summary) for field in fields], self._index)
        self._on_offer = [
            Entry(variable.name, dotted(variable.group, counted(variable.size, "input")))
            for variable in observation.unobserved(pack, symbols)
        ]
        self._standard.setVisible(bool(pack.variables_reference.exposed_observations))

        exposure = fields[self._index].exposure
        scaling, path = exposure.normalization, (*EXPOSED, self._index, "normalization")
        self._scaling.offer(_SCALINGS, scaling.kind if scaling else None)
        self.numbers.show_keys(path, scaling.keys if scaling else ())

        declared = pack.variables_reference.variables
        entries = [Entry(variable.id, dotted(variable.type, f"per {variable.lifetime}")) for variable in declared]
        self.variables.show_entries(entries, chosen if selection[:2] == VARIABLES else None)
        self.variables.setFixedHeight(self.variables.sizeHintForRow(0) * min(len(declared), _MOST_VARIABLES) + 4)
        self.variables.setVisible(bool(declared))
        self._no_variables.setVisible(not declared)
        universe = self._editor.studio.checker.universe
        self.vector.show_layout(universe.observation if universe else None, exposure.source_variable)

    def _select(self, path: Path) -> None:
        self._editor.attempt(lambda: self._editor.document.select(path))

    def _normalise(self, kind: str | None) -> None:
        self._editor.attempt(lambda: observation.normalise(self._editor.document, self._index, kind))
