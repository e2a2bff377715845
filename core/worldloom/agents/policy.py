"""Policies for inference, which map NumPy observations to NumPy actions and do not learn."""

from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from worldloom.agents.networks.network import Network
from worldloom.agents.networks.spec import NetworkSpec
from worldloom.agents.state import State
from worldloom.agents.tree_search.search import TreeSearch
from worldloom.errors import WorldloomError
from worldloom.universe.flatten_observation import ObservationError, extract_action_masks, flatten_batch
from worldloom.universe.spaces import ActionSpec, flat_mask
from worldloom.worlds import World

Actions = NDArray[Any]
"""A batch of actions: integers [B], or [B, K] for K choices, or floats [B, A] if they are continuous."""


class Actor(Protocol):
    """Anything that chooses actions for a batch of observations: a trained policy, a random one or the planner."""

    def act(self, observations: ArrayLike, action_masks: ArrayLike | None = None) -> Actions:
        """Return an action for each observation. A mask is True where allowed; a row of False allows all."""

    def reset(self, which: ArrayLike | None = None) -> None:
        """Reset the recurrent state of the chosen rows (bool [B]), or of all, because their episodes have ended."""


def actions_in(world: World, actor: Actor) -> Actions:
    """Return an actor's actions in the worlds. One that has `act_in` gets the worlds, and any other observations."""
    if act_in := getattr(actor, "act_in", None):
        return act_in(world)
    return actor.act(world.observations, world.action_masks)


class Policy:
    """A trained network that acts greedily among the allowed actions.

    A recurrent policy keeps a state for each row from one `act` to the next, until `reset` or a batch of another size.
    A policy that was trained with tree search also searches for each action, without noise.
    """

    def __init__(self, network: Network, reward_scale: float | None = None) -> None:
        self.network = network
        self._action_head = network.action_head
        self.reward_scale = reward_scale
        """The factor that converts the network's values to the pack's reward units. None in an exported policy."""
        self.observation_size = network.spec.observation_size
        self.members = network.spec.observation_members
        self.memory: Tensor | None = None
        """The recurrent state of each row; None before the first `act`, and without an LSTM."""
        self.simulations = search_spec.simulations if (search_spec := network.spec.search) else 0
        """The simulations per search. With 0, the policy takes the action with the highest logit."""

    @classmethod
    def from_state(cls, state: State) -> Self:
        network = Network(NetworkSpec.model_validate(state["blueprint"])).requires_grad_(False)
        network.load_state_dict(state["weights"])
        return cls(network, state["reward_scale"])

    def state(self) -> State:
        spec, weights = self.network.spec.model_dump(), dict(self.network.state_dict())
        return {"blueprint": spec, "weights": weights, "reward_scale": self.reward_scale}

    @property
    def is_recurrent(self) -> bool:
        return self.network.lstm is not None

    @cached_property
    def _pixel_limit(self) -> float:
        return self.network.pixel_limit()

    def act(self, observations: Any, action_masks: ArrayLike | None = None) -> Actions:
        """Return actions for observations [B, O] and masks [B, A]. A mask row that is all False allows every action.

        The policy of a Gymnasium environment also takes that environment's native observations, and returns one action
        for a single observation.

        AlphaZero cannot search a town from observations alone. Here it uses only its network, and `act_in` searches.
        """
        if not self.members:
            return self._act(observations, action_masks, None)
        try:
            inputs, is_single = flatten_batch(self.members, observations, self._pixel_limit)
        except ObservationError as error:
            forms = f"the environment's observations, or a batch of shape (n, {self.observation_size})"
            raise WorldloomError(f"{error}\nhint: this policy takes {forms}") from None
        if action_masks is None:
            action_masks = extract_action_masks(self.members, inputs, self._action_head.action_spec.size)
        elif len(inputs) == 1:
            action_masks = flat_mask(action_masks)[None]
        actions = self._act(inputs, action_masks, None)
        return actions[0] if is_single else actions

    def act_in(self, world: World) -> Actions:
        """Return actions for the worlds' current states, which a search with the true simulator may copy."""
        return self._act(world.observations, world.action_masks, world)

    def search(self, observations: ArrayLike, action_masks: ArrayLike | None, world: World | None) -> TreeSearch | None:
        """Run a tree search from each observation and return it, or None if this policy cannot search here."""
        if not (self.simulations and TreeSearch.is_possible(self.network, world)):
            return None
        if not len(batch := self._as_batch(observations)):
            return None
        masks = self._action_head.mask_tensor(action_masks, torch.Size([len(batch), self.network.spec.num_actions]))
        return TreeSearch(self.network, self.network.normaliser.select(batch), masks, self.simulations, world).run()

    def _as_batch(self, observations: ArrayLike) -> Tensor:
        batch = torch.from_numpy(np.asarray(observations).astype(np.float32, order="C"))
        if batch.shape[1:] != (self.observation_size,):
            raise WorldloomError(
                f"this policy takes a batch of observations of shape (n, {self.observation_size}), "
                f"not {tuple(batch.shape)}\nhint: worldloom.make(RUN) gives the observations that a run trained on"
            )
        return batch

    def _act(self, observations: ArrayLike, action_masks: ArrayLike | None, world: World | None) -> Actions:
        if search := self.search(observations, action_masks, world):
            return search.best_actions()
        batch = self._as_batch(observations)
        if self.memory is None or len(self.memory) != len(batch):
            self.memory = self.network.initial_recurrent_state(len(batch))
        logits, recurrent_state = self._forward(batch)
        actions = self._action_head.greedy(logits, action_masks)
        self.memory = recurrent_state
        return actions.numpy()

    def reset(self, which: ArrayLike | None = None) -> None:
        """Reset the recurrent state of the chosen rows (bool [B]), or of all. Call it whenever an episode ends."""
        if which is None or self.memory is None:
            self.memory = None
            return
        chosen = torch.from_numpy(np.array(which, bool))
        if chosen.shape != self.memory.shape[:1]:
            raise WorldloomError(f"reset needs one flag for each of {len(self.memory)} rows, not {tuple(chosen.shape)}")
        self.memory = self.memory.masked_fill(chosen[:, None, None], 0)

    def take_memory(self, other: Actor) -> None:
        """Adopt the recurrent state of another policy, such as an older copy of this one, if its shape fits."""
        other_state, initial = (
            other.memory if isinstance(other, Policy) else None,
            self.network.initial_recurrent_state(0),
        )
        fits = other_state is not None and initial is not None and other_state.shape[1:] == initial.shape[1:]
        self.memory = other_state if fits else None

    def _forward(self, observations: Tensor) -> tuple[Tensor, Tensor | None]:
        """Return the logits or Q-values [B, A], or continuous actions, and the next recurrent state."""
        network = self.network
        outputs, recurrent_state = network(network.preprocess(observations), self.memory)
        return network.action_head.to_world(outputs[:, : network.spec.num_actions]), recurrent_state


class RandomPolicy:
    """Samples uniformly among the allowed actions, or between the bounds of continuous ones."""

    def __init__(self, action_spec: ActionSpec, seed: int) -> None:
        self._action_spec = action_spec
        self._rng = np.random.default_rng(seed)

    def act(self, observations: ArrayLike, action_masks: ArrayLike | None = None) -> Actions:
        shape = np.shape(observations)[0], self._action_spec.size
        masks = np.ones(shape, bool) if action_masks is None else np.asarray(action_masks, bool)
        if masks.shape != shape:
            raise WorldloomError(f"the action masks must have the shape {shape}, not {masks.shape}")
        return self._action_spec.sample(self._rng, masks)

    def reset(self, which: ArrayLike | None = None) -> None:
        """Do nothing, as there is no recurrent state."""
