"""Imitation learning: PPO that first clones a teacher (DAgger; Ross et al., 2011) or demonstrations."""

import torch
from torch import Tensor

from worldloom.agents import choices, losses
from worldloom.agents.graphs import scalar
from worldloom.agents.learner import Averages
from worldloom.agents.ppo import PPO, PPOSettings
from worldloom.agents.settings import feedforward
from worldloom.agents.state import State
from worldloom.agents.tape import Examples, Tape
from worldloom.agents.weaning import Phase, Weaning
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Architecture, Optimizer

_MEASURES = ("imitation_loss", "agreement")


class PupilSettings(PPOSettings):
    network: Architecture = feedforward(128, 128)
    batch_size: int = 512
    optimizer: Optimizer = Optimizer(learning_rate=3e-3, adam_eps=1e-3)
    """A policy that imitates well has tiny gradients. With Adam's usual epsilon, its steps would not shrink."""
    reinforcing_rate: float = 0.3
    """The factor on the learning rate once reinforcement learning begins."""


class Pupil(PPO):
    """PPO with an imitation loss. While it only imitates, rewards train the critic, which is then ready for PPO."""

    settings_type = PupilSettings
    capturable = True
    saved = {
        "weaning": "imitation_schedule",
        "_advice": "teacher_actions",
        "_since_point": "imitation_metrics",
        "_since_review": "review_metrics",
    }
    settings: PupilSettings

    def __init__(self, universe: Universe, settings: PupilSettings, generator: torch.Generator) -> None:
        super().__init__(universe, settings, generator)
        self.weaning = Weaning()
        self._advice = torch.zeros_like(self._rollout.actions)
        self._since_point, self._since_review = (Averages(_MEASURES, generator.device) for _ in range(2))
        self._is_advised = False
        self._tape: Tape | None = None

    def enrol(self, *, is_advised: bool, examples: Examples | None) -> None:
        """Set what to imitate from now on: a teacher's actions before each `act`, demonstrations, both or neither."""
        self._is_advised = is_advised
        self._tape = Tape(examples, self.network, self.settings.unrolled) if examples else None
        self._graphs.clear()
        self._pace()

    @property
    def phase(self) -> Phase:
        """The schedule's phase, or "reinforcing" while there is nothing to imitate."""
        return self.weaning.phase if self._is_advised or self._tape else "reinforcing"

    def advise(self, actions: Tensor) -> None:
        """Store the teacher's actions [W] for the states in which the next `act` will choose."""
        self._advice[self._rollout.filled] = actions

    def review(self, success: float | None) -> None:
        """Update the imitation schedule, if that is due. `success_rate` is over recent episodes."""
        if self.weaning.is_due(self._optimiser.updates) and (means := self._since_review.take()):
            self.weaning.review(self._optimiser.updates, means["imitation_loss"], means["agreement"], success)
        self._pace()

    def take_metrics(self) -> dict[str, float]:
        return super().take_metrics() | self._since_point.take() | {"imitation_weight": self.weaning.weight}

    def state(self) -> State:
        return super().state() | ({"demonstrations": self._tape.state()} if self._tape else {})

    def restore(self, state: State) -> None:
        super().restore(state)
        if self._tape and "demonstrations" in state:
            self._tape.restore(state["demonstrations"])
        self._pace()

    def _pace(self) -> None:
        self._optimiser.share = 1.0 if self.phase == "imitating" else self.settings.reinforcing_rate

    @property
    def _objective(self) -> str:
        return self.phase

    def _actor_loss(self, reinforcing: Tensor, outputs: Tensor, allowed: Tensor, steps: Tensor) -> Tensor:
        sources = [(outputs[:, :-1], allowed, self._advice.take(steps))] if self._is_advised else []
        sources += [self._tape.read()] if self._tape else []
        if not sources:
            return reinforcing
        imitating = torch.stack([losses.imitation_loss(*source).mean() for source in sources]).mean()
        agreed = [(choices.best(scores.detach(), mask) == shown).float().mean() for scores, mask, shown in sources]
        for averages in (self._since_point, self._since_review):
            averages.add(imitation_loss=imitating, agreement=torch.stack(agreed).mean())
        return imitating if self.phase == "imitating" else reinforcing + scalar(lambda: self.weaning.weight) * imitating
