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
from worldloom.agents.intrinsic.bonus import NOVELTY_REWARD
from worldloom.agents.transfer import copy_weights
from worldloom.errors import WorldloomError
from worldloom.notices import Notifier
from worldloom.runs import Run, RunWriter
from worldloom.runs.checkpoints import STAGE_HELD, STAGE_RELEASED, stage_forced
from worldloom.runs.teacher_inputs import has_partial_observability, has_teacher_inputs
from worldloom.training.checkpointer import Checkpointer
from worldloom.training.devices.selection import raise_if_out_of_memory
from worldloom.training.envs.cuda_support import cpu_fallback_notice
from worldloom.training.errors import Diverged, Incompatible
from worldloom.training.hyperparameters import OverriddenPack
from worldloom.training.loop import TrainingLoop
from worldloom.training.progress import Budget, Progress
from worldloom.training.run_config import PathArg, configure_run, setup_for_resume
from worldloom.training.trainer_setup import TrainerSetup
from worldloom.universe import Universe
from worldloom.worlds.protocol import EnvError

T = TypeVar("T")

SECONDS_BETWEEN_CHECKPOINTS = 30.0
EARLY_CHECKPOINT_STEPS = tuple(round(10_000 * 1.5**power) for power in range(14))
"""Steps that get a checkpoint however soon they come, since a policy changes most early in a run."""
_TRAIN_SECONDS_PER_SAVE_SECOND = 20
"""A GPU can reach those steps faster than it saves. There, one waits for this multiple of a save's duration."""


class Trainer(Notifier):
    """Each `next` steps the worlds once or makes one gradient update; the iterator never ends.

    Get one from `start` or `resume`, use it from one thread at a time, and `close` it.
    """

    def __init__(self, setup: TrainerSetup, checkpointer: Checkpointer, loop: TrainingLoop, notices: list[str]) -> None:
        self._setup, self._checkpointer, self._loop = setup, checkpointer, loop
        self.notify(*notices)
        if not loop.learner.reads_worlds and (notice := cpu_fallback_notice(loop.universe, setup.device)):
            self.notify(notice)
        self._needs_save = False
        self._is_mid_change = False
        """Whether the state is halfway through a change, as after an error or an interrupt. It is not saved then."""

    @classmethod
    def start(
        cls,
        universe: Universe,
        out: PathArg,
        algo: str | None = None,
        seed: int = 0,
        threads: int = 1,
        *,
        device: str | None = None,
        init_from: PathArg | Policy | None = None,
        overridden: OverriddenPack | None = None,
        teacher: bool = False,
        demonstrations: Sequence[PathArg] = (),
    ) -> Self:
        """Begin a run in the folder `out`, which must be new or empty.

        `init_from` is a run, or a policy, whose weights it starts from. `overridden` names the user's overrides,
        which count even where `algo` sets the pack's own settings aside. With `teacher` the network first imitates
        the planner, and with `demonstrations` the episodes at those paths.
        """
        config = configure_run(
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
        setup = config.setup
        with _torch_context(setup), ExitStack() as on_failure:
            loop = TrainingLoop(setup, setup.validate_universe(config.universe))
            notices = config.notices + (
                copy_weights(config.initial_policy, loop.learner) if config.initial_policy else []
            )
            loaded_demonstrations = setup.imitation.demonstrations if setup.imitation else ()
            checkpointer = Checkpointer(
                RunWriter.create(out, config.manifest, config.universe.source, loaded_demonstrations), setup
            )
            on_failure.callback(checkpointer.writer.close)
            checkpointer.start(loop)
            on_failure.pop_all()
        return cls(setup, checkpointer, loop, notices)

    @classmethod
    def resume(cls, path: PathArg, threads: int | None = None, *, device: str | None = None) -> Self:
        """Continue a run from its newest good checkpoint; by default with the threads and device it began with."""
        setup, notices = setup_for_resume(run := Run.open(path), threads, device)
        with _torch_context(setup), ExitStack() as on_failure:
            checkpointer = Checkpointer(RunWriter(run), setup)
            on_failure.callback(checkpointer.writer.close)
            loop, skipped = checkpointer.restore()
            on_failure.pop_all()
        return cls(setup, checkpointer, loop, notices + skipped)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> None:
        loop = self._loop
        self._setup.set_torch_threads()
        self._is_mid_change = True
        started = time.perf_counter()
        try:
            loop.advance()
        except EnvError as env_error:  # Some worlds have taken the step and others have not, so none can go on.
            saved = self._roll_back()
            raise EnvError(f"{env_error}. The run is back at its checkpoint of step {saved:,}.") from env_error
        except (RuntimeError, MemoryError) as error:
            raise_if_out_of_memory(error, self._setup.device)
            raise
        loop.stats.seconds += time.perf_counter() - started
        self._needs_save, self._is_mid_change = True, False
        if not loop.learner.due:
            self._log_and_save_if_due()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def run(self) -> Run:
        return self._checkpointer.writer.run

    @property
    def universe(self) -> Universe:
        """The newest version of the pack."""
        return self._loop.universe

    @property
    def stage(self) -> int:
        """The present curriculum stage, counted from 1."""
        return self._loop.curriculum.stage

    @property
    def steps(self) -> int:
        """The environment steps so far. This is much cheaper to read than `progress.steps`."""
        return self._loop.stats.steps

    @property
    def is_between_rollouts(self) -> bool:
        """Whether the learner has finished its updates on all the steps that it has gathered for a rollout."""
        return self._loop.learner.is_between_rollouts

    @property
    def progress(self) -> Progress:
        stats = self._loop.stats
        recent = stats.episode_log.summary()
        return Progress(
            algorithm=self._setup.algorithm,
            device=self._setup.device.type,
            threads=self._setup.threads,
            steps=stats.steps,
            episodes=stats.episodes,
            is_settled=stats.is_settled,
            blow_ups=stats.blow_ups,
            seconds=stats.seconds,
            steps_per_second=stats.steps_per_second,
            mean_length=recent.mean_length if recent else None,
            mean_return=recent.mean_return if recent and not self._loop.learner.is_self_play else None,
            endings=recent.endings if recent else (0.0,) * len(self.stage_universe.endings),
            curriculum=self._loop.curriculum_status(),
            saved_at=self._checkpointer.saved_at,
            evaluation=self._loop.evaluator.score if self._loop.evaluator else None,
            teaching=self._loop.learner.imitation_phase,
        )

    @property
    def stage_universe(self) -> Universe:
        """The universe with the present stage's overrides applied."""
        return self._loop.stage_universe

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
        return budget.fraction_spent(self._loop.stats) == 1 and (
            budget.seconds is not None or not self._loop.learner.due
        )

    def policy(self) -> Policy:
        """Return an independent copy of the policy, with the newest weights."""
        self._loop.synchronize()
        return self._loop.learner.policy()

    def read_run(self, reader: Callable[[Run], T]) -> T:
        """Return `reader(self.run)`, calling it again if it fails because the folder is moved meanwhile."""
        return self._checkpointer.writer.read(reader)

    def take_notices(self) -> list[str]:
        """Return the sentences that the user should see, each only once."""
        return super().take_notices() + self._checkpointer.writer.take_notices() + self._loop.take_notices()

    def apply(self, universe: Universe) -> str | None:
        """Continue in an edited pack with the same network. Return what changed, or None if nothing did."""
        universe = self.run.with_added_inputs(universe)
        if universe.hash == self.universe.hash:
            return None
        try:
            universe = self._setup.validate_universe(universe)
        except WorldloomError as error:
            raise Incompatible(getattr(error, "differences", [str(error)])) from None
        if universe.training.training.device != self.universe.training.training.device:
            self.notify("Another device takes effect when the run is next resumed.")
        if self.run.manifest.added_offsets and has_teacher_inputs(universe) and has_partial_observability(universe):
            field = universe.source.kind.teacher_field
            self.notify(f"The run still observes {field}, so its view is not truly partial.")
        self._roll_back_if_diverged()
        version = self._checkpointer.writer.add_pack(universe.source)
        with self._changing_state():
            description = self._checkpointer.apply_edit(self._loop, universe, version)
        self.save()
        return description

    def force_stage(self, number: int) -> None:
        """Go to a stage of the curriculum, counting from 1, whether or not its conditions hold."""
        stage = self.universe.stage(number)
        if number != self.stage:
            self._checkpointer.note_stage_command(self._loop, stage_forced(stage.name or ""))
        self._enter_stage(number)

    def hold_stage(self, held: bool = True) -> None:
        """Stop the curriculum from changing stage by itself, or let it again."""
        if held != self._loop.curriculum.held and len(self.universe.stages) > 1:
            self._checkpointer.note_stage_command(self._loop, STAGE_HELD if held else STAGE_RELEASED)
        self._loop.curriculum.held, self._needs_save = held, True

    def mirror_to_tensorboard(self) -> None:
        """Also write the metrics as TensorBoard event files, in the run's folder `tensorboard`."""
        self._checkpointer.writer.mirror_to_tensorboard()

    def save(self) -> None:
        """Write a checkpoint now."""
        self._loop.flush()
        self._roll_back_if_diverged()
        self._checkpointer.save(self._loop)
        self._needs_save = False

    def close(self) -> None:
        """Save, and release the run. After an error in the middle of a step, the last checkpoint stands instead."""
        try:
            if self._needs_save and not self._is_mid_change:
                self.save()
            self._checkpointer.log_final_metrics(self._loop)
        finally:
            self._checkpointer.writer.close()

    def _enter_stage(self, number: int) -> None:
        if number != (previous := self._loop.curriculum.stage):
            with self._changing_state():
                self._checkpointer.enter_stage(self._loop, number)
            if number > previous:
                self.save()  # the policy that passed the stage

    def _log_and_save_if_due(self) -> None:
        loop = self._loop
        if loop.log_due or (loop.growth_due and loop.stats.steps > loop.stats.steps_at_log):
            loop.flush()
            self._roll_back_if_diverged()
            self._checkpointer.log_metrics(loop)
            if loop.evaluator and loop.evaluator.steps == loop.stats.steps:
                self.save()  # Only weights that were evaluated can be the best.
            self._enter_stage(loop.next_stage())
        if loop.growth_due:
            with self._changing_state():
                self._loop = self._checkpointer.grow_worlds(loop)
        if self._is_save_due():
            self.save()

    def _is_save_due(self) -> bool:
        """Whether it is time for a checkpoint.

        A run whose worlds have grown has its early checkpoints that much later. It also waits until its rollout is used
        up, and so leaves hundreds of megabytes out of the checkpoint.
        """
        loop, checkpointer = self._loop, self._checkpointer
        seconds = loop.stats.seconds - checkpointer.seconds_at_save
        passed, saved = loop.stats.steps // loop.growth_factor, (checkpointer.steps_at_save or 0) // loop.growth_factor
        is_affordable = (
            self._setup.device.type == "cpu" or seconds >= _TRAIN_SECONDS_PER_SAVE_SECOND * checkpointer.save_duration
        )
        is_early_checkpoint = is_affordable and bisect(EARLY_CHECKPOINT_STEPS, passed) > bisect(
            EARLY_CHECKPOINT_STEPS, saved
        )
        is_due = is_early_checkpoint or seconds >= SECONDS_BETWEEN_CHECKPOINTS
        return is_due and (loop.growth_factor == 1 or loop.learner.is_between_rollouts)

    def _roll_back(self) -> int:
        """Restore the newest usable checkpoint, and return its step."""
        self._is_mid_change = True
        self._loop, _ = self._checkpointer.restore()
        self._needs_save = self._is_mid_change = False
        self._checkpointer.writer.take_notices()
        return self.steps

    def _roll_back_if_diverged(self) -> None:
        if name := self._loop.find_non_finite():
            reached, saved = self._loop.stats.steps, self._roll_back()
            setting = (
                "the novelty's learning_rate" if name == NOVELTY_REWARD else "optimizer.learning_rate in brain.yaml"
            )
            raise Diverged(
                f"training diverged by step {reached:,}: {name} is no longer finite. The run is back at its last good "
                f"weights, from step {saved:,}. Lower {setting}; if that fails too, "
                "fork the run from an earlier checkpoint."
            )

    @contextmanager
    def _changing_state(self) -> Iterator[None]:
        """Guard a change of the loop's state, so that `close` does not save one that failed halfway."""
        was_mid_change, self._is_mid_change = self._is_mid_change, True
        with _torch_context(self._setup):
            yield
        self._needs_save, self._is_mid_change = True, was_mid_change


@contextmanager
def _torch_context(setup: TrainerSetup) -> Iterator[None]:
    """Set torch's thread count, and turn an out-of-memory error into advice."""
    setup.set_torch_threads()
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        raise_if_out_of_memory(error, setup.device)
        raise
