"""The workspace: the pack that is being edited, the user's preferences, and the notices shown to the user."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from worldloom.runs import Run
from worldloom.universe import PackReference, PackSource, read_pack
from worldloom_studio.models.checker import Checker
from worldloom_studio.models.document import Document
from worldloom_studio.models.log import Log
from worldloom_studio.models.memory import Memory
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.recovery import Leftover, Recovery
from worldloom_studio.models.watcher import Watcher
from worldloom_studio.theme import DARK, LIGHT


class Desk:
    """The part of a `Studio` that needs no trainer."""

    document: Document
    checker: Checker

    def __init__(self, settings: Path | None) -> None:
        self.memory = Memory(settings and settings / "preferences.json")
        self.recovery = Recovery(settings / "recovery") if settings else None
        self.theme = LIGHT if self.memory.preferences.theme == LIGHT.name else DARK
        self.log = Log()
        self._notice: Notice | None = None

    @property
    def notice(self) -> Notice | None:
        """The notice in view. Setting one also logs it."""
        return self._notice

    @notice.setter
    def notice(self, notice: Notice | None) -> None:
        if notice and notice != self._notice:
            self.log.add_notice(notice)
        self._notice = notice

    def open(self, reference: PackReference | PackSource) -> Run | None:
        """Open a pack, and return its run if `reference` names one. If it cannot be read, nothing changes."""
        document = Document(reference if isinstance(reference, PackSource) else read_pack(reference))
        run = Run.open(document.run) if document.run else None
        if run:
            document.source = replace(document.source, name=run.manifest.pack)
        self.document, self.checker, self.notice = document, Checker(document.source), None
        self._watcher = Watcher()
        self.log.add(f"Opened {document.source.name}")
        if not document.saves_as_copy:
            self.memory.note_pack(document.source.folder)
        return run

    def restore(self, leftover: Leftover) -> None:
        """Open the pack as it was before a crash, with the edits as one step to undo."""
        self.open(leftover.work.saved)
        self.document.adopt(leftover.work.edited, "the recovered edits")
        self.document.show(self.document.source.file_name(str(self.document.history.done[-1].place[0])))
        if self.recovery and self.recovery.keep_now(self.document):
            self.recovery.discard(leftover)

    def holds_pack_of(self, run: Run) -> bool:
        """Whether the text is the user's own and means what a run trains on, so it can stay open beside that run."""
        universe = self.checker.check_now(self.document.source).universe
        return universe is not None and not self.document.run and run.as_trained(universe).hash == run.universe().hash

    def add_curriculum(self) -> None:
        self.document.set_value("training.curriculum.type=adversarial")
        self.notice = Notice("training.yaml now has a curriculum that advances and retreats with survival")

    def poll(self) -> None:
        self._announce(each.poll(self.document) for each in (self.recovery, self._watcher) if each)
        self.checker.poll(self.document.source)

    def _announce(self, notices: Iterable[Notice | None]) -> None:
        for notice in filter(None, notices):
            self.log.add_notice(notice)
            self._notice = notice.after(self._notice)
