"""Ways of acting that no longer learn: numpy observations in, numpy actions out."""

from typing import Protocol, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from worldloom.agents import choices
from worldloom.agents.networks import Blueprint, Network
from worldloom.agents.state import State
from worldloom.errors import WorldloomError


class Actor(Protocol):
    def act(self, observations: ArrayLike, action_masks: ArrayLike | None = None) -> NDArray[np.int64]:
        """One action for each row of observations. A mask is True where allowed; a row of False allows all."""


class Policy:
    """A trained network that takes its best allowed action."""

    def __init__(self, network: Network) -> None:
        self.network = network

    @classmethod
    def from_state(cls, state: State) -> Self:
        network = Network(Blueprint.model_validate(state["blueprint"])).requires_grad_(False)
        network.load_state_dict(state["weights"])
        return cls(network)

    def state(self) -> State:
        return {"blueprint": self.network.blueprint.model_dump(), "weights": dict(self.network.state_dict())}

    def act(self, observations: ArrayLike, action_masks: ArrayLike | None = None) -> NDArray[np.int64]:
        """Actions [B] for observations [B, O] and masks [B, A]. A mask row that is all False allows every action."""
        blueprint = self.network.blueprint
        batch = torch.from_numpy(np.array(observations, np.float32))
        if batch.shape[1:] != (blueprint.observation_size,):
            raise WorldloomError(
                f"this policy takes a batch of observations of shape (n, {blueprint.observation_size}), "
                f"not {tuple(batch.shape)}"
            )
        scores = self.network(self.network.prepare(batch))[:, : blueprint.actions]
        return choices.best(scores, _allowed(action_masks, scores.shape)).numpy()


class RandomPolicy:
    """Takes each allowed action with the same chance."""

    def __init__(self, actions: int, seed: int) -> None:
        self._actions = actions
        self._random = np.random.default_rng(seed)

    def act(self, observations: ArrayLike, action_masks: ArrayLike | None = None) -> NDArray[np.int64]:
        scores = torch.from_numpy(self._random.random((np.shape(observations)[0], self._actions)))
        return choices.best(scores, _allowed(action_masks, scores.shape)).numpy()


def _allowed(action_masks: ArrayLike | None, shape: torch.Size) -> torch.Tensor:
    masks = torch.from_numpy(np.ones(shape, bool) if action_masks is None else np.array(action_masks, bool))
    if masks.shape != shape:
        raise WorldloomError(f"the action masks must have the shape {tuple(shape)}, not {tuple(masks.shape)}")
    return choices.never_empty(masks)
