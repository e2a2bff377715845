"""A benchmark of inference latency: one decision through `Policy.act`, through onnxruntime and as C."""

import ctypes
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from worldloom import WorldloomError
from worldloom.agents import Policy
from worldloom.agents.networks import Network
from worldloom.deploy import Trained, export_policy
from worldloom.deploy.files import onnx_bytes
from worldloom.universe import Universe, load
from worldloom.universe.schema.brain import Architecture, Feedforward
from worldloom.worlds import World, open_world
from worldloom_studio.bench.figures import Figure, Figures, Unfit
from worldloom_studio.bench.training import scratch_trainer

_DECISIONS = 1000
_FEED_FORWARD = Architecture(feedforward=Feedforward(hidden_layers=[256, 128]))

Decider = Iterator[Callable[[], object]]
"""The body of a context manager that gives a function, which makes one decision on the world's current observation."""


def latency(pack: str) -> Figures:
    """Time the pack's own network and one of the other architecture. Both are untrained, which makes no difference."""
    universe, obstacles = load(pack), dict[str, None]()
    for title, network in _networks(universe):
        ways = {"Policy.act": _in_torch, "onnxruntime": _in_onnxruntime}
        ways |= {"C": _in_c} if _kind(network) == "feed-forward" else {}
        for way, decider in ways.items():
            world = open_world(universe)
            try:
                with decider(Trained(network, universe, "none", 0), world) as decide:
                    yield Figure(f"{way}: {title}", _median_milliseconds(decide), "ms", at_most=1)
            except WorldloomError as error:
                obstacles[str(error)] = None
    if obstacles:
        raise Unfit("; ".join(obstacles))


def _networks(universe: Universe) -> Iterator[tuple[str, Network]]:
    with scratch_trainer(universe, None, seed=0) as trainer:
        own = trainer.policy().network
    yield f"its own, {_kind(own)}", own
    architecture = _FEED_FORWARD if own.lstm else Architecture(type="recurrent")
    other = Network.untrained(universe, architecture, torch.Generator(), critic=True).frozen_copy()
    yield _kind(other), other


def _kind(network: Network) -> str:
    if network.blueprint.architecture.type == "residual":
        return "residual"
    convolves = any(sense.image for sense in network.blueprint.input_groups)
    return "recurrent, convolutional" if convolves else "recurrent" if network.lstm else "feed-forward"


def _median_milliseconds(decide: Callable[[], object]) -> float:
    spent = []
    for _ in range(_DECISIONS):
        began = time.perf_counter()
        decide()
        spent.append(time.perf_counter() - began)
    return 1000 * statistics.median(spent)


@contextmanager
def _in_torch(trained: Trained, world: World) -> Decider:
    policy = Policy(trained.network)
    policy.simulations = 0  # The other two backends have no search, and `bench search` times that.
    yield lambda: policy.act(world.observations, world.action_masks)


@contextmanager
def _in_onnxruntime(trained: Trained, world: World) -> Decider:
    model = onnx_bytes(trained)
    from worldloom.deploy.onnx_check import open_session

    session = open_session(model)
    feed = {"observation": np.array(world.observations), "action_mask": np.array(world.action_masks)}
    if (memory := trained.network.blank_memory(1)) is not None:
        feed["memory"] = memory.numpy()
    yield lambda: feed.update(zip(["memory"], session.run(None, feed)[1:], strict=False))


@contextmanager
def _in_c(trained: Trained, world: World) -> Decider:
    if not (compiler := shutil.which("cc")):
        raise Unfit("timing C needs a compiler called cc")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        source, library = Path(folder, "policy.c"), Path(folder, "policy.so")
        export_policy(trained, source)
        command = [compiler, "-std=c99", "-O2", "-shared", "-fPIC", str(source), "-o", str(library), "-lm"]
        if (compiled := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise Unfit(f"cc could not build a library: {compiled.stderr.strip()[-200:]}")
        act, observation = ctypes.CDLL(str(library)).policy_act, np.array(world.observations)
        mask_or_action = np.array(world.action_masks, np.float32 if trained.network.gaussian_head else np.uint8)
        arguments = [array.ctypes.data_as(ctypes.c_void_p) for array in (observation, mask_or_action)]
        yield lambda: act(*arguments)
