"""The `Trainer`: a run in training, as an iterator that the caller drives.

It knows nothing of windows, printing or budgets. All that the future depends on goes into a checkpoint, so a run may
stop after any `next` and go on later as if it never had.
"""

import time
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Self, TypeVar

from worldloom.agents import Policy
from worldloom.agents.transfer import copy_weights
from worldloom.errors import WorldloomError
from worldloom.runs import Run, RunWriter
from worldloom.runs.checkpoints import HELD, RELEASED, forced
from worldloom.runs.offsets import OFFSETS, has_offsets, is_ever_partial
from worldloom.training.archive import Archive
from worldloom.training.cuda_arena import stepping_notice
from worldloom.training.devices import advise_if_out_of_memory
from worldloom.training.faults import Diverged, Incompatible
from worldloom.training.loop import Loop
from worldloom.training.outset import Folder, plan_run, setup_of
from worldloom.training.progress import Budget, Progress
from worldloom.training.setup import Setup
from worldloom.training.tuning import Overridden
from worldloom.universe import Universe
from worldloom.universe.gym.checked import EnvironmentFault
from worldloom.universe.schema.learners import SEARCHING

T = TypeVar("T")

SECONDS_BETWEEN_CHECKPOINTS = 30.0
MILESTONES = tuple(round(10_000 * 1.5**power) for power in range(14))
"""Steps that get a checkpoint however soon they come, since a policy changes most early in a run."""
_TRAINING_PER_SAVING = 20
"""A GPU can reach those steps faster than it saves. There, one waits for this multiple of a save's duration."""


class Trainer:
    """Each `next` steps the worlds once or makes one gradient update; the iterator never ends.

    Get one from `start` or `resume`, use it from one thread at a time, and `close` it.
    """

    def __init__(self, setup: Setup, archive: Archive, loop: Loop, notices: list[str]) -> None:
        self._setup, self._archive, self._loop = setup, archive, loop
        stepping = None if loop.school or setup.algorithm in SEARCHING else stepping_notice(loop.universe, setup.device)
        self._notices = [*notices, stepping] if stepping else notices
        self._unsaved = False
        """Whether there is unsaved work, and no error or interrupt has left the state halfway through a change."""

    @classmethod
    def start(
        cls,
        universe: Universe,
        out: Folder,
        algo: str | None = None,
        seed: int = 0,
        threads: int = 1,
        *,
        device: str | None = None,
        init_from: Folder | Policy | None = None,
        overridden: Overridden | None = None,
        teacher: bool = False,
        demonstrations: Sequence[Folder] = (),
    ) -> Self:
        """Begin a run in the folder `out`, which must be new or empty.

        `init_from` is a run, or a policy, whose weights it starts from. `overridden` names the user's overrides,
        which count even where `algo` sets the pack's own settings aside. With `teacher` the network first imitates
        the planner, and with `demonstrations` the episodes at those paths.
        """
        plan = plan_run(
            universe,
            algo,
            seed,
            threads,
            device=device,
            init_from=init_from,
            overridden=overridden,
            teacher=teacher,
            demonstrations=demonstrations,
        )
        setup = plan.setup
        with _working(setup), ExitStack() as on_failure:
            loop = Loop(setup, setup.admit(plan.universe))
            notices = plan.notices + (copy_weights(plan.donor, loop.learner) if plan.donor else [])
            shown = setup.tuition.demonstrations if setup.tuition else ()
            archive = Archive(RunWriter.create(out, plan.manifest, plan.universe.source, shown), setup)
            on_failure.callback(archive.writer.close)
            archive.begin(loop)
            on_failure.pop_all()
        return cls(setup, archive, loop, notices)

    @classmethod
    def resume(cls, path: Folder, threads: int | None = None, *, device: str | None = None) -> Self:
        """Continue a run from its newest good checkpoint; by default with the threads and device it began with."""
        setup, notices = setup_of(run := Run.open(path), threads, device)
        with _working(setup), ExitStack() as on_failure:
            archive = Archive(RunWriter(run), setup)
            on_failure.callback(archive.writer.close)
            loop, passed_over = archive.restore()
            on_failure.pop_all()
        return cls(setup, archive, loop, notices + passed_over)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> None:
        loop = self._loop
        self._setup.claim_threads()
        self._unsaved = False
        began = time.perf_counter()
        try:
            loop.advance()
        except EnvironmentFault as fault:  # Some worlds have taken the step and others have not, so none can go on.
            saved = self._go_back()
            raise EnvironmentFault(f"{fault}. The run is back at its checkpoint of step {saved:,}.") from fault
        except (RuntimeError, MemoryError) as error:
            advise_if_out_of_memory(error, self._setup.device)
            raise
        loop.journal.seconds += time.perf_counter() - began
        self._unsaved = True
        if not loop.learner.due:
            self._keep_records()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def run(self) -> Run:
        return self._archive.writer.run

    @property
    def universe(self) -> Universe:
        """The newest version of the pack."""
        return self._loop.universe

    @property
    def stage(self) -> int:
        """The present curriculum stage, counted from 1."""
        return self._loop.course.stage

    @property
    def steps(self) -> int:
        """The environment steps so far. This is much cheaper to read than `progress.steps`."""
        return self._loop.journal.steps

    @property
    def is_between_rounds(self) -> bool:
        """Whether the learner has finished its updates on all the steps that it has gathered for a rollout."""
        return self._loop.learner.is_between_rounds

    @property
    def progress(self) -> Progress:
        journal = self._loop.journal
        recent = journal.log.summary()
        return Progress(
            algorithm=self._setup.algorithm,
            device=self._setup.device.type,
            threads=self._setup.threads,
            steps=journal.steps,
            episodes=journal.episodes,
            is_settled=journal.is_settled,
            blow_ups=journal.blow_ups,
            seconds=journal.seconds,
            steps_per_second=journal.steps_per_second,
            mean_length=recent.mean_length if recent else None,
            mean_return=recent.mean_return if recent and not self._loop.is_self_play else None,
            endings=recent.endings if recent else (0.0,) * len(self.lesson.endings),
            curriculum=self._loop.curriculum(),
            saved_at=self._archive.saved_at,
            evaluation=self._loop.evaluator.score if self._loop.evaluator else None,
            teaching=self._loop.school.phase if self._loop.school else None,
        )

    @property
    def lesson(self) -> Universe:
        """The universe with the present stage's overrides applied."""
        return self._loop.lesson

    @property
    def budget(self) -> Budget:
        """The pack's own budget, which may have no limit."""
        return Budget(episodes=self.universe.training.training.max_episodes)

    @property
    def finished(self) -> bool:
        """Whether the pack's own budget is used up."""
        return self.has_spent(self.budget)

    def has_spent(self, budget: Budget) -> bool:
        """Whether a budget is used up. A budget of steps or episodes includes the updates on the last of them."""
        return budget.spent(self._loop.journal) == 1 and (budget.seconds is not None or not self._loop.learner.due)

    def policy(self) -> Policy:
        """Return an independent copy of the policy, with the newest weights."""
        self._loop.wait()
        return self._loop.learner.policy()

    def read_run(self, reader: Callable[[Run], T]) -> T:
        """Return `reader(self.run)`, calling it again if it fails because the folder is moved meanwhile."""
        return self._archive.writer.read(reader)

    def take_notices(self) -> list[str]:
        """Return the sentences that the user should see, each only once."""
        notices, self._notices = self._notices, []
        return notices + self._archive.writer.take_notices() + self._loop.take_notices()

    def apply(self, universe: Universe) -> str | None:
        """Continue in an edited pack with the same network. Return what changed, or None if nothing did."""
        universe = self.run.as_trained(universe)
        if universe.hash == self.universe.hash:
            return None
        try:
            universe = self._setup.admit(universe)
        except WorldloomError as error:
            raise Incompatible(getattr(error, "differences", [str(error)])) from None
        if universe.training.training.device != self.universe.training.training.device:
            self._notices.append("Another device takes effect when the run is next resumed.")
        if self.run.manifest.added_offsets and has_offsets(universe) and is_ever_partial(universe):
            self._notices.append(f"The run still observes {OFFSETS}, so its view is not truly partial.")
        self._go_back_if_diverged()
        version = self._archive.writer.add_pack(universe.source)
        with self._changing():
            description = self._archive.enter_version(self._loop, universe, version)
        self.save()
        return description

    def force_stage(self, number: int) -> None:
        """Go to a stage of the curriculum, counting from 1, whether or not its conditions hold."""
        stage = self.universe.stage(number)
        if number != self.stage:
            self._archive.note_steering(self._loop, forced(stage.name or ""))
        self._enter_stage(number)

    def hold_stage(self, held: bool = True) -> None:
        """Stop the curriculum from changing stage by itself, or let it again."""
        if held != self._loop.course.held and len(self.universe.stages) > 1:
            self._archive.note_steering(self._loop, HELD if held else RELEASED)
        self._loop.course.held, self._unsaved = held, True

    def mirror_to_tensorboard(self) -> None:
        """Also write the metrics as TensorBoard event files, in the run's folder `tensorboard`."""
        self._archive.writer.mirror_to_tensorboard()

    def save(self) -> None:
        """Write a checkpoint now."""
        self._loop.catch_up()
        self._go_back_if_diverged()
        self._archive.save(self._loop)
        self._unsaved = False

    def close(self) -> None:
        """Save, and release the run. After an error in the middle of a step, the last checkpoint stands instead."""
        try:
            if self._unsaved:
                self.save()
            self._archive.add_closing_point(self._loop)
        finally:
            self._archive.writer.close()

    def _enter_stage(self, number: int) -> None:
        if number != (left := self._loop.course.stage):
            with self._changing():
                self._archive.enter_stage(self._loop, number)
            if number > left:
                self.save()  # the policy that passed the stage

    def _keep_records(self) -> None:
        loop = self._loop
        if loop.point_due or (loop.growth_due and loop.journal.steps > loop.journal.steps_at_point):
            loop.catch_up()
            self._go_back_if_diverged()
            self._archive.add_point(loop)
            if loop.evaluator and loop.evaluator.steps == loop.journal.steps:
                self.save()  # Only weights that were evaluated can be the best.
            self._enter_stage(loop.stage_due())
        if loop.growth_due:
            with self._changing():
                self._loop = self._archive.grow(loop)
        if self._is_save_due():
            self.save()

    def _is_save_due(self) -> bool:
        """Whether it is time for a checkpoint.

        A run whose worlds have grown has its early checkpoints that much later. It also waits until its rollout is used
        up, and so leaves hundreds of megabytes out of the checkpoint.
        """
        loop, archive = self._loop, self._archive
        seconds = loop.journal.seconds - archive.seconds_at_save
        passed, saved = loop.journal.steps // loop.growth, (archive.steps_at_save or 0) // loop.growth
        is_affordable = self._setup.device.type == "cpu" or seconds >= _TRAINING_PER_SAVING * archive.seconds_to_save
        is_at_milestone = is_affordable and bisect(MILESTONES, passed) > bisect(MILESTONES, saved)
        is_due = is_at_milestone or seconds >= SECONDS_BETWEEN_CHECKPOINTS
        return is_due and (loop.growth == 1 or loop.learner.is_between_rounds)

    def _go_back(self) -> int:
        """Restore the newest usable checkpoint, and return its step."""
        self._unsaved = False
        self._loop, _ = self._archive.restore()
        self._archive.writer.take_notices()
        return self.steps

    def _go_back_if_diverged(self) -> None:
        if name := self._loop.non_finite():
            reached, saved = self._loop.journal.steps, self._go_back()
            rate = "the novelty's learning_rate" if "novelty" in name else "optimizer.learning_rate in brain.yaml"
            raise Diverged(
                f"training diverged by step {reached:,}: {name} is no longer finite. The run is back at its last good "
                f"weights, from step {saved:,}. Lower {rate}; if that fails too, "
                "fork the run from an earlier checkpoint."
            )

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Guard a change of the loop's state, so that `close` does not save one that failed halfway."""
        self._unsaved = False
        with _working(self._setup):
            yield
        self._unsaved = True


@contextmanager
def _working(setup: Setup) -> Iterator[None]:
    """Set torch's thread count, and turn an out-of-memory error into advice."""
    setup.claim_threads()
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        advise_if_out_of_memory(error, setup.device)
        raise
