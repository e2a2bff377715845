"""The intrinsic curiosity module (ICM; Pathak et al., 2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from worldloom.agents.novelty.measure import Inputs, Measure, Spread, Stack, Waiting, squared_error
from worldloom.agents.optimiser import Optimiser
from worldloom.agents.planning.dynamics import one_hot
from worldloom.agents.settings import LearnerSettings
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Optimizer
from worldloom.universe.schema.novelty import Icm

_HIDDEN = 128


def curiosity_loss(forward_errors: Tensor, guessed: Tensor, actions: Tensor, config: Icm, *, discrete: bool) -> Tensor:
    """The weighted sum [B] of the forward and inverse models' losses.

    predicted_actions, actions: [B, A]. They are logits and one-hot rows if actions are discrete, and otherwise values.
    """
    inverse = (
        functional.cross_entropy(guessed, actions, reduction="none") if discrete else squared_error(guessed, actions)
    )
    return config.forward_loss_weight * forward_errors + config.inverse_loss_weight * inverse


class Curiosity(Measure):
    """Rewards the forward model's error in predicting the next state's features.

    The features are trained by an inverse model that predicts the action, so they keep only what the agent can affect.
    """

    saved = {"_networks": "networks", "_optimiser": "optimizer", "_spread": "error_stats", "_waiting": "batch"}

    def __init__(
        self, universe: Universe, settings: LearnerSettings, generator: torch.Generator, device: torch.device
    ) -> None:
        self._config = config = universe.intrinsic.icm_config
        self._inputs = Inputs(universe.observation, device)
        self._discrete = universe.action_bounds is None
        features, actions = config.feature_dim or universe.training.exploration.embed_dim, len(universe.action_names)
        self.size = features
        self._widths = [self._inputs.size, actions, self._inputs.size]
        self._encoder = Stack((self._inputs.size, _HIDDEN, features), generator)
        self._forward = Stack((features + actions, _HIDDEN, features), generator)
        self._inverse = Stack((2 * features, _HIDDEN, actions), generator)
        self._networks = nn.ModuleList([self._encoder, self._forward, self._inverse]).to(device)
        optimizer = Optimizer(learning_rate=config.learning_rate)
        self._optimiser = Optimiser(self._networks, optimizer, settings.max_grad_norm)
        self._spread = Spread(device)
        self._waiting = Waiting(sum(self._widths), settings.worlds, settings.batch_size, device)
        self._left = torch.zeros(settings.worlds, self._inputs.size, device=device)

    @property
    def learns_next(self) -> bool:
        return self._waiting.lacks_one

    def look(self, observations: Tensor) -> None:
        self._left.copy_(self._inputs(observations))

    def __call__(self, actions: Tensor, reached: Tensor) -> Tensor:
        taken, inputs = self._encoded(actions), self._inputs(reached)
        with torch.no_grad():
            novelty = self._spread(self._errors(self._features(self._left), taken, self._features(inputs)))
        if (batch := self._waiting.add(torch.cat([self._left, taken, inputs], 1))) is not None:
            self._learn(*batch.split(self._widths, 1))
        return novelty

    @torch.no_grad()
    def peek(self, states: Tensor, actions: Tensor, reached: Tensor) -> Tensor:
        before, after = (self._features(self._inputs(rows)) for rows in (states, reached))
        return self._spread.scaled(self._errors(before, self._encoded(actions), after))

    def _encoded(self, actions: Tensor) -> Tensor:
        return one_hot(actions, self._widths[1]) if self._discrete else actions

    def _features(self, inputs: Tensor) -> Tensor:
        """Return the features, normalised so that the errors do not grow as the encoder learns."""
        features = self._encoder(inputs)
        return functional.layer_norm(features, features.shape[1:])

    def _errors(self, before: Tensor, actions: Tensor, after: Tensor) -> Tensor:
        """Return the forward model's errors [B]. The features are detached, or they would collapse to a constant."""
        return squared_error(self._forward(torch.cat([before.detach(), actions], 1)), after.detach())

    def _learn(self, left: Tensor, actions: Tensor, reached: Tensor) -> None:
        before, after = self._features(left), self._features(reached)
        guessed = self._inverse(torch.cat([before, after], 1))
        errors = self._errors(before, actions, after)
        self._optimiser.minimise(curiosity_loss(errors, guessed, actions, self._config, discrete=self._discrete).mean())
