"""CUDA graphs as a GPU replays them, on the CPU.

A capture notes each of torch's operations with its very tensors and numbers, and a replay does just those again.
So a number or a tensor that a function wrongly takes as fixed goes stale here too, and what a real capture refuses
is refused.
"""

from contextlib import contextmanager

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode
from torch.utils._pytree import tree_leaves

from worldloom.agents import cuda_graphs

aten = torch.ops.aten
WAITS_FOR_THE_DEVICE = {aten._local_scalar_dense, aten.item, aten.is_nonzero, aten.nonzero, aten.masked_select}
TAKES_INDICES = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}


class Recording(TorchDispatchMode):
    """Its operations must really run, to give results of the right shapes. `undo` takes their effects back."""

    def __init__(self):
        super().__init__()
        self.operations, self.overwritten = [], []

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        keywords, name = keywords or {}, operation.overloadpacket
        with self:
            if (result := operation.decompose(*arguments, **keywords)) is not NotImplemented:
                return result
        by_mask = name in TAKES_INDICES and any(at is not None and at.dtype == torch.bool for at in arguments[1])
        if name in WAITS_FOR_THE_DEVICE or by_mask:
            raise RuntimeError(f"{operation} would wait for the device")
        if name is aten.lift_fresh:
            raise RuntimeError("a tensor is made from the host's data")
        given = dict(zip((each.name for each in operation._schema.arguments), arguments, strict=False)) | keywords
        for each in operation._schema.arguments:
            if each.alias_info and each.alias_info.is_write:
                written = [leaf for leaf in tree_leaves(given.get(each.name)) if leaf is not None]
                self.overwritten += [(tensor, tensor.clone()) for tensor in written]
        result = operation(*arguments, **keywords)
        if not operation.is_view and torch.Tag.inplace_view not in operation.tags:
            self.operations.append((operation, arguments, keywords, result))
        return result

    @torch.inference_mode()
    def undo(self):
        while self.overwritten:
            tensor, before = self.overwritten.pop()
            tensor.copy_(before)

    @torch.inference_mode()
    def replay(self):
        for operation, arguments, keywords, result in self.operations:
            anew = operation(*arguments, **keywords)
            for kept, fresh in zip(tree_leaves(result), tree_leaves(anew), strict=True):
                if kept is not fresh and kept is not None:
                    kept.copy_(fresh)


def captured_too(launch):
    """A kernel of our own, as a capture sees it: noted, and not run."""

    def launch_or_record(*arguments):
        if recording := _get_current_dispatch_mode():
            recording.operations.append((launch, arguments, {}, None))
        else:
            launch(*arguments)

    return launch_or_record


class SimulatedBackend:
    def __init__(self, generator, replays):
        self.generator, self.replays = generator or torch.Generator(), replays

    def capture(self, work, pool):
        recording, stream = Recording(), self.generator.get_state()
        try:
            with recording:
                result = work()
        finally:
            recording.undo()
            self.generator.set_state(stream)

        def replay():
            self.replays.append(pool)
            recording.replay()

        return replay, result


@contextmanager
def simulated_graphs():
    """Learners that are made meanwhile use graphs. Yields a list that gets the function's name at each replay."""
    replays, live = [], cuda_graphs._graph_input

    def live_from_the_start(read, dtype):
        """A real capture computes nothing, so its numbers do not matter. Here 0 could be a divisor."""
        tensor = live(read, dtype)
        tensor.numpy()[:] = read() if dtype == torch.int64 else 0.5
        return tensor

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cuda_graphs, "backend_for", lambda device, generator: SimulatedBackend(generator, replays))
        patch.setattr(cuda_graphs, "_graph_input", live_from_the_start)
        yield replays
