"""The settings that stay fixed while a process trains a run, and the checks that each version of its pack must pass."""

from dataclasses import dataclass, replace
from itertools import compress
from numbers import Integral

import numpy as np
import torch

from worldloom.errors import WorldloomError
from worldloom.training.algorithms import default_algorithm
from worldloom.training.faults import Incompatible
from worldloom.training.school import Tuition
from worldloom.training.tuning import Tuning
from worldloom.universe import Universe, at_stage
from worldloom.universe.diagnostics import listed
from worldloom.universe.fit import misfits
from worldloom.universe.schema.learners import learner_title

MOST_THREADS = 256


@dataclass(frozen=True)
class Setup:
    """A trainer's algorithm, hyperparameters, seed, threads, device and sources of imitation."""

    algorithm: str
    tuning: Tuning
    seed: int
    threads: int
    device: torch.device
    tuition: Tuition | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.threads <= MOST_THREADS:
            raise WorldloomError(f"threads must be from 1 to {MOST_THREADS}, not {self.threads}")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise WorldloomError(f"the seed must be 0 or more, not {self.seed}")

    def seed_for(self, purpose: str, step: int = 0) -> int:
        """Derive the seed of one random stream from the run's seed.

        Hashing keeps training's layouts apart from those that an evaluation with the same seed plays.
        """
        return int(np.random.SeedSequence([self.seed, step, *purpose.encode()]).generate_state(1)[0])

    def claim_threads(self) -> None:
        """Set torch's thread count, which other trainers share and which differs between calling threads."""
        if torch.get_num_threads() != self.threads:
            torch.set_num_threads(self.threads)

    def admit(self, universe: Universe) -> Universe:
        """Return a version of the pack as the run's network sees it, without the inputs that were constant at first.

        Raises Incompatible unless the learner can play all its stages.
        """
        first = self.tuning.first_pack
        found = misfits(first, universe)
        if not found and (woken := universe.observation.varies & ~first.observation.varies).any():
            found.append(f"inputs that were constant now vary: {listed(compress(first.observation.names, woken))}")
        if default_algorithm(universe) not in (default_algorithm(first), self.algorithm):
            found.append(f"the learner is now {learner_title(default_algorithm(universe))}")
        found = found or self.tuning.unchangeable(universe)
        if found:
            raise Incompatible(found)
        for number, stage in enumerate(universe.stages, 1):
            if stage.overrides and (found := self.tuning.unchangeable(at_stage(universe, number))):
                raise WorldloomError(f'the stage "{stage.name}" cannot be played: {"; ".join(found)}')
        return replace(universe, observation=replace(universe.observation, varies=first.observation.varies))
