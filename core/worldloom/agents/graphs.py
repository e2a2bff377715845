"""Replay a learner's work as CUDA graphs, so that a GPU does not wait for Python to launch each small operation.

A graph repeats the operations that a function launched once, on the same addresses. So such a function must:

- change tensors in place, and rebind no attribute;
- never read a tensor's value on the host, nor make a tensor from host data;
- get every Python number that changes between calls from `scalar` or `index`, and count with `on_host`;
- branch only on its arguments, on `variant`, and on what stays fixed until `Graphs.clear`.

On other devices the function is simply called, and `scalar` and `index` give plain numbers.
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

_Result = TypeVar("_Result")

_PLAIN_CALLS = 2
"""Before a capture. The first lets libraries set themselves up, and work that is done once is not worth a graph."""
_MOST_GRAPHS = 128
"""Bounds the memory of a learner whose arguments keep lying at new addresses."""
_MOST_LIVE_NUMBERS = 32
"""Of each type, in one graph."""
_ONE_CAPTURE_AT_A_TIME = threading.Lock()


class Backend(Protocol):
    def capture(self, work: Callable[[], _Result], pool: Hashable) -> tuple[Callable[[], None], _Result]:
        """What repeats the operations that `work` launches, none of which has run yet, and what `work` returned.

        Graphs of one `pool` may share the memory of their intermediate results.
        """


@dataclass
class _Graph:
    replay: Callable[[], None] = lambda: None
    result: Any = None
    host_calls: list[Callable[[], object]] = field(default_factory=list)


@dataclass
class _LiveNumber:
    """A number on the device that follows one on the host."""

    tensor: Tensor
    read: Callable[[], float]
    value: float | None = None

    def __call__(self) -> None:
        if (value := self.read()) != self.value:
            self.tensor.fill_(value)
            self.value = value


class _Capture(threading.local):
    graph: _Graph | None = None
    is_within_a_run = False
    spare: dict[torch.dtype, list[Tensor]]


_capture = _Capture()


def is_capturing() -> bool:
    return _capture.graph is not None


def on_host(call: Callable[[], object]) -> None:
    """Call it now or, within a graph, before each replay. Calls and numbers keep the order in which they were asked."""
    if _capture.graph is None:
        call()
    else:
        _capture.graph.host_calls.append(call)


def scalar(read: Callable[[], float]) -> Any:
    """`read()` as a float or, within a graph, as a tensor with no axes that is renewed before each replay."""
    return read() if _capture.graph is None else _live(read, torch.float32)[0]


def index(read: Callable[[], int]) -> Any:
    """The same for a whole number. Its tensor has the shape [1], since indexing by one with no axes waits for it."""
    return read() if _capture.graph is None else _live(read, torch.int64)


def _live(read: Callable[[], float], dtype: torch.dtype) -> Tensor:
    number = _LiveNumber(_capture.spare[dtype].pop(), read)
    on_host(number)
    return number.tensor


class Graphs:
    """The graphs of one owner, who uses them from one thread at a time."""

    def __init__(self, device: torch.device, generator: torch.Generator | None = None, *, enabled: bool = True) -> None:
        """The functions draw random numbers only from `generator`."""
        self._device, self._generator = device, generator
        self._is_enabled = enabled
        self._notices: list[str] = []
        self.clear()

    def __len__(self) -> int:
        return len(self._graphs)

    def clear(self) -> None:
        """Forget the graphs, because something that they took as fixed has changed."""
        self._backend = backend_for(self._device, self._generator) if self._is_enabled else None
        self._graphs: dict[Hashable, _Graph] = {}
        self._plain_calls: Counter[Hashable] = Counter()

    def take_notices(self) -> list[str]:
        """Why a capture failed, if one did. Everything is launched plainly from then on."""
        notices, self._notices = self._notices, []
        return notices

    def run(self, function: Callable[..., _Result], *arguments: Any, variant: Hashable = None) -> _Result:
        """`function(*arguments)`. The tensors that it returns are valid until it next runs.

        There is a graph for each `variant`, and for each value of the arguments, in which tensors count by address.
        A run within another becomes part of that one's graph, whose variant must cover it.
        """
        if self._backend is None or _capture.is_within_a_run:
            return function(*arguments)
        key = function.__qualname__, variant, *map(_identity, arguments)
        if (graph := self._graphs.get(key)) is None:
            with _running():
                if (graph := self._capture_if_due(key, lambda: function(*arguments))) is None:
                    return function(*arguments)
        for call in graph.host_calls:
            call()
        graph.replay()
        return graph.result

    def _capture_if_due(self, key: tuple[Hashable, ...], work: Callable[[], object]) -> _Graph | None:
        if len(self._graphs) >= _MOST_GRAPHS or len(self._plain_calls) >= 8 * _MOST_GRAPHS:
            return None
        on_this_thread = key, threading.get_ident()  # cuBLAS and cuDNN set themselves up for each thread
        self._plain_calls[on_this_thread] += 1
        if self._plain_calls[on_this_thread] <= _PLAIN_CALLS:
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
            self._notices.append(f"Training is slower than it could be, as {key[0]} cannot be a CUDA graph: {cause}")
            self._is_enabled = False
            self.clear()
            return None
        self._graphs[key] = graph
        return graph


def _identity(argument: Any) -> Hashable:
    if isinstance(argument, Tensor):
        return argument.data_ptr(), argument.shape, argument.stride(), argument.dtype
    return tuple(map(_identity, argument)) if isinstance(argument, tuple) else argument


@contextmanager
def _running() -> Iterator[None]:
    """Matrix products may round their factors to TF32. That setting is the whole process's, so it is put back."""
    products = torch.backends.cuda.matmul
    usual, products.fp32_precision, _capture.is_within_a_run = products.fp32_precision, "tf32", True
    try:
        yield
    finally:
        products.fp32_precision, _capture.is_within_a_run = usual, False


@contextmanager
def _capturing(graph: _Graph, device: torch.device) -> Iterator[None]:
    """Live numbers are made beforehand: a graph would reuse memory that it allocated itself, and overwrite them."""
    with _ONE_CAPTURE_AT_A_TIME, torch.inference_mode(False):
        _capture.graph = graph
        _capture.spare = {
            dtype: list(torch.zeros(_MOST_LIVE_NUMBERS, 4, dtype=dtype, device=device)[:, :1].unbind())
            for dtype in (torch.float32, torch.int64)
        }
        try:
            yield
        finally:
            _capture.graph = None


def backend_for(device: torch.device, generator: torch.Generator | None) -> Backend | None:
    return _Cuda(device, generator) if device.type == "cuda" else None


class _Cuda:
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
        """`torch.cuda.graph` would also wait for the device, and empty the allocator's cache each time."""
        graph, usual = torch.cuda.CUDAGraph(), torch.cuda.current_stream(self._stream.device)
        if self._generator is not None:
            graph.register_generator_state(self._generator)
        self._stream.wait_stream(usual)
        with torch.cuda.stream(self._stream), _no_garbage_collection():
            graph.capture_begin(pool, capture_error_mode="thread_local")
            try:
                result = work()
            except BaseException:
                with suppress(RuntimeError):
                    graph.capture_end()
                raise
            graph.capture_end()
        usual.wait_stream(self._stream)
        return graph, result


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Freeing an old graph in the middle of a capture would spoil it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
