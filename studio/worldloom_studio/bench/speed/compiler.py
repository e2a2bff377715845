"""Benchmarks of how fast packs are validated and compiled."""

import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

import yaml

from worldloom.universe import load
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

_REPEATS = 5


def validate(pack: str) -> Measurements:
    command = [sys.executable, "-P", "-m", "worldloom_studio.cli", "validate", pack]
    times = timeit.repeat(lambda: subprocess.run(command, capture_output=True, check=True), number=1, repeat=_REPEATS)
    yield Measurement("median time", statistics.median(times), "s", at_most=1)


def scaling(_pack: str) -> Measurements:
    small, large = _compile_seconds(1), _compile_seconds(10)
    yield Measurement("8 meters, 10 cascades, 14 affordances, 64 cells", 1000 * small, "ms")
    yield Measurement("ten times as many of each", 1000 * large, "ms")
    yield Measurement("ratio", large / small, "×", at_most=12)


def _compile_seconds(scale: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for stem, content in _synthetic_town(scale).items():
            Path(folder, f"{stem}.yaml").write_text(yaml.safe_dump(content), encoding="utf-8")
        return min(timeit.repeat(lambda: load(folder), timer=time.process_time, number=1, repeat=_REPEATS))


def _synthetic_town(scale: int) -> dict[str, Any]:
    """Return the files of a generated town. At scale 1 it has the size of Townlet's benchmark town."""
    meters = [f"meter{number}" for number in range(8 * scale)]

    def meter(number: int) -> str:
        return meters[number % len(meters)]

    pairs = [(source, target) for gap in (1, 2) for source, target in zip(meters, meters[gap:], strict=False)]
    cascades = [{"source": a, "target": b, "threshold": 0.3, "strength": 0.01} for a, b in pairs[: 10 * scale]]
    affordances = [
        {
            "name": f"Place{n}",
            "costs": [{"meter": meter(n + 1), "amount": 0.01}],
            "effect_pipeline": {"on_start": [{"meter": meter(n + k), "amount": 0.2} for k in (0, 2, 4)]},
        }
        for n in range(14 * scale)
    ]
    return {
        "substrate": {"type": "grid", "grid": {"width": 8 * scale, "height": 8}},
        "bars": {
            "bars": [{"name": name, "base_depletion": 0.005} for name in meters],
            "terminal_conditions": [{"meter": meters[0], "operator": "<=", "value": 0}],
        },
        "cascades": {"cascades": cascades},
        "affordances": {"affordances": affordances},
    }
