"""Random numbers, curves and textures."""

import math

import cv2
import numpy as np

Random = np.random.Generator


def log_uniform(rng: Random, low: float, high: float) -> float:
    """A number of which each doubling from `low` to `high` is as likely as any other."""
    return math.exp(rng.uniform(math.log(low), math.log(max(high, low))))


def chance(rng: Random, probability: float) -> bool:
    return rng.random() < probability


def either_sign(rng: Random) -> int:
    return 1 if chance(rng, 0.5) else -1


def texture(
    rng: Random, shape: tuple[int, ...], size_px: float, length_px: float | None = None
) -> np.ndarray:
    """Noise of about unit spread with features `size_px` high and `length_px` long."""
    rows, columns = shape
    coarse_shape = int(rows / max(size_px, 1)) + 2, int(columns / max(length_px or size_px, 1)) + 2
    coarse = rng.standard_normal(coarse_shape, np.float32)
    return cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)


def wobble(rng: Random, count: int, size_px: float) -> np.ndarray:
    """A random curve of `count` values, of about unit spread, with bends `size_px` long."""
    size_px = max(size_px, 1)
    coarse = rng.standard_normal((1, int(count / size_px) + 4), np.float32)
    curve = cv2.resize(coarse, None, fx=size_px, fy=1, interpolation=cv2.INTER_CUBIC)[0]
    start = rng.integers(len(curve) - count)
    return curve[start : start + count]


def soft_step(values: np.ndarray) -> np.ndarray:
    """Rises smoothly from 0 to 1 as `values` go from −2 to 2."""
    return 0.5 + 0.5 * np.tanh(values)


def blurred(values: np.ndarray, sigma_px: float) -> np.ndarray:
    if sigma_px < 0.3:
        return values
    if sigma_px < 5:
        return cv2.GaussianBlur(values, (0, 0), sigma_px)
    # Three passes of a box are close to a Gaussian, and cost the same at any size.
    box = (round(2 * sigma_px) | 1,) * 2
    return cv2.blur(cv2.blur(cv2.blur(values, box), box), box)


def overlap(
    canvas_shape: tuple[int, ...], patch_shape: tuple[int, ...], x: int, y: int
) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """Where a patch with its top left at (x, y) meets a canvas: in the canvas, and in the patch."""
    top, left = max(y, 0), max(x, 0)
    bottom = max(min(y + patch_shape[0], canvas_shape[0]), top)
    right = max(min(x + patch_shape[1], canvas_shape[1]), left)
    on_canvas = slice(top, bottom), slice(left, right)
    return on_canvas, (slice(top - y, bottom - y), slice(left - x, right - x))


def add_patch(canvas: np.ndarray, patch: np.ndarray, x: float, y: float) -> None:
    """Add `patch` to `canvas` with its middle at (x, y). What falls outside is lost."""
    left, top = round(x - patch.shape[1] / 2), round(y - patch.shape[0] / 2)
    on_canvas, on_patch = overlap(canvas.shape, patch.shape, left, top)
    canvas[on_canvas] += patch[on_patch]


def turned(patch: np.ndarray, degrees: float) -> np.ndarray:
    """The patch, rotated on a canvas that is large enough to hold it."""
    rows, columns = patch.shape
    matrix = cv2.getRotationMatrix2D(((columns - 1) / 2, (rows - 1) / 2), degrees, 1)
    size = np.ceil(np.abs(matrix[:, :2]) @ (columns, rows)).astype(int)
    matrix[:, 2] += (size - (columns, rows)) / 2
    return cv2.warpAffine(patch, matrix, size.tolist())


def lump(
    rng: Random,
    half_length: float,
    half_width: float,
    *,
    raggedness: float = 0.0,
    power: float = 0.5,
) -> np.ndarray:
    """The thickness of an ellipsoid, from 0 to about 1. A lower `power` flattens its top."""
    half_length, half_width = max(half_length, 0.8), max(half_width, 0.8)
    down, along = (
        (np.arange(-int(1.3 * half) - 2, int(1.3 * half) + 3, dtype=np.float32) + shift) / half
        for half, shift in zip(
            (half_width, half_length), rng.uniform(-0.5, 0.5, 2).tolist(), strict=True
        )
    )
    inside = 1 - along**2 - down[:, None] ** 2
    if raggedness:
        bumps = texture(rng, inside.shape, max(2, 0.9 * half_width), max(2, 1.3 * half_width))
        inside += raggedness * bumps.clip(-2.5, 0.65 / raggedness)
    return inside.clip(0) ** power
