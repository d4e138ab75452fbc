import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weldlens.core.weld_axis import WeldAxis
from weldlens.detect.film.strip import Strip
from weldlens.detect.film.tracing import trace_welds

SHAPE = (800, 1200)
Y, X = (np.mgrid[:80, :120] + 0.5) * 10


def traced(weld, outside=None):
    return trace_welds(
        weld.astype(np.float32), np.zeros(weld.shape, bool) if outside is None else outside, SHAPE
    )


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(0, np.pi), st.floats(60, 220), st.floats(-100, 100))
def test_a_straight_bead_is_traced_from_edge_to_edge_at_any_angle(angle, width, offset):
    def distance(x, y):
        return (y - 400) * np.cos(angle) - (x - 600) * np.sin(angle) - offset

    (axis,) = traced(np.clip((width / 2 - np.abs(distance(X, Y))) / 10 + 0.5, 0, 1))
    assert axis.width_px == pytest.approx(width, abs=8)
    assert np.abs(distance(*axis.points.T)).max() < 8
    for x, y in axis.points[[0, -1]]:
        assert min(x, y, 1200 - x, 800 - y) < 4


def test_a_bead_that_fades_is_followed_to_the_edge_and_keeps_its_zero_behind_a_border():
    shows = (np.abs(Y - 400) < 60) & (X > 300) & ((X < 600) | (X > 700))
    (axis,) = traced(shows, outside=X < 100)
    assert (axis.start_px, axis.end_px) == pytest.approx((100, 1200), abs=6)
    assert axis.locate(np.array([[500.0, 420]]))[0] == pytest.approx(500, abs=3)


@pytest.mark.parametrize("layout", ["side by side", "tee", "ellipse"])
def test_every_bead_of_several_is_covered(layout):
    weld = {
        "side by side": (np.abs(Y - 200) < 50) | (np.abs(Y - 600) < 40),
        "tee": (np.abs(Y - 200) < 50) | ((np.abs(X - 700) < 40) & (Y > 200)),
        "ellipse": np.abs(
            np.abs(X - 600) - 150 * np.sqrt(np.clip(1 - ((Y - 400) / 420) ** 2, 0, 1))
        )
        < 40,
    }[layout]
    axes, covered = traced(weld), np.zeros(SHAPE, np.uint8)
    for axis in axes:
        band = axis.band(axis.start_px, axis.end_px, 0.8 * axis.width_px)
        cv2.fillPoly(covered, [band.astype(np.int32)], 1)
    assert len(axes) == 2
    assert covered[5::10, 5::10][weld].mean() > 0.98


def test_with_no_bead_the_whole_part_is_one_axis():
    (axis,) = traced(np.zeros(X.shape))
    assert (axis.has_bead, axis.width_px, axis.length_px) == (False, 800, 1200)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(-1.5, 1.5), st.sampled_from([0.5, 1, 1.5, 1.985, 3.2]))
def test_a_strip_holds_the_picture_at_the_places_that_it_names(angle, step):
    y, x = np.mgrid[:600, :600].astype(np.float32) + 0.5
    ahead = np.array([np.cos(angle), np.sin(angle)])
    strip = Strip.along(
        WeldAxis(np.array([300 - 120 * ahead, 300 + 120 * ahead]), 40), step=step, half_height_px=50
    )
    cells = np.array([[3, 5], [40, 20]])
    points = strip.to_picture(cells + 0.5)
    assert strip.sample(x)[cells[:, 1], cells[:, 0]] == pytest.approx(points[:, 0], abs=0.1)
    assert strip.sample(y)[cells[:, 1], cells[:, 0]] == pytest.approx(points[:, 1], abs=0.1)
    assert strip.from_picture(points) == pytest.approx(cells + 0.5, abs=0.01)
