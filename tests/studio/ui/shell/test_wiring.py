import pkgutil
from inspect import Parameter

import pytest

from worldloom.errors import WorldloomError
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.inspect.panels import InspectPanel
from worldloom_studio.ui.shell.commands import StudioCommands
from worldloom_studio.ui.workspace.edit_commands import EditCommands


class PlainEditor(Editor):
    pass


class RunEditor(Editor):
    def __init__(self, run: "TrainingModel", edits: EditCommands, workspace: Workspace, rows: int = 3):
        super().__init__(workspace, edits)
        self.training, self.rows = run, rows


def test_a_view_is_given_what_its_constructor_names_by_type(open_window):
    window = open_window("village").window

    plain, editor = window.commands.make_view(PlainEditor), window.commands.make_view(RunEditor)

    assert (plain.workspace, plain.edit_commands) == (window.studio.workspace, window.commands.edits)
    assert (editor.workspace, editor.training, editor.rows) == (window.studio.workspace, window.studio.training, 3)


def test_a_view_cannot_ask_for_everything_or_for_nothing_in_particular(open_window):
    make_view = open_window("village").window.commands.make_view

    for annotation in (Studio, StudioCommands, object, Parameter.empty):

        class GreedyEditor(Editor):
            def __init__(self, everything: annotation): ...

        with pytest.raises(WorldloomError, match=r'"everything" to GreedyEditor.*TrainingModel.*Workspace'):
            make_view(GreedyEditor)


def test_every_tab_of_inspect_and_record_can_be_created(open_window):
    window = open_window("village").window

    for panel in window.findChildren(InspectPanel):
        for name in panel.views.values():
            view = window.commands.make_view(pkgutil.resolve_name(f"worldloom_studio.ui.{name}"))
            view.setParent(panel)
            assert view.inspection is window.studio.inspection
