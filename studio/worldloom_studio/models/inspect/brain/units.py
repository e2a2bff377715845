"""The hidden units of the inspected network: their activity across the episode, and a map overlay of one unit."""

from collections.abc import Generator
from functools import partial

import numpy as np

from worldloom.analysis.activations import Activity, Probe, Signal
from worldloom.analysis.episodes import Episode
from worldloom.analysis.maps import Survey
from worldloom.worlds.protocol import Floats
from worldloom_studio.models.inspect.overlay import Overlay
from worldloom_studio.models.wording import dotted


def measure(episode: Episode) -> Generator[dict[str, Activity] | None, None, None]:
    yield (yield from Activity.gather(episode))


def unit_name(signal: Signal, unit: int) -> str:
    return f"{'channel' if signal.part.is_image else 'unit'} {unit + 1}"


def health(activity: Activity) -> str:
    saturated = f"{activity.saturated.mean():.0%} saturated" if activity.signal.can_saturate else ""
    return dotted(f"{activity.dead.mean():.0%} dead", saturated)


def unit_overlay(probe: Probe, signal: Signal, unit: int) -> Overlay:
    return Overlay(f"{signal.name}, {unit_name(signal, unit)}", partial(_responses, probe, signal, unit))


def _responses(probe: Probe, signal: Signal, unit: int, survey: Survey) -> Floats:
    responses, size = np.empty(len(survey.observations), np.float32), probe.batch_size
    for start in range(0, len(responses), size):
        values = probe.read(survey.observations[start : start + size], survey.moment.thought.memory)
        responses[start : start + size] = signal.by_unit(values[signal.key])[:, unit]
    return responses
