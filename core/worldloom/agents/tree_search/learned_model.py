"""Expand the nodes of a search with a learned model, as mctx's `recurrent_fn` does.

The model knows the legal actions only at the root, and never that an episode has ended: it learns that no more reward
follows.
"""

import numpy as np
import torch
from torch import Tensor

from worldloom.agents.networks.dynamics import HEAD_WIDTH, StochasticDynamics, ValuePrefixDynamics
from worldloom.agents.networks.network import Network
from worldloom.agents.tree_search.action_sets import ActionSet
from worldloom.search.mcts.batched_tree import Expansion, Indices


class LearnedModel:
    """MuZero's model for search, which stores the latent state of every node."""

    def __init__(
        self, network: Network, action_set: ActionSet, root_latents: Tensor, num_nodes: int, discount: float
    ) -> None:
        assert network.dynamics is not None
        self._network, self._dynamics, self._action_set, self._discount = (
            network,
            network.dynamics,
            action_set,
            discount,
        )
        self._step, self._value_head = network.dynamics.step.forward, network.prediction_head.value
        self._latents = root_latents.new_empty(num_nodes, *root_latents.shape)
        self._latents[0], self._flat_latents = root_latents, self._latents.flatten(0, 1)
        self._tree_indices, self._device = np.arange(len(root_latents)), root_latents.device

    @torch.inference_mode()
    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        rows = self._tensor(parents * len(parents) + self._tree_indices)
        actions = self._tensor(self._action_set.encoded_actions_at(parents, slots))
        self._latents[node] = latents = self._step(self._flat_latents.index_select(0, rows), actions)
        policy_logits, values = self._network.predict(latents)
        rewards, values = self._value_head.decode_on_host(self._reward_logits(node, rows, latents), values)
        return Expansion(self._action_set.priors(node, policy_logits), values, rewards, self._discount)

    def _reward_logits(self, node: int, rows: Tensor, latents: Tensor) -> Tensor:
        """Return the new nodes' reward logits. `rows` are the parents' indices among all nodes of all trees."""
        return self._dynamics.reward_logits(latents)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)


class ValuePrefixModel(LearnedModel):
    """EfficientZero's model. A node also has an LSTM state and a value prefix, reset as often as in training."""

    _dynamics: ValuePrefixDynamics

    def __init__(
        self, network: Network, action_set: ActionSet, root_latents: Tensor, num_nodes: int, discount: float
    ) -> None:
        super().__init__(network, action_set, root_latents, num_nodes, discount)
        assert network.spec.search is not None
        self._lstm_horizon = network.spec.search.unroll
        self._lstm_states = root_latents.new_zeros(num_nodes, len(root_latents), 2 * HEAD_WIDTH)
        self._value_prefixes, self._depths = (
            np.zeros((num_nodes, len(root_latents)), np.float32),
            np.zeros((num_nodes, len(root_latents)), np.int64),
        )

    @torch.inference_mode()
    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        self._depths[node] = self._depths[parents, self._tree_indices] + 1
        expansion, keeps_prefix = super().expand(node, parents, slots), self._depths[node] % self._lstm_horizon != 0
        self._value_prefixes[node] = expansion.rewards * keeps_prefix
        self._lstm_states[node] *= self._tensor(keeps_prefix[:, None])
        return expansion._replace(
            rewards=np.subtract(expansion.rewards, self._value_prefixes[parents, self._tree_indices])
        )

    def _reward_logits(self, node: int, rows: Tensor, latents: Tensor) -> Tensor:
        parent_state = self._lstm_states.flatten(0, 1).index_select(0, rows).chunk(2, 1)
        lstm_state = self._dynamics.lstm(self._dynamics.reward_layer(latents), parent_state)
        torch.cat(lstm_state, 1, out=self._lstm_states[node])
        return self._dynamics.value_prefix_logits(lstm_state[0])


class StochasticModel(LearnedModel):
    """Stochastic MuZero's model. Decision and chance nodes alternate; reward and discount come with the outcome."""

    _dynamics: StochasticDynamics

    def __init__(
        self, network: Network, action_set: ActionSet, root_latents: Tensor, num_nodes: int, discount: float
    ) -> None:
        super().__init__(network, action_set, root_latents, num_nodes, discount)
        self._is_chance = np.zeros((num_nodes, len(root_latents)), bool)
        self._one_hot_codes = torch.eye(self._dynamics.afterstate_head.policy.out_features, device=root_latents.device)

    @torch.inference_mode()
    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        network, dynamics, count = self._network, self._dynamics, len(parents)
        self._is_chance[node] = is_chance = ~self._is_chance[parents, self._tree_indices]
        priors = np.zeros((count, max(len(self._one_hot_codes), network.spec.num_actions)), np.float32)
        (rewards, values), rows = np.zeros((2, count), np.float32), parents * count + self._tree_indices
        if len(to_afterstate := np.flatnonzero(is_chance)):
            actions = self._tensor(self._action_set.encoded_actions_at(0, slots[to_afterstate]))
            latents = self._step(self._flat_latents.index_select(0, self._tensor(rows[to_afterstate])), actions)
            self._latents[node, to_afterstate], (policy_logits, value_logits) = (
                latents,
                dynamics.predict_afterstate(latents),
            )
            priors[to_afterstate, : policy_logits.shape[1]] = policy_logits.softmax(1).numpy(force=True)
            values[to_afterstate] = self._value_head.decode_on_host(value_logits)[0]
        if len(to_state := np.flatnonzero(~is_chance)):
            latents = dynamics.chance_step(
                self._flat_latents.index_select(0, self._tensor(rows[to_state])), self._one_hot_codes[slots[to_state]]
            )
            self._latents[node, to_state], (policy_logits, value_logits) = latents, network.predict(latents)
            priors[to_state, : policy_logits.shape[1]] = policy_logits.softmax(1).numpy(force=True)
            rewards[to_state], values[to_state] = self._value_head.decode_on_host(
                dynamics.reward_logits(latents), value_logits
            )
        return Expansion(priors, values, rewards, np.where(is_chance, 1, self._discount), is_chance)


LEARNED_MODELS = {"latent": LearnedModel, "prefix": ValuePrefixModel, "chance": StochasticModel}
