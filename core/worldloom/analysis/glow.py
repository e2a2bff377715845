"""Add the network's hidden activations to a scene, for the painters that can show them."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from torch import Tensor

from worldloom.agents import Policy
from worldloom.agents.networks import Network
from worldloom.analysis.activations import Probe
from worldloom.worlds.protocol import Floats
from worldloom.worlds.scene import Numbers, RagdollStage, Scene

MOST_UNITS = 128
"""A network with more hidden units than this is sampled at even intervals."""


def glowing(scene: Scene, policy: Policy, observation: Floats, memory: Tensor | None = None) -> Scene:
    """Return a ragdoll's scene with the activations for this observation, and any other scene unchanged."""
    if not isinstance(scene.stage, RagdollStage):
        return scene
    probe = _probe(policy.network)
    values = probe.read(observation[None], memory)
    units = np.concatenate([[], *(signal.by_unit(values[signal.key])[0] for signal in probe.signals)])
    shown = units[np.linspace(0, len(units) - 1, min(len(units), MOST_UNITS)).astype(int)]
    return replace(scene, stage=replace(scene.stage, activity=Numbers.of(np.tanh(np.abs(np.nan_to_num(shown))))))


@lru_cache(maxsize=4)
def _probe(network: Network) -> Probe:
    return Probe(Policy(network))
