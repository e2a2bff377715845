"""Diagnose vanishing and exploding gradients from a run's per-layer curves of gradient norm and update ratio."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from worldloom.analysis.network.layer_graph import layer_name

__all__ = ["GradientFinding", "diagnose"]

NORM_PREFIX, RATIO_PREFIX = "gradient_norm/", "update_ratio/"
"""The prefixes that turn a layer's key into the names of its two metrics."""
MIN_SAMPLES = 8

_MEDIAN_WINDOW = 15
"""Findings rest on the median of this many samples, so that one odd batch raises no alarm."""
_VANISHING_NORM, _VANISHING_FRACTION = 1e-7, 1e-5
_EXPLODING_NORM, _LARGE_NORM, _SURGE_FACTOR = 1e3, 30.0, 100.0
_MIN_UPDATE_RATIO, _MAX_UPDATE_RATIO = 1e-7, 0.1

Symptom = Literal["vanishing", "exploding", "stalled", "jumping"]
Samples = NDArray[np.floating[Any]]

_MESSAGES: dict[Symptom, str] = {
    "exploding": "Gradients are exploding in {layers}: their norm is about {value:.2g}. "
    "Lower the learning rate, or turn on layer norm.",
    "vanishing": "Gradients are vanishing in {layers}: their norm is about {value:.1g}, so little is learned there. "
    "Look for dead or saturated units, and try a lower learning rate, fewer layers or layer norm.",
    "jumping": "Updates are too large in {layers}: one changes the weights by {value:.0%}. Lower the learning rate.",
    "stalled": "Learning has stalled in {layers}: an update changes the weights by {value:.1g} of their size. "
    "Raise the learning rate, unless its schedule has run out.",
}


@dataclass(frozen=True)
class GradientFinding:
    symptom: Symptom
    layers: tuple[str, ...]
    """The keys of the affected layers."""
    message: str


def diagnose(curves: Mapping[str, tuple[Any, Samples]]) -> list[GradientFinding]:
    """Return the problems at the end of the curves that `Run.read_metrics` gives. A short run has none."""
    norms, ratios = (
        {
            name.removeprefix(prefix): values
            for name, (_, values) in curves.items()
            if name.startswith(prefix) and len(values) >= MIN_SAMPLES
        }
        for prefix in (NORM_PREFIX, RATIO_PREFIX)
    )
    largest = max(map(recent_median, norms.values()), default=0.0)
    found: dict[Symptom, dict[str, float]] = {symptom: {} for symptom in _MESSAGES}
    for layer, samples in norms.items():
        norm, ratio = recent_median(samples), recent_median(ratios[layer]) if layer in ratios else None
        if norm > _EXPLODING_NORM or norm > max(_LARGE_NORM, _SURGE_FACTOR * float(np.quantile(samples, 0.25))):
            found["exploding"][layer] = norm
        elif norm < max(_VANISHING_NORM, _VANISHING_FRACTION * min(largest, _LARGE_NORM)):
            found["vanishing"][layer] = norm
        elif ratio is not None and not _MIN_UPDATE_RATIO <= ratio <= _MAX_UPDATE_RATIO:
            found["jumping" if ratio > _MAX_UPDATE_RATIO else "stalled"][layer] = ratio
    return [_finding(symptom, layers) for symptom, layers in found.items() if layers]


def recent_median(samples: Samples) -> float:
    return float(np.median(samples[-_MEDIAN_WINDOW:]))


def _finding(symptom: Symptom, layers: dict[str, float]) -> GradientFinding:
    *others, last = [layer_name(key) for key in layers]
    if len(others) > 2:
        others, last = others[:2], f"{len(layers) - 2} other layers"
    named = f"{', '.join(others)} and {last}" if others else last
    return GradientFinding(
        symptom, tuple(layers), _MESSAGES[symptom].format(layers=named, value=np.median(list(layers.values())))
    )
