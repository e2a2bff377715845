"""Imitation learning: PPO that first clones a teacher (DAgger; Ross et al., 2011) or demonstrations."""

import torch
from torch import Tensor

from worldloom.agents.buffers.demonstrations import DemoBuffer, DemoSteps
from worldloom.agents.buffers.rollout import RolloutBatch
from worldloom.agents.cuda_graphs import graph_scalar
from worldloom.agents.metrics import MeanMetrics
from worldloom.agents.networks import action_selection
from worldloom.agents.ppo import losses
from worldloom.agents.ppo.config import ImitationPPOSettings
from worldloom.agents.ppo.imitation_schedule import ImitationPhase, ImitationSchedule
from worldloom.agents.ppo.learner import PPO
from worldloom.agents.state import State
from worldloom.universe import Universe

_METRIC_NAMES = ("imitation_loss", "agreement")


class ImitationPPO(PPO):
    """PPO with an imitation loss. While it only imitates, rewards train the critic, which is then ready for PPO."""

    settings_type = ImitationPPOSettings
    reads_worlds = True
    capturable = True
    saved = {
        "schedule": "imitation_schedule",
        "_teacher_actions": "teacher_actions",
        "_imitation_metrics": "imitation_metrics",
        "_schedule_metrics": "review_metrics",
    }
    settings: ImitationPPOSettings

    def __init__(self, universe: Universe, settings: ImitationPPOSettings, generator: torch.Generator) -> None:
        super().__init__(universe, settings, generator)
        self.schedule = ImitationSchedule()
        self._teacher_actions = torch.zeros_like(self._rollout.actions)
        self._imitation_metrics, self._schedule_metrics = (
            MeanMetrics(_METRIC_NAMES, generator.device) for _ in range(2)
        )
        self._has_teacher = False
        self._demos: DemoBuffer | None = None

    def set_experts(self, *, has_teacher: bool, demo_steps: DemoSteps | None) -> None:
        """Set what to imitate from now on: a teacher's actions before each `act`, demonstrations, both or neither."""
        self._has_teacher = has_teacher
        self._demos = DemoBuffer(demo_steps, self.network, self.settings.steps_per_sample) if demo_steps else None
        self.graphs.clear()
        self._set_lr_scale()

    @property
    def phase(self) -> ImitationPhase:
        """The schedule's phase, or "reinforcing" while there is nothing to imitate."""
        return self.schedule.phase if self._has_teacher or self._demos else "reinforcing"

    def store_teacher_actions(self, actions: Tensor) -> None:
        """Store the teacher's actions [W] for the states in which the next `act` will choose."""
        self._teacher_actions[self._rollout.filled] = actions

    def after_log(self, success_rate: float | None) -> None:
        """Update the imitation schedule, if that is due. `success_rate` is over recent episodes."""
        if self.schedule.is_due(self.optimiser.updates) and (means := self._schedule_metrics.take()):
            self.schedule.update(self.optimiser.updates, means["imitation_loss"], means["agreement"], success_rate)
        self._set_lr_scale()

    def take_metrics(self) -> dict[str, float]:
        return super().take_metrics() | self._imitation_metrics.take() | {"imitation_weight": self.schedule.weight}

    def state(self) -> State:
        return super().state() | ({"demonstrations": self._demos.state()} if self._demos else {})

    def restore(self, state: State) -> None:
        super().restore(state)
        if self._demos and "demonstrations" in state:
            self._demos.restore(state["demonstrations"])
        self._set_lr_scale()

    def _set_lr_scale(self) -> None:
        self.optimiser.phase_lr_scale = 1.0 if self.phase == "imitating" else self.settings.reinforcing_rate

    @property
    def _objective(self) -> str:
        return self.phase

    def loss(self, batch: RolloutBatch, outputs: losses.PPOOutputs) -> dict[str, Tensor]:
        """The imitation loss replaces the policy's while it only imitates, and is added to PPO's after that."""
        ppo = super().loss(batch, outputs)
        sources = (
            [(outputs.logits, batch.action_mask, self._teacher_actions.take(batch.indices))]
            if self._has_teacher
            else []
        )
        sources += [self._demos.predict_next_batch()] if self._demos else []
        if not sources:
            return ppo
        imitation_loss = torch.stack([losses.imitation_loss(*source).mean() for source in sources]).mean()
        agreements = [
            (action_selection.masked_argmax(logits.detach(), mask) == expert_actions).float().mean()
            for logits, mask, expert_actions in sources
        ]
        for metrics in (self._imitation_metrics, self._schedule_metrics):
            metrics.add(imitation_loss=imitation_loss, agreement=torch.stack(agreements).mean())
        if self.phase == "imitating":
            return ppo | {"loss": imitation_loss + self.settings.value_weight * ppo["value_loss"]}
        return ppo | {"loss": ppo["loss"] + graph_scalar(lambda: self.schedule.weight) * imitation_loss}
