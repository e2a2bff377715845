"""Expand the nodes of a search with a learned model, as mctx's `recurrent_fn` does.

The model knows the legal actions only at the root, and never that an episode has ended: it learns that no more reward
follows.
"""

import numpy as np
import torch
from torch import Tensor

from worldloom.agents.networks import Network
from worldloom.agents.planning.dynamics import HEAD_WIDTH, ChanceDynamics, PrefixDynamics
from worldloom.agents.planning.menus import Menu
from worldloom.search.mcts.forest import Expansion, Indices


class Dream:
    """MuZero's model for search, which stores the latent state of every node."""

    def __init__(self, network: Network, menu: Menu, roots: Tensor, nodes: int, discount: float) -> None:
        assert network.dynamics is not None
        self._network, self._dynamics, self._menu, self._discount = network, network.dynamics, menu, discount
        self._step, self._value = network.dynamics.step.forward, network.appraisal.value
        self._latents = roots.new_empty(nodes, *roots.shape)
        self._latents[0], self._flat = roots, self._latents.flatten(0, 1)
        self._trees, self._device = np.arange(len(roots)), roots.device

    @torch.inference_mode()
    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        rows = self._tensor(parents * len(parents) + self._trees)
        controls = self._tensor(self._menu.controls_at(parents, slots))
        self._latents[node] = latents = self._step(self._flat.index_select(0, rows), controls)
        scores, values = self._network.predict(latents)
        rewards, values = self._value.read(self._reward(node, rows, latents), values)
        return Expansion(self._menu.priors(node, scores), values, rewards, self._discount)

    def _reward(self, node: int, rows: Tensor, latents: Tensor) -> Tensor:
        """Return the new nodes' reward logits. `rows` are the parents' indices among all nodes of all trees."""
        return self._dynamics.rewards(latents)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)


class PrefixDream(Dream):
    """EfficientZero's model. A node also has an LSTM state and a value prefix, reset as often as in training."""

    _dynamics: PrefixDynamics

    def __init__(self, network: Network, menu: Menu, roots: Tensor, nodes: int, discount: float) -> None:
        super().__init__(network, menu, roots, nodes, discount)
        assert network.blueprint.search is not None
        self._span = network.blueprint.search.unroll
        self._memories = roots.new_zeros(nodes, len(roots), 2 * HEAD_WIDTH)
        self._sums, self._depths = np.zeros((nodes, len(roots)), np.float32), np.zeros((nodes, len(roots)), np.int64)

    @torch.inference_mode()
    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        self._depths[node] = self._depths[parents, self._trees] + 1
        summed, goes_on = super().expand(node, parents, slots), self._depths[node] % self._span != 0
        self._sums[node] = summed.rewards * goes_on
        self._memories[node] *= self._tensor(goes_on[:, None])
        return summed._replace(rewards=np.subtract(summed.rewards, self._sums[parents, self._trees]))

    def _reward(self, node: int, rows: Tensor, latents: Tensor) -> Tensor:
        remembered = self._memories.flatten(0, 1).index_select(0, rows).chunk(2, 1)
        memory = self._dynamics.lstm(self._dynamics.reading(latents), remembered)
        torch.cat(memory, 1, out=self._memories[node])
        return self._dynamics.sums(memory[0])


class ChanceDream(Dream):
    """Stochastic MuZero's model. Decision and chance nodes alternate; reward and discount come with the outcome."""

    _dynamics: ChanceDynamics

    def __init__(self, network: Network, menu: Menu, roots: Tensor, nodes: int, discount: float) -> None:
        super().__init__(network, menu, roots, nodes, discount)
        self._is_chance = np.zeros((nodes, len(roots)), bool)
        self._codes = torch.eye(self._dynamics.odds.policy.out_features, device=roots.device)

    @torch.inference_mode()
    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        network, dynamics, count = self._network, self._dynamics, len(parents)
        self._is_chance[node] = is_chance = ~self._is_chance[parents, self._trees]
        priors = np.zeros((count, max(len(self._codes), network.blueprint.actions)), np.float32)
        (rewards, values), rows = np.zeros((2, count), np.float32), parents * count + self._trees
        if len(acting := np.flatnonzero(is_chance)):
            controls = self._tensor(self._menu.controls_at(0, slots[acting]))
            latents = self._step(self._flat.index_select(0, self._tensor(rows[acting])), controls)
            self._latents[node, acting], (scores, logits) = latents, dynamics.foresee(latents)
            priors[acting, : scores.shape[1]] = scores.softmax(1).numpy(force=True)
            values[acting] = self._value.read(logits)[0]
        if len(falling := np.flatnonzero(~is_chance)):
            latents = dynamics.fall(
                self._flat.index_select(0, self._tensor(rows[falling])), self._codes[slots[falling]]
            )
            self._latents[node, falling], (scores, logits) = latents, network.predict(latents)
            priors[falling, : scores.shape[1]] = scores.softmax(1).numpy(force=True)
            rewards[falling], values[falling] = self._value.read(dynamics.rewards(latents), logits)
        return Expansion(priors, values, rewards, np.where(is_chance, 1, self._discount), is_chance)


DREAMS = {"latent": Dream, "prefix": PrefixDream, "chance": ChanceDream}
