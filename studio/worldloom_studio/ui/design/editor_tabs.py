"""Which editors a kind of pack has in the Design perspective: those that it names, and those that all kinds share."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe.kinds import Kind
from worldloom_studio.models.forms.rows import key_label
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.plugin_guard import PluginGuard
from worldloom_studio.ui.design.curriculum import CurriculumEditor
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.network import NetworkEditor
from worldloom_studio.ui.design.reward import RewardEditor
from worldloom_studio.ui.design.text import TextEditor
from worldloom_studio.ui.forms import SchemaForm
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable
from worldloom_studio.ui.workspace.edit_commands import EditCommands

_DEFAULT_PLAY_EDITOR = "worldloom_studio.ui.play.editor:PlayEditor"
_SHARED_STEMS = ("drive_as_code", "training", "brain")


class FileEditor(Editor):
    """A form for one whole file, made from its schema."""

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self.form = SchemaForm(workspace, edit_commands, self.file_stems)
        self.setLayout(vbox(scrollable(container(vbox(self.form, None, margins=(4, 8, 6, 0))))))

    def show_pack(self, pack: Any) -> None:
        self.form.refresh()


@cache
def editors_of(kind: Kind) -> tuple[type[Editor], ...]:
    """Return a kind's editors in the order of their tabs. Exactly one of them is opened by the Play button."""
    own = [load_editor(name) for name in kind.editors]
    if not any(editor.placement in ("first", "last") for editor in own):
        stems = [stem for stem in kind.schemas if stem not in _SHARED_STEMS]
        own += [type("FileEditor", (FileEditor,), {"title": key_label(stem), "file_stems": (stem,)}) for stem in stems]
    by_title = {editor.title: editor for editor in own}
    shared = [by_title.pop(editor.title, editor) for editor in (RewardEditor, CurriculumEditor, NetworkEditor)]
    text = by_title.pop(TextEditor.title, TextEditor)

    def placed(placement: str) -> list[type[Editor]]:
        return [editor for editor in by_title.values() if editor.placement == placement]

    play = next(iter(placed("play")), None) or load_editor(_DEFAULT_PLAY_EDITOR)
    return (*placed("first"), *shared, *placed("last"), text, play, *placed("hidden"))


@cache
def load_editor(name: str) -> type[Editor]:
    """Import `module:Class`. For a plug-in's that cannot be used, return an editor that fails with the reason."""
    errors: list[str] = []
    with PluginGuard(name, errors.append):
        editor = resolve_name(name)
        if not (isinstance(editor, type) and issubclass(editor, Editor) and hasattr(editor, "title")):
            raise TypeError("it must be a subclass of Editor that has a title")
        return editor

    class FailedEditor(Editor):
        title = name.rpartition(":")[2]

        def refresh(self) -> None:
            raise WorldloomError(errors[0])

    return FailedEditor
