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
from worldloom.agents.networks.network import Network
from worldloom.deploy import Trained, export_policy
from worldloom.deploy.export import onnx_bytes
from worldloom.universe import Universe, load
from worldloom.universe.schema.brain import Architecture, Feedforward
from worldloom.worlds import World, open_world
from worldloom_studio.bench.scratch_runs import scratch_trainer
from worldloom_studio.models.benchmark.measurement import BenchmarkSkipped, Measurement, Measurements

_DECISIONS = 1000
_FEED_FORWARD = Architecture(feedforward=Feedforward(hidden_layers=[256, 128]))

_DecideContext = Iterator[Callable[[], object]]
"""The body of a context manager that gives a function, which makes one decision on the world's current observation."""


def latency(pack: str) -> Measurements:
    """Time the pack's own network and one of the other architecture. Both are untrained, which makes no difference."""
    universe, skip_reasons = load(pack), dict[str, None]()
    for title, network in _networks(universe):
        backends = {"Policy.act": _torch_backend, "onnxruntime": _onnxruntime_backend}
        backends |= {"C": _c_backend} if _architecture_name(network) == "feed-forward" else {}
        for backend_name, backend in backends.items():
            world = open_world(universe)
            try:
                with backend(Trained(network, universe, "none", 0), world) as decide:
                    yield Measurement(f"{backend_name}: {title}", _median_milliseconds(decide), "ms", at_most=1)
            except WorldloomError as error:
                skip_reasons[str(error)] = None
    if skip_reasons:
        raise BenchmarkSkipped("; ".join(skip_reasons))


def _networks(universe: Universe) -> Iterator[tuple[str, Network]]:
    with scratch_trainer(universe, None, seed=0) as trainer:
        own = trainer.policy().network
    yield f"its own, {_architecture_name(own)}", own
    architecture = _FEED_FORWARD if own.lstm else Architecture(type="recurrent")
    other = Network.untrained(universe, architecture, torch.Generator(), critic=True).frozen_copy()
    yield _architecture_name(other), other


def _architecture_name(network: Network) -> str:
    if network.spec.architecture.type == "residual":
        return "residual"
    convolves = any(group.image for group in network.spec.input_groups)
    return "recurrent, convolutional" if convolves else "recurrent" if network.lstm else "feed-forward"


def _median_milliseconds(decide: Callable[[], object]) -> float:
    durations = []
    for _ in range(_DECISIONS):
        start = time.perf_counter()
        decide()
        durations.append(time.perf_counter() - start)
    return 1000 * statistics.median(durations)


@contextmanager
def _torch_backend(trained: Trained, world: World) -> _DecideContext:
    policy = Policy(trained.network)
    policy.simulations = 0  # The other two backends have no search, and `bench search` times that.
    yield lambda: policy.act(world.observations, world.action_masks)


@contextmanager
def _onnxruntime_backend(trained: Trained, world: World) -> _DecideContext:
    model = onnx_bytes(trained)
    from worldloom.deploy.onnx_check import open_session

    session = open_session(model)
    feed = {"observation": np.array(world.observations), "action_mask": np.array(world.action_masks)}
    if (recurrent_state := trained.network.initial_recurrent_state(1)) is not None:
        feed["memory"] = recurrent_state.numpy()
    yield lambda: feed.update(zip(["memory"], session.run(None, feed)[1:], strict=False))


@contextmanager
def _c_backend(trained: Trained, world: World) -> _DecideContext:
    if not (compiler := shutil.which("cc")):
        raise BenchmarkSkipped("timing C needs a compiler called cc")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        source, library = Path(folder, "policy.c"), Path(folder, "policy.so")
        export_policy(trained, source)
        command = [compiler, "-std=c99", "-O2", "-shared", "-fPIC", str(source), "-o", str(library), "-lm"]
        if (compiled := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise BenchmarkSkipped(f"cc could not build a library: {compiled.stderr.strip()[-200:]}")
        act, observation = ctypes.CDLL(str(library)).policy_act, np.array(world.observations)
        spec = trained.universe.action_spec
        mask = [np.array(world.action_masks, np.uint8)] if spec.choices else []
        action = [spec.zeros(world.count)] if spec.shape else []
        arguments = [np.asarray(array).ctypes.data_as(ctypes.c_void_p) for array in (observation, *mask, *action)]
        yield lambda: act(*arguments)
