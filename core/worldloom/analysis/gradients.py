"""Diagnose vanishing and exploding gradients from a run's per-layer curves of gradient norm and update ratio."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from worldloom.analysis.anatomy import layer_name

__all__ = ["Finding", "diagnose"]

NORM, RATIO = "gradient_norm/", "update_ratio/"
"""The prefixes that turn a layer's key into the names of its two metrics."""
LEAST_SAMPLES = 8

_RECENT = 15
"""Findings rest on the median of this many samples, so that one odd batch raises no alarm."""
_TINY, _TINY_SHARE = 1e-7, 1e-5
_HUGE, _LARGE, _SURGE = 1e3, 30.0, 100.0
_STILL, _WILD = 1e-7, 0.1

Fault = Literal["vanishing", "exploding", "stalled", "jumping"]
Samples = NDArray[np.floating[Any]]

_WORDS: dict[Fault, str] = {
    "exploding": "Gradients are exploding in {layers}: their norm is about {value:.2g}. "
    "Lower the learning rate, or turn on layer norm.",
    "vanishing": "Gradients are vanishing in {layers}: their norm is about {value:.1g}, so little is learned there. "
    "Look for dead or saturated units, and try a lower learning rate, fewer layers or layer norm.",
    "jumping": "Updates are too large in {layers}: one changes the weights by {value:.0%}. Lower the learning rate.",
    "stalled": "Learning has stalled in {layers}: an update changes the weights by {value:.1g} of their size. "
    "Raise the learning rate, unless its schedule has run out.",
}


@dataclass(frozen=True)
class Finding:
    fault: Fault
    layers: tuple[str, ...]
    """The keys of the affected layers."""
    message: str


def diagnose(curves: Mapping[str, tuple[Any, Samples]]) -> list[Finding]:
    """Return the problems at the end of the curves that `Run.read_metrics` gives. A short run has none."""
    norms, ratios = (
        {
            name.removeprefix(family): values
            for name, (_, values) in curves.items()
            if name.startswith(family) and len(values) >= LEAST_SAMPLES
        }
        for family in (NORM, RATIO)
    )
    largest = max(map(recent, norms.values()), default=0.0)
    found: dict[Fault, dict[str, float]] = {fault: {} for fault in _WORDS}
    for layer, samples in norms.items():
        norm, ratio = recent(samples), recent(ratios[layer]) if layer in ratios else None
        if norm > _HUGE or norm > max(_LARGE, _SURGE * float(np.quantile(samples, 0.25))):
            found["exploding"][layer] = norm
        elif norm < max(_TINY, _TINY_SHARE * min(largest, _LARGE)):
            found["vanishing"][layer] = norm
        elif ratio is not None and not _STILL <= ratio <= _WILD:
            found["jumping" if ratio > _WILD else "stalled"][layer] = ratio
    return [_finding(fault, layers) for fault, layers in found.items() if layers]


def recent(samples: Samples) -> float:
    return float(np.median(samples[-_RECENT:]))


def _finding(fault: Fault, layers: dict[str, float]) -> Finding:
    *others, last = [layer_name(key) for key in layers]
    if len(others) > 2:
        others, last = others[:2], f"{len(layers) - 2} other layers"
    named = f"{', '.join(others)} and {last}" if others else last
    return Finding(fault, tuple(layers), _WORDS[fault].format(layers=named, value=np.median(list(layers.values()))))
