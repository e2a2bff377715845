"""Add the network's hidden activations to a scene, for the painters that can show them."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from torch import Tensor

from worldloom.agents import Policy
from worldloom.agents.networks.network import Network
from worldloom.analysis.network.reader import ActivationReader
from worldloom.worlds.protocol import Floats
from worldloom.worlds.scene import FrozenArray, Scene

MAX_UNITS = 128
"""A network with more hidden units than this is sampled at even intervals."""


def with_activations(scene: Scene, policy: Policy, observation: Floats, recurrent_state: Tensor | None = None) -> Scene:
    """Return the scene with the activations for this observation, if its stage `shows_activity` as a ragdoll's does."""
    if not getattr(scene.stage, "shows_activity", False):
        return scene
    reader = _cached_reader(policy.network)
    values = reader.read(observation[None], recurrent_state)
    units = np.concatenate([[], *(hidden.per_unit(values[hidden.key])[0] for hidden in reader.hidden_outputs)])
    shown = units[np.linspace(0, len(units) - 1, min(len(units), MAX_UNITS)).astype(int)]
    return replace(scene, stage=replace(scene.stage, activity=FrozenArray.of(np.tanh(np.abs(np.nan_to_num(shown))))))


@lru_cache(maxsize=4)
def _cached_reader(network: Network) -> ActivationReader:
    return ActivationReader(Policy(network))
