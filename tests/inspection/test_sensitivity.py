import json
import shutil

import h5py
import pytest
from helpers import flaws_in
from nde_files import a_scans, write

import weldlens

TWO_ECHOES = a_scans((20, 0.4, 10, 30), (60, 0.1, 60, 80))
TCG = {"points": [{"time": 0, "gain": 0}, {"time": 60e-3 * 2 / 3240, "gain": 12}]}


def inspected(path, procedure=None):
    if procedure:
        (written := path.with_suffix(".toml")).write_text(procedure)
    (scan,) = weldlens.inspect(path, procedure=written if procedure else None)["scans"]
    return scan


def decibels(scan):
    return [found["amplitude_db"] for found in scan["indications"]]


def has_sensitivity(scan):
    return next(item["present"] for item in scan["evidence"] if item["name"] == "sensitivity")


@pytest.fixture
def real(public, tmp_path):
    """The real angle-beam file, after a change to its process and its samples."""

    def changed(change=lambda process: None, gain=1):
        path = shutil.copyfile(public / "nde/Weld_Plate_UT-sk90-4.2.nde", tmp_path / "a.nde")
        with h5py.File(path, "r+") as file:
            setup = json.loads(file["Public/Setup"][()])
            (group,) = setup["groups"]
            change(group["processes"][0]["ultrasonicConventional"])
            samples = file[group["datasets"][0]["path"]]
            samples[...] = samples[()] * gain
            del file["Public/Setup"]
            file["Public/Setup"] = json.dumps(setup)
        return inspected(path)

    return changed


def test_the_real_file_shows_its_tcg_and_its_calibration_state(real):
    scan = real()
    assert has_sensitivity(scan) and scan["assessed"] and not scan["notes"]
    assert scan["calibration"]["tcg"] and scan["calibration"]["states"]["sensitivity"] is False


def test_without_its_tcg_the_real_file_gives_no_decibels(real):
    scan = real(lambda process: process["beams"][0].pop("tcg"))
    assert set(decibels(scan)) == {None} and "TCG" in scan["notes"][0]
    assert not has_sensitivity(scan)


def test_26_db_down_is_not_assessed_whether_or_not_the_file_admits_it(real):
    for scan in (real(gain=0.05), real(lambda process: process.update(gain=7), gain=0.05)):
        assert not scan["assessed"] and not has_sensitivity(scan)
        assert "gain" in scan["reasons"][0]


@pytest.mark.parametrize(
    ("process", "expected", "is_shown"),
    [
        ({"referenceGain": 0, "gain": 30}, None, False),
        ({"calibrationStates": [{"dacCalibration": {"calibrated": True}}]}, None, False),
        ({"referenceGain": 30, "gain": 36}, -12, False),
        ({"referenceGain": 30, "gain": 30, "beams": [{"tcg": TCG}]}, -6, True),
    ],
)
def test_decibels_need_a_reference_and_a_pass_needs_it_at_every_path(
    tmp_path, process, expected, is_shown
):
    with_bead = TWO_ECHOES + a_scans((80, 0.2, 0, 100)) / 2
    scan = inspected(write(tmp_path / "a.nde", with_bead, process={"pulseEcho": {}} | process))
    assert flaws_in(scan)[1]["amplitude_db"] == pytest.approx(expected, abs=0.6)
    assert (has_sensitivity(scan), not scan["notes"]) == (is_shown, is_shown)


def test_a_software_tcg_is_not_in_the_samples(tmp_path):
    path = write(tmp_path / "a.nde", TWO_ECHOES, software=[{"ultrasonicTcg": TCG}])
    assert decibels(inspected(path)) == pytest.approx([-6 + 4, -18 + 12], abs=1.5)


def test_a_dac_curve_gives_the_reference_as_far_as_it_goes(tmp_path):
    path = write(tmp_path / "a.nde", TWO_ECHOES)
    whole = inspected(path, "[calibration]\ndac = [[20, 80], [100, 5]]")
    assert decibels(whole) == pytest.approx([-6, -6], abs=1.5)
    assert decibels(inspected(path, "[calibration]\ndac = [[20, 80], [50, 30]]"))[1] is None


def test_an_echo_under_the_recording_level_is_not_listed(tmp_path):
    path = write(tmp_path / "a.nde", TWO_ECHOES)
    assert len(decibels(inspected(path))) == 2
    assert len(decibels(inspected(path, "[calibration]\nrecording_db = -12"))) == 1
    too_low = inspected(path, "[calibration]\ntcg = true\nrecording_db = -35")
    assert any("noise" in note for note in too_low["notes"])


@pytest.mark.parametrize("top", [32767, 4095, 255, 1])
@pytest.mark.parametrize(
    ("height", "flagged", "is_saturated"),
    [(3, 1, True), (0.96, 0.9, True), (0.96, 1, False), (0.6, 0.5, False)],
)
def test_saturation_follows_the_files_range_and_flags(tmp_path, top, height, flagged, is_saturated):
    path = write(tmp_path / "a.nde", a_scans((20, height, 40, 60)), top=top, flagged=flagged)
    assert [found["saturated"] for found in inspected(path)["indications"]] == [is_saturated]
