"""Expand the nodes of a search with the true simulator, as AlphaZero does, by stepping copies of the worlds."""

from functools import lru_cache
from pathlib import Path
from typing import Protocol, cast

import numpy as np
import torch
from numpy.typing import ArrayLike

from worldloom.agents.networks.network import Network
from worldloom.agents.networks.spec import SearchSpec
from worldloom.errors import WorldloomError
from worldloom.search.mcts.batched_tree import Expansion, Indices
from worldloom.universe import PackSource, Universe, load
from worldloom.worlds import World, open_world
from worldloom.worlds.protocol import Floats, TrustedState

MIN_PRIOR = 1e-12
"""The smallest prior of an allowed action, since a prior of 0 marks an action as masked."""
_CHECK_GAMES, _CHECK_MOVES = 32, 200


class PositionWorld(World, Protocol):
    """The world of a universe with `shows_whole_position`."""

    def set_positions(self, observations: Floats) -> None:
        """Begin each game at the position that an observation shows."""


class SimulatorModel:
    """Stores the world's full state at every node. The copies have their own random keys, so cannot see the future."""

    def __init__(self, network: Network, simulator: World, keys: ArrayLike, num_nodes: int, discount: float) -> None:
        self._network, self._simulator, self._discount = network, simulator, discount
        roots = simulator.get_state()
        roots["agents.key"][:] = keys
        self._states = {name: np.empty((num_nodes, *rows.shape), rows.dtype) for name, rows in roots.items()}
        for name, rows in roots.items():
            self._states[name][0] = rows
        self._tree_indices = np.arange(simulator.count)

    @torch.inference_mode()
    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        simulator, network = self._simulator, self._network
        simulator.set_state(
            TrustedState({name: states[parents, self._tree_indices] for name, states in self._states.items()})
        )
        outcome = simulator.step(np.maximum(slots, 0))
        for name, rows in simulator.get_state().items():
            self._states[name][node] = rows
        priors, values = np.zeros(simulator.action_masks.shape, np.float32), np.zeros(simulator.count, np.float32)
        if len(active := np.flatnonzero((slots >= 0) & ~outcome.terminated)):
            observations = torch.from_numpy(simulator.observations[active]).to(network.normaliser.mean.device)
            outputs, masks = (
                network(network.preprocess(observations))[0].numpy(force=True),
                simulator.action_masks[active],
            )
            action_mask = masks >= masks.any(1, keepdims=True)
            logits = np.where(action_mask, outputs[:, :-1], -np.inf)
            exp_logits = np.exp(logits - logits.max(1, keepdims=True))
            priors[active], values[active] = (
                exp_logits / exp_logits.sum(1, keepdims=True) + MIN_PRIOR * action_mask,
                outputs[:, -1],
            )
        discounts, ended = self._discount * ~outcome.terminated, outcome.terminated | outcome.truncated
        return Expansion(priors, values, outcome.rewards, discounts, is_terminal=ended)


def make_simulator(world: World | None, observations: Floats, search_spec: SearchSpec) -> World:
    """Return worlds for a search to step, in the same states as the real ones.

    A game is set up from the observations, with the opponent that the agent was trained against. A search that takes
    turns makes both players' moves, so its worlds have no opponent, whatever the real ones have.
    """
    if search_spec.game_files is None:
        assert world is not None
        return _copy_world(world.universe.against(None) if search_spec.takes_turns else world.universe, world)
    game = trained_on = _load_game(tuple(search_spec.game_files.items()))
    if world is not None:
        game = world.universe
    game = game.against(None) if search_spec.takes_turns else game.with_opponent_of(trained_on)
    simulator = cast(PositionWorld, open_world(game, len(observations)))
    simulator.set_positions(observations)
    return simulator


def require_self_play_support(game: Universe) -> None:
    """Raise WorldloomError unless a plug-in's game can be played move by move once its opponent is removed."""
    world, rng = open_world(game, _CHECK_GAMES), np.random.default_rng(0)
    simulator, is_active = _copy_world(game.against(None), world), np.ones(_CHECK_GAMES, bool)
    hint = "Set search.self_play to false, to train against the opponent."

    def random_moves(worlds: World) -> Indices:
        return (rng.random(worlds.action_masks.shape) + worlds.action_masks).argmax(1)

    if not np.array_equal(simulator.observations, world.observations):
        raise WorldloomError(f"a state of {game.name} is another position once the opponent is taken out. {hint}")
    for move in range(min(game.lifespan, _CHECK_MOVES)):
        outcome = simulator.step(moves := random_moves(simulator))
        if np.abs(outcome.rewards[is_active]).max() > 1:
            raise WorldloomError(f"self-play needs results from -1 to 1, and those of {game.name} are larger. {hint}")
        is_active &= ~(outcome.terminated | outcome.truncated)
        if not is_active.any():
            return
        if move == 0 and not game.takes_turns:
            world.step(moves)
            if np.array_equal(simulator.observations[is_active], world.observations[is_active]):
                raise WorldloomError(
                    f"the opponent of {game.name} still answers each move in a world of `against(None)`, so "
                    f"self-play would count its moves as the agent's. Keep the opponent out of a world's state. {hint}"
                )
        simulator.reset(~is_active)


def _copy_world(universe: Universe, world: World) -> World:
    simulator = open_world(universe, world.count)
    simulator.set_state(world.get_state())
    return simulator


@lru_cache(maxsize=8)
def _load_game(files: tuple[tuple[str, str], ...]) -> Universe:
    return load(PackSource("the game", Path(), {name: text.encode() for name, text in files}))
