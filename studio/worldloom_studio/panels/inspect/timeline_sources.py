"""Choose whose episode is inspected: the live agent's, a checkpoint's or a recorded one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.runs.checkpoints import Checkpoint
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Dropdown, menu_text
from worldloom_studio.models.inspect.inspection import Source
from worldloom_studio.models.wording import compact, counted, dotted, signed


class SourcePicker(Dropdown):
    """A drop-down of episode sources. It reads the run's folder only when a submenu opens."""

    def __init__(self, commands: Commands) -> None:
        super().__init__("Episode")
        self._commands, self._inspection = commands, commands.studio.inspection
        self.setMenu(menu := QMenu(self))
        menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        self._live = menu.addAction("Newest weights", lambda: self._turn_to(Source(seed=self._inspection.source.seed)))
        self._live.setCheckable(True)
        self._add_list("Checkpoints", self._list_checkpoints)
        self._add_list("Recordings", self._list_recordings)
        self._viewers = self._add_list("See the recording through", self._list_viewers)
        menu.aboutToShow.connect(self._show_menu)

    def refresh(self) -> None:
        source = self._inspection.source
        if source.recording is not None:
            self.show_choice(f"Recording {source.recording}")
        else:
            self.show_choice(
                "Newest weights" if source.checkpoint is None else f"Checkpoint {compact(source.checkpoint)}"
            )

    def another_layout(self) -> None:
        """Play the next seed. After a recording, the checkpoint through which it was viewed plays."""
        source, subject = self._inspection.source, self._inspection.subject
        checkpoint = subject.steps if subject and source.recording is not None else source.checkpoint
        self._turn_to(Source(checkpoint, seed=source.seed + 1))

    def _turn_to(self, source: Source) -> None:
        self._commands.obey(partial(self._inspection.turn_to, source))

    def _show_menu(self) -> None:
        self._live.setChecked(self._inspection.source.is_live)
        self._viewers.menuAction().setVisible(self._inspection.source.recording is not None)

    def _add_list(self, title: str, entries: Callable[[Run], dict[Source, str]]) -> QMenu:
        menu = self.menu().addMenu(title)
        menu.aboutToShow.connect(lambda: self._commands.try_to(partial(self._fill, menu, entries)))
        return menu

    def _fill(self, menu: QMenu, entries: Callable[[Run], dict[Source, str]]) -> None:
        menu.clear()
        run = self._commands.studio.run
        for source, label in (entries(run) if run else {}).items():
            action = menu.addAction(menu_text(label, 90), partial(self._turn_to, source))
            action.setCheckable(True)
            action.setChecked(source == self._inspection.source)
        if menu.isEmpty():
            menu.addAction("This run has none yet").setEnabled(False)

    def _list_checkpoints(self, run: Run) -> dict[Source, str]:
        seed = self._inspection.source.seed
        return {Source(kept.steps, seed=seed): _describe(kept) for kept in run.checkpoints()[::-1]}

    def _list_viewers(self, run: Run) -> dict[Source, str]:
        source = self._inspection.source
        return {replace(source, checkpoint=kept.steps): _describe(kept) for kept in run.checkpoints()[::-1]}

    def _list_recordings(self, run: Run) -> dict[Source, str]:
        return {
            Source(recording=record.number): dotted(
                f"{record.number}",
                f"at {compact(record.steps)}",
                counted(record.length, "step"),
                f"return {signed(record.total_reward)}",
                record.ending,
            )
            for record in (episode.record for episode in run.recordings()[::-1])
        }


def _describe(checkpoint: Checkpoint) -> str:
    try:
        score = checkpoint.standing.score
    except WorldloomError:  # The error is reported if the checkpoint is selected.
        score = None
    return dotted(f"{checkpoint.steps:,} steps", "" if score is None else f"return {signed(score)}")
