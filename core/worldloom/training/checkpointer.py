"""Save a training loop's checkpoints, metrics and recordings in its run folder, and restore a loop from there."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from worldloom.agents.state import to_arrays, to_tensors
from worldloom.errors import WorldloomError
from worldloom.runs import Checkpoint, CheckpointSummary, RunWriter
from worldloom.runs.metrics.log import MarkKind
from worldloom.runs.storage.folder_tracker import FolderGone
from worldloom.training.devices.world_growth import world_count
from worldloom.training.envs.tensor_env import HostStep
from worldloom.training.errors import reporting_checkpoint_mismatch
from worldloom.training.loop import TrainingLoop
from worldloom.training.recording.recorder import EpisodeRecorder
from worldloom.training.trainer_setup import TrainerSetup
from worldloom.universe import Universe
from worldloom.universe.diff import diff_packs


class Checkpointer:
    """Connects a `TrainingLoop`, which never touches the disk, to the `RunWriter` of its run."""

    _recorder: EpisodeRecorder

    def __init__(self, writer: RunWriter, setup: TrainerSetup) -> None:
        self.writer = writer
        self.saved_at: float | None = None
        self.seconds_at_save = self.save_duration = 0.0
        self.steps_at_save: int | None = None
        self._setup = setup
        self._pack_version = 1
        self._has_final_metrics = False
        self._summary_before_change: tuple[int, CheckpointSummary] | None = None
        """The step of the latest edit or change of stage, and the run's summary just before it."""
        self._stage_commands: tuple[tuple[int, str], ...] = ()

    def note_stage_command(self, loop: TrainingLoop, text: str) -> None:
        """Note in every later checkpoint that the user forced, held or released a stage."""
        self._stage_commands += ((loop.stats.steps, text),)

    def start(self, loop: TrainingLoop) -> None:
        """Start recording a new run, and save its first checkpoint."""
        self._recorder = EpisodeRecorder(self.writer, loop.universe)
        self._attach_recorder(loop)
        self.save(loop)

    def log_metrics(self, loop: TrainingLoop) -> None:
        was_imitating = loop.learner.imitation_phase == "imitating"
        metrics = loop.take_metrics()
        self._recorder.advance_is_near = loop.curriculum_status().advance_is_near
        with self._reporting_last_checkpoint():
            self.writer.metrics.append(loop.stats.steps, metrics)
        if was_imitating and loop.learner.imitation_phase == "reinforcing":
            self._add_mark(loop, "phase", "reinforcement")

    def log_final_metrics(self, loop: TrainingLoop) -> None:
        """Log metrics at the step of the run's last checkpoint. Resuming drops them again."""
        if loop.stats.steps_at_log < loop.stats.steps == self.steps_at_save and not self._has_final_metrics:
            self._has_final_metrics = True
            with self._reporting_last_checkpoint():
                self.writer.metrics.append(loop.stats.steps, loop.stats.current_metrics())

    def enter_stage(self, loop: TrainingLoop, number: int) -> None:
        self._summary_before_change = loop.stats.steps, self._summary(loop)
        loop.switch_to(loop.universe, number)
        self._attach_recorder(loop)
        self._add_mark(loop, "stage", loop.universe.stage(number).name or "")

    def grow_worlds(self, loop: TrainingLoop) -> TrainingLoop:
        """Return the loop that replaces this one and has more worlds."""
        self._attach_recorder(larger := loop.with_more_worlds())
        return larger

    def apply_edit(self, loop: TrainingLoop, universe: Universe, version: int) -> str:
        """Switch the loop to a new version of the pack, and return a short description of the edit."""
        first, *others = [*map(str, diff_packs(loop.universe, universe))] or ["the pack changed"]
        description = first + (f", and {len(others)} more" if others else "")
        self._summary_before_change = loop.stats.steps, self._summary(loop)
        loop.switch_to(universe, min(loop.curriculum.stage, len(universe.stages)))
        self._pack_version = version
        self._attach_recorder(loop)
        self._add_mark(loop, "edit", description)
        return description

    def save(self, loop: TrainingLoop) -> None:
        started, training = time.perf_counter(), loop.state()
        with self._reporting_last_checkpoint():
            training["recorder"] = to_arrays(self._recorder.state())
        stats, summary = loop.stats, replace(self._summary(loop), stage_commands=self._stage_commands)
        policy = to_arrays(loop.learner.policy().state())
        with self._reporting_last_checkpoint():
            self.writer.save_checkpoint(stats.steps, summary, policy=policy, training=training)
        self.saved_at, self.seconds_at_save, self.steps_at_save = time.time(), stats.seconds, stats.steps
        self.save_duration = time.perf_counter() - started

    def restore(self) -> tuple[TrainingLoop, list[str]]:
        """Rebuild the loop from the newest usable checkpoint, in the newest pack version. Also return notices."""
        run = self.writer.run
        checkpoint, has_training_state, notices = self._newest_usable()
        summary = checkpoint.summary
        self._pack_version, stage = summary.next_version_and_stage
        self._summary_before_change, self._stage_commands = (checkpoint.steps, summary), summary.stage_commands
        with reporting_checkpoint_mismatch(checkpoint):
            training = checkpoint.load("training") if has_training_state else None
            worlds = world_count(training) if training else None
        loop = TrainingLoop(self._setup, self._setup.validate_universe(run.universe(self._pack_version)), stage, worlds)
        self._recorder = EpisodeRecorder(self.writer, loop.universe)
        with reporting_checkpoint_mismatch(checkpoint):
            loop.learner.load_weights(to_tensors(checkpoint.load("policy"))["weights"])
            if training:
                loop.restore(training)
                self._recorder.restore(to_tensors(training["recorder"]))
            else:
                loop.stats.skip_to(checkpoint.steps, summary.seconds, summary.episodes)
        self.writer.rewind(checkpoint, loop.stats.steps_at_log)
        self.saved_at, self.seconds_at_save = checkpoint.path.stat().st_mtime, summary.seconds
        self.steps_at_save = checkpoint.steps
        self._attach_recorder(loop)
        if (newest := run.pack_versions()[-1]) != self._pack_version:
            self.apply_edit(loop, self._setup.validate_universe(run.universe()), newest)
            self.save(loop)
        return loop, notices

    def _summary(self, loop: TrainingLoop) -> CheckpointSummary:
        """Summarise the run for a checkpoint.

        After an edit or a change of stage, the score stays with the pack version and stage that it was earned in until
        another step is taken.
        """
        stats, recent = loop.stats, loop.stats.episode_log.summary()
        now = CheckpointSummary(
            score=loop.score(),
            survival=recent.mean_length if recent and stats.is_settled else None,
            seconds=stats.seconds,
            episodes=stats.episodes,
            pack_version=self._pack_version,
            stage=loop.curriculum.stage,
        )
        if not (self._summary_before_change and 0 < stats.steps == self._summary_before_change[0]):
            return now
        before = replace(self._summary_before_change[1], seconds=now.seconds, next_pack_version=None, next_stage=None)
        if before.next_version_and_stage != now.next_version_and_stage:
            return replace(before, next_pack_version=now.pack_version, next_stage=now.stage)
        return before if now.score is None else now

    def _newest_usable(self) -> tuple[Checkpoint, bool, list[str]]:
        """Return the checkpoint to resume from, whether it has its training state, and notices.

        Where no checkpoint can give an exact resume, weights alone are better than nothing.
        """
        newest, notices = self.writer.run.newest_intact("policy")
        try:
            checkpoint, skipped = self.writer.run.newest_intact("training")
            if newest.can_resume or checkpoint == newest:
                return checkpoint, True, skipped
        except WorldloomError:
            pass
        notice = (
            f"The checkpoint at step {newest.steps:,} holds weights but no usable training state, "
            "so the optimiser, the replay and the episodes start afresh."
        )
        return newest, False, [*notices, notice]

    def _attach_recorder(self, loop: TrainingLoop) -> None:
        recorder = self._recorder

        def record(step: HostStep) -> None:
            recorder.steps = loop.stats.steps
            recorder.record(step)

        recorder.attach(loop.world(), loop.stage_universe, self._pack_version, loop.curriculum.stage)
        loop.on_step = record

    def _add_mark(self, loop: TrainingLoop, kind: MarkKind, text: str) -> None:
        with self._reporting_last_checkpoint():
            self.writer.metrics.mark(loop.stats.steps, kind, text)

    @contextmanager
    def _reporting_last_checkpoint(self) -> Iterator[None]:
        """Add the step of the last checkpoint to the message of a failed write."""
        try:
            yield
        except WorldloomError as error:
            if self.steps_at_save is None or isinstance(error, FolderGone):
                raise
            reassurance = f"The run is safe up to its last checkpoint, at step {self.steps_at_save:,}."
            raise WorldloomError(f"{error}. {reassurance}") from error
