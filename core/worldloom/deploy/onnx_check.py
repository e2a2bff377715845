"""Verify an ONNX model: run it in its universe with onnxruntime, and compare every action with torch's."""

import os
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from worldloom.agents.networks import action_selection
from worldloom.agents.networks.network import Network
from worldloom.deploy.onnx_encoder import TRACING_HINT
from worldloom.deploy.trained import Trained
from worldloom.errors import WorldloomError
from worldloom.worlds import open_world

_WORLDS, _STEPS = 16, 24
_MAX_BATCH_INPUTS = 2**21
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
    options.log_severity_level = 4  # An error is raised as well as logged.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def check_onnx_model(model: bytes, trained: Trained) -> None:
    """Raise WorldloomError unless the model acts as the network does, under real, random and all-False masks."""
    try:
        mismatch = _first_mismatch(open_session(model), trained)
    except Exception as error:
        if not type(error).__module__.startswith("onnxruntime"):  # Its errors have no base class of their own.
            raise
        mismatch = f"onnxruntime cannot run it ({str(error).strip()[-200:]})"
    if mismatch:
        raise WorldloomError(
            f"the ONNX model does not act as the policy does, so it was not written: {mismatch}. Exporting as "
            "safetensors keeps the policy exactly." + (f"\nhint: {TRACING_HINT}" if trained.network.encoder else "")
        )


def _first_mismatch(session: Any, trained: Trained) -> str | None:
    """Play a few steps, and describe the first at which the outputs differ. Each is also tried on a batch of one."""
    network, rng = trained.network, np.random.default_rng(0)
    world = open_world(trained.universe, max(1, min(_WORLDS, _MAX_BATCH_INPUTS // network.spec.observation_size)))
    initial_state = network.initial_recurrent_state(world.count)
    state_feed = {} if initial_state is None else {"memory": initial_state.numpy()}
    for step in range(1, _STEPS + 1):
        shape = world.action_masks.shape
        for masks in (world.action_masks[:1], np.zeros(shape, bool), rng.random(shape) < 0.5, world.action_masks):
            feed = {"observation": world.observations, "action_mask": masks} | state_feed
            feed = {name: np.array(array[: len(masks)], order="C") for name, array in feed.items()}
            action, *next_states = session.run(None, feed)
            if mismatch := _find_mismatch(network, feed, action, *next_states):
                return f"at step {step} of the check, {mismatch}"
        state_feed = dict(zip(state_feed, next_states, strict=True))
        outcome = world.step(action)
        world.reset(outcome.terminated | outcome.truncated)
    return None


@torch.no_grad()
def _find_mismatch(
    network: Network, feed: Feed, action: NDArray[Any], next_state: NDArray[Any] | None = None
) -> str | None:
    """Describe how the ONNX outputs differ from torch's for one step, if they do.

    Both start each step from the same recurrent state, so that rounding errors do not add up.
    """
    tensors = {name: torch.from_numpy(array) for name, array in feed.items()}
    outputs, expected_state = network(network.preprocess(tensors["observation"]), tensors.get("memory"))
    logits = outputs[:, : network.spec.num_actions]
    tolerance = _TOLERANCE * (logits.abs().amax(1, keepdim=True) + 0.1)
    if next_state is not None and not np.allclose(next_state, expected_state.numpy(), 10 * _TOLERANCE, 10 * _TOLERANCE):
        return "it remembers something else"
    if network.gaussian_head:
        errors = (torch.from_numpy(action) - network.gaussian_head.to_world(logits)).abs()
        tolerance = tolerance * network.gaussian_head.radius + _TOLERANCE * network.gaussian_head.centre.abs()
    else:
        head, action_mask = network.action_head, tensors["action_mask"]
        differences = head.encode(head.greedy(logits, feed["action_mask"])) - head.encode(torch.from_numpy(action))
        errors = (differences * action_selection.mask_logits(logits, head.effective_mask(action_mask))).sum(1, True)
    return None if (errors <= tolerance).all() else "it takes another action"
