"""Expand a forest's nodes with the true rules, by stepping copies of the worlds."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike

from worldloom.agents.blueprint import Lookahead
from worldloom.agents.networks import Network
from worldloom.search.mcts.forest import Expansion, Indices
from worldloom.universe import PackSource, Universe, load
from worldloom.universe.games.board import BoardGame
from worldloom.worlds import World, open_world
from worldloom.worlds.games.world import GameWorld
from worldloom.worlds.protocol import Floats

LEAST_PRIOR = 1e-12
"""Of an allowed action, since 0 would forbid it."""


class Rehearsal:
    """Keeps the whole state of every node. The copies roll dice of their own, so the search cannot see the future."""

    def __init__(self, network: Network, copies: World, keys: ArrayLike, nodes: int, discount: float) -> None:
        self._network, self._copies, self._discount = network, copies, discount
        roots = copies.get_state()
        roots["agents.key"][:] = keys
        self._states = {name: np.empty((nodes, *rows.shape), rows.dtype) for name, rows in roots.items()}
        for name, rows in roots.items():
            self._states[name][0] = rows
        self._trees = np.arange(copies.count)

    @torch.inference_mode()
    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        copies, network = self._copies, self._network
        copies.set_state({name: states[parents, self._trees] for name, states in self._states.items()})
        outcome = copies.step(np.maximum(slots, 0))
        for name, rows in copies.get_state().items():
            self._states[name][node] = rows
        priors, values = np.zeros(copies.action_masks.shape, np.float32), np.zeros(copies.count, np.float32)
        if len(open_ := np.flatnonzero((slots >= 0) & ~outcome.terminated)):
            observations = torch.from_numpy(copies.observations[open_]).to(network.normaliser.mean.device)
            outputs, masks = network(network.prepare(observations))[0].numpy(force=True), copies.action_masks[open_]
            allowed = masks >= masks.any(1, keepdims=True)
            scores = np.where(allowed, outputs[:, :-1], -np.inf)
            odds = np.exp(scores - scores.max(1, keepdims=True))
            priors[open_], values[open_] = odds / odds.sum(1, keepdims=True) + LEAST_PRIOR * allowed, outputs[:, -1]
        discounts, ended = self._discount * ~outcome.terminated, outcome.terminated | outcome.truncated
        return Expansion(priors, values, outcome.rewards, discounts, is_final=ended)


def copies_of(world: World | None, observations: Floats, lookahead: Lookahead) -> World:
    """A game is set up from what is observed, with the opponent that the agent was trained to expect."""
    if lookahead.game is None:
        assert world is not None
        copies = open_world(world.universe, world.count)
        copies.set_state(world.get_state())
        return copies
    game = trained_on = _game_in(tuple(lookahead.game.items()))
    if world is not None:
        game = world.universe
    if isinstance(trained_on, BoardGame):
        game = game.against(None if lookahead.takes_turns else trained_on.opponent)
    copies = open_world(game, len(observations))
    assert isinstance(copies, GameWorld)
    copies.set_up(observations)
    return copies


@lru_cache(maxsize=8)
def _game_in(files: tuple[tuple[str, str], ...]) -> Universe:
    return load(PackSource("the game", Path(), {name: text.encode() for name, text in files}))
