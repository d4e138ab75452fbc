from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from helpers import only, ramp, save_dicom
from pydicom import Dataset, uid
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate

from weldlens import WeldlensError
from weldlens.formats.scans import is_scan_file, read_scans

TWELVE_BITS = ramp(top=4095)
SIGNED = TWELVE_BITS.astype(np.int16) - 2048
IMAGER = {"ImagerPixelSpacing": [0.2, 0.1]}
TWICE = {"EstimatedRadiographicMagnificationFactor": 2}
FOUR_TIMES = {"DistanceSourceToDetector": 800, "DistanceSourceToPatient": 200}


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return [dataset]


def compressed(path, pixels, syntax, streams, bits=12, **tags):
    file = pydicom.dcmread(save_dicom(path, pixels, bits=bits, **tags))
    file.file_meta.TransferSyntaxUID, file.PixelData = syntax, encapsulate(streams)
    file["PixelData"].VR, file["PixelData"].is_undefined_length = "OB", True
    file.save_as(path)
    return path


@pytest.mark.parametrize(
    ("tags", "width_mm", "words"),
    [
        (IMAGER, 0.1, "at the detector"),
        (IMAGER | TWICE, 0.05, "magnification of 2"),
        (IMAGER | FOUR_TIMES, 0.025, "magnification of 4"),
        (IMAGER | {"PixelSpacing": [0.2, 0.1]}, 0.1, "at the detector"),
        (IMAGER | TWICE | {"PixelSpacing": [0.2, 0.1]}, 0.05, "magnification of 2"),
        (IMAGER | TWICE | {"PixelSpacing": [0.12, 0.06]}, 0.06, "DICOM pixel spacing"),
        (
            IMAGER
            | TWICE
            | {"PixelSpacing": [0.2, 0.1], "PixelSpacingCalibrationType": "FIDUCIAL"},
            0.1,
            "DICOM pixel spacing",
        ),
        (IMAGER | {"EstimatedRadiographicMagnificationFactor": 0}, 0.1, "at the detector"),
        (IMAGER | FOUR_TIMES | {"DistanceSourceToPatient": 900}, 0.1, "at the detector"),
        (IMAGER | {"PixelSpacing": [0, 0]}, 0.1, "at the detector"),
        ({"NominalScannedPixelSpacing": [0.2, 0.1]} | TWICE, 0.05, "scanned"),
        ({"ImagePlanePixelSpacing": [0.2, 0.1]}, 0.1, "image plane"),
        ({"DetectorElementSpacing": [0.1, 0.05], "DetectorBinning": [2, 2]}, 0.1, "element"),
        (IMAGER | {"ObjectPixelSpacingInCenterOfBeam": [0.125, 0.0625]}, 0.0625, "object"),
    ],
)
def test_the_scale_is_a_pixels_size_at_the_part(tmp_path, tags, width_mm, words):
    scan = only(save_dicom(tmp_path / "a.dcm", ramp(), **tags))
    assert scan.pixel_mm == pytest.approx((width_mm, 2 * width_mm))
    assert words in scan.scale_source


@pytest.mark.parametrize(
    ("tags", "width_mm", "words"),
    [
        (TWICE | {"PixelSpacing": 0.1}, 0.1, "does not say"),
        (IMAGER | TWICE | FOUR_TIMES, 0.05, "distances give 4"),
    ],
)
def test_a_doubtful_magnification_is_noted(tmp_path, tags, width_mm, words):
    scan = only(save_dicom(tmp_path / "a.dcm", ramp(), **tags))
    assert scan.columns.step == width_mm and words in scan.scale_note


def test_a_spacing_that_is_no_number_costs_only_the_scale(tmp_path):
    path = save_dicom(tmp_path / "a.dcm", ramp(), PixelSpacing=["0.17", "0.17"])
    path.write_bytes(path.read_bytes().replace(b"0.17\\0.17", b"n/a \\n/a "))
    assert only(path).pixel_mm is None


def test_each_frame_takes_its_own_functional_groups_before_the_shared_ones(tmp_path):
    shared = item(
        FramePixelDataPropertiesSequence=item(ImagerPixelSpacing=[0.2, 0.2]),
        XRayGeometrySequence=item(DistanceSourceToDetector=900, DistanceSourceToIsocenter=450),
        PixelValueTransformationSequence=item(RescaleSlope=-1, RescaleIntercept=5),
    )
    path = save_dicom(
        tmp_path / "a.dcm",
        np.stack([ramp()] * 2),
        SharedFunctionalGroupsSequence=shared,
        PerFrameFunctionalGroupsSequence=item()
        + item(PixelMeasuresSequence=item(PixelSpacing=[0.07, 0.07])),
    )
    first, second = read_scans(path)
    assert (first.columns.step, second.columns.step) == (0.1, 0.07)
    np.testing.assert_array_equal(second.data, 5.0 - ramp())


@pytest.mark.parametrize(("stated", "thickness_mm"), [(30, 30), ([12, 30], None), (0, None)])
def test_diconde_gives_the_thickness_if_it_states_one(tmp_path, stated, thickness_mm):
    path = save_dicom(tmp_path / "a.dcm", ramp(), MaterialThickness=stated)
    assert only(path).thickness_mm == thickness_mm


@pytest.mark.parametrize("pixels", [TWELVE_BITS, TWELVE_BITS // 32, SIGNED])
@pytest.mark.parametrize(("high_bit", "shift"), [(15, 4), (13, 2), (15, 0)])
def test_stored_bits_are_read_wherever_they_lie(tmp_path, pixels, high_bit, shift):
    scan = only(save_dicom(tmp_path / "a.dcm", pixels << shift, BitsStored=12, HighBit=high_bit))
    np.testing.assert_array_equal(scan.data, pixels)
    assert np.ptp(scan.value_range) == 4095


def lossless_jpeg(predictor):
    return lambda pixels: imagecodecs.jpeg8_encode(
        pixels, lossless=True, predictor=predictor, bitspersample=12
    )


CODECS = [
    *((uid.JPEGLossless, lossless_jpeg(predictor)) for predictor in range(2, 8)),
    (uid.JPEGLosslessSV1, lossless_jpeg(1)),
    (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
    (
        uid.JPEG2000Lossless,
        lambda pixels: imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", bitspersample=12),
    ),
]


@pytest.mark.parametrize(("syntax", "encode"), CODECS)
@pytest.mark.parametrize("pixels", [TWELVE_BITS, SIGNED])
def test_lossless_frames_come_back_exactly_though_their_streams_have_no_sign(
    tmp_path, syntax, encode, pixels
):
    frames = np.stack([pixels, pixels[::-1]])
    # A JPEG-LS stream takes its precision from the array's type.
    kept_bits = 0xFFFF if syntax == uid.JPEGLSLossless else 0xFFF
    streams = [encode(frame.view(np.uint16) & kept_bits) for frame in frames]
    path = compressed(tmp_path / "a.dcm", frames, syntax, streams)
    np.testing.assert_array_equal([scan.data for scan in read_scans(path)], frames)


def test_twelve_bit_jpeg_is_read_unless_its_stream_is_cut_off(tmp_path):
    stream = imagecodecs.jpeg8_encode(TWELVE_BITS, level=99, bitspersample=12)
    path = compressed(tmp_path / "a.dcm", TWELVE_BITS, uid.JPEGExtended12Bit, [stream])
    np.testing.assert_allclose(only(path).data, TWELVE_BITS, atol=4)
    compressed(path, TWELVE_BITS, uid.JPEGExtended12Bit, [stream[:-50]])
    with pytest.raises(WeldlensError, match="cut off"):
        only(path)


@pytest.mark.parametrize(
    "name",
    [
        "J2K_pixelrep_mismatch.dcm",
        "SC_rgb_jpeg.dcm",
        "SC_rgb_dcmtk_+eb+cy+s2.dcm",
        "examples_jpeg2k.dcm",
        "MR_small_bigendian.dcm",
    ],
)
@pytest.mark.filterwarnings("ignore:Expected explicit VR")
def test_pydicoms_own_files_read_as_pydicom_reads_them(name):
    path = get_testdata_file(name, download=False)
    file = pydicom.dcmread(path)
    expected = pydicom.pixels.apply_modality_lut(file.pixel_array, file)
    if expected.ndim == 3:
        expected = expected @ [0.299, 0.587, 0.114]
    np.testing.assert_allclose(only(Path(path)).data, expected, atol=0.51)


@pytest.mark.parametrize("name", ["a.dcm", "IM0001"])
@pytest.mark.parametrize(("implicit", "little"), [(True, True), (False, True), (False, False)])
def test_a_bare_data_set_is_found_and_read(tmp_path, name, implicit, little):
    file = Dataset(pydicom.dcmread(save_dicom(tmp_path / name, ramp())))
    file.PixelData = ramp().astype("<u2" if little else ">u2").tobytes()
    file.save_as(tmp_path / name, implicit_vr=implicit, little_endian=little)
    assert b"DICM" not in (tmp_path / name).read_bytes() and is_scan_file(tmp_path / name)
    np.testing.assert_array_equal(only(tmp_path / name).data, ramp())


def test_frames_beyond_the_declared_number_are_read_and_missing_ones_are_an_error(tmp_path):
    frames = np.stack([ramp()] * 3)
    assert len(list(read_scans(save_dicom(tmp_path / "a.dcm", frames, NumberOfFrames=1)))) == 3
    with pytest.raises(WeldlensError, match="14,400 of 19,200 bytes"):
        list(read_scans(save_dicom(tmp_path / "a.dcm", frames, NumberOfFrames=4)))
