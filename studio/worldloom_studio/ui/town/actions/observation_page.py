"""The page that edits a town's observation: its fields, their normalisation, and the pack's variables."""

from PySide6.QtWidgets import QWidget

from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.schema.variables import Normalization
from worldloom.universe.findings import PackPath
from worldloom.universe.schema.introspection import section_help
from worldloom_studio.models.formatting import join_dotted, pluralise
from worldloom_studio.models.town import observation
from worldloom_studio.models.town.observation import EXPOSED, VARIABLES
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.observation_view import ObservationView
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.forms.filtered_form import FilteredForm
from worldloom_studio.ui.widgets.controls import Button, Label, Picker, hbox, plain_tooltip, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, wrapped_label
from worldloom_studio.ui.widgets.entry_list import EntryList, ListEntry, list_buttons
from worldloom_studio.ui.widgets.search_popup import SearchPopup

_NORMALISATIONS = {None: "none", "minmax": "min to max", "zscore": "z-score"}
_MAX_VISIBLE_VARIABLES = 3
"""How many variables the list shows without scrolling."""


class ObservationPage(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._index = editor, 0
        self._addable_fields: list[ListEntry] = []
        self._heading = SectionHeading("Fields", "Add a field")
        self.list, self.field_popup = EntryList("Fields", movable=True), SearchPopup(self, "Find a field")
        self._heading.add_requested.connect(lambda: self.field_popup.show_below(self._addable_fields, self._heading))
        self.field_popup.picked.connect(
            lambda name: editor.try_edit(lambda: observation.add_field(editor.document, name))
        )
        self.list.entry_selected.connect(lambda index: self._select((*EXPOSED, index)))
        self.list.move_requested.connect(
            lambda index, to: editor.try_edit(lambda: observation.move_field(editor.document, index, to))
        )
        self.list.remove_requested.connect(
            lambda index: editor.try_edit(lambda: observation.remove_field(editor.document, index))
        )
        self._defaults_button = Button("Use the standard fields", tone="link")
        self._defaults_button.clicked.connect(lambda: editor.try_edit(lambda: editor.document.remove(EXPOSED)))
        self._normalisation_picker = Picker("Normalisation")
        self.normalisation_form = FilteredForm(editor.workspace, editor.edit_commands)
        self._normalisation_picker.setToolTip(plain_tooltip(section_help(Normalization)))
        self._normalisation_picker.picked.connect(self._set_normalisation)

        variables_heading, self.variables = SectionHeading("Variables", "Add a variable"), EntryList("Variables")
        variables_heading.add_requested.connect(
            lambda: editor.try_edit(lambda: observation.add_variable(editor.document))
        )
        self.variables.entry_selected.connect(lambda index: self._select((*VARIABLES, index)))
        self.variables.remove_requested.connect(lambda index: editor.edit_commands.delete_entry((*VARIABLES, index)))
        self._no_variables = wrapped_label("None. A variable holds numbers that actions write.")
        self.observation_view = ObservationView()

        left = vbox(
            self._heading,
            self.list,
            container(hbox(*list_buttons(self.list, "field"), None, self._defaults_button, spacing=0)),
            container(hbox(Label("Normalise", "muted"), self._normalisation_picker, None)),
            *(self.normalisation_form, variables_heading, self.variables, self._no_variables),
            spacing=4,
        )
        layout = hbox(spacing=16)
        layout.addLayout(left, 1)
        layout.addWidget(self.observation_view, 1)
        self.setLayout(layout)

    def show_pack(self, pack: TownPack, symbols: SymbolTable) -> None:
        fields, selection = observation.observed_fields(pack, symbols), self._editor.document.selection
        selected = int(selection[2]) if len(selection) > 2 and selection[:2] in (EXPOSED, VARIABLES) else None
        self._index = min(
            selected if selected is not None and selection[:2] == EXPOSED else self._index, len(fields) - 1
        )
        self.list.set_entries(
            [ListEntry(field.exposure.source_variable, field.summary) for field in fields], self._index
        )
        self._addable_fields = [
            ListEntry(variable.name, join_dotted(variable.group, pluralise(variable.size, "input")))
            for variable in observation.unobserved_variables(pack, symbols)
        ]
        self._defaults_button.setVisible(bool(pack.variables_reference.exposed_observations))

        exposure = fields[self._index].exposure
        normalisation, path = exposure.normalization, (*EXPOSED, self._index, "normalization")
        self._normalisation_picker.set_choices(_NORMALISATIONS, normalisation.kind if normalisation else None)
        self.normalisation_form.set_keys(path, normalisation.keys if normalisation else ())

        declared = pack.variables_reference.variables
        entries = [
            ListEntry(variable.id, join_dotted(variable.type, f"per {variable.lifetime}")) for variable in declared
        ]
        self.variables.set_entries(entries, selected if selection[:2] == VARIABLES else None)
        self.variables.setFixedHeight(self.variables.sizeHintForRow(0) * min(len(declared), _MAX_VISIBLE_VARIABLES) + 4)
        self.variables.setVisible(bool(declared))
        self._no_variables.setVisible(not declared)
        universe = self._editor.workspace.checker.universe
        self.observation_view.set_observation_layout(
            universe.observation if universe else None, exposure.source_variable
        )

    def _select(self, path: PackPath) -> None:
        self._editor.try_edit(lambda: self._editor.document.select(path))

    def _set_normalisation(self, kind: str | None) -> None:
        self._editor.try_edit(lambda: observation.set_normalisation(self._editor.document, self._index, kind))
