"""What a pulse-echo scan may not take as its own reference: its beads, its grain and its other echoes."""

from dataclasses import replace

import numpy as np
import pytest
from faults import judged
from helpers import examined, flaws_in
from msgspec import structs
from nde_files import a_scans, write

import weldlens
from weldlens.review.marking import remeasured
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_pulse_echo
from weldlens.workspace.rows import Mark

USUAL = PulseEchoSetup()
QUIET = PulseEchoSetup(
    frequency_mhz=5, length_mm=80, beam_mm=4, noise_percent=0.3, root_percent=0, cap_percent=0
)


def scan_of(*flaws, setup=USUAL):
    return simulate_pulse_echo(np.random.default_rng(0), flaws, setup)[0]


@pytest.mark.parametrize(("start", "length"), [(40, 120), (-20, 190), (25, 200)])
def test_an_echo_at_the_root_beads_path_that_starts_or_stops_is_a_flaw(start, length):
    result = judged(scan_of(PlanarFlaw(start, length, 5, offset_mm=3)))
    flaw = max(result.flaws, key=lambda flaw: flaw.length_mm)
    assert (result.proposal.disposition, result.proposal.rule) == ("reject", "12-3(b)")
    assert flaw.along_mm == pytest.approx((max(start, 0), min(start + length, 200)), abs=2)


def test_a_beads_echo_above_the_reference_goes_to_the_inspector():
    result = judged(scan_of(PlanarFlaw(-20, 240, 5, offset_mm=3)))
    assert any("above the reference" in (echo.note or "") for echo in result.indications)
    assert not next(item for item in result.evidence if item.name == "indications").present


def test_a_bead_does_not_take_the_amplitude_of_a_flaw_in_it():
    result = judged(scan_of(PlanarFlaw(80, 20, 3, offset_mm=2.3)))
    assert [echo.amplitude_db > 0 for echo in result.indications] == [False, True]


@pytest.mark.parametrize("height", [3, 4])
def test_a_corner_and_its_tip_give_a_height(height):
    (flaw,) = flaws_in(examined(scan_of(PlanarFlaw(30, 20, height), setup=QUIET)))
    assert flaw["depth_range_mm"] == pytest.approx([20 - height, 20], abs=0.4)


@pytest.mark.parametrize(
    "echoes",
    [
        [(12, 0.6, 40, 60), (21, 0.5, 40, 60)],
        [(14, 0.6, 40, 60), (17, 0.1, 40, 60)],
        [(28.3, 0.6, 40, 60), (25, 0.1, 50, 75)],
        [(28.3, 0.6, 0, 100), (25, 0.1, 0, 100)],
    ],
    ids=["two strong reflectors", "a face and one tip", "other ends", "both steady"],
)
def test_other_pairs_of_echoes_give_no_height(tmp_path, echoes):
    (scan,) = weldlens.inspect(write(tmp_path / "a.nde", a_scans(*echoes)))["scans"]
    assert {found["height_mm"] for found in scan["indications"]} == {None}


def test_the_real_arrays_three_reflectors_are_three_indications_with_no_height(public):
    scans = weldlens.inspect(public / "nde/Plate_Escan.nde")["scans"]
    flaws = [flaw for scan in scans for flaw in flaws_in(scan)]
    strong = sorted(flaw["depth_mm"] for flaw in flaws if flaw["amplitude_percent"] > 20)
    assert strong == pytest.approx([0.5, 10.9, 20.7], abs=0.5)
    assert {(flaw["height_mm"], flaw["amplitude_db"]) for flaw in flaws} == {(None, None)}


def test_a_resize_keeps_the_height_only_while_the_box_is_on_the_same_echo():
    scan = scan_of(PlanarFlaw(30, 20, 3), setup=QUIET)
    (called,) = judged(scan).flaws
    x0, y0, x1, y1 = called.box

    def resized(*box):
        mark = Mark(shot="", scan=0, number=1, state="confirmed", name="crack", called=called)
        return remeasured(scan, structs.replace(mark, box=box))

    wider, moved = resized(x0 - 4, y0 - 2, x1 + 4, y1 + 2), resized(x0, y0 - 150, x1, y1 - 150)
    assert (wider.depth_range_mm, wider.views) == (called.depth_range_mm, called.views)
    assert called.height_mm and called.views and wider.note == called.note
    assert (moved.height_mm, moved.views) == (None, [])


def test_frames_of_coarse_grain_say_so_and_list_only_what_stands_out(public):
    frames = weldlens.inspect(public / "ml-ndt")["scans"]
    assert all("grain noise" in frame["reasons"][0] for frame in frames)
    calls = {frame["name"]: len(frame["indications"]) for frame in frames if frame["indications"]}
    assert calls == {"frame 4": 1, "frame 9": 1}


def test_a_line_of_faint_flaws_is_not_taken_for_grain(tmp_path):
    echoes = [(25, 0.04, start, start + 5) for start in range(2, 100, 11)]
    (scan,) = weldlens.inspect(write(tmp_path / "a.nde", a_scans(*echoes)))["scans"]
    assert len(scan["indications"]) == 9 and "grain" not in " ".join(scan["reasons"])


def test_an_uncoupled_length_is_found_above_loud_electronic_noise():
    scan = scan_of()
    data = scan.data.copy()
    data[:, 50:58] = np.abs(np.random.default_rng(0).normal(0, 330, (len(data), 8)))
    gaps = judged(replace(scan, data=data)).uninspected
    assert [gap.box[::2] for gap in gaps if not gap.dead_zone] == [(50, 58)]
