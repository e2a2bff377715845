"""Choose whose episode is inspected: the live agent's, a checkpoint's or a recorded one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.runs.checkpoints import Checkpoint
from worldloom_studio.models.formatting import format_compact, format_signed, join_dotted, pluralise
from worldloom_studio.models.inspect.inspection import EpisodeSource, InspectionModel
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Dropdown, menu_text


class SourcePicker(Dropdown):
    """A drop-down of episode sources. It reads the run's folder only when a submenu opens."""

    def __init__(self, workspace: Workspace, training: TrainingModel, inspection: InspectionModel) -> None:
        super().__init__("Episode")
        self._workspace, self._training = workspace, training
        self._inspection = inspection
        self.setMenu(menu := QMenu(self))
        menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        self._live_action = menu.addAction(
            "Newest weights", lambda: self._set_source(EpisodeSource(seed=self._inspection.source.seed))
        )
        self._live_action.setCheckable(True)
        self._add_submenu("Checkpoints", self._list_checkpoints)
        self._add_submenu("Recordings", self._list_recordings)
        self._weights_menu = self._add_submenu("See the recording through", self._list_recording_weights)
        menu.aboutToShow.connect(self._update_menu)

    def refresh(self) -> None:
        source = self._inspection.source
        if source.recording is not None:
            self.set_current_text(f"Recording {source.recording}")
        else:
            self.set_current_text(
                "Newest weights" if source.checkpoint is None else f"Checkpoint {format_compact(source.checkpoint)}"
            )

    def another_layout(self) -> None:
        """Play the next seed. After a recording, the checkpoint through which it was viewed plays."""
        source, inspected = self._inspection.source, self._inspection.inspected
        checkpoint = inspected.steps if inspected and source.recording is not None else source.checkpoint
        self._set_source(EpisodeSource(checkpoint, seed=source.seed + 1))

    def _set_source(self, source: EpisodeSource) -> None:
        self._workspace.execute(partial(self._inspection.set_source, source))

    def _update_menu(self) -> None:
        self._live_action.setChecked(self._inspection.source.is_live)
        self._weights_menu.menuAction().setVisible(self._inspection.source.recording is not None)

    def _add_submenu(self, title: str, entries: Callable[[Run], dict[EpisodeSource, str]]) -> QMenu:
        menu = self.menu().addMenu(title)
        menu.aboutToShow.connect(lambda: self._workspace.run_catching(partial(self._fill_submenu, menu, entries)))
        return menu

    def _fill_submenu(self, menu: QMenu, entries: Callable[[Run], dict[EpisodeSource, str]]) -> None:
        menu.clear()
        run = self._training.run
        for source, label in (entries(run) if run else {}).items():
            action = menu.addAction(menu_text(label, 90), partial(self._set_source, source))
            action.setCheckable(True)
            action.setChecked(source == self._inspection.source)
        if menu.isEmpty():
            menu.addAction("This run has none yet").setEnabled(False)

    def _list_checkpoints(self, run: Run) -> dict[EpisodeSource, str]:
        seed = self._inspection.source.seed
        return {
            EpisodeSource(checkpoint.steps, seed=seed): _describe_checkpoint(checkpoint)
            for checkpoint in run.checkpoints()[::-1]
        }

    def _list_recording_weights(self, run: Run) -> dict[EpisodeSource, str]:
        source = self._inspection.source
        return {
            replace(source, checkpoint=checkpoint.steps): _describe_checkpoint(checkpoint)
            for checkpoint in run.checkpoints()[::-1]
        }

    def _list_recordings(self, run: Run) -> dict[EpisodeSource, str]:
        return {
            EpisodeSource(recording=record.number): join_dotted(
                f"{record.number}",
                f"at {format_compact(record.steps)}",
                pluralise(record.length, "step"),
                f"return {format_signed(record.total_reward)}",
                record.ending,
            )
            for record in (episode.record for episode in run.recordings()[::-1])
        }


def _describe_checkpoint(checkpoint: Checkpoint) -> str:
    try:
        score = checkpoint.summary.score
    except WorldloomError:  # The error is reported if the checkpoint is selected.
        score = None
    return join_dotted(f"{checkpoint.steps:,} steps", "" if score is None else f"return {format_signed(score)}")
