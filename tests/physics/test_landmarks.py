from dataclasses import replace

import numpy as np
import pytest

from weldlens.core.scan import Scan
from weldlens.physics.landmarks import find_landmarks
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd
from weldlens.synth.tofd_variety import varied_setup

LONG = TofdSetup(angle_deg=68, length_mm=300, after_wall_cycles=24)


def as_picture(scan):
    return Scan("", (128 + scan.data / 256).astype(np.uint8), "tofd")


def errors_in_cycles(scan, setup, timed):
    """Of the lateral wave and the back wall that are found in `scan`, which has `timed`'s rows."""
    marks = find_landmarks(scan)
    true_us = setup.arrival_us(np.array([0, setup.thickness_mm]), 0)
    found = [
        timed.rows.at(np.median(echo.row + echo.lag)) for echo in (marks.lateral, marks.back_wall)
    ]
    return (found - true_us) * setup.frequency_mhz


@pytest.mark.parametrize("wall_over_lateral", [0.6, 4])
def test_a_stronger_mode_converted_echo_is_not_the_back_wall(wall_over_lateral):
    setup = replace(LONG, wall_over_lateral=wall_over_lateral, lateral_percent=6)
    for seed in range(4):
        scan = simulate_tofd(np.random.default_rng(seed), [], setup)[0]
        assert errors_in_cycles(as_picture(scan), setup, scan) == pytest.approx([0, 0], abs=0.3)


@pytest.mark.parametrize(("rows", "grey"), [(1, 255), (2, 0), (12, 255)])
def test_a_frame_round_a_picture_is_no_landmark(rows, grey):
    scan = simulate_tofd(np.random.default_rng(0), [], LONG)[0]
    plain = as_picture(scan)
    framed = replace(plain, data=np.pad(plain.data, ((rows, rows), (0, 0)), constant_values=grey))
    before, after = find_landmarks(plain), find_landmarks(framed)
    assert after.lateral.row - rows == pytest.approx(before.lateral.row, abs=1)
    assert after.back_wall.row - rows == pytest.approx(before.back_wall.row, abs=1)


def test_a_flaw_as_long_as_a_short_picture_is_not_the_back_wall():
    setup = TofdSetup(length_mm=30, step_mm=0.3, after_wall_cycles=3)
    flaw = TofdFlaw(-10, 50, depth_mm=14, height_mm=11, over_noise=18, opacity=0.3)
    scan = simulate_tofd(np.random.default_rng(0), [flaw], setup)[0]
    assert errors_in_cycles(as_picture(scan), setup, scan) == pytest.approx([0, 0], abs=0.6)


def test_the_landmarks_of_any_sound_scan_are_as_far_apart_as_its_wall_makes_them():
    errors = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        scan = simulate_tofd(rng, [], setup := varied_setup(rng))[0]
        errors.append(abs(np.ptp(errors_in_cycles(scan, setup, scan))))
    assert np.median(errors) < 0.15 and np.percentile(errors, 95) < 1


def test_landmarks_are_followed_through_a_sway_of_several_cycles():
    scan = simulate_tofd(np.random.default_rng(0), [], replace(LONG, jitter_cycles=0.01))[0]
    sway = np.rint(30 + 30 * np.sin(np.arange(300) / 40)).astype(int)
    padded = np.pad(scan.data, ((0, 60), (0, 0)))
    swayed = np.stack([np.roll(column, late) for column, late in zip(padded.T, sway, strict=True)])
    marks = find_landmarks(replace(scan, data=swayed.T))
    assert np.ptp(marks.couplant_lag - sway) < 3
