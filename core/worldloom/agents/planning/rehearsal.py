"""Expand the nodes of a search with the true simulator, as AlphaZero does, by stepping copies of the worlds."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike

from worldloom.agents.blueprint import Lookahead
from worldloom.agents.networks import Network
from worldloom.errors import WorldloomError
from worldloom.search.mcts.forest import Expansion, Indices
from worldloom.universe import PackSource, Universe, load
from worldloom.universe.games.board import BoardGame
from worldloom.worlds import World, open_world
from worldloom.worlds.games.world import GameWorld
from worldloom.worlds.protocol import Floats

LEAST_PRIOR = 1e-12
"""The smallest prior of an allowed action, since a prior of 0 marks an action as masked."""
_TRIAL_GAMES, _TRIAL_MOVES = 32, 200


class Rehearsal:
    """Stores the world's full state at every node. The copies have their own random keys, so cannot see the future."""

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
    """Return worlds for a search to step, in the same states as the real ones.

    A game is set up from the observations, with the opponent that the agent was trained against. A search that takes
    turns makes both players' moves, so its worlds have no opponent, whatever the real ones have.
    """
    if lookahead.game_files is None:
        assert world is not None
        return _copies_in(world.universe.against(None) if lookahead.takes_turns else world.universe, world)
    game = trained_on = _game_in(tuple(lookahead.game_files.items()))
    if world is not None:
        game = world.universe
    if isinstance(trained_on, BoardGame):
        game = game.against(None if lookahead.takes_turns else trained_on.opponent)
    copies = open_world(game, len(observations))
    assert isinstance(copies, GameWorld)
    copies.set_up(observations)
    return copies


def require_turns(game: Universe) -> None:
    """Raise WorldloomError unless a plug-in's game can be played move by move once its opponent is removed."""
    world, random = open_world(game, _TRIAL_GAMES), np.random.default_rng(0)
    copies, is_open = _copies_in(game.against(None), world), np.ones(_TRIAL_GAMES, bool)
    cure = "Set search.self_play to false, to train against the opponent."

    def any_moves(among: World) -> Indices:
        return (random.random(among.action_masks.shape) + among.action_masks).argmax(1)

    if not np.array_equal(copies.observations, world.observations):
        raise WorldloomError(f"a state of {game.name} is another position once the opponent is taken out. {cure}")
    for move in range(min(game.lifespan, _TRIAL_MOVES)):
        outcome = copies.step(moves := any_moves(copies))
        if np.abs(outcome.rewards[is_open]).max() > 1:
            raise WorldloomError(f"self-play needs results from -1 to 1, and those of {game.name} are larger. {cure}")
        is_open &= ~(outcome.terminated | outcome.truncated)
        if not is_open.any():
            return
        if move == 0 and not game.takes_turns:
            world.step(moves)
            if np.array_equal(copies.observations[is_open], world.observations[is_open]):
                raise WorldloomError(
                    f"the opponent of {game.name} still answers each move in a world of `against(None)`, so "
                    f"self-play would count its moves as the agent's. Keep the opponent out of a world's state. {cure}"
                )
        copies.reset(~is_open)


def _copies_in(universe: Universe, world: World) -> World:
    copies = open_world(universe, world.count)
    copies.set_state(world.get_state())
    return copies


@lru_cache(maxsize=8)
def _game_in(files: tuple[tuple[str, str], ...]) -> Universe:
    return load(PackSource("the game", Path(), {name: text.encode() for name, text in files}))
