"""LIME (Ribeiro et al. 2016): a weighted linear fit to the model, as parts of a picture are hidden."""

import math

import cv2
import numpy as np

from weldlens.explainers.cases import Case

_SEGMENTS = 36
_KERNEL_WIDTH = 0.25
_RIDGE = 1.0
_CHUNK = 32


def lime(case: Case, rng: np.random.Generator, samples: int) -> np.ndarray:
    """At each pixel, how much of the call's probability its superpixel accounts for."""
    segments = superpixels(case.picture)
    count = int(segments.max()) + 1
    shown = rng.random((samples, count)) < 0.5
    shown[0] = True
    hidden = baseline(case.picture)
    scores = np.concatenate(
        [
            case.predict(np.where(shown[start : start + _CHUNK][:, segments], case.picture, hidden))
            for start in range(0, samples, _CHUNK)
        ]
    )
    distances = 1 - np.sqrt(shown.mean(axis=1))  # The cosine distance from the whole picture.
    weights = np.exp(-((distances / _KERNEL_WIDTH) ** 2))
    centred = shown - np.average(shown, axis=0, weights=weights)
    weighted = centred.T * weights
    gains = np.linalg.solve(weighted @ centred + _RIDGE * np.eye(count), weighted @ scores)
    return gains[segments]


def superpixels(picture: np.ndarray) -> np.ndarray:
    from skimage.segmentation import slic

    smooth = cv2.GaussianBlur(picture, (0, 0), 1.0)
    return slic(
        smooth, _SEGMENTS, compactness=0.3, max_num_iter=4, channel_axis=None, start_label=0
    )


def baseline(picture: np.ndarray) -> np.ndarray:
    """What stands in for a hidden part. A flat grey would add edges that look like flaws."""
    return cv2.GaussianBlur(picture, (0, 0), math.sqrt(picture.size / _SEGMENTS) / 2)
