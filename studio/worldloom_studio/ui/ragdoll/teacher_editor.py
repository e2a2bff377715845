"""A ragdoll's Teacher tab: its motion clips, beside a preview that plays the selected one."""

from functools import partial

from PySide6.QtWidgets import QMenu

from worldloom.kinds.ragdoll.schema.pack import RagdollPack
from worldloom.universe.relevance.settings import relevant_value_keys
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.ragdoll import clips, previews
from worldloom_studio.models.ragdoll.clips import CLIPS
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.forms.filtered_form import FilteredForm
from worldloom_studio.ui.ragdoll.preview import RagdollPreview, with_preview
from worldloom_studio.ui.widgets.controls import Button, hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable, wrapped_label
from worldloom_studio.ui.widgets.entry_list import EntryList, ListEntry
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.file_commands import FileCommands


class TeacherEditor(Editor):
    title = "Teacher"
    placement = "last"
    file_stems = ("motion", "body")

    def __init__(self, workspace: Workspace, edit_commands: EditCommands, file_commands: FileCommands) -> None:
        super().__init__(workspace, edit_commands)
        self._file_commands = file_commands
        self._index = 0
        self.list, heading = EntryList("Clips"), SectionHeading("Clips", "Add a clip")
        self.list.entry_selected.connect(lambda index: self.try_edit(lambda: self.document.select((*CLIPS, index))))
        self.list.remove_requested.connect(lambda index: self.try_edit(lambda: self.document.remove((*CLIPS, index))))
        heading.add_button.setMenu(menu := QMenu(heading))
        for text, clip in clips.PROCEDURAL_CLIPS.items():
            menu.addAction(text, partial(self._add_clip, clip))
        self.import_button = Button("Import BVH…", "import")
        self.import_button.clicked.connect(lambda: self.try_edit(self._import_bvh))
        self._remove_button = Button("Remove the clip (Delete)", "trash-can-outline", "quiet", icon_only=True)
        self._remove_button.clicked.connect(self.list.remove_current)
        self._no_clips = wrapped_label("With no clip for a move, it is learned from the task's reward alone.")

        self.form, self.gait_form, self.matching_form, self.fading_form = (
            FilteredForm(workspace, edit_commands) for _ in range(4)
        )
        general = (SectionHeading("Matching"), self.matching_form, SectionHeading("Fading"), self.fading_form)
        forms = scrollable(
            container(vbox(self._no_clips, self.form, self.gait_form, *general, None, margins=(0, 4, 6, 0)))
        )
        controls = vbox(
            heading, self.list, container(hbox(self.import_button, None, self._remove_button)), forms, spacing=4
        )
        controls.setStretchFactor(self.list, 2)
        controls.setStretchFactor(forms, 3)
        self.preview = RagdollPreview()
        self.setLayout(with_preview(controls, self.preview))

    def show_pack(self, pack: RagdollPack) -> None:
        listed, selection = pack.motion.clips, self.document.selection
        if selection[:2] == CLIPS and len(selection) > 2:
            self._index = int(selection[2])
        self._index = max(0, min(self._index, len(listed) - 1))
        clip, path = listed[self._index] if listed else None, (*CLIPS, self._index)
        self.list.set_entries([ListEntry(each.name, clips.clip_summary(each)) for each in listed], self._index)
        self._remove_button.setEnabled(bool(clip))
        self._no_clips.setVisible(not clip)
        self.form.set_keys(path, relevant_value_keys(pack, clip, exclude=("frames",)) if clip else ())
        gait = clip and (clip.stride or clip.leap)
        self.gait_form.set_keys(
            (*path, "stride" if clip and clip.stride else "leap"), tuple(dict(gait)) if gait else ()
        )
        for key, form in (("matching", self.matching_form), ("fading", self.fading_form)):
            form.set_keys(("motion", key), tuple(dict(getattr(pack.motion, key))))
        self.preview.play(partial(previews.clip_preview, pack.body, clip))

    def _add_clip(self, clip: dict[str, object]) -> None:
        self.try_edit(lambda: clips.add_clip(self.document, clip))

    def _import_bvh(self) -> None:
        added = [clips.import_clip(self.document, path) for path in self._file_commands.ask_for_bvh_files()]
        if warnings := clips.import_warnings(self.document, added, is_guessed=True):
            self.workspace.notice = Notice(" ".join(warnings), is_warning=True)
