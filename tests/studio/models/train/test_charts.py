import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldloom_studio.models.formatting import format_ago, format_clock, format_compact
from worldloom_studio.models.plots.chart import ChartLine
from worldloom_studio.models.plots.curve import MAX_POINTS, Curve
from worldloom_studio.models.plots.ticks import nice_ticks


def test_a_long_curve_is_thinned_to_the_same_points_however_it_arrives():
    steps, values = np.arange(1, 20_001) * 7, np.random.default_rng(0).normal(size=20_000)
    piecemeal = Curve()
    for part in np.array_split(np.arange(20_000), 37):
        piecemeal = piecemeal.extended(steps[part], values[part])

    whole = Curve().extended(steps, values)
    trace = whole.downsampled(0, 140_000)

    assert MAX_POINTS / 2 <= len(trace.steps) <= MAX_POINTS
    np.testing.assert_allclose(piecemeal.downsampled(0, 140_000).values, trace.values)
    assert (trace.low.min(), trace.high.max()) == (values.min(), values.max())
    assert trace.values[0] == pytest.approx(values[:73].mean())  # the steps below 512
    assert (whole.last_step, whole.last_value) == (140_000, values[-1])


def test_a_short_stretch_of_a_long_curve_has_every_sample_and_its_neighbours():
    curve = Curve().extended(np.arange(1_000_000), np.arange(1_000_000) % 7)

    assert curve.downsampled(700.5, 702.5).values.tolist() == [0, 1, 2, 3]


def test_growing_a_curve_twice_leaves_both_results_and_the_original_as_they_were():
    short = Curve().extended([1, 2, 3, 4], [1, 1, 1, 1])

    one, other = short.extended([5], [2]), short.extended([5], [3])

    assert (len(short), one.last_value, other.last_value) == (4, 2, 3)


def test_seeds_are_drawn_as_their_mean_and_a_band():
    curves = tuple(Curve().extended([0, 10], [level, level + 10]) for level in (1, 2, 3))

    trace = ChartLine("", "", curves).downsampled(0, 10)

    assert (trace.low.tolist(), trace.values.tolist(), trace.high.tolist()) == ([1, 11], [2, 12], [3, 13])


def test_samples_that_are_not_finite_are_left_out():
    curve = Curve().extended([1, 2, 3], [5.0, np.nan, 7.0]).extended([4], [np.inf])

    assert (curve.steps.tolist(), curve.values.tolist()) == ([1, 3], [5, 7])


@given(st.floats(-1e30, 0).map(lambda x: round(x, 12)), st.floats(0, 1e30).map(lambda x: round(x, 12)))
def test_a_few_ticks_span_any_range(low, high):
    levels = nice_ticks(low, high, 3)

    assert 2 <= len(levels) <= 6
    assert levels[0] <= low + 1e-9 * abs(low)
    assert levels[-1] >= high * (1 - 1e-9)


@pytest.mark.parametrize(
    ("worded", "expected"),
    [
        (format_compact(950), "950"),
        (format_compact(101_234), "101k"),
        (format_compact(999_999), "1M"),
        (format_compact(1_000_250, 6), "1.00025M"),
        (format_compact(-0.25), "-0.25"),
        (format_clock(14.9), "0:14"),
        (format_clock(3723), "1:02:03"),
        (format_ago(4.2), "4 s ago"),
        (format_ago(600), "10 min ago"),
    ],
)
def test_numbers_are_worded_briefly(worded, expected):
    assert worded == expected
