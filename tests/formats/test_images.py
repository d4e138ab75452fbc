import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from helpers import only, ramp, save_dicom, save_picture
from PIL import Image, ImageOps
from pydicom.uid import DeflatedExplicitVRLittleEndian, RLELossless

from weldlens import WeldlensError
from weldlens.formats.scans import read_scans, scan_shape


def test_sixteen_bit_png_keeps_its_depth_in_grey_colour_and_with_alpha(tmp_path):
    for channels in (1, 2, 3, 4):
        path = tmp_path / f"Schweißnaht {channels}.PNG"
        path.write_bytes(imagecodecs.png_encode(np.dstack([ramp()] * channels).squeeze()))
        np.testing.assert_array_equal(only(path).data, ramp())


@pytest.mark.parametrize("turn", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_exif_orientation_is_applied_as_a_viewer_applies_it(tmp_path, turn, suffix):
    exif = Image.Exif()
    exif[0x0112] = turn
    path = save_picture(tmp_path / f"a{suffix}", exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(path)))
    np.testing.assert_array_equal(only(path).data, expected)
    assert scan_shape(path) == expected.shape


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_min_is_white_tiff_is_inverted_once(tmp_path, dtype):
    pixels = ramp(top=250).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", ~pixels, photometric="miniswhite")
    np.testing.assert_array_equal(only(tmp_path / "a.tif").data, pixels)


def test_each_tiff_page_is_a_scan_and_thumbnails_are_not(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(ramp().astype(np.float32), compression="lzw")
        tiff.write(ramp(4, 6), subfiletype=1)
        tiff.write(ramp(20, 30))
    assert [scan.shape for scan in read_scans(tmp_path / "a.tif")] == [(40, 60), (20, 30)]


@pytest.mark.parametrize("shape", [{}, {"PresentationLUTShape": "INVERSE"}])
def test_monochrome1_is_inverted_once_within_its_stored_bits(tmp_path, shape):
    pixels = ramp(top=4095)
    path = save_dicom(tmp_path / "a.dcm", 4095 - pixels, "MONOCHROME1", 12, **shape)
    np.testing.assert_array_equal(only(path).data, pixels)


def test_dicom_gives_rescaled_values_modality_and_the_origin_of_its_scale(tmp_path):
    tags = {"RescaleSlope": 2, "RescaleIntercept": -10, "ImagerPixelSpacing": [0.1, 0.2]}
    scan = only(save_dicom(tmp_path / "IM0001", ramp(), **tags))
    np.testing.assert_array_equal(scan.data, 2.0 * ramp() - 10)
    assert (scan.modality, scan.rows.step, scan.columns.step) == ("rt", 0.1, 0.2)
    assert "at the detector" in scan.scale_source


def test_compressed_deflated_and_multi_frame_dicom(tmp_path):
    frames = np.stack([ramp(), ramp()[::-1]])
    for name in ("rle.dcm", "deflated.dcm"):
        file = pydicom.dcmread(save_dicom(tmp_path / name, frames))
        if name == "rle.dcm":
            file.compress(RLELossless)
        else:
            file.file_meta.TransferSyntaxUID = DeflatedExplicitVRLittleEndian
        file.save_as(tmp_path / name)
        np.testing.assert_array_equal([scan.data for scan in read_scans(tmp_path / name)], frames)


def test_numpy_stacks_byte_orders_and_missing_values(tmp_path):
    np.save(tmp_path / "stack.npy", np.stack([ramp(), ramp()]).astype(">u2"))
    assert [scan.data.dtype for scan in read_scans(tmp_path / "stack.npy")] == [np.uint16] * 2
    holed = ramp().astype(float)
    holed[:, 7] = np.nan
    np.save(tmp_path / "holed.npy", holed)
    scan = only(tmp_path / "holed.npy")
    assert np.isfinite(scan.data).all()
    assert np.flatnonzero(~scan.valid).tolist() == [7]


def test_a_pickled_array_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}]], object))
    with pytest.raises(WeldlensError, match=r"a\.npy"):
        only(tmp_path / "a.npy")


def write_pages(path):
    with tifffile.TiffWriter(path) as tiff:
        for _ in range(3):
            tiff.write(ramp(), contiguous=False)


WRITERS = {
    "a.png": save_picture,
    "a.jpg": save_picture,
    "a.bmp": save_picture,
    "a.tif": write_pages,
    "a.dcm": lambda path: save_dicom(path, ramp()),
    "a.npy": lambda path: np.save(path, ramp()),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("share", [0, 0.01, 0.34, 0.5, 0.67, 0.9])
def test_a_truncated_file_is_a_one_line_error(tmp_path, name, share):
    path = tmp_path / name
    WRITERS[name](path)
    whole = path.read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(WeldlensError, match=rf"^{name}: [^\n]+$"):
        list(read_scans(path))


def test_an_enormous_image_is_refused_from_its_header(tmp_path):
    file = pydicom.dcmread(save_dicom(tmp_path / "a.dcm", ramp()))
    file.Rows = file.Columns = 65000
    file.save_as(tmp_path / "a.dcm")
    with pytest.raises(WeldlensError, match="65000 × 65000"):
        only(tmp_path / "a.dcm")


def test_mlndt_frames(public):
    scans = list(read_scans(next((public / "ml-ndt").glob("*.bins"))))
    assert [(scan.shape, scan.modality) for scan in scans] == [((256, 256), "pulse-echo")] * 10
