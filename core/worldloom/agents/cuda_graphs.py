"""Replay a learner's work as CUDA graphs, so that a GPU does not wait for Python to launch each small operation.

A graph repeats the operations that a function launched once, on the same addresses. So such a function must:

- change tensors in place, and rebind no attribute;
- never read a tensor's value on the host, nor make a tensor from host data;
- get every Python number that changes between calls from `graph_scalar` or `graph_index`;
- update counters and other Python state through `on_host` or `increment_on_host`;
- branch only on its arguments, on `variant`, and on what stays fixed until `CudaGraphCache.clear`.

On other devices the function is simply called, and `graph_scalar` and `graph_index` return plain numbers.
"""

import gc
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import torch
from torch import Tensor

from worldloom.notices import Notifier

_Result = TypeVar("_Result")

_WARMUP_CALLS = 2
"""Eager calls before a capture. The first lets libraries initialise, and work that runs once is not worth a graph."""
_MAX_GRAPHS = 128
"""Bounds the memory of a learner whose arguments keep moving to new addresses."""
_MAX_GRAPH_INPUTS = 32
"""The most uses of `graph_scalar`, and of `graph_index`, in one graph."""
_CAPTURE_LOCK = threading.Lock()


class GraphBackend(Protocol):
    """A way to capture graphs: CUDA's own, or a simulation of it in tests."""

    def capture(self, work: Callable[[], _Result], pool: Hashable) -> tuple[Callable[[], None], _Result]:
        """Record the operations that `work` launches without running them. Return a replay function and its result.

        Graphs of one `pool` may share the memory of their intermediate results.
        """


@dataclass
class _Graph:
    replay: Callable[[], None] = lambda: None
    result: Any = None
    host_calls: list[Callable[[], object]] = field(default_factory=list)


@dataclass
class _GraphInput:
    """A device tensor that is refreshed from a host number before each replay."""

    tensor: Tensor
    read: Callable[[], float]
    value: float | None = None

    def __call__(self) -> None:
        if (value := self.read()) != self.value:
            self.tensor.fill_(value)
            self.value = value


class _CaptureState(threading.local):
    graph: _Graph | None = None
    is_running = False
    free_inputs: dict[torch.dtype, list[Tensor]]


_capture = _CaptureState()


def is_capturing() -> bool:
    return _capture.graph is not None


def on_host(call: Callable[[], object]) -> None:
    """Run `call` now or, during a capture, before each replay, in order with the graph's other calls and inputs."""
    if _capture.graph is None:
        call()
    else:
        _capture.graph.host_calls.append(call)


def increment_on_host(owner: object, attribute: str, amount: float = 1) -> None:
    """Add to a number that is an attribute of `owner`, through `on_host`."""
    on_host(lambda: setattr(owner, attribute, getattr(owner, attribute) + amount))


def graph_scalar(read: Callable[[], float]) -> Any:
    """Return `read()` or, during a capture, a 0-dimensional tensor that is refreshed from it before each replay."""
    return read() if _capture.graph is None else _graph_input(read, torch.float32)[0]


def graph_index(read: Callable[[], int]) -> Any:
    """Like `graph_scalar`, for an integer. The tensor has shape [1], as indexing by a 0-dimensional one would sync."""
    return read() if _capture.graph is None else _graph_input(read, torch.int64)


def _graph_input(read: Callable[[], float], dtype: torch.dtype) -> Tensor:
    graph_input = _GraphInput(_capture.free_inputs[dtype].pop(), read)
    on_host(graph_input)
    return graph_input.tensor


class CudaGraphCache(Notifier):
    """Captures functions as CUDA graphs and replays them. It has one owner, who uses it from one thread at a time.

    If a capture fails, a notice says why, and everything runs eagerly from then on.
    """

    def __init__(self, device: torch.device, generator: torch.Generator | None = None, *, enabled: bool = True) -> None:
        """The captured functions may draw random numbers only from `generator`."""
        self._device, self._generator = device, generator
        self._is_enabled = enabled
        self.clear()

    def __len__(self) -> int:
        return len(self._graphs)

    def clear(self) -> None:
        """Drop all graphs. Call this when something that they took as fixed has changed."""
        self._backend = backend_for(self._device, self._generator) if self._is_enabled else None
        self._graphs: dict[Hashable, _Graph] = {}
        self._eager_calls: Counter[Hashable] = Counter()

    def run(self, function: Callable[..., _Result], *arguments: Any, variant: Hashable = None) -> _Result:
        """Return `function(*arguments)`, by replaying a graph if possible. The result is valid until it next runs.

        There is a graph for each `variant`, and for each value of the arguments, in which tensors compare by address. A
        nested run becomes part of the outer graph, whose variant must cover it.
        """
        if self._backend is None or _capture.is_running:
            return function(*arguments)
        key = function.__qualname__, variant, *map(_argument_key, arguments)
        if (graph := self._graphs.get(key)) is None:
            with _running():
                if (graph := self._capture_if_due(key, lambda: function(*arguments))) is None:
                    return function(*arguments)
        for call in graph.host_calls:
            call()
        graph.replay()
        return graph.result

    def _capture_if_due(self, key: tuple[Hashable, ...], work: Callable[[], object]) -> _Graph | None:
        if len(self._graphs) >= _MAX_GRAPHS or len(self._eager_calls) >= 8 * _MAX_GRAPHS:
            return None
        thread_key = key, threading.get_ident()  # cuBLAS and cuDNN set themselves up for each thread
        self._eager_calls[thread_key] += 1
        if self._eager_calls[thread_key] <= _WARMUP_CALLS:
            return None
        assert self._backend is not None
        graph = _Graph()
        try:
            with _capturing(graph, self._device):
                graph.replay, graph.result = self._backend.capture(work, pool=key[0])
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            self.notify(f"Training is slower than it could be, as {key[0]} cannot be a CUDA graph: {cause}")
            self._is_enabled = False
            self.clear()
            return None
        self._graphs[key] = graph
        return graph


def _argument_key(argument: Any) -> Hashable:
    if isinstance(argument, Tensor):
        return argument.data_ptr(), argument.shape, argument.stride(), argument.dtype
    return tuple(map(_argument_key, argument)) if isinstance(argument, tuple) else argument


@contextmanager
def _running() -> Iterator[None]:
    """Mark a run as in progress, and allow TF32 matrix products. That setting is process-wide, so it is restored."""
    matmul = torch.backends.cuda.matmul
    previous, matmul.fp32_precision, _capture.is_running = matmul.fp32_precision, "tf32", True
    try:
        yield
    finally:
        matmul.fp32_precision, _capture.is_running = previous, False


@contextmanager
def _capturing(graph: _Graph, device: torch.device) -> Iterator[None]:
    """Make `graph` the one being captured.

    Its input tensors are allocated beforehand: a graph reuses memory that it allocated itself, and would overwrite
    them.
    """
    with _CAPTURE_LOCK, torch.inference_mode(False):
        _capture.graph = graph
        _capture.free_inputs = {
            dtype: list(torch.zeros(_MAX_GRAPH_INPUTS, 4, dtype=dtype, device=device)[:, :1].unbind())
            for dtype in (torch.float32, torch.int64)
        }
        try:
            yield
        finally:
            _capture.graph = None


def backend_for(device: torch.device, generator: torch.Generator | None) -> GraphBackend | None:
    return _CudaBackend(device, generator) if device.type == "cuda" else None


class _CudaBackend:
    def __init__(self, device: torch.device, generator: torch.Generator | None) -> None:
        self._generator, self._stream = generator, torch.cuda.Stream(device)
        self._pools: dict[Hashable, Any] = {}

    def capture(self, work: Callable[[], _Result], pool: Hashable) -> tuple[Callable[[], None], _Result]:
        if not self._pools:
            torch.cuda.empty_cache()  # Only this frees the memory of graphs that were dropped.
        try:
            graph, result = self._record(work, self._pools.get(pool))
        except RuntimeError:
            # A failed capture leaves torch's generators unusable until another has succeeded.
            self._stream = torch.cuda.Stream(self._stream.device)
            self._record(lambda: torch.zeros(1, device=self._stream.device), None)
            raise
        self._pools[pool] = graph.pool()
        return graph.replay, result

    def _record(self, work: Callable[[], _Result], pool: Any) -> tuple[torch.cuda.CUDAGraph, _Result]:
        """Capture `work`. This avoids `torch.cuda.graph`, which syncs and empties the allocator's cache each time."""
        graph, main_stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream(self._stream.device)
        if self._generator is not None:
            graph.register_generator_state(self._generator)
        self._stream.wait_stream(main_stream)
        with torch.cuda.stream(self._stream), _no_garbage_collection():
            graph.capture_begin(pool, capture_error_mode="thread_local")
            try:
                result = work()
            except BaseException:
                with suppress(RuntimeError):
                    graph.capture_end()
                raise
            graph.capture_end()
        main_stream.wait_stream(self._stream)
        return graph, result


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector, since freeing an old graph during a capture would invalidate the capture."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
