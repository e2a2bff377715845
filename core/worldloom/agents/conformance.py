"""Check, before training, that a plug-in's learner is rightly declared, and that what it learns would survive saving.

A checkpoint holds the weights of the shared network and no code. So a learner must act with that network, as its
`NetworkSpec` describes it, on the observation as the world gives it.
"""

import difflib
import inspect
import threading
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook

from worldloom.agents.config import LearnerSettings
from worldloom.agents.cuda_graphs import CudaGraphCache
from worldloom.agents.learner import Learner, LossTerm
from worldloom.agents.metrics import MeanMetrics
from worldloom.agents.networks.network import Network
from worldloom.agents.networks.normalisers import INPUT_CLIP, RewardNormaliser
from worldloom.agents.optimiser import NetworkOptimiser
from worldloom.agents.policy import Policy
from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.universe import ObservationLayout

_BASE_MEMBERS = {
    "optimiser": NetworkOptimiser,
    "generator": torch.Generator,
    "health": MeanMetrics,
    "graphs": CudaGraphCache,
    "reward_normaliser": RewardNormaliser,
}
"""The attributes that `Learner` makes and relies on, and whose names a subclass might take by mistake."""
_NUM_OBSERVATIONS = 64
_INPUT_TOLERANCE = 0.25
"""How far the network's mean input may be from the observation, in standard deviations. It allows for input noise."""
_MISSPELLING_SIMILARITY = 0.85
_ENCODER_MEMBERS = ("settings_type", "raw_inputs", "capturable")


def require_declared(learner_type: type[Learner]) -> None:
    """Raise WorldloomError if the learner, its settings or a loss term lacks a member, or has one of the wrong form."""
    if problem := next(_declaration_problems(learner_type), None):
        raise WorldloomError(f"the learner {learner_type.__name__} cannot be trained, as {problem}")


def misspelt_members(learner_type: type[Learner], encoder_type: object = None) -> list[str]:
    """Return a warning for each member of a plug-in's classes that is named nearly as one that Worldloom reads."""
    classes = [learner_type, learner_type.settings_type, *learner_type.loss_terms.values()]
    expected = {cls: {name for base in _built_in_bases(cls) for name in _members(base)} for cls in classes}
    if isinstance(encoder_type, type):
        expected[encoder_type] = set(_ENCODER_MEMBERS)
    settable = {field for section in learner_type.settings_type.sections.values() for field in section.model_fields}
    warnings = []
    for cls, names in expected.items():
        own = {name for base in cls.__mro__ if base not in _built_in_bases(cls) for name in _members(base)}
        for name in sorted(own - names - settable):
            if matches := difflib.get_close_matches(name, names - own, 1, _MISSPELLING_SIMILARITY):
                warnings.append(f"Worldloom does not use `{cls.__name__}.{name}`. Did you mean `{matches[0]}`?")
    return warnings


def _built_in_bases(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if base.__module__.startswith("worldloom.")]


def _members(cls: type) -> set[str]:
    return {name for name in (*vars(cls), *inspect.get_annotations(cls)) if not name.startswith("_")}


def _declaration_problems(learner_type: type[Learner]) -> Iterator[str]:
    if inspect.isabstract(learner_type):
        yield f"it does not define {', '.join(sorted(learner_type.__abstractmethods__))}"
    terms = learner_type.loss_terms
    if not isinstance(terms, Mapping):
        yield "its `loss_terms` is not a dict from the names of curves to subclasses of LossTerm"
    for name, term in terms.items():
        if not (isinstance(term, type) and issubclass(term, LossTerm)):
            yield f"the loss term {name} is not a subclass of LossTerm"
        if term.forward is LossTerm.forward:
            yield f"the loss term {name} has no method `forward`"
    for cls in (learner_type, learner_type.settings_type, *terms.values()):
        yield from _signature_problems(cls)


def _signature_problems(cls: type) -> Iterator[str]:
    """Describe each method that cannot take the arguments with which the one that it overrides is called."""
    built_in = {name: member for base in reversed(_built_in_bases(cls)) for name, member in vars(base).items()}
    for name, method in built_in.items():
        if inspect.isfunction(method) and inspect.isfunction(own := getattr(cls, name)) and own is not method:
            required = [each for each in inspect.signature(method).parameters.values() if each.default is each.empty]
            positional = [each.name for each in required if each.kind is each.POSITIONAL_OR_KEYWORD]
            keywords = [each.name for each in required if each.kind is each.KEYWORD_ONLY]
            try:
                inspect.signature(own, follow_wrapped=False).bind(*positional, **dict.fromkeys(keywords))
            except TypeError:
                yield f"`{cls.__name__}.{name}` must take ({', '.join(positional + keywords)})"


def require_saveable(learner_type: type[Learner], universe: Universe, settings: LearnerSettings) -> None:
    """Raise WorldloomError unless a saved policy would act as the learner does. The checks use a throwaway learner."""
    generator = torch.Generator().manual_seed(0)
    learner = learner_type(universe, settings, generator)
    for name, expected in _BASE_MEMBERS.items():
        if not isinstance(getattr(learner, name), expected):
            raise WorldloomError(
                f"the learner {learner_type.__name__} cannot be trained, as it replaces `self.{name}`, which "
                "`Learner` needs\nhint: give your own attribute another name"
            )
    learner.set_stage(universe, difficulty=universe.stage(1).difficulty, is_new=True)
    layout = universe.observation
    centre = np.clip(0, layout.low, layout.high)
    low, high = np.maximum(layout.low, centre - 3), np.minimum(layout.high, centre + 3)
    fractions = np.random.default_rng(0).random((_NUM_OBSERVATIONS, len(low)))
    observations = torch.tensor(low + fractions * (high - low), dtype=torch.float32)
    problem = (
        _layers_problem(learner.network)
        or _acting_problem(learner, observations, layout)
        or _outputs_problem(learner, observations, generator)
    )
    if problem:
        raise WorldloomError(
            f"the learner {learner_type.__name__} cannot be trained, as {problem}. A checkpoint holds only the shared "
            "network's weights, so `eval` and the exports would play another policy than the one that learned.\n"
            "hint: make a module of your own an encoder plug-in (an entry point in `worldloom.encoders`), and name it "
            "under `architecture.encoder` in brain.yaml"
        )


def _layers_problem(network: nn.Module) -> str | None:
    """Describe how the network's modules or weights differ from those that its spec builds, if they do."""
    if not isinstance(network, Network):
        return f"its network is a {type(network).__name__} of its own"
    reference = Network(network.spec)
    expected_modules = dict(reference.named_modules())
    for name, module in network.named_modules():
        if name.startswith("encoder.module"):
            continue  # A plug-in's layers may be of any make. What they compute is compared below.
        if (
            name not in expected_modules
            or getattr(module.forward, "__func__", None) is not type(expected_modules[name]).forward
        ):
            return f"{f'the layer {name} of ' if name else ''}its network has a forward pass of its own"
    shapes, expected_shapes = (
        {(name, tensor.shape) for name, tensor in one.state_dict().items()} for one in (network, reference)
    )
    if mismatched := shapes ^ expected_shapes:
        return f"the weights {min(mismatched)[0]} of its network are not those of its architecture"
    return None


def _acting_problem(learner: Learner, observations: Tensor, layout: ObservationLayout) -> str | None:
    """Describe how one `act` bypasses the shared network or changes its input, if it does.

    A learner that reads the worlds is skipped, as it can act only after `prepare_step`.
    """
    network, worlds, observation = learner.network, learner.settings.worlds, observations[0]
    std, mean = torch.std_mean(network.normaliser.select(observations), 0)
    network.normaliser.freeze_statistics(mean, std)  # Or the one test observation would become the mean.
    if learner.reads_worlds:
        return None
    accepted = network.preprocess(observation[None])
    if layout.usual is None and np.abs([layout.low, layout.high]).max() <= INPUT_CLIP:
        # A normaliser that is never updated leaves such inputs as they are, so a learner may pass it by.
        accepted = torch.cat([accepted, network.normaliser.select(observation[None])])
    thread, input_errors, foreign_modules = threading.get_ident(), list[float](), list[nn.Module]()

    def hook(module: nn.Module, arguments: tuple[Any, ...]) -> None:
        if threading.get_ident() != thread:
            return
        if isinstance(module, Network) and arguments:
            expected = accepted if module is network else module.preprocess(observation[None])
            input_errors.append((arguments[0].mean(0) - expected).abs().amax(1).min().item())
        elif module not in shared and any(True for _ in module.parameters()):
            foreign_modules.append(module)

    shared = set(network.modules())
    with register_module_forward_pre_hook(hook):
        learner.act(observation.repeat(worlds, 1), torch.ones(worlds, network.spec.num_actions, dtype=torch.bool))
    if input_errors and min(input_errors) > _INPUT_TOLERANCE:
        return "its `act` gives the network something other than the observation, as `network.preprocess` gives it"
    if foreign_modules and not input_errors:
        return f"its `act` goes by a {type(foreign_modules[0]).__name__} of its own, and not by the shared network"
    return None


@torch.no_grad()
def _outputs_problem(learner: Learner, observations: Tensor, generator: torch.Generator) -> str | None:
    """Describe how the policy differs from a saved and reloaded copy, if it does.

    The weights are randomised first, since small initial weights hide most differences.
    """
    for weights in learner.network.parameters():
        weights.normal_(std=max(1, weights[0].numel() if weights.ndim else 1) ** -0.5, generator=generator)
    policy = learner.policy()
    saved = Policy.from_state(policy.state())

    def outputs(network: Network) -> Tensor:
        logits = network(network.preprocess(observations), network.initial_recurrent_state(len(observations)))[0]
        return torch.cat([logits, network.action_head.to_world(logits[:, : network.spec.num_actions])], 1)

    if not torch.allclose(outputs(learner.network), outputs(saved.network), atol=1e-5):
        return "its network computes something other than its architecture does"
    policy.simulations = saved.simulations = 0
    if not np.allclose(policy.act(observations), saved.act(observations), atol=1e-5):
        return "its `policy` acts in a way of its own"
    return None
