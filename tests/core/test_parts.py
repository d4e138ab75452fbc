import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldlens.core.parts import Curvature, Pipe, Plate


@given(st.floats(0.01, 0.99), st.floats(5, 60), st.floats(35, 70), st.integers(1, 5))
def test_an_angle_beam_folds_at_each_surface_of_a_plate_or_a_girth_weld(share, wall, angle, leg):
    unfolded = wall * (leg - 1 + (share if leg % 2 else 1 - share))
    path = unfolded / math.cos(math.radians(angle))
    for part in (Plate(wall), Pipe(wall, curvature=Curvature(100))):
        ahead, depth, found_leg, _ = part.trace(angle, path)
        assert (depth, found_leg) == (pytest.approx(share * wall), leg)
        assert ahead == pytest.approx(unfolded * math.tan(math.radians(angle)))
        assert part.mirrored_depth_mm(depth, leg) == pytest.approx(unfolded)


def marched(outer, bore, from_inside, angle, path):
    """Step along the beam, and reflect it wherever it leaves the wall."""
    scanned, step = bore if from_inside else outer, 0.002
    place = 1j * scanned
    heading = math.sin(angle) + 1j * math.cos(angle) * (1 if from_inside else -1)
    for _ in range(round(path / step)):
        if not bore <= abs(place + heading * step) <= outer:
            heading = -((place / abs(place)) ** 2) * heading.conjugate()
        place += heading * step
    return scanned * np.arctan2(place.real, place.imag), abs(abs(place) - scanned)


@pytest.mark.parametrize("from_inside", [False, True])
@pytest.mark.parametrize("angle", [30, 45, 65])
@pytest.mark.parametrize("path", [12, 50, 85])
def test_a_beam_across_a_long_seam_follows_the_curve(from_inside, angle, path):
    pipe = Pipe(20, curvature=Curvature(84, is_long_seam=True, from_inside=from_inside))
    ahead, depth, *_ = pipe.trace(angle, path)
    expected = marched(84, 64, from_inside, math.radians(angle), path)
    assert (ahead, depth) == pytest.approx(expected, abs=0.05)
