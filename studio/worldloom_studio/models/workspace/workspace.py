"""The workspace: the pack that is being edited, the user's preferences, and the notices shown to the user."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.universe import PackReference, PackSource, read_pack
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.workspace.checker import PackChecker
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.models.workspace.log import MessageLog
from worldloom_studio.models.workspace.preferences import PreferenceStore
from worldloom_studio.models.workspace.recovery import CrashRecovery, RecoveryFile
from worldloom_studio.models.workspace.watcher import ExternalChangeWatcher
from worldloom_studio.theme import DARK, LIGHT


class Workspace:
    """What nearly every view needs: the open pack, its problems, the theme, and a way to run the user's requests."""

    document: Document
    checker: PackChecker

    def __init__(self, settings_dir: Path | None) -> None:
        self.preference_store = PreferenceStore(settings_dir and settings_dir / "preferences.json")
        self.recovery = CrashRecovery(settings_dir / "recovery") if settings_dir else None
        self.theme = LIGHT if self.preference_store.preferences.theme == LIGHT.name else DARK
        self.log = MessageLog()
        self._notice: Notice | None = None
        self.open_listeners: list[Callable[[Run | None], object]] = []
        """Called when a pack has been opened, with its run if it is part of one."""
        self.refresh_listeners: list[Callable[[], object]] = []
        """Called when views should refresh without waiting for the next poll."""

    @property
    def notice(self) -> Notice | None:
        """The notice in view. Setting one also logs it."""
        return self._notice

    @notice.setter
    def notice(self, notice: Notice | None) -> None:
        if notice and notice != self._notice:
            self.log.add_notice(notice)
        self._notice = notice

    def request_refresh(self) -> None:
        for notify in self.refresh_listeners:
            notify()

    def run_catching(self, callback: Callable[[], object]) -> bool:
        """Call `callback`, and turn an expected error into the notice. Returns whether it succeeded."""
        try:
            callback()
        except (WorldloomError, OSError) as error:
            self.notice = Notice.from_error(error)
            return False
        return True

    def run_and_refresh(self, callback: Callable[[], object]) -> bool:
        """Call `run_catching`, then refresh the views at once. Returns whether it succeeded."""
        try:
            return self.run_catching(callback)
        finally:
            self.request_refresh()

    def execute(self, callback: Callable[[], object]) -> bool:
        """Run a user's request: clear any old error or warning, then `run_and_refresh`.

        Returns whether it succeeded.
        """
        if self.notice and not self.notice.is_info:
            self.notice = None
        return self.run_and_refresh(callback)

    def open(self, reference: PackReference | PackSource) -> None:
        """Open a pack, or the pack of a run. If it cannot be read, nothing changes."""
        document = Document(reference if isinstance(reference, PackSource) else read_pack(reference))
        run = Run.open(document.run_path) if document.run_path else None
        if run:
            document.source = replace(document.source, name=run.manifest.pack)
        self.document, self.checker, self.notice = document, PackChecker(document.source), None
        self._watcher = ExternalChangeWatcher()
        self.log.add(f"Opened {document.source.name}")
        if not document.saves_as_copy:
            self.preference_store.add_recent_pack(document.source.folder)
        for notify in self.open_listeners:
            notify(run)

    def restore(self, recovered: RecoveryFile) -> None:
        """Open the pack as it was before a crash, with the edits as one step to undo."""
        self.open(recovered.edits.saved)
        self.document.replace_source(recovered.edits.edited, "the recovered edits")
        self.document.show_file(self.document.source.file_name(str(self.document.history.done[-1].path[0])))
        if self.recovery and self.recovery.save_now(self.document):
            self.recovery.discard(recovered)

    def matches_run(self, run: Run) -> bool:
        """Whether the text is the user's own and means what a run trains on, so it can stay open beside that run."""
        universe = self.checker.check_now(self.document.source).universe
        return (
            universe is not None
            and not self.document.run_path
            and run.with_added_inputs(universe).hash == run.universe().hash
        )

    def add_curriculum(self) -> None:
        self.document.apply_override("training.curriculum.type=adversarial")
        self.notice = Notice("training.yaml now has a curriculum that advances and retreats with survival")

    def poll(self) -> None:
        self.show_notices(each.poll(self.document) for each in (self.recovery, self._watcher) if each)
        self.checker.poll(self.document.source)

    def show_notices(self, notices: Iterable[Notice | None]) -> None:
        """Log each notice, and show the last. A warning is joined to the warning or error beside it."""
        for notice in filter(None, notices):
            self.log.add_notice(notice)
            self._notice = notice.merged_with(self._notice)
