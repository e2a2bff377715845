"""Save a training loop's checkpoints, metrics and recordings in its run folder, and restore a loop from there."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from worldloom.agents.state import to_arrays, to_tensors
from worldloom.errors import WorldloomError
from worldloom.runs import Checkpoint, RunWriter, Standing
from worldloom.runs.metrics import MarkKind
from worldloom.runs.whereabouts import FolderGone
from worldloom.training.arena import Step
from worldloom.training.faults import restoring
from worldloom.training.growth import worlds_in
from worldloom.training.loop import Loop
from worldloom.training.recorder import Recorder
from worldloom.training.setup import Setup
from worldloom.universe import Universe
from worldloom.universe.differences import differences


class Archive:
    """Connects a `TrainingLoop`, which never touches the disk, to the `RunWriter` of its run."""

    _recorder: Recorder

    def __init__(self, writer: RunWriter, setup: Setup) -> None:
        self.writer = writer
        self.saved_at: float | None = None
        self.seconds_at_save = self.seconds_to_save = 0.0
        self.steps_at_save: int | None = None
        self._setup = setup
        self._version = 1
        self._is_closed = False
        self._earned: tuple[int, Standing] | None = None
        """The step of the latest edit or change of stage, and the run's summary just before it."""
        self._steering: tuple[tuple[int, str], ...] = ()

    def note_steering(self, loop: Loop, text: str) -> None:
        """Note in every later checkpoint that the user forced, held or released a stage."""
        self._steering += ((loop.journal.steps, text),)

    def begin(self, loop: Loop) -> None:
        """Start recording a new run, and save its first checkpoint."""
        self._recorder = Recorder(self.writer, loop.universe)
        self._follow(loop)
        self.save(loop)

    def add_point(self, loop: Loop) -> None:
        was_imitating = loop.school and loop.school.phase == "imitating"
        point = loop.take_point()
        self._recorder.advance_is_near = loop.curriculum().advance_is_near
        with self._saying_what_is_safe():
            self.writer.metrics.append(loop.journal.steps, point)
        if was_imitating and loop.school and loop.school.phase == "reinforcing":
            self._mark(loop, "phase", "reinforcement")

    def add_closing_point(self, loop: Loop) -> None:
        """Log metrics at the step of the run's last checkpoint. Resuming drops them again."""
        if loop.journal.steps_at_point < loop.journal.steps == self.steps_at_save and not self._is_closed:
            self._is_closed = True
            with self._saying_what_is_safe():
                self.writer.metrics.append(loop.journal.steps, loop.journal.standing())

    def enter_stage(self, loop: Loop, number: int) -> None:
        self._earned = loop.journal.steps, self._standing(loop)
        loop.enter(loop.universe, number)
        self._follow(loop)
        self._mark(loop, "stage", loop.universe.stage(number).name or "")

    def grow(self, loop: Loop) -> Loop:
        """Return the loop that replaces this one and has more worlds."""
        self._follow(larger := loop.grown())
        return larger

    def enter_version(self, loop: Loop, universe: Universe, version: int) -> str:
        """Switch the loop to a new version of the pack, and return a short description of the edit."""
        first, *others = [*map(str, differences(loop.universe, universe))] or ["the pack changed"]
        description = first + (f", and {len(others)} more" if others else "")
        self._earned = loop.journal.steps, self._standing(loop)
        loop.enter(universe, min(loop.course.stage, len(universe.stages)))
        self._version = version
        self._follow(loop)
        self._mark(loop, "edit", description)
        return description

    def save(self, loop: Loop) -> None:
        began, training = time.perf_counter(), loop.state()
        with self._saying_what_is_safe():
            training["recorder"] = to_arrays(self._recorder.state())
        journal, standing = loop.journal, replace(self._standing(loop), steering=self._steering)
        policy = to_arrays(loop.learner.policy().state())
        with self._saying_what_is_safe():
            self.writer.save(journal.steps, standing, policy=policy, training=training)
        self.saved_at, self.seconds_at_save, self.steps_at_save = time.time(), journal.seconds, journal.steps
        self.seconds_to_save = time.perf_counter() - began

    def restore(self) -> tuple[Loop, list[str]]:
        """Rebuild the loop from the newest usable checkpoint, in the newest pack version. Also return notices."""
        run = self.writer.run
        checkpoint, is_whole, notices = self._newest_good()
        standing = checkpoint.standing
        self._version, stage = standing.goes_on_in
        self._earned, self._steering = (checkpoint.steps, standing), standing.steering
        with restoring(checkpoint):
            training = checkpoint.load("training") if is_whole else None
            worlds = worlds_in(training) if training else None
        loop = Loop(self._setup, self._setup.admit(run.universe(self._version)), stage, worlds)
        self._recorder = Recorder(self.writer, loop.universe)
        with restoring(checkpoint):
            loop.learner.network.load_state_dict(to_tensors(checkpoint.load("policy"))["weights"])
            if training:
                loop.restore(training)
                self._recorder.restore(to_tensors(training["recorder"]))
            else:
                loop.journal.skip_to(checkpoint.steps, standing.seconds, standing.episodes)
        self.writer.rewind(checkpoint, loop.journal.steps_at_point)
        self.saved_at, self.seconds_at_save = checkpoint.path.stat().st_mtime, standing.seconds
        self.steps_at_save = checkpoint.steps
        self._follow(loop)
        if (newest := run.pack_versions()[-1]) != self._version:
            self.enter_version(loop, self._setup.admit(run.universe()), newest)
            self.save(loop)
        return loop, notices

    def _standing(self, loop: Loop) -> Standing:
        """Summarise the run for a checkpoint.

        After an edit or a change of stage, the score stays with the pack version and stage that it was earned in until
        another step is taken.
        """
        journal, recent = loop.journal, loop.journal.log.summary()
        now = Standing(
            score=loop.score(),
            survival=recent.mean_length if recent and journal.is_settled else None,
            seconds=journal.seconds,
            episodes=journal.episodes,
            pack_version=self._version,
            stage=loop.course.stage,
        )
        if not (self._earned and 0 < journal.steps == self._earned[0]):
            return now
        earned = replace(self._earned[1], seconds=now.seconds, next_pack_version=None, next_stage=None)
        if earned.goes_on_in != now.goes_on_in:
            return replace(earned, next_pack_version=now.pack_version, next_stage=now.stage)
        return earned if now.score is None else now

    def _newest_good(self) -> tuple[Checkpoint, bool, list[str]]:
        """Return the checkpoint to resume from, whether it has its training state, and notices.

        Where no checkpoint can give an exact resume, weights alone are better than nothing.
        """
        newest, notices = self.writer.run.newest_good("policy")
        try:
            checkpoint, passed_over = self.writer.run.newest_good("training")
            if newest.can_resume or checkpoint == newest:
                return checkpoint, True, passed_over
        except WorldloomError:
            pass
        notice = (
            f"The checkpoint at step {newest.steps:,} holds weights but no usable training state, "
            "so the optimiser, the replay and the episodes start afresh."
        )
        return newest, False, [*notices, notice]

    def _follow(self, loop: Loop) -> None:
        recorder = self._recorder

        def record(step: Step) -> None:
            recorder.steps = loop.journal.steps
            recorder.record(step)

        recorder.follow(loop.world(), loop.lesson, self._version, loop.course.stage)
        loop.on_step = record

    def _mark(self, loop: Loop, kind: MarkKind, text: str) -> None:
        with self._saying_what_is_safe():
            self.writer.metrics.mark(loop.journal.steps, kind, text)

    @contextmanager
    def _saying_what_is_safe(self) -> Iterator[None]:
        """Add the step of the last checkpoint to the message of a failed write."""
        try:
            yield
        except WorldloomError as error:
            if self.steps_at_save is None or isinstance(error, FolderGone):
                raise
            safe = f"The run is safe up to its last checkpoint, at step {self.steps_at_save:,}."
            raise WorldloomError(f"{error}. {safe}") from error
