"""Target networks: copies that lag behind the weights that learn, and so keep bootstrapped targets steady."""

from copy import deepcopy
from typing import Any, Generic, TypeVar

import torch
from torch import nn

from worldloom.agents.state import State, Stateful

_Module = TypeVar("_Module", bound=nn.Module)


class TargetNetwork(Stateful, Generic[_Module]):
    """A copy of a module, called like it, which takes no gradients and changes only by `update`."""

    def __init__(self, source: _Module) -> None:
        self.module = deepcopy(source).requires_grad_(False)
        self._source = source

    def __call__(self, *inputs: Any) -> Any:
        return self.module(*inputs)

    @torch.no_grad()
    def update(self, tau: float = 1.0) -> None:
        """Move the weights this fraction of the way to the source's (Polyak averaging), and copy its buffers."""
        for own, source in zip(self.module.parameters(), self._source.parameters(), strict=True):
            own.copy_(source if tau == 1 else own.lerp(source, tau))
        for own_buffer, source_buffer in zip(self.module.buffers(), self._source.buffers(), strict=True):
            own_buffer.copy_(source_buffer)

    def state(self) -> State:
        return dict(self.module.state_dict())

    def restore(self, state: State) -> None:
        self.module.load_state_dict(state)
