"""The training loop, as an iterator that the caller drives.

It knows nothing of windows, printing or budgets. All that the future depends on lives in fields that a checkpoint
saves, so a run may stop after any `next` and go on later as if it never had.
"""

import time
from contextlib import ExitStack
from os import PathLike
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import ValidationError

from worldloom.agents import Policy, Transition
from worldloom.agents.state import to_arrays, to_tensors
from worldloom.errors import WorldloomError
from worldloom.runs import Checkpoint, Manifest, Run, RunWriter, Standing
from worldloom.training.algorithms import default_algorithm, learner_type
from worldloom.training.journal import Journal
from worldloom.training.progress import Budget, Progress
from worldloom.training.restoring import restoring
from worldloom.universe import Universe
from worldloom.worlds import open_world

SECONDS_BETWEEN_CHECKPOINTS = 30.0
MOST_THREADS = 256


class Trainer:
    """Trains one run. Each `next` steps the worlds once or makes one gradient update; the iterator never ends.

    Get one from `start` or `resume`, use it from one thread at a time, and `close` it.
    """

    _writer: RunWriter

    def __init__(self, universe: Universe, manifest: Manifest, threads: int) -> None:
        if not 1 <= threads <= MOST_THREADS:
            raise WorldloomError(f"threads must be from 1 to {MOST_THREADS}, not {threads}")
        if manifest.seed < 0:
            raise WorldloomError(f"the seed must be 0 or more, not {manifest.seed}")
        learner = learner_type(manifest.algorithm)
        try:
            settings = learner.settings_type.model_validate(manifest.settings)
        except ValidationError as error:
            raise WorldloomError("the settings in the run's run.json are damaged") from error
        # Hashing the seed keeps training's layouts apart from those that an evaluation with the same seed plays.
        world_seed, learner_seed = np.random.SeedSequence(manifest.seed).generate_state(2).tolist()
        self.universe = universe
        self._threads = threads
        self._claim_threads()
        self._device = torch.device("cpu")
        self._world = open_world(universe, settings.worlds, seed=world_seed, threads=threads)
        self._learner = learner(universe, settings, torch.Generator(self._device).manual_seed(learner_seed))
        self._journal = Journal(universe, settings.worlds)
        self._saved_at: float | None = None
        self._seconds_at_save = 0.0
        self._unsaved = False
        """There is work to save, and no error or interrupt has left the state halfway through a change."""

    @classmethod
    def start(
        cls, universe: Universe, out: str | PathLike[str], algo: str | None = None, seed: int = 0, threads: int = 1
    ) -> Self:
        """Begin a run in the folder `out`, which must be new or empty."""
        algorithm = algo or default_algorithm(universe)
        borrowed = algorithm != default_algorithm(universe)
        manifest = Manifest(
            pack=universe.name,
            pack_hash=universe.hash,
            algorithm=algorithm,
            seed=seed,
            threads=threads,
            settings=learner_type(algorithm).settings_type.for_pack(universe, borrowed=borrowed).model_dump(),
        )
        trainer = cls(universe, manifest, threads)
        trainer._writer = RunWriter.create(out, manifest, universe.source)
        with ExitStack() as on_failure:
            on_failure.callback(trainer.close)
            trainer.save()
            on_failure.pop_all()
        return trainer

    @classmethod
    def resume(cls, path: str | PathLike[str], threads: int | None = None) -> Self:
        """Continue a run from its newest checkpoint; by default with as many threads as it began with."""
        run = Run.open(path)
        trainer = cls(run.universe(), run.manifest, run.manifest.threads if threads is None else threads)
        trainer._writer = RunWriter(run)
        with ExitStack() as on_failure:
            on_failure.callback(trainer.close)
            trainer._restore(run.checkpoint())
            on_failure.pop_all()
        return trainer

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> None:
        self._claim_threads()
        self._unsaved = False
        began = time.perf_counter()
        if self._learner.due:
            self._learner.learn()
        else:
            self._step_worlds()
        self._journal.seconds += time.perf_counter() - began
        self._unsaved = True
        if not self._learner.due:
            self._keep_records()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def run(self) -> Run:
        return self._writer.run

    @property
    def progress(self) -> Progress:
        journal = self._journal
        recent = journal.log.summary()
        return Progress(
            algorithm=self.run.algorithm,
            device=self._device.type,
            threads=self._threads,
            steps=journal.steps,
            episodes=journal.episodes,
            seconds=journal.seconds,
            steps_per_second=journal.steps_per_second,
            mean_length=recent.mean_length if recent else None,
            mean_return=recent.mean_return if recent else None,
            endings=recent.endings if recent else (0.0,) * len(self.universe.endings),
            saved_at=self._saved_at,
        )

    @property
    def budget(self) -> Budget:
        """The pack's own, which may be endless."""
        return Budget(episodes=self.universe.training.training.max_episodes)

    @property
    def finished(self) -> bool:
        """Whether the pack's own budget is used up."""
        return self.has_spent(self.budget)

    def has_spent(self, budget: Budget) -> bool:
        """Whether a budget is used up. One of steps or episodes includes learning from the last of them."""
        return budget.spent(self._journal) == 1 and (budget.seconds is not None or not self._learner.due)

    def policy(self) -> Policy:
        """An independent copy of the newest weights."""
        return self._learner.policy()

    def save(self) -> None:
        """Write a checkpoint now."""
        self._refuse_if_diverged()
        journal = self._journal
        training = {"learner": self._learner.state(), "journal": journal.state(), "world": self._world.get_state()}
        policy = Policy(self._learner.network).state()
        self._writer.save(
            journal.steps,
            Standing(score=self.progress.mean_return),
            policy=to_arrays(policy),
            training=to_arrays(training),
        )
        self._saved_at, self._seconds_at_save = time.time(), journal.seconds
        self._unsaved = False

    def close(self) -> None:
        """Save, and release the run. After an error in the middle of a step, the last checkpoint stands instead."""
        try:
            if self._unsaved:
                self.save()
        finally:
            self._writer.close()

    def _step_worlds(self) -> None:
        world, journal = self._world, self._journal
        actions = self._learner.act(self._tensor(world.observations), self._tensor(world.action_masks))
        outcome = world.step(actions.numpy(force=True))
        ended = outcome.terminated | outcome.truncated
        journal.record(outcome, ended)
        transition = Transition(
            rewards=self._tensor(outcome.rewards),
            terminated=self._tensor(outcome.terminated),
            ended=self._tensor(ended),
            observations=self._tensor(world.observations),
            allowed=self._tensor(world.action_masks),
            any_truncated=bool(outcome.truncated.any()),
            episodes=journal.episodes,
        )
        self._learner.observe(transition)
        if ended.any():
            world.reset(ended)

    def _keep_records(self) -> None:
        journal = self._journal
        if journal.point_due:
            self._refuse_if_diverged()
            self._writer.metrics.append(journal.steps, journal.take_point() | self._learner.take_metrics())
        if journal.seconds - self._seconds_at_save >= SECONDS_BETWEEN_CHECKPOINTS:
            self.save()

    def _restore(self, checkpoint: Checkpoint) -> None:
        with restoring(checkpoint):
            training = checkpoint.load("training")
            self._world.set_state(training["world"])
            self._journal.restore(to_tensors(training["journal"]))
            self._learner.restore(to_tensors(training["learner"]))
            self._learner.network.load_state_dict(to_tensors(checkpoint.load("policy"))["weights"])
        self._writer.metrics.rewind(self._journal.steps_at_point)
        self._saved_at, self._seconds_at_save = checkpoint.path.stat().st_mtime, self._journal.seconds

    def _refuse_if_diverged(self) -> None:
        for name, tensor in self._learner.network.state_dict().items():
            if not tensor.isfinite().all():
                self._unsaved = False
                raise WorldloomError(
                    f"training diverged by step {self._journal.steps:,}: {name} is no longer finite. "
                    "The last checkpoint is unharmed. Try a lower optimizer.learning_rate in brain.yaml."
                )

    def _claim_threads(self) -> None:
        """torch's setting is shared with other trainers, and differs from one calling thread to the next."""
        if torch.get_num_threads() != self._threads:
            torch.set_num_threads(self._threads)

    def _tensor(self, array: NDArray[np.generic]) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)
