from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
from films import as_film, bead, grid, inspected
from helpers import save_dicom

import weldlens
from weldlens.synth.radiograph import simulate_radiograph

Y, X = grid()
BEAD = bead(Y - 200)


@pytest.mark.parametrize(("fault", "share"), [("none", 1), ("burnt out", 0.6), ("noisy", 1)])
def test_rescaled_15_bit_and_float_copies_of_a_film_get_one_verdict(tmp_path, fault, share):
    metal = BEAD + (190 if fault == "burnt out" else 0) * (X > 600)
    unit = as_film(metal, noise=22 if fault == "noisy" else 1.5).data / 255
    save_dicom(tmp_path / "plain.dcm", (unit * 65535).astype(np.uint16))
    save_dicom(
        tmp_path / "rescaled.dcm",
        (unit * 65535).astype(np.uint16),
        RescaleSlope=2,
        RescaleIntercept=-1000,
    )
    save_dicom(tmp_path / "15.dcm", (unit * 32767).astype(np.uint16), bits=15)
    tifffile.imwrite(tmp_path / "float.tif", unit.astype(np.float32))
    scans = weldlens.inspect(tmp_path, modality="rt", pixel_size=0.08, workers=1)["scans"]
    assert [scan["assessed"] for scan in scans] == [fault == "none"] * 4
    assert [scan["validity"]["usable_share"] for scan in scans] == pytest.approx(
        [share] * 4, abs=0.02
    )
    assert np.ptp([scan["validity"]["snr"] for scan in scans]) < 0.2


def test_a_gap_is_measured_along_the_weld_whichever_way_the_film_lies():
    scan = as_film(BEAD + 190 * (np.abs(X - 500) < 100))
    for data in (scan.data, scan.data.T.copy()):
        (gap,) = inspected(replace(scan, data=data))["uninspected"]
        assert (gap["from_mm"], gap["to_mm"]) == pytest.approx((32, 48), abs=0.7)


def test_a_panel_that_uses_200_levels_of_16_bits_with_a_dark_weld_is_assessed():
    scan = as_film(100 - 3 * BEAD)
    record = inspected(replace(scan, data=scan.data.astype(np.uint16) + 20))
    assert record["assessed"] and record["uninspected"] == []


def test_a_bright_root_bead_is_not_a_marker_and_a_letter_on_the_weld_is():
    assert inspected(as_film(BEAD + bead(Y - 200, 90, 22)))["uninspected"] == []
    letter = cv2.putText(
        np.zeros(X.shape, np.uint8), "AB", (420, 190), cv2.FONT_HERSHEY_SIMPLEX, 3.5, 110, 12
    )
    gaps = inspected(as_film(BEAD + letter))["uninspected"]
    assert gaps and {gap["reason"] for gap in gaps} == {"under a marker or ink"}
    assert all(31 < gap["from_mm"] < gap["to_mm"] < 48 for gap in gaps)


@pytest.mark.parametrize("blurred", ["with its grain", "before its grain"])
def test_an_unsharp_film_is_not_assessed(blurred):
    scan = simulate_radiograph(np.random.default_rng(100), [], shape=(900, 2000))[0]
    assert inspected(scan)["assessed"]
    data = cv2.GaussianBlur(
        scan.data.astype(np.float32), (0, 0), 8 if blurred == "with its grain" else 15
    )
    if blurred == "before its grain":
        data += np.random.default_rng(0).normal(0, 300, data.shape).astype(np.float32)
    assert any("Unsharp" in reason for reason in inspected(replace(scan, data=data))["reasons"])
