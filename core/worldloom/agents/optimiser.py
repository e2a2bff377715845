"""The optimiser (Adam, AdamW, RMSprop or SGD), with gradient clipping and learning rate schedules.

The weights become views of one vector, so an update costs a few operations however many layers there are. torch's
optimiser classes spend seconds importing its compiler, so this uses its functional Adam. Its other optimisers would
sync with a GPU to read the learning rate, and are written out here.
"""

import math
from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adam import adam

from worldloom.agents.cuda_graphs import graph_scalar, increment_on_host, on_host
from worldloom.agents.gradient_stats import GradientStats
from worldloom.agents.networks.network import Network
from worldloom.agents.state import Stateful
from worldloom.universe.schema.brain import Optimizer, Schedule

_MAX_AVERAGED_FRACTION = 0.05
"""The weight average spans at most this fraction of the updates so far, so that it keeps up with early learning."""


def scheduled_learning_rate(initial: float, schedule: Schedule | None, updates: int) -> float:
    """Return the learning rate after a number of gradient updates."""
    match schedule:
        case Schedule(type="step_decay", gamma=float(gamma), step_size=int(step_size)):
            return initial * gamma ** (updates // step_size)
        case Schedule(type="exponential", gamma=float(gamma)):
            return initial * gamma**updates
        case Schedule(type="cosine", t_max=int(t_max), eta_min=final):
            return final + (initial - final) * (1 + math.cos(math.pi * min(1, updates / t_max))) / 2
        case _:
            return initial


class Optimiser(Stateful):
    """Updates a module's trainable parameters, which it turns into views of the flat vector `weights`."""

    saved = {"updates": "updates", "_step": "step", "_exp_avg": "exp_avg", "_exp_avg_sq": "exp_avg_sq"}

    def __init__(
        self, module: nn.Module, settings: Optimizer, max_grad_norm: float, gradient_stats: GradientStats | None = None
    ) -> None:
        self.updates = 0
        self.module, self._gradient_stats = module, gradient_stats
        self.phase_lr_scale = self.kl_lr_scale = 1.0
        """Two factors on the scheduled learning rate: one set by the phase of imitation, and one by PPO's target KL."""
        self._settings = settings
        self._max_grad_norm = max_grad_norm
        self._parameters = [weights for weights in module.parameters() if weights.requires_grad]
        self.weights = parameters_to_vector(self._parameters).detach()
        vector_to_parameters(self.weights, self._parameters)
        self._step = self.weights.new_zeros(())
        self._exp_avg = torch.zeros_like(self.weights)
        self._exp_avg_sq = torch.zeros_like(self.weights)

    @property
    def learning_rate(self) -> float:
        assert self._settings.learning_rate is not None, "every learner has a default rate"
        scheduled = scheduled_learning_rate(self._settings.learning_rate, self._settings.schedule, self.updates)
        return self.phase_lr_scale * self.kl_lr_scale * scheduled

    def apply_settings(self, settings: Optimizer, max_grad_norm: float) -> None:
        """Continue with new settings, at the same point of the schedule. A new type of optimiser resets the moments."""
        if settings.type != self._settings.type:
            for average in (self._step, self._exp_avg, self._exp_avg_sq):
                average.zero_()
        self._settings, self._max_grad_norm = settings, max_grad_norm

    @property
    def samples_next_update(self) -> bool:
        """Whether the next update is recorded for the gradient curves."""
        return self._gradient_stats is not None and self._gradient_stats.should_sample(self.updates)

    def minimise(self, loss: Tensor, *others: "Optimiser") -> Tensor:
        """Make one update, and return the norm of the gradient before it was clipped.

        The `others` update their own modules from the same backward pass. No other weights change.
        """
        parameters = [weights for optimiser in (self, *others) for weights in optimiser._parameters]
        gradients = iter(torch.autograd.grad(loss, parameters, materialize_grads=True))
        norm = self._clip_and_apply(gradients)
        for other in others:
            other._clip_and_apply(gradients)
        return norm

    def _clip_and_apply(self, gradients: Iterator[Tensor]) -> Tensor:
        """Update the weights by the next of the gradients, one for each parameter, and return their norm."""
        gradient = torch.cat([part.reshape(-1) for part in islice(gradients, len(self._parameters))])
        norm = torch.linalg.vector_norm(gradient)
        clip_factor = (self._max_grad_norm / norm).clamp_(max=1)
        if (gradient_stats := self._gradient_stats) and self.samples_next_update:
            before = self.weights.clone()
            self._apply_gradient(gradient * clip_factor)
            gradient_stats.record(gradient, before, self.weights)
            on_host(lambda: gradient_stats.mark_sampled(self.updates))
        else:
            self._apply_gradient(gradient.mul_(clip_factor))
        increment_on_host(self, "updates")
        return norm

    def _apply_gradient(self, gradient: Tensor) -> None:
        settings, weights, learning_rate = self._settings, self.weights, graph_scalar(lambda: self.learning_rate)
        if settings.type in ("adam", "adamw"):
            adam(
                [weights],
                [gradient],
                exp_avgs=[self._exp_avg],
                exp_avg_sqs=[self._exp_avg_sq],
                max_exp_avg_sqs=[],
                state_steps=[self._step],
                lr=learning_rate,
                beta1=settings.adam_beta1,
                beta2=settings.adam_beta2,
                eps=settings.adam_eps,
                weight_decay=settings.weight_decay,
                decoupled_weight_decay=settings.type == "adamw",
                amsgrad=False,
                maximize=False,
                fused=True,
            )
            return
        gradient.add_(weights, alpha=settings.weight_decay)
        if settings.type == "rmsprop":
            self._exp_avg_sq.lerp_(gradient.square(), 1 - settings.rmsprop_alpha)
            direction = gradient / (self._exp_avg_sq.sqrt() + settings.rmsprop_eps)
        else:
            direction = self._exp_avg.mul_(settings.sgd_momentum).add_(gradient)
            if settings.sgd_nesterov:
                direction = gradient.add_(direction, alpha=settings.sgd_momentum)
        weights.sub_(direction * learning_rate)


class NetworkOptimiser(Optimiser):
    """The optimiser of a learner's network. Each update also moves the average of the weights that a policy uses."""

    def __init__(
        self, network: Network, settings: Optimizer, max_grad_norm: float, gradient_stats: GradientStats, span: int
    ) -> None:
        super().__init__(network, settings, max_grad_norm, gradient_stats)
        self.averaged_weights, self._encoder = self.weights.clone(), network.encoder
        self.averaging_span = span
        """The number of recent updates over which the weights are averaged."""

    def _clip_and_apply(self, gradients: Iterator[Tensor]) -> Tensor:
        norm = super()._clip_and_apply(gradients)
        self.averaged_weights.lerp_(self.weights, rate := graph_scalar(self._averaging_rate))
        if self._encoder:
            self._encoder.finish_update(rate)
        return norm

    def _averaging_rate(self) -> float:
        return 1 / max(1, min(self.averaging_span, _MAX_AVERAGED_FRACTION * self.updates))


class ModuleOptimiser(Optimiser):
    """The optimiser of a module beside a learner's network. It saves that module and its gradient curves too."""

    saved = {"module": "weights", "_gradient_stats": "gradient_stats"}
    _gradient_stats: GradientStats

    def __init__(self, name: str, module: nn.Module, settings: Optimizer, max_grad_norm: float) -> None:
        super().__init__(module, settings, max_grad_norm, GradientStats(module, next(module.parameters()).device, name))
        self.name = name

    def take_metrics(self) -> dict[str, float]:
        return self._gradient_stats.take() | {f"learning_rate/{self.name}": self.learning_rate}
