"""Save and restore the parts of a learner, for checkpoints.

A state is a tree of dicts whose leaves are tensors or JSON values. It shares memory with the object that returned it,
so it must be stored before that object is used again.
"""

import zlib
from collections.abc import Callable, Collection
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

State = dict[str, Any]


class Stateful:
    """An object that names, in `saved`, each attribute that a checkpoint must hold.

    A class gives `saved` as a dict from its own attributes to the keys that they are stored under, and inherits those
    of its bases. An attribute can then be renamed freely, while a new key needs a migration (`worldloom.migrations`).

    Once the class exists, `saved` reads as a tuple of all the attributes' names. A plug-in may give such a tuple
    itself, as in `(*PPO.saved, "critic")`. The names that it adds are their own keys.
    """

    saved: ClassVar[Collection[str]] = ()
    _stored_keys: ClassVar[dict[str, str]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        bases = [base for base in reversed(cls.__bases__) if issubclass(base, Stateful)]
        cls._stored_keys = {name: key for base in bases for name, key in base._stored_keys.items()}
        if isinstance(cls.saved, dict):
            cls._stored_keys |= cls.saved
            cls.saved = tuple(dict.fromkeys(name for owner in (*bases, cls) for name in owner.saved))

    def state(self) -> State:
        return {self._key_of(name): _state_of(getattr(self, name)) for name in self.saved}

    def restore(self, state: State) -> None:
        for name in self.saved:
            stored = state[self._key_of(name)]
            match part := getattr(self, name):
                case Stateful():
                    part.restore(stored)
                case nn.Module():
                    part.load_state_dict(stored)
                case torch.Generator():
                    _restore_generator(part, stored)
                case Tensor():
                    part.detach().copy_(stored)
                case np.ndarray():
                    part[...] = stored.numpy()
                case _:
                    setattr(self, name, stored)

    def _key_of(self, name: str) -> str:
        """Return an attribute's stored key. A plug-in's attribute gets a prefix if its name is another's key."""
        return self._stored_keys.get(name, f"own_{name}" if self._is_taken(name) else name)

    def _is_taken(self, key: str) -> bool:
        return key in self._stored_keys.values()


def _restore_generator(generator: torch.Generator, state: Tensor) -> None:
    """Restore a generator's state. Each type of device has its own format, so another's state can only seed it."""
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
    """Return the state with NumPy arrays in place of tensors, as a checkpoint stores it."""
    return _convert(state, Tensor, lambda tensor: tensor.numpy(force=True))


def to_tensors(state: State) -> State:
    return _convert(state, np.ndarray, torch.from_numpy)


def _convert(tree: Any, leaf_type: type, convert_leaf: Callable[[Any], Any]) -> Any:
    if isinstance(tree, dict):
        return {key: _convert(value, leaf_type, convert_leaf) for key, value in tree.items()}
    return convert_leaf(tree) if isinstance(tree, leaf_type) else tree
