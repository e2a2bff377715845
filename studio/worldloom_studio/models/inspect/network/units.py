"""The hidden units of the inspected network: their activity across the episode, and a map overlay of one unit."""

from collections.abc import Generator
from functools import partial

import numpy as np

from worldloom.analysis.activations import LayerActivations
from worldloom.analysis.episodes import Episode
from worldloom.analysis.maps import MapSurvey
from worldloom.analysis.network.reader import ActivationReader, HiddenOutput
from worldloom.worlds.protocol import Floats
from worldloom_studio.models.formatting import join_dotted
from worldloom_studio.models.inspect.custom_overlay import CustomOverlay


def measure_activity(episode: Episode) -> Generator[dict[str, LayerActivations] | None, None, None]:
    yield (yield from LayerActivations.gather(episode))


def unit_name(signal: HiddenOutput, unit: int) -> str:
    return f"{'channel' if signal.layer.is_image else 'unit'} {unit + 1}"


def health_text(activity: LayerActivations) -> str:
    saturated = f"{activity.saturated.mean():.0%} saturated" if activity.hidden.can_saturate else ""
    return join_dotted(f"{activity.dead.mean():.0%} dead", saturated)


def unit_overlay(probe: ActivationReader, signal: HiddenOutput, unit: int) -> CustomOverlay:
    return CustomOverlay(f"{signal.name}, {unit_name(signal, unit)}", partial(_responses, probe, signal, unit))


def _responses(probe: ActivationReader, signal: HiddenOutput, unit: int, survey: MapSurvey) -> Floats:
    responses, size = np.empty(len(survey.observations), np.float32), probe.batch_size
    for start in range(0, len(responses), size):
        values = probe.read(survey.observations[start : start + size], survey.moment.thought.recurrent_state)
        responses[start : start + size] = signal.per_unit(values[signal.key])[:, unit]
    return responses
