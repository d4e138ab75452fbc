import csv
import math
from dataclasses import replace

import numpy as np
import pytest
from faults import WITH_EXAMPLE_RULES
from helpers import pdf_text
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from station import Server

import weldlens
from weldlens.core.coverage import Zone
from weldlens.core.parts import Plate
from weldlens.core.scan import Axis
from weldlens.formats.writers import write_nde
from weldlens.inspection.acceptance.verdicts import UNDECIDED, WITHIN
from weldlens.inspection.pipeline import as_one_weld, examine
from weldlens.physics.reach import REACHED, RecordedBeam, Targets
from weldlens.physics.section import Ray
from weldlens.synth.pulse_echo import (
    PulseEchoSetup,
    covering_plan,
    simulate_both_sides,
    simulate_pulse_echo,
)
from weldlens.synth.tofd import TofdSetup, simulate_tofd

RULES = "asme-viii-1-appendix-12"


def results_of(scans):
    return [own.result for own in examine(scans, WITH_EXAMPLE_RULES)]


def together(*files):
    return as_one_weld(list(files), WITH_EXAMPLE_RULES.rules)


@pytest.fixture(scope="module")
def sides():
    """The beams of a sound weld from its left, and from its right."""
    setup, angles = covering_plan(PulseEchoSetup(length_mm=50, noise_percent=1))
    beams, _ = simulate_both_sides(np.random.default_rng(0), [], setup, angles)
    return beams[: len(angles)], beams[len(angles) :]


@pytest.fixture(scope="module")
def left(sides):
    return results_of(sides[0])


@pytest.fixture(scope="module")
def right(sides):
    return results_of(sides[1])


@settings(max_examples=30)
@given(st.floats(35, 70), st.floats(8, 40), st.floats(-60, -5), st.floats(20, 150))
def test_a_beam_reaches_the_points_near_its_axis_in_the_unfolded_plate(
    angle, wall, exit_mm, range_mm
):
    offsets, depths = np.random.default_rng(0).uniform((-15, 0), (15, wall), (400, 2)).T
    beam = RecordedBeam(Ray(angle, 0.8, 10, exit_mm, 1, Plate(wall)), (4, range_mm), (None, None))
    bits = beam.reach(Targets(offsets, depths, np.empty(0)), 10)
    images = np.array([depths, 2 * wall - depths, 2 * wall + depths, 4 * wall - depths])
    sine, cosine = math.sin(math.radians(angle)), math.cos(math.radians(angle))
    paths = np.hypot(offsets - exit_mm, images)
    is_near = np.abs((offsets - exit_mm) * cosine - images * sine) <= np.maximum(3, 0.04 * paths)
    # A leg that starts past the end of the range is not followed.
    is_begun = np.arange(4)[:, None] * wall / cosine <= range_mm
    expected = (is_near & is_begun & (paths >= 4) & (paths <= range_mm)).any(axis=0)
    assert (bits & REACHED > 0).tolist() == expected.tolist()


def test_one_beam_does_not_cover_a_weld_but_may_cover_its_root(tmp_path):
    write_nde(simulate_pulse_echo(np.random.default_rng(1), [])[0], path := tmp_path / "a.nde")
    (whole,) = weldlens.inspect(path, rules=RULES)["scans"]
    assert (
        whole["proposal"]["disposition"] == UNDECIDED and whole["coverage"]["reached_share"] < 0.2
    )
    (tmp_path / "p.toml").write_text('[coverage]\nzone = "root"')
    (root,) = weldlens.inspect(path, rules=RULES, procedure=tmp_path / "p.toml")["scans"]
    assert root["proposal"]["disposition"] == WITHIN
    assert "only for the root" in root["proposal"]["reason"]
    assert {"outside the zone" in gap["reason"] for gap in root["uninspected"]} == {True}


def test_a_zone_that_holds_none_of_the_weld_is_not_covered():
    scan, _ = simulate_pulse_echo(np.random.default_rng(1), [])
    (result,) = results_of([replace(scan, zone=Zone(offset_mm=(40, 50)))])
    assert result.proposal.disposition == UNDECIDED


def test_a_fan_from_one_side_does_not_meet_the_far_face(left):
    near, far = left[0].coverage.faces
    assert (near.missed_mm, near.is_met_in_zone, far.is_met_in_zone) == ([], True, False)
    assert left[0].coverage.both_sides_share == 0 and left[0].proposal.disposition == UNDECIDED
    assert "right fusion face" in left[0].uninspected[-1].reason


def test_both_sides_cover_the_weld_in_one_file_or_in_two(sides, left, right):
    for first in (results_of(sides[0] + sides[1])[0], *(own[0] for own in together(left, right))):
        assert (first.proposal.disposition, first.uninspected) == (WITHIN, [])
        assert first.coverage.both_sides_share > 0.9


def test_combining_again_without_a_file_takes_its_coverage_away(left, right):
    assert together(together(left, right)[0]) == [left]


def test_a_side_counts_only_where_it_was_scanned(sides, left):
    later = results_of([replace(scan, columns=Axis(1, 20)) for scan in sides[1]])
    first = together(left, later)[0][0]
    assert first.proposal.disposition == UNDECIDED
    assert {(gap.from_mm, gap.to_mm) for gap in first.uninspected} == {(-0.5, 19.5)}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda scan: replace(scan, data=scan.data // 20),
        lambda scan: replace(scan, beam=replace(scan.beam, has_tcg=False)),
        lambda scan: replace(scan, beam=replace(scan.beam, skew_deg=60)),
        lambda scan: replace(scan, data=scan.data[: len(scan.data) // 2]),
        lambda scan: replace(scan, beam=replace(scan.beam, dac=((10, 40), (60, 40)))),
    ],
    ids=["26 dB down", "no TCG", "skewed", "short range", "short DAC"],
)
def test_a_side_that_cannot_be_trusted_does_not_count(sides, left, spoil):
    spoilt = list(map(spoil, sides[1]))
    assert together(left, results_of(spoilt))[0][0].proposal.disposition == UNDECIDED
    assert results_of(sides[0] + spoilt)[0].proposal.disposition == UNDECIDED


def test_a_scan_from_the_root_side_is_turned_over_before_it_counts():
    scan, _ = simulate_pulse_echo(np.random.default_rng(1), [])
    under = results_of([replace(scan, from_root=True)])
    under = [structs.replace(own, assessed=True) for own in under]
    (first,), _ = together(results_of([scan]), under)
    (area,) = [area for area in first.coverage.areas if area.reached_from == "the right"]
    offsets, depths = np.concatenate(area.outlines).T
    # It is aimed from the other side at the middle of the cap.
    assert depths.min() == 0 and offsets[depths.argmax()] > 4


def test_tofd_meets_the_far_face_between_its_dead_zones(left):
    setup = TofdSetup(thickness_mm=20, frequency_mhz=10, length_mm=50)
    tofd = results_of([simulate_tofd(np.random.default_rng(0), [], setup)[0]])
    (first, *_), unchanged = together(left, tofd)
    (missed,) = first.coverage.faces[1].missed_mm
    assert missed[0] == 0 and 2 < missed[1] < 6
    assert unchanged == tofd and first.coverage.other_scans == [tofd[0].name]


@pytest.fixture
def folder(sides, tmp_path):
    (tmp_path / "in").mkdir()
    for name, beams in zip(("left", "right"), sides, strict=True):
        write_nde(beams, tmp_path / f"in/{name}.nde")
    return tmp_path / "in"


def test_files_combine_only_when_they_are_said_to_be_of_one_weld(folder, tmp_path):
    def proposals(**options):
        result = weldlens.inspect(folder, rules=RULES, out=tmp_path / "out", **options)
        return {scan["proposal"]["disposition"] for scan in result["scans"]}

    (tmp_path / "p.toml").write_text('[job]\nweld = "W1"')
    assert proposals(procedure=tmp_path / "p.toml") == {WITHIN}
    assert proposals() == {UNDECIDED}
    for second, expected in (("W1", WITHIN), ("W2", UNDECIDED)):
        (folder / "groups.csv").write_text(f"file,group\nleft,W1\nright,{second}\n")
        assert proposals() == {expected}


def test_a_welds_shots_combine_until_one_is_withdrawn(folder, tmp_path):
    first, second = weldlens.add(tmp_path / "ws", folder, weld="W1", rules=RULES)["scans"]
    weld = first["weld"]
    with Server(tmp_path / "ws") as server:
        ada = server.admin()
        assert ada.read(f"welds/{weld}")["weld"]["summary"]["proposal"] == WITHIN
        ada.write(f"shots/{second['shot']}", withdrawn=True, version=ada.version(weld))
        assert ada.read(f"welds/{weld}")["weld"]["summary"]["proposal"] == UNDECIDED
    assert weldlens.verify(tmp_path / "ws")["ok"]


def test_the_real_linear_array_lists_its_unreached_root(public, tmp_path):
    result = weldlens.inspect(public / "nde/Plate_Escan.nde", out=tmp_path, report=True)
    (root,) = [gap for gap in result["scans"][0]["uninspected"] if "root" in gap["reason"]]
    assert root["depth_mm"][0] < 18 and root["depth_mm"][1] == 30
    assert root["offset_mm"][0] < 0 < root["offset_mm"][1]
    text = pdf_text(tmp_path / "report.pdf")
    assert "no beam reached the weld here, at its root" in text
    assert "Not inspected nothing" not in text


def test_nine_in_ten_sound_scans_that_simulate_writes_are_within_limits(tmp_path):
    weldlens.simulate(modality="pulse-echo", out=tmp_path, count=40)
    sound = sorted((tmp_path / "images").iterdir())[3::4]
    proposals = [scan["proposal"] for scan in weldlens.inspect(sound, rules=RULES)["scans"]]
    assert sum(own["disposition"] == WITHIN for own in proposals) >= 9


def test_simulated_fans_cover_their_welds_and_only_the_sound_one_passes(tmp_path):
    weldlens.simulate(modality="pulse-echo", out=tmp_path, count=4, sectorial=True)
    firsts = [scan for scan in weldlens.inspect(tmp_path, rules=RULES)["scans"] if scan["coverage"]]
    assert [scan["uninspected"] for scan in firsts] == [[]] * 4
    assert [scan["proposal"]["disposition"] == WITHIN for scan in firsts] == [False] * 3 + [True]
    with (tmp_path / "flaws.csv").open(encoding="utf-8-sig") as table:
        assert len(list(csv.DictReader(table))) == 3
