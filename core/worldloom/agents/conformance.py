"""Check, before training, that what a plug-in's learner learns would survive saving.

A checkpoint holds the weights of the shared network and no code. So a learner must act with that network, as its
`NetworkSpec` describes it, on the observation as the world gives it.
"""

import threading
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook

from worldloom.agents.learner import Learner
from worldloom.agents.networks import Network
from worldloom.agents.planning.learner import Searcher
from worldloom.agents.policy import Policy
from worldloom.agents.settings import LearnerSettings
from worldloom.errors import WorldloomError
from worldloom.universe import Universe

_ROWS = 64
_INPUT_TOLERANCE = 0.25
"""How far the network's mean input may be from the observation, in standard deviations. It allows for input noise."""


def require_saveable(learner_type: type[Learner], universe: Universe, settings: LearnerSettings) -> None:
    """Raise WorldloomError unless a saved policy would act as the learner does. The checks use a throwaway learner."""
    generator = torch.Generator().manual_seed(0)
    learner = learner_type(universe, settings, generator)
    low, high = universe.observation.low.clip(-3, None), universe.observation.high.clip(None, 3)
    shares = np.random.default_rng(0).random((_ROWS, len(low)))
    observations = torch.tensor(low + shares * (high - low), dtype=torch.float32)
    fault = (
        _fault_of_layers(learner.network)
        or _fault_of_acting(learner, observations)
        or _fault_of_outputs(learner, observations, generator)
    )
    if fault:
        raise WorldloomError(
            f"the learner {learner_type.__name__} cannot be trained, as {fault}. A checkpoint holds only the shared "
            "network's weights, so `eval` and the exports would play another policy than the one that learned.\n"
            "hint: choose the layers under `architecture` in brain.yaml, and let the world give the observation"
        )


def _fault_of_layers(network: nn.Module) -> str | None:
    """Describe how the network's modules or weights differ from those that its spec builds, if they do."""
    if not isinstance(network, Network):
        return f"its network is a {type(network).__name__} of its own"
    plain = Network(network.blueprint)
    usual = dict(plain.named_modules())
    for name, module in network.named_modules():
        if name not in usual or getattr(module.forward, "__func__", None) is not type(usual[name]).forward:
            return f"{f'the layer {name} of ' if name else ''}its network has a forward pass of its own"
    shapes, usual_shapes = ({(name, rows.shape) for name, rows in one.state_dict().items()} for one in (network, plain))
    if unusual := shapes ^ usual_shapes:
        return f"the weights {min(unusual)[0]} of its network are not those of its architecture"
    return None


def _fault_of_acting(learner: Learner, observations: Tensor) -> str | None:
    """Describe how one `act` bypasses the shared network or changes its input, if it does.

    A learner that searches is skipped, as it can act only after a search.
    """
    network, worlds, observation = learner.network, learner.settings.worlds, observations[0]
    spread, centre = torch.std_mean(network.normaliser.select(observations), 0)
    network.normaliser.assume(centre, spread)  # Or the one test observation would become the mean.
    if isinstance(learner, Searcher):
        return None
    thread, gaps, others = threading.get_ident(), list[float](), list[nn.Module]()

    def watch(module: nn.Module, arguments: tuple[Any, ...]) -> None:
        if threading.get_ident() != thread:
            return
        if isinstance(module, Network) and arguments:
            gaps.append((arguments[0].mean(0) - module.prepare(observation[None])[0]).abs().max().item())
        elif module not in shared and any(True for _ in module.parameters()):
            others.append(module)

    shared = set(network.modules())
    with register_module_forward_pre_hook(watch):
        learner.act(observation.repeat(worlds, 1), torch.ones(worlds, network.blueprint.actions, dtype=torch.bool))
    if gaps and min(gaps) > _INPUT_TOLERANCE:
        return "its `act` gives the network something other than the observation"
    if others and not gaps:
        return f"its `act` goes by a {type(others[0]).__name__} of its own, and not by the shared network"
    return None


@torch.no_grad()
def _fault_of_outputs(learner: Learner, observations: Tensor, generator: torch.Generator) -> str | None:
    """Describe how the policy differs from a saved and reloaded copy, if it does.

    The weights are randomised first, since small initial weights hide most differences.
    """
    for weights in learner.network.parameters():
        weights.normal_(std=max(1, weights[0].numel() if weights.ndim else 1) ** -0.5, generator=generator)
    policy = learner.policy()
    saved = Policy.from_state(policy.state())

    def outputs(network: Network) -> Tensor:
        scores = network(network.prepare(observations), network.blank_memory(len(observations)))[0]
        return (
            torch.cat([scores, network.gaussian_head(scores[:, : network.blueprint.actions])], 1)
            if network.gaussian_head
            else scores
        )

    if not torch.allclose(outputs(learner.network), outputs(saved.network), atol=1e-5):
        return "its network computes something other than its architecture does"
    policy.simulations = saved.simulations = 0
    if not np.allclose(policy.act(observations), saved.act(observations), atol=1e-5):
        return "its `policy` acts in a way of its own"
    return None
