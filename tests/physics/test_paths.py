import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldlens.physics.ascan import analytic, period_samples
from weldlens.physics.paths import tofd_depth_mm, tofd_time_us


@given(st.floats(0, 100), st.floats(10, 200))
def test_tofd_depth_undoes_the_time_of_flight(depth, separation):
    pair = {"separation_mm": separation, "velocity_mm_us": 5.89}
    delay = tofd_time_us(depth, **pair) - tofd_time_us(0, **pair)
    assert tofd_depth_mm(delay, **pair) == pytest.approx(depth, abs=1e-5)


@given(st.floats(5, 20))
def test_envelope_and_period_of_a_known_pulse(period):
    time = np.arange(400)[:, None] - 200
    shape = np.exp(-((time / (1.5 * period)) ** 2))
    rf = shape * np.sin(2 * np.pi * time / period)
    np.testing.assert_allclose(np.abs(analytic(rf)), shape, atol=0.01)
    assert period_samples(rf) == pytest.approx(period, rel=0.03)
