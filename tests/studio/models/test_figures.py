import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldloom_studio.models.curve import MOST_POINTS, Curve
from worldloom_studio.models.scales import ticks
from worldloom_studio.models.wording import ago, clock, compact


def test_a_long_curve_is_thinned_to_the_same_points_however_it_arrives():
    steps, values = np.arange(1, 20_001) * 7, np.random.default_rng(0).normal(size=20_000)
    piecemeal = Curve()
    for part in np.array_split(np.arange(20_000), 37):
        piecemeal = piecemeal.extended(steps[part], values[part])

    whole = Curve().extended(steps, values)

    assert MOST_POINTS / 2 <= len(whole.steps) <= MOST_POINTS
    np.testing.assert_allclose(piecemeal.values, whole.values)
    assert (whole.last_step, whole.last_value) == (140_000, values[-1])


def test_samples_that_are_not_finite_are_left_out():
    curve = Curve().extended([1, 2, 3], [5.0, np.nan, 7.0]).extended([4], [np.inf])

    assert (curve.steps.tolist(), curve.values.tolist()) == ([1, 3], [5, 7])


@given(st.floats(-1e30, 0).map(lambda x: round(x, 12)), st.floats(0, 1e30).map(lambda x: round(x, 12)))
def test_a_few_ticks_span_any_range(low, high):
    levels = ticks(low, high, 3)

    assert 2 <= len(levels) <= 6
    assert levels[0] <= low + 1e-9 * abs(low)
    assert levels[-1] >= high * (1 - 1e-9)


@pytest.mark.parametrize(
    ("worded", "expected"),
    [
        (compact(950), "950"),
        (compact(101_234), "101k"),
        (compact(999_999), "1M"),
        (compact(-0.25), "-0.25"),
        (clock(14.9), "0:14"),
        (clock(3723), "1:02:03"),
        (ago(4.2), "4 s ago"),
        (ago(600), "10 min ago"),
    ],
)
def test_numbers_are_worded_briefly(worded, expected):
    assert worded == expected
