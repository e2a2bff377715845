"""The options that the user chooses for a run, beyond what its pack says."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from worldloom.learners import IMITATION_LEARNER
from worldloom.runs import Run
from worldloom.runs.run import reserved_run_path
from worldloom.universe import Universe

if TYPE_CHECKING:
    from worldloom.training import Trainer

NEW_RUN_ONLY_FIELDS = frozenset({"learner", "seed", "teacher", "demonstrations"})
"""The fields of `RunSetup` that are fixed when a run starts."""


@dataclass(frozen=True)
class RunSetup:
    """The learner, seed, device and imitation options of a run. None leaves a choice to the pack."""

    learner: str | None = None
    seed: int = 0
    device: str | None = None
    tensorboard: bool = False
    teacher: bool = False
    demonstrations: bool = False

    @property
    def uses_imitation(self) -> bool:
        return self.teacher or self.demonstrations

    @property
    def algorithm(self) -> str | None:
        """The learner to use, which is PPO whenever the run imitates."""
        return IMITATION_LEARNER if self.uses_imitation else self.learner

    def matching_run(self, run: Run) -> Self:
        """Return this setup with the options that `run` was started with."""
        manifest = run.manifest
        has_demonstrations = manifest.demonstrations > 0
        return replace(
            self, learner=run.algorithm, seed=run.seed, teacher=manifest.teacher, demonstrations=has_demonstrations
        )

    def start_key(self, pack_learner: str | None) -> tuple[object, ...]:
        """Return a key that is equal for setups that would start the same run."""
        return self.algorithm or pack_learner, self.seed, self.teacher, self.demonstrations


@dataclass(frozen=True)
class NewRun:
    """A run that is yet to be created in the folder `parent`."""

    parent: Path
    demonstrations: Path
    """The folder of demonstrations, used if the setup asks for them."""
    init_from: Run | None = None

    def start(self, universe: Universe, setup: RunSetup) -> "Trainer":
        from worldloom.training import Trainer

        with reserved_run_path(self.parent, universe) as folder:
            return Trainer.start(
                universe,
                folder,
                setup.algorithm,
                setup.seed,
                device=setup.device,
                init_from=self.init_from,
                teacher=setup.teacher,
                demonstrations=[self.demonstrations] if setup.demonstrations else [],
            )
