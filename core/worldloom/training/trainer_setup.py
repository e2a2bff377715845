"""The settings that stay fixed while a process trains a run, and the checks that each version of its pack must pass."""

from dataclasses import dataclass, replace
from itertools import compress
from numbers import Integral

import numpy as np
import torch

from worldloom.agents import Learner
from worldloom.agents.config import LearnerSettings
from worldloom.errors import WorldloomError
from worldloom.global_rng import seeded_global_rng
from worldloom.learners import learner_title
from worldloom.training.errors import Incompatible
from worldloom.training.hyperparameters import Hyperparameters
from worldloom.training.imitation.imitation import ExpertGuidedPPO, ImitationConfig
from worldloom.training.learner_classes import default_algorithm
from worldloom.universe import Universe, at_stage
from worldloom.universe.compatibility import find_incompatibilities
from worldloom.universe.diagnostics import join_names

MAX_THREADS = 256


@dataclass(frozen=True)
class TrainerSetup:
    """A trainer's algorithm, hyperparameters, seed, threads, device and sources of imitation."""

    algorithm: str
    hyperparameters: Hyperparameters
    seed: int
    threads: int
    device: torch.device
    imitation: ImitationConfig | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.threads <= MAX_THREADS:
            raise WorldloomError(f"threads must be from 1 to {MAX_THREADS}, not {self.threads}")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise WorldloomError(f"the seed must be 0 or more, not {self.seed}")

    def seed_for(self, purpose: str, step: int = 0) -> int:
        """Derive the seed of one random stream from the run's seed.

        Hashing keeps training's layouts apart from those that an evaluation with the same seed plays.
        """
        return int(np.random.SeedSequence([self.seed, step, *purpose.encode()]).generate_state(1)[0])

    def new_learner(self, universe: Universe, settings: LearnerSettings) -> Learner:
        """Return an untrained learner. torch's own layers, as a plug-in may make, get their weights from the seed."""
        generator = torch.Generator(self.device).manual_seed(self.seed_for("learner"))
        with seeded_global_rng(self.seed_for("modules")):
            if self.imitation:
                return ExpertGuidedPPO(universe, settings, generator, self.imitation, self.seed_for("teacher"))
            return self.hyperparameters.learner(universe, settings, generator)

    def set_torch_threads(self) -> None:
        """Set torch's thread count, which other trainers share and which differs between calling threads."""
        if torch.get_num_threads() != self.threads:
            torch.set_num_threads(self.threads)

    def validate_universe(self, universe: Universe) -> Universe:
        """Return a version of the pack as the run's network sees it, without the inputs that were constant at first.

        Raises Incompatible unless the learner can play all its stages.
        """
        first = self.hyperparameters.initial_universe
        problems = find_incompatibilities(first, universe)
        if not problems and (newly_varying := universe.observation.varies & ~first.observation.varies).any():
            problems.append(
                f"inputs that were constant now vary: {join_names(compress(first.observation.names, newly_varying))}"
            )
        if default_algorithm(universe) not in (default_algorithm(first), self.algorithm):
            problems.append(f"the learner is now {learner_title(default_algorithm(universe))}")
        problems = problems or self.hyperparameters.forbidden_changes(universe)
        if problems:
            raise Incompatible(problems)
        for number, stage in enumerate(universe.stages, 1):
            if stage.overrides and (problems := self.hyperparameters.forbidden_changes(at_stage(universe, number))):
                raise WorldloomError(f'the stage "{stage.name}" cannot be played: {"; ".join(problems)}')
        return replace(universe, observation=replace(universe.observation, varies=first.observation.varies))
