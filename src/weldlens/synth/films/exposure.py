"""From a thickness of metal to the numbers in a file: film, flat panels and radioscopy."""

from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.synth.films.fields import Random, blurred, chance, log_uniform, texture

MEDIA = ("film", "panel", "radioscopy")


@dataclass(frozen=True)
class Medium:
    """What records the picture. Sizes are in pixels."""

    unsharpness_px: float
    grain_size_px: float
    mottle: float = 0.1
    """Coarse noise, in grains."""
    levels_per_grain: float | None = None
    """With a value, the picture is stored in 8 bits. Without, it fills 16 bits."""
    bend: float = 0.0
    """How far the response departs from a straight line: at 1, each end has a seventh of the contrast."""
    noise_slope: float = 0.0
    """The logarithm of how much noisier the thickest metal is than the thinnest."""
    burnt_share: float = 0.0
    """The share of the picture that is clipped at its thin end, or if negative at its thick end."""
    sharpening: float = 0.0
    jpeg_quality: int | None = None
    inverted: bool = False
    """More metal is darker, as a detector sees it."""


def random_medium(rng: Random, name: str) -> Medium:
    if name == "film":
        return Medium(
            unsharpness_px=log_uniform(rng, 0.4, 1.6),
            grain_size_px=log_uniform(rng, 0.25, 0.75),
            mottle=log_uniform(rng, 0.03, 0.3),
            levels_per_grain=log_uniform(rng, 1.2, 4) if chance(rng, 0.6) else None,
            bend=rng.uniform(0, 0.9),
            noise_slope=rng.normal(0, 0.5),
            burnt_share=rng.uniform(-0.25, 0.15) if chance(rng, 0.12) else 0,
            jpeg_quality=int(rng.integers(85, 98)) if chance(rng, 0.1) else None,
            inverted=chance(rng, 0.1),
        )
    is_video = name == "radioscopy"
    grain_size = log_uniform(rng, 0.5, 1.3) if is_video else log_uniform(rng, 0.25, 0.8)
    return Medium(
        unsharpness_px=grain_size * rng.uniform(1, 2) + 0.2,
        grain_size_px=grain_size,
        mottle=log_uniform(rng, 0.02, 0.15),
        levels_per_grain=log_uniform(rng, 2.5, 7) if is_video or chance(rng, 0.3) else None,
        bend=rng.uniform(0, 0.6),
        noise_slope=rng.normal(-0.3, 0.4),
        burnt_share=rng.uniform(0.1, 0.5) if chance(rng, 0.25 if is_video else 0.08) else 0,
        sharpening=rng.uniform(0.3, 1.5) if chance(rng, 0.25) else 0,
        jpeg_quality=int(rng.integers(78, 98)) if is_video and chance(rng, 0.7) else None,
        inverted=chance(rng, 0.8 if is_video else 0.5),
    )


def add_grain(
    rng: Random, picture: np.ndarray, medium: Medium, *, grain: float, zoom: float
) -> None:
    """`grain` is the noise of one pixel. Blurring it keeps its power at the size of a flaw."""
    noise = blurred(rng.standard_normal(picture.shape, np.float32), medium.grain_size_px)
    noise += texture(rng, picture.shape, log_uniform(rng, 4, 24) * zoom) * medium.mottle
    low, high = np.percentile(picture[::4, ::4], [3, 97]).tolist()
    thickness = ((picture - low) / (high - low + 10)).clip(0, 1) - 0.6
    picture += noise * np.exp(thickness * medium.noise_slope) * grain


def record(
    rng: Random, picture: np.ndarray, medium: Medium, *, grain: float
) -> tuple[np.ndarray, np.ndarray]:
    """The stored picture, and the mask of where it is clipped."""
    if medium.sharpening:
        picture = picture + medium.sharpening * (picture - blurred(picture, rng.uniform(1, 2.5)))
    low, high = np.percentile(picture[::3, ::3], [0.5, 99.5]).tolist()
    if medium.bend > 0.05:
        scale = (high - low + 1) / (3.2 * medium.bend)
        picture = np.tanh((picture - (low + rng.uniform(0.2, 0.7) * (high - low))) / scale) * scale
        low, high = np.percentile(picture[::3, ::3], [0.5, 99.5]).tolist()
    room = 0.15 * (high - low) + 12 * grain
    low, high = low - room, high + room
    if medium.burnt_share > 0:
        low = float(np.quantile(picture[::3, ::3], medium.burnt_share))
    elif medium.burnt_share < 0:
        high = float(np.quantile(picture[::3, ::3], 1 + medium.burnt_share))
    clipped = (picture <= low) | (picture >= high)
    shown = picture.clip(low, high) - low
    levels = (medium.levels_per_grain or 0) / grain
    if not levels or levels * (high - low) > 2 * 255:
        # Eight bits would lose the grain of so wide a range, and the faint flaws with it.
        stored = (shown * (65535 / (high - low))).astype(np.uint16)
    else:
        stored = (shown * min(levels, 255 / (high - low)) + 0.5).astype(np.uint8)
        if medium.jpeg_quality:
            coded = cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, medium.jpeg_quality])[1]
            stored = np.asarray(cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE))
    return (~stored if medium.inverted else stored), clipped
