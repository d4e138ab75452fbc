import matplotlib.image
import numpy as np
import pytest
import tifffile
from helpers import only, ramp, save_picture
from PIL import Image

from weldlens import WeldlensError
from weldlens.formats.scans import read_scans

STACK = np.stack([ramp() + index for index in range(6)])
SCANNER = [(271, "s", 0, "A maker of scanners", True)]


def written(path, pixels=None, **options):
    tifffile.imwrite(path, ramp() if pixels is None else pixels, **options)
    return path


@pytest.mark.parametrize("dpi", [1, 72, 96, 100, 150, 200, 240, 300, 350, 600, 1200])
def test_a_print_setting_is_no_scale(tmp_path, dpi):
    paths = [
        written(tmp_path / "a.tif", resolution=(dpi, dpi)),
        written(tmp_path / "cm.tif", resolution=(dpi / 2.54,) * 2, resolutionunit="centimeter"),
        written(tmp_path / "ij.tif", imagej=True, resolution=(dpi, dpi), metadata={"unit": "inch"}),
        save_picture(tmp_path / "a.png", dpi=(dpi, dpi)),
    ]
    for scan in map(only, paths):
        assert scan.pixel_mm is None
        assert ("--pixel-size" in (scan.scale_note or "")) == (dpi >= 150)


@pytest.mark.parametrize("dpi", [127, 254, 508, 630])
def test_a_digitisers_pitch_is_a_scale_unless_matplotlib_wrote_it(tmp_path, dpi):
    tiff = written(tmp_path / "a.tif", resolution=(dpi, dpi))
    for path in (tiff, save_picture(tmp_path / "a.png", dpi=(dpi, dpi))):
        assert only(path).columns.step == pytest.approx(25.4 / dpi, rel=1e-4)
    matplotlib.image.imsave(tmp_path / "plot.png", ramp(), dpi=dpi)
    assert only(tmp_path / "plot.png").pixel_mm is None


def ome(**sizes):
    return {"ome": True, "resolution": (300, 300), "metadata": sizes}


def imagej(across, down, **units):
    return {"imagej": True, "resolution": (across, down), "metadata": units}


@pytest.mark.parametrize(
    ("options", "pixel_mm"),
    [
        (imagej(20, 10, unit="mm"), (0.05, 0.1)),
        (imagej(0.02, 0.01, unit="micron"), (0.05, 0.1)),
        (imagej(0.02, 0.01, unit="\\u00B5m"), (0.05, 0.1)),
        (imagej(200, 10, unit="cm", yunit="mm"), (0.05, 0.1)),
        (imagej(508, 254, unit="inch"), (0.05, 0.1)),
        (imagej(20, 10, unit="pixel"), None),
        (imagej(1, 1, unit="um"), None),
        (imagej(20, 10), None),
        (ome(PhysicalSizeX=50, PhysicalSizeY=100), (0.05, 0.1)),
        (ome(PhysicalSizeX=0.05, PhysicalSizeXUnit="mm", PhysicalSizeY=100), (0.05, 0.1)),
        (ome(PhysicalSizeX=1, PhysicalSizeXUnit="pixel"), None),
        (ome(), None),
        ({"resolution": (20, 10), "resolutionunit": "millimeter"}, (0.05, 0.1)),
        ({"resolution": (508, 254), "extratags": [(274, "H", 1, 6, True)]}, (0.1, 0.05)),
        ({"resolution": (600, 600), "extratags": SCANNER}, (25.4 / 600,) * 2),
        ({"resolution": (72, 72), "extratags": SCANNER}, None),
    ],
)
def test_the_scale_is_in_the_unit_that_the_writer_names(tmp_path, options, pixel_mm):
    assert only(written(tmp_path / "a.tif", **options)).pixel_mm == pytest.approx(pixel_mm)


def test_each_ome_image_has_its_own_scale_and_its_reductions_are_no_scans(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as tiff:
        tiff.write(STACK[:2], metadata={"PhysicalSizeX": 50, "PhysicalSizeY": 50})
        tiff.write(ramp(), subifds=1, metadata={"PhysicalSizeX": 80, "PhysicalSizeY": 80})
        tiff.write(ramp(20, 30))
    steps = [scan.columns.step for scan in read_scans(tmp_path / "a.tif")]
    assert steps == pytest.approx([0.05, 0.05, 0.08])


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (STACK, {"imagej": True}),
        (STACK, {"imagej": True, "truncate": True, "byteorder": ">"}),
        (STACK.reshape(3, 2, 40, 60), {"imagej": True, "truncate": True}),
        (STACK, {"truncate": True}),
        (STACK, {"volumetric": True, "tile": (2, 16, 16), "compression": "zlib"}),
        (STACK, {"photometric": "minisblack", "planarconfig": "separate"}),
        (np.dstack(STACK), {"photometric": "minisblack", "planarconfig": "contig"}),
    ],
)
def test_every_plane_is_a_scan_however_the_stack_is_stored(tmp_path, pixels, options):
    path = written(tmp_path / "a.tif", pixels, **options)
    scans = list(read_scans(path))
    np.testing.assert_array_equal([scan.data for scan in scans], STACK)
    assert scans[-1].name == "page 6"
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(WeldlensError, match="cut off"):
        list(read_scans(path))


def test_a_tiff_under_a_pictures_name_keeps_its_depth(tmp_path):
    np.testing.assert_array_equal(only(written(tmp_path / "a.png")).data, ramp())


def test_an_image_below_its_thumbnail_is_read(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(ramp(4, 6), subfiletype=1, subifds=1, metadata=None)
        tiff.write(ramp(), metadata=None)
    np.testing.assert_array_equal(only(tmp_path / "a.tif").data, ramp())


@pytest.mark.parametrize("mode", ["LA", "RGB", "RGBA", "CMYK", "YCbCr", "P"])
def test_each_colour_model_gives_the_brightness(tmp_path, mode):
    grey = ramp(top=255).astype(np.uint8)
    Image.fromarray(grey).convert(mode).save(tmp_path / "a.tif")
    data = only(tmp_path / "a.tif").data
    np.testing.assert_allclose(data / data.max(), grey / 255, atol=0.005)
