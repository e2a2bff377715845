"""Benchmarks of the window's frame rate while it trains, and of an hour's soak test."""

from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.tools.soak import soak_window
from worldloom_studio.tools.window_bench import measure_window


def smoothness(pack: str) -> Figures:
    window = measure_window(pack, seconds=15)
    yield Figure("frame rate", window.frames_per_second, "frames/s", at_least=50)
    yield Figure("painting a frame, median", window.median_paint_ms, "ms", at_most=8)
    yield Figure("painting a frame, 99th percentile", window.p99_paint_ms, "ms")
    yield Figure("peak memory", window.peak_resident_mb, "MB", at_most=1000)
    yield Figure("training meanwhile", window.steps_per_second, "steps/s")
    yield Figure("saving and closing", window.seconds_to_close, "s", at_most=2)


def soak(pack: str) -> Figures:
    soaked = soak_window(pack, seed=0, seconds=3600)
    yield Figure("things done", soaked.deeds)
    yield Figure("share of the time in training", 100 * soaked.share_in_training, "%")
    yield Figure("; ".join(["errors", *dict.fromkeys(soaked.errors)]), len(soaked.errors), at_most=0)
    yield Figure(f"longest stall, after: {soaked.stalls[0][1]}", 1000 * soaked.stalls[0][0], "ms", at_most=250)
    yield Figure("stalls over 250 ms", sum(seconds > 0.25 for seconds, _ in soaked.stalls))
    yield Figure("memory in the second quarter", soaked.resident_mb(1), "MB")
    yield Figure(
        "growth by the last quarter", 100 * (soaked.resident_mb(3) / soaked.resident_mb(1) - 1), "%", at_most=10
    )
