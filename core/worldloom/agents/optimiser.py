"""The optimiser (Adam, AdamW, RMSprop or SGD), with gradient clipping and learning rate schedules.

The weights become views of one vector, so an update costs a few operations however many layers there are. torch's
optimiser classes spend seconds importing its compiler, so this uses its functional Adam. Its other optimisers would
sync with a GPU to read the learning rate, and are written out here.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adam import adam

from worldloom.agents.graphs import on_host, scalar
from worldloom.agents.state import Stateful
from worldloom.agents.vitals import Vitals
from worldloom.universe.schema.brain import Optimizer, Schedule


def scheduled_rate(initial: float, schedule: Schedule | None, updates: int) -> float:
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
    """Updates a network's parameters, which it turns into views of the flat vector `weights`."""

    saved = {"updates": "updates", "_step": "step", "_momentum": "exp_avg", "_squares": "exp_avg_sq"}

    def __init__(self, network: nn.Module, settings: Optimizer, max_grad_norm: float) -> None:
        self.updates = 0
        self.share = self.restraint = 1.0
        """Two factors on the scheduled learning rate: one set by the phase of imitation, and one by PPO's target KL."""
        self._settings = settings
        self._max_grad_norm = max_grad_norm
        self._parameters = list(network.parameters())
        self.weights = parameters_to_vector(self._parameters).detach()
        vector_to_parameters(self.weights, self._parameters)
        self._step = self.weights.new_zeros(())
        self._momentum = torch.zeros_like(self.weights)
        self._squares = torch.zeros_like(self.weights)

    @property
    def rate(self) -> float:
        assert self._settings.learning_rate is not None, "every learner has a default rate"
        scheduled = scheduled_rate(self._settings.learning_rate, self._settings.schedule, self.updates)
        return self.share * self.restraint * scheduled

    def retune(self, settings: Optimizer, max_grad_norm: float) -> None:
        """Continue with new settings, at the same point of the schedule. A new type of optimiser resets the moments."""
        if settings.type != self._settings.type:
            for average in (self._step, self._momentum, self._squares):
                average.zero_()
        self._settings, self._max_grad_norm = settings, max_grad_norm

    def minimise(self, loss: Tensor, vitals: Vitals | None = None) -> Tensor:
        """Make one update, and return the norm of the gradient before it was clipped."""
        parts = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        gradient = torch.cat([part.reshape(-1) for part in parts])
        norm = torch.linalg.vector_norm(gradient)
        clipping = (self._max_grad_norm / norm).clamp_(max=1)
        if vitals and vitals.wants(self.updates):
            before = self.weights.clone()
            self._descend(gradient * clipping)
            vitals.record(gradient, before, self.weights)
            on_host(lambda: vitals.hold(self.updates))
        else:
            self._descend(gradient.mul_(clipping))
        on_host(self._count_update)
        return norm

    def _count_update(self) -> None:
        self.updates += 1

    def _descend(self, gradient: Tensor) -> None:
        settings, weights, rate = self._settings, self.weights, scalar(lambda: self.rate)
        if settings.type in ("adam", "adamw"):
            adam(
                [weights],
                [gradient],
                exp_avgs=[self._momentum],
                exp_avg_sqs=[self._squares],
                max_exp_avg_sqs=[],
                state_steps=[self._step],
                lr=rate,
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
            self._squares.lerp_(gradient.square(), 1 - settings.rmsprop_alpha)
            direction = gradient / (self._squares.sqrt() + settings.rmsprop_eps)
        else:
            direction = self._momentum.mul_(settings.sgd_momentum).add_(gradient)
            if settings.sgd_nesterov:
                direction = gradient.add_(direction, alpha=settings.sgd_momentum)
        weights.sub_(direction * rate)
