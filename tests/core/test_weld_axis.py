import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weldlens.core.flaw_kinds import iso_6520
from weldlens.core.weld_axis import WeldAxis


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 6.28), st.floats(600, 1e5), st.booleans(), st.integers(0, 2**32))
def test_places_on_an_arc_are_its_arc_lengths_and_survive_a_round_trip(
    start, radius, mirrored, seed
):
    turns = start + np.linspace(0, 800 / radius, 65)
    axis = WeldAxis(
        radius * np.c_[np.cos(turns), np.sin(turns)], 80, start_px=30, mirrored=mirrored
    )
    rng = np.random.default_rng(seed)
    along, across = rng.uniform(40, 820, 20), rng.uniform(-60, 60, 20)
    points = axis.to_picture(along, across)
    assert axis.length_px == pytest.approx(800, abs=0.1)
    assert np.abs(np.hypot(*points.T) - radius) == pytest.approx(np.abs(across), abs=0.1)
    assert np.array(axis.locate(points)) == pytest.approx(np.array([along, across]), abs=0.2)


def test_oblong_pixels_are_measured_in_the_direction_of_the_weld():
    axis = WeldAxis(np.array([[0.0, 0], [300, 400]]), 50)
    assert axis.mm_per_px((0.1, 0.2)) * axis.length_px == pytest.approx(np.hypot(30, 80))


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("Cracks", "100"),
        ("Lack of_Fusion", "401"),
        ("air-hole", "2011"),
        ("echo", None),
        ("", None),
    ],
)
def test_a_class_has_its_iso_number_however_it_is_spelt(name, number):
    assert iso_6520(name) == number
