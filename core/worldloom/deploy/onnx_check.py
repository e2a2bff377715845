"""Verify an ONNX model: run it in its universe with onnxruntime, and compare every action with torch's."""

import os
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from worldloom.agents import choices
from worldloom.agents.networks import Network
from worldloom.deploy.trained import Trained
from worldloom.errors import WorldloomError
from worldloom.worlds import open_world

_WORLDS, _STEPS = 16, 24
_MOST_INPUTS = 2**21
"""The most numbers in one batch of observations."""
_TOLERANCE = 1e-4
"""The relative tolerance. The two runtimes round differently, but by far less than this."""

Feed = dict[str, NDArray[Any]]


def open_session(model: bytes) -> Any:
    """Open an onnxruntime session on one thread, as a policy's few multiplications gain nothing from more."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its makers
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def check(model: bytes, trained: Trained) -> None:
    """Raise WorldloomError unless the model acts as the network does, under real, random and all-False masks."""
    network, session, random = trained.network, open_session(model), np.random.default_rng(0)
    world = open_world(trained.universe, max(1, min(_WORLDS, _MOST_INPUTS // network.blueprint.observation_size)))
    blank = network.blank_memory(world.count)
    memory = {} if blank is None else {"memory": blank.numpy()}
    for step in range(1, _STEPS + 1):
        shape = world.action_masks.shape
        for masks in (np.zeros(shape, bool), random.random(shape) < 0.5, world.action_masks):
            feed = {"observation": world.observations, "action_mask": masks} | memory
            feed = {name: np.array(array, order="C") for name, array in feed.items()}
            action, *remembered = session.run(None, feed)
            if difference := _difference(network, feed, action, *remembered):
                raise WorldloomError(
                    f"the ONNX model does not act as the policy does, so it was not written: at step {step} of the "
                    f"check, {difference}. Exporting as safetensors keeps the policy exactly."
                )
        memory = dict(zip(memory, remembered, strict=True))
        outcome = world.step(action)
        world.reset(outcome.terminated | outcome.truncated)


@torch.no_grad()
def _difference(network: Network, feed: Feed, action: NDArray[Any], memory: NDArray[Any] | None = None) -> str | None:
    """Describe how the ONNX outputs differ from torch's for one step, if they do.

    Both start each step from the same recurrent state, so that rounding errors do not add up.
    """
    given = {name: torch.from_numpy(array) for name, array in feed.items()}
    outputs, expected_memory = network(network.prepare(given["observation"]), given.get("memory"))
    scores = outputs[:, : network.blueprint.actions]
    slack = _TOLERANCE * (scores.abs().amax(1, keepdim=True) + 0.1)
    if memory is not None and not np.allclose(memory, expected_memory.numpy(), 10 * _TOLERANCE, 10 * _TOLERANCE):
        return "it remembers something else"
    if network.gaussian_head:
        gaps = (torch.from_numpy(action) - network.gaussian_head(scores)).abs()
        slack = slack * network.gaussian_head.radius + _TOLERANCE * network.gaussian_head.centre.abs()
    else:
        allowed = choices.masked(scores, choices.never_empty(given["action_mask"]))
        gaps = allowed.amax(1, keepdim=True) - allowed.gather(1, torch.from_numpy(action)[:, None])
    return None if (gaps <= slack).all() else "it takes another action"
