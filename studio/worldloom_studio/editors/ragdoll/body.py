"""A ragdoll's Body tab: its bones and joints, beside a preview of the body."""

from functools import partial

from worldloom.universe.findings import Path
from worldloom.universe.ragdoll.skeleton import BONES, HINGES, unsided
from worldloom.universe.schema.body import BodyFile, Bones, Joints
from worldloom.universe.schema.ragdoll import RagdollPack
from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry, EntryList
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.keyed_form import KeyedForm
from worldloom_studio.editors.ragdoll.podium import Podium, beside
from worldloom_studio.models.forms.rows import in_words
from worldloom_studio.models.ragdoll import shows

_WHOLE: Path = ("body",)
_PATHS: list[Path] = [
    _WHOLE,
    *(("body", "bones", name) for name in Bones.model_fields),
    *(("body", "joints", name) for name in Joints.model_fields),
]


class BodyEditor(Editor):
    title = "Body"
    stems = ("body",)

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._path = _WHOLE
        self.list, self._heading, self.form = EntryList("Bones and joints"), SectionHeading(""), KeyedForm(commands)
        self.list.chosen.connect(lambda index: self._select(_PATHS[index]))
        self.podium = Podium(("centre",))
        self.podium.view.orbiter.picked.connect(lambda bone: self._select(("body", "bones", unsided(bone))))
        controls = column(SectionHeading("Bones and joints"), self.list, self._heading, self.form, gap=2)
        self.setLayout(beside(controls, self.podium))

    def show_pack(self, pack: RagdollPack) -> None:
        body, selection = pack.body, self.document.selection
        self._path = path = next((path for path in _PATHS[::-1] if selection[: len(path)] == path), self._path)
        self.list.show_entries([_entry(body, each) for each in _PATHS], _PATHS.index(path))
        self._heading.set_title(_entry(body, path).title)
        name, is_joint = str(path[-1]), "joints" in path
        part = getattr(getattr(body, str(path[1])), name) if path[1:] else None
        self.form.show_keys(path, tuple(dict(part)) if part else ("color", "friction", "substeps"))
        marked = [bone for bone in BONES if unsided(bone) == (HINGES[name].bone if is_joint else name)]
        self.podium.present(
            partial(shows.posing, body, name if is_joint else None), marked[-1:] if is_joint else marked
        )

    def _select(self, path: Path) -> None:
        self.attempt(lambda: self.document.select(path))


def _entry(body: BodyFile, path: Path) -> Entry:
    match path:
        case (_, "bones", str(name)):
            bone = getattr(body.bones, name)
            return Entry(in_words(name), f"{bone.length:g} m · {bone.mass:g} kg")
        case (_, "joints", str(name)):
            joint = getattr(body.joints, name)
            return Entry(f"{in_words(name)} joint", "{:g}° to {:g}°".format(*joint.limits))
    return Entry("Whole body")
