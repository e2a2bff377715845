"""PPO that first copies a teacher on its own trajectories (DAgger; Ross et al., 2011), and is then weaned off it."""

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
    """A pupil that plays well has tiny gradients. With Adam's usual epsilon, its steps would stay just as long."""
    reinforcing_rate: float = 0.3
    """The share of the learning rate that is left once reinforcement begins."""


class Pupil(PPO):
    """While it imitates, the reward teaches only its critic, which is therefore ready when reinforcement begins."""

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
        """Say what there is to imitate from now on: advice before each `act`, examples, both or neither."""
        self._is_advised = is_advised
        self._tape = Tape(examples, self.network, self.settings.unrolled) if examples else None
        self._graphs.clear()
        self._pace()

    @property
    def phase(self) -> Phase:
        """Imitation waits while there is nothing to imitate."""
        return self.weaning.phase if self._is_advised or self._tape else "reinforcing"

    def advise(self, actions: Tensor) -> None:
        """What the teacher would do [W], where the next `act` chooses."""
        self._advice[self._rollout.filled] = actions

    def review(self, success: float | None) -> None:
        """Let the weaning judge, if it is time. `success` is a share of recent episodes."""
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
