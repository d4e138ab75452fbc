import math
from dataclasses import replace

import numpy as np
import pytest
import sweeps
from sweeps import MM_PER_ROW, PERCENT_PER_COUNT, WALL_MM

from weldlens.core.parts import Curvature
from weldlens.physics.echoes import Echoes
from weldlens.physics.sweeps import Sweep
from weldlens.physics.tofd_views import TofdProcessing, tofd_views
from weldlens.physics.tracks import track_of
from weldlens.physics.volume import Region, Volume
from weldlens.workspace.beams import keep_beam, kept_beam


def volume_of(scans):
    sweep = Sweep.of(range(len(scans)), [track_of(scan) for scan in scans])
    return Volume(sweep, [Echoes.of(scan) for scan in scans])


def brightest(raster):
    """The middle of the cells that share the highest value, and that value."""
    (left, top, right, bottom), (rows, columns) = raster.box, raster.values.shape
    highest = np.nanmax(raster.values)
    row, column = np.argwhere(raster.values == highest).mean(axis=0) + 0.5
    return left + column / columns * (right - left), top + row / rows * (bottom - top), highest


def value_at(raster, x, y):
    (left, top, right, bottom), (rows, columns) = raster.box, raster.values.shape
    row, column = (y - top) / (bottom - top) * rows, (x - left) / (right - left) * columns
    return raster.values[int(row), int(column)]


@pytest.mark.parametrize("row", [101, 222, 333])
def test_one_hot_sample_shows_at_its_place_in_every_reduced_view(row, tmp_path):
    data = np.zeros((len(sweeps.ANGLES), 400, 3001), np.int16)
    data[3, row, 2999] = 20_000
    scans = [sweeps.beam(own, angle) for own, angle in zip(data, sweeps.ANGLES, strict=True)]
    for index, scan in enumerate(scans):
        keep_beam(scan, tmp_path, index)
    kept = [kept_beam(tmp_path, index) for index in range(len(scans))]
    volume = replace(volume_of(scans), beams=[Echoes.of(own.scan, own.levels) for own in kept])
    percent, (offset, depth) = 20_000 * PERCENT_PER_COUNT, sweeps.place_mm(3, row)

    b_scan = volume.beam(3).b_scan((0, 0, 3001, 400), (50, 30))
    assert b_scan.values.shape <= (30, 50) and np.count_nonzero(b_scan.values) == 1
    assert value_at(b_scan, 2999.5, row + 0.5) == pytest.approx(percent)
    c_scan = volume.c_scan((0, -40, 3001, 40), (50, 80), (0, 60))
    assert value_at(c_scan, 2999.5, offset) == pytest.approx(percent)
    assert np.nanmax(volume.c_scan((0, -40, 3001, 40), (50, 80), (0, depth - 0.5)).values) == 0
    *place, peak = brightest(volume.s_scan(2999))
    assert place == pytest.approx([offset, depth], abs=0.3) and peak > 0.9 * percent
    found = volume.strongest(Region((0, 3001), (-40, 40), (0, 60)))
    assert (found.scan, found.column, found.row) == (3, 2999, row)


def test_positions_without_data_and_metal_between_distant_beams_are_blank():
    valid = np.arange(8) != 5
    data = np.full((400, 8), 3000, np.int16)
    data[:, 5] = 30_000
    volume = volume_of([sweeps.beam(data, angle, valid=valid) for angle in (40, 70)])
    on_axis, between = (
        (sweeps.EXIT_MM + 50 * math.sin(angle), 50 * math.cos(angle))
        for angle in np.radians([40, 55])
    )
    assert value_at(volume.s_scan(0), *on_axis) == pytest.approx(3000 * PERCENT_PER_COUNT)
    assert np.isnan(value_at(volume.s_scan(0), *between))
    assert np.isnan(volume.s_scan(5).values).all()
    whole, halved = (volume.beam(0).b_scan((0, 0, 8, 400), (width, 4)).values for width in (8, 4))
    assert np.isnan(whole).all(axis=0).tolist() == (~valid).tolist()
    assert halved == pytest.approx(3000 * PERCENT_PER_COUNT)


@pytest.mark.parametrize(("angle_deg", "reaches_bore"), [(35, True), (70, False)])
def test_a_track_follows_the_curve_of_a_long_seam(angle_deg, reaches_bore):
    radius, angle = 60.0, math.radians(angle_deg)
    curvature = Curvature(radius, is_long_seam=True)
    track = track_of(sweeps.beam(np.zeros((400, 2), np.int16), angle_deg, curvature=curvature))
    rows = np.arange(130)
    ahead, up = rows * MM_PER_ROW * math.sin(angle), radius - rows * MM_PER_ROW * math.cos(angle)
    assert track.at(rows, track.depth_mm) == pytest.approx(radius - np.hypot(ahead, up), abs=0.05)
    round_the_pipe = sweeps.EXIT_MM + radius * np.arctan2(ahead, up)
    assert track.at(rows, track.offset_mm) == pytest.approx(round_the_pipe, abs=0.05)
    # The picture of the beam has no jump, whether or not it is mirrored at the bore.
    unfolded = track.each_row(track.unfolded_mm)
    assert np.abs(np.diff(unfolded)).max() <= MM_PER_ROW
    assert (unfolded.max() > WALL_MM) == reaches_bore


def test_a_fan_along_the_weld_is_shown_in_its_own_plane():
    scans = [sweeps.beam(np.zeros((400, 2), np.int16), angle) for angle in (0, 30, 45)]
    sweep = volume_of([replace(own, beam=replace(own.beam, skew_deg=0)) for own in scans]).sweep
    ends = [399 * MM_PER_ROW * math.sin(math.radians(angle)) for angle in (0, 30, 45)]
    assert [track.offset_mm[-1] for track in sweep.tracks] == pytest.approx(ends)
    assert [track.along_mm[-1] for track in sweep.tracks] == pytest.approx(ends)
    assert not sweep.is_from_centreline and not volume_of([scans[1], scans[1]]).sweep.tracks


def test_a_scan_with_no_angle_has_no_track():
    assert track_of(sweeps.beam(np.zeros((40, 2), np.int16), None)) is None


@pytest.fixture(scope="module")
def tofd():
    return tofd_views(sweeps.tofd())


def processed(views, **steps):
    return views.echoes(TofdProcessing(**steps)).window(range(views.scan.shape[1]))


def test_straightening_levels_both_landmarks(tofd):
    assert np.ptp(processed(tofd)[:100].argmax(axis=0)) >= 5
    straight = processed(tofd, straightened=True)
    assert np.ptp(straight[:100].argmax(axis=0)) <= 1 and np.ptp(straight.argmin(axis=0)) <= 1


def test_straightening_levels_a_lateral_wave_that_wanders_alone():
    scan = sweeps.tofd()
    scan.data[:90, 80:] = np.roll(scan.data[:90, 80:], 3, axis=0)
    straight = processed(tofd_views(scan), straightened=True)
    assert np.ptp(straight[:100].argmax(axis=0)) <= 1


def test_removing_the_lateral_wave_leaves_the_tip_and_shows_a_break():
    scan = sweeps.tofd()
    scan.data[:80, 10:16] = 0
    views = tofd_views(scan)
    before, after = processed(views), processed(views, without_lateral_wave=True)
    assert np.abs(after[:80, 20:]).max() < 4 and np.abs(after[:80, 10:16]).max(axis=0).min() > 20
    assert np.array_equal(after[110:], before[110:])


def test_by_depth_a_tip_and_the_back_wall_are_at_their_depths(tofd):
    wall = processed(tofd, wall_only=True, without_lateral_wave=True)
    depths = tofd.depths_mm(tofd.wall_rows)
    assert np.diff(depths) == pytest.approx(depths[1], abs=0.01) and depths[-1] < 1.3 * WALL_MM
    trace = wall[:, sweeps.TIP_COLUMN]
    assert depths[trace[: len(trace) * 2 // 3].argmax()] == pytest.approx(11, abs=0.2)
    assert depths[trace.argmin()] == pytest.approx(WALL_MM, abs=0.2)


def test_the_hyperbola_is_the_arc_of_a_point_and_needs_a_scale(tofd):
    aside, rows = tofd.hyperbola(sweeps.tofd_row(11) + 0.5).T
    assert rows - 0.5 == pytest.approx(sweeps.tofd_row(11, aside), abs=0.3) and aside.max() > 10
    assert not len(tofd_views(replace(tofd.scan, columns=None)).hyperbola(120))
