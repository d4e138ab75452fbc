from dataclasses import replace

import numpy as np
import pytest
from helpers import examined, flaws_in
from hypothesis import given
from hypothesis import strategies as st

import weldlens
from weldlens.core.bevel import Bevel
from weldlens.core.parts import Curvature, plate_or_pipe
from weldlens.detect.built_in import BuiltInDetector
from weldlens.formats.writers import write_nde
from weldlens.physics.section import LEGS, Ray
from weldlens.synth.pulse_echo import (
    PlanarFlaw,
    PulseEchoSetup,
    simulate_pulse_echo,
    simulate_sectorial,
)
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd


def record(flaws, setup, seed=0):
    return examined(
        simulate_pulse_echo(np.random.default_rng(seed), flaws, setup)[0], BuiltInDetector()
    )


def test_the_real_angle_beam_scan_has_one_flaw_and_its_geometry(public):
    (scan,) = weldlens.inspect(public / "nde/Weld_Plate_UT-sk90-4.2.nde")["scans"]
    (flaw,) = flaws_in(scan)
    assert flaw["along_mm"] == pytest.approx([19, 26], abs=1)
    assert (flaw["depth_mm"], flaw["leg"], flaw["amplitude_db"]) == pytest.approx(
        (9.2, 2, -13.5), abs=0.3
    )
    for row, reason in ((28, "Wedge"), (190, "Root"), (300, "cap")):
        (echo,) = [call for call in scan["indications"] if call["box"][1] <= row < call["box"][3]]
        assert (
            echo["class"] == "geometry"
            and reason in echo["note"]
            and echo["saturated"] == (row == 300)
        )


def test_the_real_tofd_scan_gives_both_tips_and_no_length(public):
    (flaw,) = weldlens.inspect(public / "nde/Weld_Plate_ToFD_Parallel-4.2.nde")["scans"][0][
        "indications"
    ]
    assert flaw["depth_range_mm"] == pytest.approx([3.7, 5.5], abs=0.5)
    assert flaw["length_mm"] is None and flaw["along_mm"] is None


@given(st.floats(5, 60), st.floats(0, 45), st.floats(0, 4), st.floats(0, 3))
def test_a_v_bevel_opens_from_its_gap_by_its_angle(wall, angle, gap, land):
    bevel = Bevel.single_v(wall, angle, gap_mm=gap, land_mm=land)
    assert bevel.face_mm(wall, 1, wall) == pytest.approx(gap / 2)
    assert -bevel.face_mm(0, -1, wall) == pytest.approx(
        gap / 2 + (wall - land) * np.tan(np.radians(angle))
    )


@given(
    st.floats(30, 70),
    st.floats(0.01, LEGS - 0.01),
    st.floats(5, 20),
    st.sampled_from([-1, 1]),
    st.none() | st.builds(Curvature, st.floats(60, 300), st.booleans(), st.booleans()),
)
def test_a_point_on_the_axis_lies_at_its_own_sound_path(angle, legs, wall, towards, curvature):
    part = plate_or_pipe(wall, None, curvature)
    ray, path = Ray(angle, 0.8, 10, -20 * towards, towards, part), legs * part.leg_mm(angle)
    depth, leg = ray.depth(path)
    assert 0 <= depth <= wall + 1e-9
    assert ray.span(np.array([ray.offset_mm(path)]), np.array([depth]), leg, 0.01) == pytest.approx(
        (path, path)
    )


@pytest.mark.parametrize(("wall", "angle"), [(12, 60), (20, 45), (30, 55)])
def test_a_root_echo_is_geometry_but_neither_a_long_flaw_before_it_nor_a_change_in_it(wall, angle):
    setup = PulseEchoSetup(wall, angle, root_percent=15)
    assert {call["class"] for call in record([], setup)["indications"]} == {"geometry"}
    (long,) = flaws_in(record([PlanarFlaw(-20, 240, 2, offset_mm=-1)], setup))
    assert long["length_mm"] > 190 and "fusion face" in long["note"]
    (local,) = flaws_in(record([PlanarFlaw(80, 20, 3, offset_mm=2.3)], setup))
    assert local["along_mm"] == pytest.approx([80, 100], abs=2.5)


def test_a_full_length_lack_of_fusion_is_not_geometry():
    setup = PulseEchoSetup(20, 60, index_offset_mm=-57.6, root_percent=30, cap_percent=60)
    (flaw,) = flaws_in(record([setup.lack_of_fusion(-20, 240, 8.5, 3)], setup))
    assert (flaw["depth_mm"], flaw["offset_mm"], flaw["leg"]) == pytest.approx((10, -5.6, 2), abs=1)


def test_with_no_bevel_nothing_long_is_dismissed():
    scan = replace(simulate_pulse_echo(np.random.default_rng(0), [])[0], bevel=None)
    (echo,) = examined(scan)["indications"]
    assert echo["class"] == "continuous" and "give the bevel" in echo["note"]


@pytest.mark.parametrize("side", [-1, 1])
def test_a_sectorial_scan_gives_one_indication_for_each_flaw(tmp_path, side):
    setup = PulseEchoSetup(22, index_offset_mm=-46, length_mm=120, beam_mm=2.5)
    flaws = [setup.lack_of_fusion(15, 20, 12, 3), PlanarFlaw(70, 25, 4, offset_mm=-1.5)]
    beams = simulate_sectorial(np.random.default_rng(1), flaws, setup, range(40, 71))[0]
    write_nde(
        [
            replace(scan, beam=replace(scan.beam, exit_mm=46 * side, towards=-side))
            for scan in beams
        ],
        tmp_path / "s.nde",
    )
    scans = weldlens.inspect(tmp_path / "s.nde", out=tmp_path / "out")["scans"]
    face, root = sorted(
        (flaw for scan in scans for flaw in flaws_in(scan)), key=lambda flaw: flaw["position_mm"]
    )
    assert [*face["along_mm"], *root["along_mm"]] == pytest.approx([15, 35, 70, 95], abs=1.5)
    assert (face["depth_mm"], face["offset_mm"], root["depth_mm"]) == pytest.approx(
        (13.5, 4.7 * side, 21.5), abs=1.5
    )
    assert len(face["views"]) > 3 and scans[face["views"][0]["scan"]]["also_seen"]
    assert all(
        (tmp_path / "out" / scans[0][key]).exists() for key in ("projections", "cross_section")
    )


@pytest.mark.parametrize(
    ("depth", "height", "length"), [(12, 1.2, 30), (8, 8, 5), (21, 4, 14), (0, 7, 20)]
)
def test_tofd_tips_give_depth_and_height(depth, height, length):
    scan = simulate_tofd(np.random.default_rng(2), [TofdFlaw(60, length, depth, height, 12)])[0]
    (flaw,) = examined(scan)["indications"]
    assert (flaw["depth_mm"], flaw["height_mm"]) == pytest.approx((depth, height), abs=0.5)
    assert flaw["length_mm"] == pytest.approx(length, abs=2)


@pytest.mark.parametrize(
    "given",
    [
        "[probe]\nseparation_mm = 57.7",
        "[probe]\nvelocity_mm_us = 5.89\n[calibration]\nsample_us = 0.016667",
    ],
)
def test_a_bare_tofd_picture_is_calibrated_from_its_back_wall(tmp_path, given):
    np.save(
        tmp_path / "a.npy",
        simulate_tofd(np.random.default_rng(2), [TofdFlaw(60, 30, 11, 4)], TofdSetup())[0].data,
    )
    (tmp_path / "p.toml").write_text(given)
    (scan,) = weldlens.inspect(
        tmp_path / "a.npy", modality="tofd", thickness=25, procedure=tmp_path / "p.toml"
    )["scans"]
    assert scan["indications"][0]["depth_range_mm"] == pytest.approx([11, 15], abs=0.5)
    assert scan["indications"][0]["length_mm"] is None and "wall_mm" not in scan["calibration"]
    assert scan["calibration"]["separation_mm"] == pytest.approx(57.7, abs=0.7)
    upper, lower = (gap["depth_mm"] for gap in scan["uninspected"])
    assert upper[0] == 0 and 4 < upper[1] < 7 and lower[1] == pytest.approx(25)


def test_a_procedure_gives_what_a_bare_array_lacks(tmp_path):
    scan = simulate_pulse_echo(np.random.default_rng(0), [PlanarFlaw(50, 25, 1, offset_mm=-2)])[0]
    np.save(tmp_path / "a.npy", scan.data)
    (tmp_path / "p.toml").write_text(
        "[weld]\nthickness_mm = 20\nbevel_angle_deg = 30\nland_mm = 2\n"
        "[probe]\noffset_mm = -20\nangle_deg = 45\nvelocity_mm_us = 3.24\nfrequency_mhz = 4\ndiameter_mm = 9\n"
        "[calibration]\npixel_size_mm = 1\nsample_us = 0.0625\nfull_screen = 32767\nreference_percent = 40\n"
    )
    (bare,) = weldlens.inspect(
        tmp_path / "a.npy", modality="pulse-echo", procedure=tmp_path / "p.toml"
    )["scans"]
    keys = ("class", "depth_mm", "offset_mm", "amplitude_db", "length_mm")
    whole = examined(scan)
    assert [[call[key] for key in keys] for call in bare["indications"]] == [
        [call[key] for key in keys] for call in whole["indications"]
    ]
