import numpy as np
from PIL import Image
from pydicom import Dataset
from pydicom.uid import DigitalXRayImageStorageForPresentation

from weldlens.formats.scans import read_scans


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


def flaws_in(scan):
    return [k for k in scan["indications"] if k["class"] != "geometry"]
