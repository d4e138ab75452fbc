import cv2
import numpy as np
from PIL import Image
from pydicom import Dataset
from pydicom.uid import DigitalXRayImageStorageForPresentation

from weldlens.core.serialising import to_plain
from weldlens.detect.built_in import BuiltInDetector
from weldlens.formats.scans import read_scans
from weldlens.inspection.examination import Examination
from weldlens.inspection.pipeline import examine


def ramp(rows=40, columns=60, top=60000):
    return np.linspace(0, top, rows * columns).astype(np.uint16).reshape(rows, columns)


def only(path):
    (scan,) = read_scans(path)
    return scan


def save_picture(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if pixels is None:
        seed = list(path.name.encode())
        pixels = np.random.default_rng(seed).integers(256, size=(100, 200), dtype=np.uint8)
    Image.fromarray(pixels).save(path, **options)
    return path


def save_dicom(path, pixels, photometric="MONOCHROME2", bits=16, **tags):
    file = Dataset()
    file.SOPClassUID = DigitalXRayImageStorageForPresentation
    file.Modality = "DX"
    file.set_pixel_data(pixels, photometric, bits)
    for keyword, value in tags.items():
        setattr(file, keyword, value)
    file.save_as(path, enforce_file_format=True)
    return path


def examined(scan, detector=None):
    """The plain result of a scan that is already in memory."""
    (only_scan,) = examine([scan], Examination(detector or BuiltInDetector()))
    return to_plain(only_scan.result)


def flaws_in(scan):
    return [indication for indication in scan["indications"] if indication["class"] != "geometry"]


def film_with(rng, shape, spots=(), lines=()):
    """Grain, with a dark spot or a dark line at each (x, y)."""
    dark = np.zeros(shape, np.float32)
    for x, y in spots:
        cv2.circle(dark, (int(x), int(y)), 4, 1, cv2.FILLED)
    for x, y in lines:
        cv2.line(dark, (int(x) - 14, int(y)), (int(x) + 14, int(y)), 1, 2)
    grey = 140 - 45 * cv2.GaussianBlur(dark, (0, 0), 0.8) + rng.normal(0, 3, shape)
    return grey.astype(np.uint8)


def write_tiles(root, films, count):
    for film in films:
        rng = np.random.default_rng(film)
        for number in range(count):
            for name, kind in (("NoDifetto", None), ("Pore", "spots"), ("Crack", "lines")):
                flaws = {kind: [rng.integers(15, 49, 2)]} if kind else {}
                path = root / name / f"RRT-{film}R_Img{number}_A80_S1_[{name}].png"
                save_picture(path, film_with(rng, (64, 64), **flaws))


def pdf_text(source):
    import pypdfium2

    return " ".join(
        " ".join(
            page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(source)
        ).split()
    )
