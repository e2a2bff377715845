"""A ragdoll's Body tab: its bones and joints, beside a preview of the body."""

from functools import partial

from worldloom.kinds.ragdoll.schema.body import BodyFile, Bones, Joints
from worldloom.kinds.ragdoll.schema.pack import RagdollPack
from worldloom.kinds.ragdoll.skeleton import BONES, HINGES, without_side
from worldloom.universe.findings import PackPath
from worldloom_studio.models.forms.rows import key_label
from worldloom_studio.models.ragdoll import previews
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.forms.filtered_form import FilteredForm
from worldloom_studio.ui.ragdoll.preview import RagdollPreview, with_preview
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.widgets.entry_list import EntryList, ListEntry
from worldloom_studio.ui.workspace.edit_commands import EditCommands

_BODY_PATH: PackPath = ("body",)
_PATHS: list[PackPath] = [
    _BODY_PATH,
    *(("body", "bones", name) for name in Bones.model_fields),
    *(("body", "joints", name) for name in Joints.model_fields),
]


class BodyEditor(Editor):
    title = "Body"
    file_stems = ("body",)

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self._path = _BODY_PATH
        self.list = EntryList("Bones and joints")
        self._heading = SectionHeading("")
        self.form = FilteredForm(workspace, edit_commands)
        self.list.entry_selected.connect(lambda index: self._select(_PATHS[index]))
        self.preview = RagdollPreview(("centre",))
        self.preview.controls.bone_picked.connect(lambda bone: self._select(("body", "bones", without_side(bone))))
        controls = vbox(SectionHeading("Bones and joints"), self.list, self._heading, self.form, spacing=2)
        self.setLayout(with_preview(controls, self.preview))

    def show_pack(self, pack: RagdollPack) -> None:
        body, selection = pack.body, self.document.selection
        self._path = path = next((path for path in _PATHS[::-1] if selection[: len(path)] == path), self._path)
        self.list.set_entries([_entry(body, each) for each in _PATHS], _PATHS.index(path))
        self._heading.set_title(_entry(body, path).title)
        name, is_joint = str(path[-1]), "joints" in path
        part = getattr(getattr(body, str(path[1])), name) if path[1:] else None
        self.form.set_keys(path, tuple(dict(part)) if part else ("color", "friction", "substeps"))
        highlighted = [bone for bone in BONES if without_side(bone) == (HINGES[name].bone if is_joint else name)]
        self.preview.play(
            partial(previews.joint_preview, body, name if is_joint else None),
            highlighted[-1:] if is_joint else highlighted,
        )

    def _select(self, path: PackPath) -> None:
        self.try_edit(lambda: self.document.select(path))


def _entry(body: BodyFile, path: PackPath) -> ListEntry:
    match path:
        case (_, "bones", str(name)):
            bone = getattr(body.bones, name)
            return ListEntry(key_label(name), f"{bone.length:g} m · {bone.mass:g} kg")
        case (_, "joints", str(name)):
            joint = getattr(body.joints, name)
            return ListEntry(f"{key_label(name)} joint", "{:g}° to {:g}°".format(*joint.limits))
    return ListEntry("Whole body")
