"""Plain films drawn from formulas, which share no code with the simulator that taught the model."""

import cv2
import numpy as np
from helpers import examined

from weldlens.core.scan import Scan

PIXEL_MM = 0.08


def grid(rows=400, columns=1000):
    return np.mgrid[:rows, :columns].astype(np.float32) + 0.5


def bead(distance, height=45, half_width=60):
    return height * np.clip(1 - (distance / half_width) ** 2, 0, None)


def as_film(metal, *, noise=1.5, pixel_mm=PIXEL_MM, seed=0):
    grey = 80 + cv2.GaussianBlur(metal.astype(np.float32), (0, 0), 0.6)
    grey += np.random.default_rng(seed).normal(0, noise, metal.shape)
    scan = Scan("", grey.clip(0, 255).round().astype(np.uint8), "rt")
    return scan.with_pixel_size(pixel_mm, "the test") if pixel_mm else scan


def inspected(scan):
    return examined(scan)


def calls(scan):
    record = inspected(scan)
    assert record["assessed"], record["reasons"]
    return record["indications"]
