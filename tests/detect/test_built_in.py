import numpy as np
import pytest
from helpers import examined

from weldlens.core.indication import Indication
from weldlens.core.scan import Axis, Scan
from weldlens.detect.built_in import BuiltInDetector
from weldlens.inspection.steps import measure
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_pulse_echo
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd


def calls(scan):
    record = examined(scan)
    assert record["assessed"], record["reasons"]
    return record["indications"]


@pytest.mark.parametrize("modality", ["rt", "tofd"])
@pytest.mark.parametrize("spread", [0, 3])
def test_a_scan_of_nothing_is_not_assessed(modality, spread):
    data = np.random.default_rng(0).normal(128, spread, (300, 400)).astype(np.uint8)
    assert not examined(Scan("", data, modality))["assessed"]


@pytest.mark.parametrize(("wall", "megahertz"), [(15, 10), (25, 5), (40, 5)])
def test_tofd_depth_length_and_wall(wall, megahertz):
    flaw = TofdFlaw(60, 30, depth_mm=0.5 * wall, height_mm=0.1 * wall, over_noise=15)
    setup = TofdSetup(thickness_mm=wall, frequency_mhz=megahertz)
    record = examined(
        simulate_tofd(np.random.default_rng(wall), [flaw], setup)[0], BuiltInDetector()
    )
    (found,) = record["indications"]
    assert record["calibration"]["wall_mm"] == pytest.approx(wall, abs=0.3)
    assert found["depth_mm"] == pytest.approx(flaw.depth_mm, abs=0.6)
    assert (found["position_mm"], found["length_mm"]) == pytest.approx((60, 30), abs=2.5)


def test_a_tofd_flaw_along_the_whole_scan_is_not_removed_with_the_back_wall():
    flaw = TofdFlaw(-20, 240, depth_mm=14, height_mm=2)
    (found,) = calls(simulate_tofd(np.random.default_rng(0), [flaw])[0])
    assert found["length_mm"] > 190


@pytest.mark.parametrize("height_mm", [3, 5, 6.5])
def test_a_surface_crack_whose_tip_outshines_the_lateral_wave_is_one_whole_call(height_mm):
    flaw = TofdFlaw(60, 30, depth_mm=0, height_mm=height_mm, over_noise=30)
    (found,) = calls(simulate_tofd(np.random.default_rng(0), [flaw])[0])
    assert found["box"][0] < 63 and found["box"][2] > 87


def test_couplant_jitter_raises_no_tofd_call():
    assert (
        calls(simulate_tofd(np.random.default_rng(1), [], TofdSetup(jitter_cycles=0.25))[0]) == []
    )


def test_a_corner_echo_lies_at_the_back_wall_with_its_length():
    setup = PulseEchoSetup(root_percent=0, cap_percent=0)
    (found,) = calls(
        simulate_pulse_echo(np.random.default_rng(0), [PlanarFlaw(50, 25, 1.5)], setup)[0]
    )
    assert (found["depth_mm"], found["length_mm"]) == pytest.approx((20, 25), abs=1.5)


def test_a_diagonal_flaw_is_measured_along_itself():
    axis = Axis.of_pixels(0.1)
    scan = Scan("", np.zeros((100, 120)), "rt", axis, axis)
    (found,) = measure(scan, [Indication("a", 1, 10, 0, np.eye(60, dtype=bool))])
    assert (found.position_mm, found.length_mm) == pytest.approx((1, 6 * 2**0.5), abs=0.02)
