"""The intrinsic curiosity module (ICM; Pathak et al., 2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from worldloom.agents.config import LearnerSettings
from worldloom.agents.intrinsic.base import (
    BatchAccumulator,
    ErrorNormaliser,
    InputScaler,
    IntrinsicReward,
    ReluMLP,
    squared_error,
)
from worldloom.agents.networks.action_heads import ActionHead, build_action_head
from worldloom.agents.optimiser import Optimiser
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Optimizer
from worldloom.universe.schema.intrinsic import Icm

_HIDDEN = 128


def icm_loss(
    forward_errors: Tensor, predicted_actions: Tensor, actions: Tensor, config: Icm, action_head: ActionHead
) -> Tensor:
    """The weighted sum [B] of the forward and inverse models' losses.

    predicted_actions, actions: [B, A]. They are the inverse model's outputs, and the actions as the head encodes them.
    """
    inverse_loss = action_head.prediction_loss(predicted_actions, actions)
    return config.forward_loss_weight * forward_errors + config.inverse_loss_weight * inverse_loss


class ICM(IntrinsicReward):
    """Rewards the forward model's error in predicting the next state's features.

    The features are trained by an inverse model that predicts the action, so they keep only what the agent can affect.
    """

    saved = {
        "_networks": "networks",
        "_optimiser": "optimizer",
        "_error_normaliser": "error_stats",
        "_accumulator": "batch",
    }

    def __init__(
        self, universe: Universe, settings: LearnerSettings, generator: torch.Generator, device: torch.device
    ) -> None:
        self._config = config = universe.intrinsic.icm_config
        self._scaler = InputScaler(universe.observation, device)
        self._action_head = build_action_head(universe.action_spec)
        feature_dim, num_actions = (
            config.feature_dim or universe.training.exploration.embed_dim,
            len(universe.action_names),
        )
        self.size = feature_dim
        self._column_widths = [self._scaler.size, num_actions, self._scaler.size]
        self._encoder = ReluMLP((self._scaler.size, _HIDDEN, feature_dim), generator)
        self._forward_model = ReluMLP((feature_dim + num_actions, _HIDDEN, feature_dim), generator)
        self._inverse_model = ReluMLP((2 * feature_dim, _HIDDEN, num_actions), generator)
        self._networks = nn.ModuleList([self._encoder, self._forward_model, self._inverse_model]).to(device)
        optimizer = Optimizer(learning_rate=config.learning_rate)
        self._optimiser = Optimiser(self._networks, optimizer, settings.max_grad_norm)
        self._error_normaliser = ErrorNormaliser(device)
        self._accumulator = BatchAccumulator(sum(self._column_widths), settings.worlds, settings.batch_size, device)
        self._previous_inputs = torch.zeros(settings.worlds, self._scaler.size, device=device)

    @property
    def updates_next_call(self) -> bool:
        return self._accumulator.is_last_step

    def before_step(self, observations: Tensor) -> None:
        self._previous_inputs.copy_(self._scaler(observations))

    def __call__(self, actions: Tensor, next_observations: Tensor) -> Tensor:
        encoded_actions, next_inputs = self._action_head.encode(actions), self._scaler(next_observations)
        with torch.no_grad():
            rewards = self._error_normaliser(
                self._forward_errors(
                    self._features(self._previous_inputs), encoded_actions, self._features(next_inputs)
                )
            )
        if (
            batch := self._accumulator.add(torch.cat([self._previous_inputs, encoded_actions, next_inputs], 1))
        ) is not None:
            self._learn(*batch.split(self._column_widths, 1))
        return rewards

    @torch.no_grad()
    def evaluate(self, observations: Tensor, actions: Tensor, next_observations: Tensor) -> Tensor:
        features, next_features = (self._features(self._scaler(rows)) for rows in (observations, next_observations))
        return self._error_normaliser.normalise(
            self._forward_errors(features, self._action_head.encode(actions), next_features)
        )

    def _features(self, inputs: Tensor) -> Tensor:
        """Return the features, normalised so that the errors do not grow as the encoder learns."""
        features = self._encoder(inputs)
        return functional.layer_norm(features, features.shape[1:])

    def _forward_errors(self, features: Tensor, actions: Tensor, next_features: Tensor) -> Tensor:
        """Return the forward model's errors [B]. The features are detached, or they would collapse to a constant."""
        return squared_error(self._forward_model(torch.cat([features.detach(), actions], 1)), next_features.detach())

    def _learn(self, inputs: Tensor, actions: Tensor, next_inputs: Tensor) -> None:
        features, next_features = self._features(inputs), self._features(next_inputs)
        predicted_actions = self._inverse_model(torch.cat([features, next_features], 1))
        errors = self._forward_errors(features, actions, next_features)
        self._optimiser.minimise(icm_loss(errors, predicted_actions, actions, self._config, self._action_head).mean())
