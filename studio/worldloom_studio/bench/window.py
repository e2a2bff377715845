"""How smoothly the window runs while it trains."""

from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.tools.window_bench import measure_window


def smoothness(pack: str) -> Figures:
    window = measure_window(pack, seconds=15)
    yield Figure("frame rate", window.frames_per_second, "frames/s", at_least=50)
    yield Figure("painting a frame, median", window.median_paint_ms, "ms", at_most=8)
    yield Figure("painting a frame, 99th percentile", window.p99_paint_ms, "ms")
    yield Figure("peak memory", window.peak_resident_mb, "MB", at_most=1000)
    yield Figure("training meanwhile", window.steps_per_second, "steps/s")
    yield Figure("saving and closing", window.seconds_to_close, "s", at_most=2)
