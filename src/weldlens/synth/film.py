"""A sound weld on film, and everything else on the film that is not a flaw."""

from dataclasses import dataclass

import cv2
import numpy as np

_LETTERS = list("ABDEFHKMNPRSTWX0123456789")


@dataclass(frozen=True)
class Bead:
    """The weld's path across the film, per column."""

    centre: np.ndarray
    half_width: np.ndarray


def smooth_noise(rng: np.random.Generator, shape: tuple[int, int], scale: float) -> np.ndarray:
    """Noise of unit spread whose features are about `scale` pixels across."""
    coarse = rng.standard_normal([int(side / scale) + 3 for side in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def draw_bead(rng: np.random.Generator, shape: tuple[int, int], width: float) -> Bead:
    rows, columns = shape
    along = np.linspace(-1, 1, columns, dtype=np.float32)
    room = max(rows / 2 - 0.9 * width, 0)
    offset, slope, bow = rng.uniform(-1, 1, 3) * (0.5, 0.2, 0.25) * room
    wander, swell = (smooth_noise(rng, (1, columns), width)[0] for _ in range(2))
    centre = rows / 2 + offset + slope * along + bow * along**2 + 0.012 * width * wander
    return Bead(centre.astype(np.float32), width / 2 * (1 + 0.03 * swell))


def bead_thickness(rng: np.random.Generator, bead: Bead, rows: int) -> np.ndarray:
    """Extra metal, about 1 at the crown: the cap, its ripples, and the root bead."""
    columns, width = len(bead.centre), 2 * float(bead.half_width.mean())
    across = (np.arange(rows, dtype=np.float32)[:, None] - bead.centre) / bead.half_width
    cap = np.clip(1 - across**2, 0, None) ** np.float32(rng.uniform(0.4, 1.2))
    # Ripples are arcs that trail the arc, at an uneven pitch.
    pitch = rng.uniform(0.1, 0.25) * width
    phase = np.arange(columns, dtype=np.float32) + across**2 * np.float32(
        rng.uniform(0.2, 0.6) * width
    )
    phase += smooth_noise(rng, (1, columns), 2 * pitch) * np.float32(0.2 * pitch)
    ripples = np.sin(phase * np.float32(2 * np.pi / pitch)) * np.float32(rng.uniform(0, 0.06))
    lumps = smooth_noise(rng, (rows, columns), width / 4) * np.float32(rng.uniform(0.01, 0.04))
    root = np.exp(
        -(
            ((across - np.float32(rng.uniform(-0.15, 0.15))) / np.float32(rng.uniform(0.15, 0.3)))
            ** 2
        )
    )
    root *= np.float32(rng.uniform(0, 0.4)) * (1 + 0.2 * smooth_noise(rng, (1, columns), width / 2))
    if rng.random() < 0.3:
        # Welded from both sides, or in two capping runs: two crowns with a valley between.
        root = np.exp(-((across / np.float32(rng.uniform(0.3, 0.5))) ** 2)) * -np.float32(
            rng.uniform(0.1, 0.5)
        )
    return cap * (1 + ripples + lumps) + root


def lead_and_wires(rng: np.random.Generator, bead: Bead, rows: int) -> np.ndarray:
    """Absorbers laid on the part, in the bead's units: letters, a punched tag and IQI wires."""
    columns, width = len(bead.centre), 2 * float(bead.half_width.mean())
    lead = np.zeros((rows, columns), np.uint8)
    for _ in range(rng.integers(2, 5)):
        height = rng.uniform(0.4, 0.7) * width
        text = "".join(rng.choice(_LETTERS, rng.integers(1, 5)))
        _stamp(rng, lead, _lettering(text, height), bead, gap=rng.uniform(-0.15, 0.6) * height)
    tag = np.full((round(0.45 * width), round(0.9 * width)), 200, np.uint8)
    digits = cv2.resize(
        _lettering(str(rng.integers(10, 99)), 60), (tag.shape[1] // 2, len(tag) // 2)
    )
    tag[len(tag) // 4 :, tag.shape[1] // 10 :][: len(digits), : digits.shape[1]] -= (
        digits // 2
    ).astype(np.uint8)
    for share in (0.7, 0.8, 0.9):
        centre = round(share * tag.shape[1]), len(tag) // 2
        cv2.circle(tag, centre, int(rng.integers(3, 10)), 60, cv2.FILLED)
    _stamp(rng, lead, tag, bead, gap=rng.uniform(0.05, 0.4) * width)

    wires = np.zeros_like(lead)
    first, lean = rng.uniform(0.05, 0.6) * columns, rng.uniform(-0.15, 0.15) * width
    for number in range(7):
        x = first + number * 0.33 * width
        y = float(bead.centre[min(int(x), columns - 1)])
        ends = (round(x - lean), round(y - 1.2 * width)), (round(x + lean), round(y + 1.2 * width))
        cv2.line(wires, *ends, 255 - 28 * number, 10 - number, cv2.LINE_AA)
    return lead * np.float32(rng.uniform(1.5, 3) / 255) + wires * np.float32(0.3 / 255)


def handwriting(rng: np.random.Generator, bead: Bead, rows: int) -> np.ndarray:
    """How much ink covers each pixel, beside the weld."""
    width = 2 * float(bead.half_width.mean())
    turns = np.cumsum(rng.normal(0.3, 0.5, 150))
    path = np.cumsum(np.c_[np.cos(turns) + 0.5, np.sin(turns)], axis=0) * width / 80
    path = (path - path.min(axis=0) + 4).astype(np.int32)
    scrawl = np.zeros(path.max(axis=0)[::-1] + 5, np.uint8)
    cv2.polylines(scrawl, [path], False, 255, 5, cv2.LINE_AA)
    ink = np.zeros((rows, len(bead.centre)), np.uint8)
    _stamp(rng, ink, scrawl, bead, gap=rng.uniform(0.3, 0.8) * width)
    return ink * np.float32(1 / 255)


def _lettering(text: str, height: float) -> np.ndarray:
    canvas = np.zeros((80, 70 * len(text) + 20), np.uint8)
    cv2.putText(canvas, text, (8, 62), cv2.FONT_HERSHEY_SIMPLEX, 2, 255, 7, cv2.LINE_AA)
    x, y, across, down = cv2.boundingRect(canvas)
    return cv2.resize(
        canvas[y : y + down, x : x + across], None, fx=height / down, fy=height / down
    )


def _stamp(
    rng: np.random.Generator, canvas: np.ndarray, picture: np.ndarray, bead: Bead, *, gap: float
) -> None:
    """Lay `picture` on the canvas, tilted, `gap` pixels from one of the weld's toes."""
    x = int(rng.integers(len(bead.centre)))
    y = bead.centre[x] + rng.choice([-1, 1]) * (bead.half_width[x] + gap + len(picture) / 2)
    middle = picture.shape[1] / 2, len(picture) / 2
    matrix = cv2.getRotationMatrix2D(middle, rng.normal(0, 6), 1)
    matrix[:, 2] += x - middle[0], y - middle[1]
    np.maximum(canvas, cv2.warpAffine(picture, matrix, canvas.shape[::-1]), out=canvas)
