"""Average a learner's health metrics, such as its losses, between two points of the training curves."""

import torch
from torch import Tensor

from worldloom.agents.cuda_graphs import increment_on_host
from worldloom.agents.state import Stateful
from worldloom.errors import WorldloomError


class MeanMetrics(Stateful):
    """Running means of named scalar tensors, which stay on their device until they are read."""

    saved = {"_sums": "sums", "_count": "count"}

    def __init__(self, names: tuple[str, ...], device: torch.device) -> None:
        self._names = names
        self._sums = torch.zeros(len(names), device=device)
        self._count = 0

    @torch.no_grad()
    def add(self, **values: Tensor) -> None:
        if mismatched := values.keys() ^ self._names:
            raise WorldloomError(
                f"the metric {min(mismatched)} is either reported or listed, but not both\n"
                f"hint: each update gives a value for exactly those in `health_metrics`: {', '.join(self._names)}"
            )
        self._sums += torch.stack([values[name] for name in self._names])
        increment_on_host(self, "_count")

    def means(self) -> dict[str, float]:
        """Return the means since the last `take`, or an empty dict if nothing was added."""
        return dict(zip(self._names, (self._sums / self._count).tolist(), strict=True)) if self._count else {}

    def take(self) -> dict[str, float]:
        """Return the means, and reset them."""
        means = self.means()
        self._sums.zero_()
        self._count = 0
        return means
