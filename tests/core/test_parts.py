import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weldlens.core.bevel import Bevel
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


def reflected(outer, bore, from_inside, angle, bearing, path):
    """Solve for each meeting with a cylinder in three dimensions. The bearing is from the pipe's axis."""
    scanned = bore if from_inside else outer
    place, turned = np.array([0, scanned, 0.0]), 0.0
    inwards = math.cos(angle) * (1 if from_inside else -1)
    way = np.array(
        [math.sin(angle) * math.sin(bearing), inwards, math.sin(angle) * math.cos(bearing)]
    )
    while path > 0:
        flat, ring = way[:2], place[:2]
        roots = np.concatenate(
            [np.roots([flat @ flat, 2 * flat @ ring, ring @ ring - r**2]) for r in (outer, bore)]
        )
        step = min([path, *(root.real for root in roots if not root.imag and root.real > 1e-6)])
        end = place + step * way
        turned += np.angle(complex(end[1], end[0]) / complex(place[1], place[0]))
        normal = np.r_[end[:2] / np.hypot(*end[:2]), 0]
        place, way, path = end, way - 2 * (way @ normal) * normal, path - step
    return scanned * turned, place[2], abs(np.hypot(*place[:2]) - scanned)


@given(
    st.floats(50, 600),
    st.floats(0.03, 0.25),
    st.floats(20, 72),
    st.floats(0, 180),
    st.floats(0.1, 6),
    st.booleans(),
    st.booleans(),
)
def test_a_beam_at_any_skew_in_any_pipe_goes_where_solid_geometry_says(
    diameter, wall_share, angle, skew, walls, is_long_seam, from_inside
):
    wall, outer = wall_share * diameter, diameter / 2
    pipe = Pipe(wall, curvature=Curvature(outer, is_long_seam, from_inside))
    bearing = math.radians(skew if is_long_seam else 90 - skew)
    arc, axial, depth = reflected(
        outer, outer - wall, from_inside, math.radians(angle), bearing, walls * wall
    )
    place = pipe.trace(angle, walls * wall, skew)
    expected = (arc, axial, depth) if is_long_seam else (axial, arc, depth)
    assert (place.ahead_mm, place.along_mm, place.depth_mm) == pytest.approx(expected, abs=0.01)


@given(st.floats(8, 60), st.floats(0, 45), st.floats(0, 3), st.sampled_from([-1, 0, 1]))
def test_a_bevel_that_is_turned_over_has_each_face_on_the_other_side(wall, angle, land, straight):
    bevel = replace(Bevel.single_v(wall, angle, gap_mm=2, land_mm=land), straight_side=straight)
    turned, depths = bevel.turned_over(wall), np.linspace(0, wall, 9)
    for side in (-1, 1):
        assert turned.face_mm(wall - depths, -side, wall) == pytest.approx(
            -bevel.face_mm(depths, side, wall)
        )
    assert turned.cap(wall)[:2] == pytest.approx(bevel.root(wall)[:2])
