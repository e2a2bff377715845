"""Saving and restoring the parts of a learner.

A state is a tree of dicts whose leaves are tensors or JSON values. It shares memory with the part that gave it,
so it must be stored before that part works again.
"""

import zlib
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

State = dict[str, Any]


class Stateful:
    """Something that names, in `saved`, each attribute that its future depends on."""

    saved: ClassVar[tuple[str, ...]]

    def state(self) -> State:
        return {name: _state_of(getattr(self, name)) for name in self.saved}

    def restore(self, state: State) -> None:
        for name in self.saved:
            match part := getattr(self, name):
                case Stateful():
                    part.restore(state[name])
                case nn.Module():
                    part.load_state_dict(state[name])
                case torch.Generator():
                    _restore_stream(part, state[name])
                case Tensor():
                    part.copy_(state[name])
                case np.ndarray():
                    part[...] = state[name].numpy()
                case _:
                    setattr(self, name, state[name])


def _restore_stream(generator: torch.Generator, state: Tensor) -> None:
    """Each kind of device has its own kind of stream, so a state from another can only seed this one."""
    if state.shape == generator.get_state().shape:
        generator.set_state(state)
    else:
        generator.manual_seed(zlib.crc32(state.numpy().tobytes()))


def _state_of(part: Any) -> Any:
    match part:
        case Stateful():
            return part.state()
        case nn.Module():
            return dict(part.state_dict())
        case torch.Generator():
            return part.get_state()
        case np.ndarray():
            return torch.from_numpy(part)
        case _:
            return part


def to_arrays(state: State) -> State:
    """The same tree with numpy arrays for tensors, which is how a checkpoint stores it."""
    return _convert(state, Tensor, lambda tensor: tensor.numpy(force=True))


def to_tensors(state: State) -> State:
    return _convert(state, np.ndarray, torch.from_numpy)


def _convert(tree: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    if isinstance(tree, dict):
        return {key: _convert(value, kind, change) for key, value in tree.items()}
    return change(tree) if isinstance(tree, kind) else tree
