"""A ragdoll's Teacher tab: its motion clips, beside a preview that plays the selected one."""

from functools import partial

from PySide6.QtWidgets import QMenu

from worldloom.universe.relevance import plain_keys
from worldloom.universe.schema.ragdoll import RagdollPack
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, column, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry, EntryList
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.keyed_form import KeyedForm
from worldloom_studio.editors.parts import holder, remark, scrolling
from worldloom_studio.editors.ragdoll.podium import Podium, beside
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.ragdoll import clips, shows
from worldloom_studio.models.ragdoll.clips import CLIPS


class TeacherEditor(Editor):
    title = "Teacher"
    stems = ("motion", "body")

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._index = 0
        self.list, heading = EntryList("Clips"), SectionHeading("Clips", "Add a clip")
        self.list.chosen.connect(lambda index: self.attempt(lambda: self.document.select((*CLIPS, index))))
        self.list.removed.connect(lambda index: self.attempt(lambda: self.document.remove((*CLIPS, index))))
        heading.button.setMenu(menu := QMenu(heading))
        for text, clip in clips.PROCEDURAL.items():
            menu.addAction(text, partial(self._add, clip))
        self.importer = Button("Import BVH…", "import")
        self.importer.clicked.connect(lambda: self.attempt(self._import))
        self._remove = Button("Remove the clip (Delete)", "trash-can-outline", "quiet", icon_only=True)
        self._remove.clicked.connect(self.list.remove_current)
        self._no_clips = remark("With no clip for a move, it is learned from the task's reward alone.")

        self.form, self.gait, self.matching, self.fading = (KeyedForm(commands) for _ in range(4))
        general = (SectionHeading("Matching"), self.matching, SectionHeading("Fading"), self.fading)
        forms = scrolling(holder(column(self._no_clips, self.form, self.gait, *general, None, margins=(0, 4, 6, 0))))
        controls = column(heading, self.list, holder(row(self.importer, None, self._remove)), forms, gap=4)
        controls.setStretchFactor(self.list, 2)
        controls.setStretchFactor(forms, 3)
        self.podium = Podium()
        self.setLayout(beside(controls, self.podium))

    def show_pack(self, pack: RagdollPack) -> None:
        listed, selection = pack.motion.clips, self.document.selection
        if selection[:2] == CLIPS and len(selection) > 2:
            self._index = int(selection[2])
        self._index = max(0, min(self._index, len(listed) - 1))
        clip, path = listed[self._index] if listed else None, (*CLIPS, self._index)
        self.list.show_entries([Entry(each.name, clips.summary(each)) for each in listed], self._index)
        self._remove.setEnabled(bool(clip))
        self._no_clips.setVisible(not clip)
        self.form.show_keys(path, plain_keys(pack, clip, but=("frames",)) if clip else ())
        gait = clip and (clip.stride or clip.leap)
        self.gait.show_keys((*path, "stride" if clip and clip.stride else "leap"), tuple(dict(gait)) if gait else ())
        for key, form in (("matching", self.matching), ("fading", self.fading)):
            form.show_keys(("motion", key), tuple(dict(getattr(pack.motion, key))))
        self.podium.present(partial(shows.performing, pack.body, clip))

    def _add(self, clip: dict[str, object]) -> None:
        self.attempt(lambda: clips.add_clip(self.document, clip))

    def _import(self) -> None:
        added = [clips.import_clip(self.document, path) for path in self.commands.filing.ask_for_captures()]
        if cautions := clips.cautions(self.document, added, is_guessed=True):
            self.studio.notice = Notice(" ".join(cautions), is_warning=True)
