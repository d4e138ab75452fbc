"""What is laid on the part or written on the film: letters, tags, wires and ink."""

import math
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from weldlens.synth.films.fields import (
    Random,
    add_patch,
    blurred,
    chance,
    log_uniform,
    overlap,
    texture,
    turned,
    wobble,
)

_CHARACTERS = "ABCDEFGHIKLMNOPRSUVWXZ0123456789011▽×+→"
_FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf")
_GLYPH_PX = 64
_PLACING_ATTEMPTS = 8


@cache
def _glyph(character: str, font: str) -> np.ndarray:
    import matplotlib

    face = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", font), 80)
    picture = Image.new("L", (120, 120))
    ImageDraw.Draw(picture).text((10, 0), character, 255, face)
    pixels = np.array(picture)
    x, y, columns, rows = cv2.boundingRect(pixels)
    size = max(1, round(columns * _GLYPH_PX / rows)), _GLYPH_PX
    return cv2.resize(pixels[y : y + rows, x : x + columns], size).astype(np.float32) / 255


def _word(rng: Random, count: int, gap_px: int) -> np.ndarray:
    font = _FONTS[rng.integers(len(_FONTS))]
    glyphs = [
        _glyph(_CHARACTERS[index], font) for index in rng.integers(len(_CHARACTERS), size=count)
    ]
    return np.hstack([np.pad(glyph, ((8, 8), (gap_px, gap_px))) for glyph in glyphs])


def _lettering(rng: Random) -> np.ndarray:
    if chance(rng, 0.3):
        # The name of an IQI, between two bars.
        word = _word(rng, int(rng.integers(4, 8)), 2)
        word[1:9] = word[-9:-1] = 1
        return word
    return _word(rng, int(rng.choice([1, 1, 2, 2, 3, 5, 7])), int(log_uniform(rng, 3, 30)))


def _tag(rng: Random) -> np.ndarray:
    """A square of lead tape, with a number cut out of it or punched through it."""
    tag = np.pad(
        1 - _word(rng, 2, 4) * rng.choice([0, 1, rng.random()]),
        ((16, 16), (4, 4)),
        constant_values=1,
    )
    rows, columns = tag.shape
    radius = int(rng.integers(2, 6))
    holes = [(x, y) for x in range(8, columns, int(rng.integers(14, 24))) for y in (8, rows - 8)]
    holes += (rng.random((rng.choice([0, 25]), 2)) * (columns, rows)).astype(int).tolist()
    for hole in holes:
        cv2.circle(tag, hole, radius, 0, cv2.FILLED)
    if chance(rng, 0.4):
        tag *= texture(rng, tag.shape, 35) < 1.1
    return np.pad(tag, 4)


def _step_gauge(rng: Random) -> np.ndarray:
    """A duplex-wire IQI or a step wedge: bars side by side."""
    gauge = np.full((80, 240), rng.uniform(0, 0.25), np.float32)
    for number, x in enumerate(range(8, 230, 18)):
        gauge[6:-6, x : x + max(1, 9 - number)] = 0.8**number
    return np.pad(gauge, 4)


def _scrawl(rng: Random) -> np.ndarray:
    """A stroke of a felt pen: a loop, a figure or an arrow."""
    canvas = np.zeros((96, 96), np.uint8)
    for _ in range(rng.integers(1, 3)):
        heading = np.cumsum(rng.choice([0, 0.11]) + 0.07 * wobble(rng, 60, 12)) + rng.uniform(0, 7)
        path = np.cumsum(np.c_[np.cos(heading), np.sin(heading)], axis=0)
        path = (path - path.min(axis=0)) / np.ptp(path, axis=0).max() * 76 * (
            rng.uniform(0.5, 1),
            1,
        ) + 10
        cv2.polylines(
            canvas, [path.astype(np.int32)], False, 255, int(rng.integers(4, 11)), cv2.LINE_AA
        )
    return canvas.astype(np.float32) / 255 * (0.8 + 0.15 * texture(rng, canvas.shape, 6)).clip(0, 1)


def add_markers(
    rng: Random,
    metal: np.ndarray,
    on_weld: np.ndarray,
    *,
    count: int,
    size_px: float,
    contrast: float,
    may_hide: bool,
) -> np.ndarray:
    """Add lead and ink to `metal`, and return the mask of what they hide.

    Letters are about `size_px` high and `contrast` grains thick. With `may_hide`, some lie on a weld.
    """
    hidden = np.zeros(metal.shape, bool)
    for _ in range(count):
        kind = rng.choice(4, p=[0.62, 0.21, 0.03, 0.14])
        picture = (_lettering, _tag, _step_gauge, _scrawl)[kind](rng)
        is_ink = kind == 3
        zoom = size_px * log_uniform(rng, 0.6, 1.5) / _GLYPH_PX
        size = [
            max(3, round(side * zoom))
            for side in (picture.shape[1] * rng.uniform(0.65, 1), len(picture))
        ]
        picture = cv2.resize(
            picture, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        )
        picture = turned(
            picture, rng.normal(0, 5) + rng.choice([0, 90, 180, 270], p=[0.7, 0.1, 0.1, 0.1])
        )
        picture = blurred(np.pad(picture, 3), log_uniform(rng, 0.4, 0.03 * size_px + 0.5))
        most_on_weld = 0.8 if may_hide and not is_ink and chance(rng, 0.2) else 0.0
        for _ in range(_PLACING_ATTEMPTS):
            x, y = (rng.random(2) * metal.shape[::-1] - np.array(picture.shape[::-1]) / 2).astype(
                int
            )
            on_film, on_picture = overlap(metal.shape, picture.shape, x, y)
            shown = picture[on_picture]
            if shown.size and (shown * on_weld[on_film]).sum() <= most_on_weld * shown.sum():
                strength = -log_uniform(rng, 0.25, 1.2) if is_ink else log_uniform(rng, 0.15, 3)
                metal[on_film] += shown * (strength * contrast)
                reach = np.ones((int(0.25 * size_px) | 1,) * 2, np.uint8)
                strokes = cv2.morphologyEx(
                    (picture > 0.2).view(np.uint8), cv2.MORPH_CLOSE, reach, borderValue=0
                )
                hidden[on_film] |= strokes[on_picture] > 0
                break
    return hidden


def add_wires(
    rng: Random,
    metal: np.ndarray,
    centreline: np.ndarray,
    *,
    zoom: float,
    bead_width: float,
    contrast: float,
) -> None:
    """An IQI's seven wires across the weld, 5 mm apart and each 0.8 times as thick as the last."""
    index = int(rng.integers(len(centreline) // 5, 4 * len(centreline) // 5))
    ahead = centreline[index + 1] - centreline[index]
    angle = math.atan2(ahead[1], ahead[0]) + rng.normal(0, 0.05) + math.pi * rng.integers(2)
    pitch = 62 * zoom
    rows = int(max(bead_width * rng.uniform(1.6, 3), 310 * zoom))
    columns = np.arange(int(8 * pitch) + 4, dtype=np.float32)
    profile = np.zeros(len(columns), np.float32)
    thickest = log_uniform(rng, 1, 4) * zoom
    for number in range(7):
        radius = thickest * 0.8**number
        blur = math.hypot(radius, 0.7)
        profile += np.exp(-(((columns - pitch * (number + 1)) / blur) ** 2)) * (
            0.8**number * radius / blur
        )
    # The plastic sleeve shows faintly on thin parts.
    profile += rng.choice([0, 0, 0.04])
    wires = turned(np.tile(profile * contrast, (rows, 1)), -math.degrees(angle))
    add_patch(metal, wires, *centreline[index])
