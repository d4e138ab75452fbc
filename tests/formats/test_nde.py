import json

import h5py
import numpy as np
import pytest
from helpers import only

import weldlens
from weldlens import WeldlensError
from weldlens.formats.scans import read_scans
from weldlens.formats.writers import write_nde
from weldlens.synth.pulse_echo import PulseEchoSetup, simulate_pulse_echo
from weldlens.synth.tofd import TofdSetup, simulate_tofd


@pytest.fixture
def written(tmp_path):
    scan, _ = simulate_tofd(np.random.default_rng(0), [], TofdSetup(length_mm=20))
    write_nde(scan, tmp_path / "a.nde")
    return scan, tmp_path / "a.nde"


def edit_setup(path, change):
    with h5py.File(path, "r+") as file:
        setup = json.loads(file["Public/Setup"][()])
        change(setup, file)
        del file["Public/Setup"]
        file["Public/Setup"] = json.dumps(setup)


def test_a_written_scan_reads_back(written):
    scan, path = written
    read = only(path)
    np.testing.assert_array_equal(read.data, scan.data)
    assert (read.modality, read.thickness_mm) == ("tofd", 25)
    assert read.beam.separation_mm == pytest.approx(scan.beam.separation_mm)
    assert read.rows.at(10) == pytest.approx(scan.rows.at(10))


def test_status_is_a_bitmask_whose_bits_the_file_declares(written):
    def add_status(setup, file):
        file["Status"] = np.array([1, 3, 0, 5] + [1] * 16, np.uint8)[:, None]
        bits = {"hasData": 1, "saturated": 2, "noSynchro": 4}
        entry = {"dataClass": "AScanStatus", "path": "/Status", "dataValue": bits}
        setup["groups"][0]["datasets"].append(entry)

    edit_setup(written[1], add_status)
    scan = only(written[1])
    assert scan.valid[:4].tolist() == [True, True, False, False]
    assert scan.saturated[:4].tolist() == [False, True, False, False]


def test_an_unencoded_scan_is_unrolled_and_has_no_positions(written):
    def unencode(setup, file):
        setup["groups"][0]["datasets"][0]["dimensions"][0]["lastCellRewrited"] = 6

    edit_setup(written[1], unencode)
    scan = only(written[1])
    np.testing.assert_array_equal(scan.data[:, 0], written[0].data[:, 6])
    assert scan.columns is None


def test_a_group_that_cannot_be_read_is_named_after_the_others_are_read(written):
    edit_setup(written[1], lambda setup, _: setup["groups"].insert(0, {"id": 7, "name": "TFM-1"}))
    scans = read_scans(written[1])
    assert next(scans).modality == "tofd"
    with pytest.raises(WeldlensError, match="TFM-1 not inspected"):
        next(scans)


@pytest.mark.parametrize("way", ["link", "raw", "virtual"])
def test_data_in_another_file_is_refused(written, way):
    with h5py.File(written[1], "r+") as file:
        if way == "link":
            file["outside"] = h5py.ExternalLink("other.h5", "/")
        elif way == "raw":
            file.create_dataset("outside", (4,), "u1", external=[("other.bin", 0, 4)])
        else:
            layout = h5py.VirtualLayout((4,), "u1")
            layout[:] = h5py.VirtualSource("other.h5", "x", (4,))
            file.create_virtual_dataset("outside", layout)
    with pytest.raises(WeldlensError, match="refers to another file"):
        only(written[1])


def test_a_small_file_that_declares_terabytes_is_refused(written):
    def inflate(setup, file):
        file.create_dataset("Huge", (10**6, 1, 10**6), "i2", chunks=(8, 1, 8))
        setup["groups"][0]["datasets"][0]["path"] = "/Huge"

    edit_setup(written[1], inflate)
    with pytest.raises(WeldlensError, match="declares"):
        only(written[1])


def test_evidents_tofd_example(public):
    scan = only(public / "nde/Weld_Plate_ToFD_Parallel-4.2.nde")
    assert (scan.shape, scan.beam.crosses_weld) == ((560, 51), True)
    assert np.flatnonzero(~scan.valid).tolist() == [50]
    assert scan.amplitude.percent_per_count * 32767 == pytest.approx(200, abs=0.01)
    assert (scan.rows.start, scan.rows.step) == pytest.approx((5.98, 0.01))


def test_every_beam_of_a_version_3_phased_array_scan(public):
    scans = list(read_scans(public / "nde/Plate_Escan.nde"))
    assert len({scan.name for scan in scans}) == 49
    assert {(scan.shape, scan.beam.angle_deg, scan.thickness_mm) for scan in scans} == {
        ((620, 22), 45, 30)
    }
    assert scans[0].columns.start == pytest.approx(4)


@pytest.mark.parametrize(("weld_angle", "depth_mm"), [(0, 20), (90, 14.8)])
def test_an_echo_from_the_bore_of_a_long_seam_is_one_wall_deep(tmp_path, weld_angle, depth_mm):
    # At 45° in a 168 × 20 mm pipe the bore is 35.6 mm away. In a plate it would be 28.3 mm.
    setup = PulseEchoSetup(root_percent=0, cap_percent=0)
    scan, _ = simulate_pulse_echo(np.random.default_rng(0), [], setup)
    path_mm = np.arange(scan.shape[0]) * scan.rows.step * scan.beam.velocity_mm_us / 2
    echo = 5000 * np.exp(-(((path_mm - 35.6) / 0.8) ** 2))
    scan.data[:, 40:60] += echo.astype(scan.data.dtype)[:, None]
    write_nde(scan, tmp_path / "a.nde")

    def make_pipe(setup, _):
        (specimen,) = setup["specimens"]
        specimen["pipeGeometry"] = specimen.pop("plateGeometry") | {"outerRadius": 0.084}
        specimen["weldGeometry"]["weldAngle"] = weld_angle

    edit_setup(tmp_path / "a.nde", make_pipe)
    (result,) = weldlens.inspect(tmp_path / "a.nde")["scans"]
    (found,) = result["indications"]
    assert found["depth_mm"] == pytest.approx(depth_mm, abs=0.3)
