"""Benchmarks of the window's frame rate while it trains, and of an hour's soak test."""

from worldloom_studio.bench.window.measure import measure_window
from worldloom_studio.bench.window.soak import soak_window
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements


def smoothness(pack: str) -> Measurements:
    window = measure_window(pack, seconds=15)
    yield Measurement("frame rate", window.frames_per_second, "frames/s", at_least=50)
    yield Measurement("painting a frame, median", window.median_paint_ms, "ms", at_most=8)
    yield Measurement("painting a frame, 99th percentile", window.p99_paint_ms, "ms")
    yield Measurement("peak memory", window.peak_resident_mb, "MB", at_most=1000)
    yield Measurement("training meanwhile", window.steps_per_second, "steps/s")
    yield Measurement("saving and closing", window.seconds_to_close, "s", at_most=2)


def soak(pack: str) -> Measurements:
    result = soak_window(pack, seed=0, seconds=3600)
    yield Measurement("things done", result.actions)
    yield Measurement("share of the time in training", 100 * result.fraction_in_training, "%")
    yield Measurement("; ".join(["errors", *dict.fromkeys(result.errors)]), len(result.errors), at_most=0)
    yield Measurement(f"longest stall, after: {result.stalls[0][1]}", 1000 * result.stalls[0][0], "ms", at_most=250)
    yield Measurement("stalls over 250 ms", sum(seconds > 0.25 for seconds, _ in result.stalls))
    yield Measurement("memory in the second quarter", result.resident_mb(1), "MB")
    yield Measurement(
        "growth by the last quarter", 100 * (result.resident_mb(3) / result.resident_mb(1) - 1), "%", at_most=10
    )
