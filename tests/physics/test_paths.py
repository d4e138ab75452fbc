import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldlens.core.parts import Curvature, Pipe
from weldlens.physics.ascan import analytic, period_samples
from weldlens.physics.paths import ProbePair


@given(st.floats(0, 100), st.floats(10, 200))
def test_tofd_depth_undoes_the_extra_path(depth, separation):
    pair = ProbePair.on(None, separation)
    assert pair.depth_mm(pair.extra_path_mm(depth)) == pytest.approx(depth, abs=1e-5)


@given(st.floats(50, 600), st.floats(0.5, 1), st.booleans())
def test_tofd_depth_across_a_long_seam_is_that_of_plane_geometry(diameter, share, from_inside):
    wall = 0.12 * diameter
    scanned = diameter / 2 - wall * from_inside
    separation, depth = 2.3 * wall, share * wall
    probe = scanned * np.exp(1j * separation / 2 / scanned)
    tip = scanned + (depth if from_inside else -depth)
    lateral = separation if from_inside else 2 * probe.imag
    pipe = Pipe(wall, curvature=Curvature(diameter / 2, True, from_inside))
    assert ProbePair.on(pipe, separation).depth_mm(2 * abs(probe - tip) - lateral) == pytest.approx(
        depth
    )


@given(st.floats(5, 20))
def test_envelope_and_period_of_a_known_pulse(period):
    time = np.arange(400)[:, None] - 200
    shape = np.exp(-((time / (1.5 * period)) ** 2))
    rf = shape * np.sin(2 * np.pi * time / period)
    np.testing.assert_allclose(np.abs(analytic(rf)), shape, atol=0.01)
    assert period_samples(rf) == pytest.approx(period, rel=0.03)
