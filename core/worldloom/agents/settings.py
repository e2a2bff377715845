"""The settings that all learners share, and how a pack overlays a learner's tuned defaults."""

import itertools
from abc import abstractmethod
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from worldloom.errors import WorldloomError
from worldloom.universe import Universe, limits
from worldloom.universe.schema.brain import Feedforward, Loss, Optimizer

_COMFORTABLE_BYTES = 256 * 2**20
"""Defaults shrink until they need no more than this, so that a huge observation trains without any tuning."""


class LearnerSettings(BaseModel):
    """Each learner's subclass gives every field its tuned default."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    worlds: int
    batch_size: int
    network: Feedforward
    optimizer: Optimizer
    loss: Loss
    max_grad_norm: float
    gamma: float

    @classmethod
    def for_pack(cls, universe: Universe, *, borrowed: bool = False) -> Self:
        """The defaults, overlaid by what the pack says.

        A `borrowed` pack was written for another learner, so only this learner's own section of it counts.
        """
        settings = cls.model_validate({})
        while settings._buffer_bytes(universe) > _COMFORTABLE_BYTES and (smaller := settings._halved()) != settings:
            settings = smaller
        if not borrowed:
            settings = settings._with_shared_sections(universe)
        settings = settings._with_own_section(universe)
        settings._refuse_if_too_large(universe)
        return settings

    @abstractmethod
    def _with_own_section(self, universe: Universe) -> Self: ...

    @abstractmethod
    def _observations_kept(self) -> int: ...

    @abstractmethod
    def _halved(self) -> Self:
        """Settings that keep about half as many observations, or these if there are none."""

    def _overlaid(self, **given: Any) -> Self:
        return self.model_copy(update={name: value for name, value in given.items() if value is not None})

    def _with_shared_sections(self, universe: Universe) -> Self:
        brain, pace = universe.brain, universe.training.training
        architecture = brain.architecture
        optimizer = {name: getattr(brain.optimizer, name) for name in brain.optimizer.model_fields_set}
        return self._overlaid(
            worlds=universe.training.population.num_agents,
            batch_size=pace.batch_size,
            network=architecture.feedforward if architecture and architecture.type == "feedforward" else None,
            optimizer=self.optimizer.model_copy(update=optimizer),
            loss=brain.loss,
            max_grad_norm=pace.max_grad_norm,
        )

    def _buffer_bytes(self, universe: Universe) -> int:
        row = 4 * universe.observation.size + len(universe.action_names) + 32
        return row * (self._observations_kept() + self.worlds + self.batch_size)

    def _refuse_if_too_large(self, universe: Universe) -> None:
        widths = [universe.observation.size, *self.network.hidden_layers, len(universe.action_names)]
        weights = sum(inputs * outputs for inputs, outputs in itertools.pairwise(widths))
        activations = sum(widths[1:]) * max(self.batch_size, self.worlds)
        # A weight comes with two gradients, two moments and a copy; an activation with its input and gradient.
        needed = self._buffer_bytes(universe) + 4 * (6 * weights + 3 * activations)
        if needed > limits.BATCH_BYTES:
            raise WorldloomError(
                f"training {universe.name} would take {needed / 2**30:,.1f} GiB of memory, and the limit is "
                f"{limits.BATCH_BYTES // 2**30} GiB. Lower num_agents or batch_size in training.yaml, "
                "or hidden_layers, ppo.horizon or replay.capacity in brain.yaml."
            )
