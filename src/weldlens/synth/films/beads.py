"""A sound weld, laid straight: its cap, its root, and all that looks wrong on it and is not."""

from dataclasses import dataclass

import numpy as np

from weldlens.synth.films.fields import (
    Random,
    add_patch,
    blurred,
    chance,
    either_sign,
    log_uniform,
    lump,
    soft_step,
    texture,
    wobble,
)

_ROUGHEST = 4.5
"""The spread of the deepest ripples, in grains."""


@dataclass(frozen=True)
class BeadStyle:
    width_px: float
    height: float
    """Of the cap's crown above the parent metal, in grains. A ground weld has almost none."""
    hand_welded: bool
    relief: float = 1.0
    """Scales the size of the cap's small marks and wrinkles. Below 1 they look like fine cracks."""


@dataclass(frozen=True)
class Bead:
    """Columns run along the weld, and the middle row is its centreline."""

    style: BeadStyle
    metal: np.ndarray
    """The thickness beyond that of the parent metal, in grains."""
    toes: np.ndarray
    """The two edges of the cap at each column, in rows from the centreline."""
    root_edges: np.ndarray
    """The same for the root bead, whether or not one shows."""

    @property
    def across(self) -> np.ndarray:
        return _rows_from_middle(len(self.metal))


def draw_bead(rng: Random, style: BeadStyle, shape: tuple[int, int]) -> Bead:
    rows, length = shape
    width = style.width_px
    across = _rows_from_middle(rows)
    unevenness = (
        log_uniform(rng, 0.015, 0.1) if style.hand_welded else log_uniform(rng, 0.003, 0.04)
    )
    toes = _edges(rng, length, centre=0, width=width, unevenness=unevenness)
    ripple = log_uniform(rng, 0.015, 0.2) if style.hand_welded else log_uniform(rng, 0.001, 0.015)

    cap = _cap(rng, style, across, toes, min(ripple, _ROUGHEST / style.height))
    if chance(rng, 0.35 if style.hand_welded else 0.08):
        _add_restart(rng, cap, across, centre=0, width=width)
    root_width = width * rng.uniform(0.14, 0.55)
    root_centre = rng.normal(0, 0.07) * width
    root_unevenness = log_uniform(rng, 0.04, 0.25) if style.hand_welded else unevenness
    root_edges = _edges(
        rng, length, centre=root_centre, width=root_width, unevenness=root_unevenness
    )
    if chance(rng, 0.65 if style.hand_welded else 0.2):
        cap += _root(rng, style, across, root_edges)
    elif chance(rng, 0.6):
        cap += _second_side(rng, style, across, length, unevenness)
    elif chance(rng, 0.4):
        # Shrinkage leaves a shallow valley along a wide cap. It stays above the parent metal.
        valley = np.exp(-(((across - root_centre) / (width * rng.uniform(0.08, 0.25))) ** 2))
        cap *= 1 - rng.uniform(0.1, 0.45) * valley * (1 + 0.15 * wobble(rng, length, width))

    metal = cap * style.height
    if chance(rng, 0.3):
        metal += _solidification_marks(rng, style, across, length) * np.minimum(3 * cap, 1)
    if chance(rng, 0.25):
        streaks = texture(rng, shape, log_uniform(rng, 0.04, 0.2) * width + 4, 2 * width)
        metal += streaks * np.minimum(2 * cap, 1) * log_uniform(rng, 0.1, 0.3 + 0.02 * style.height)
    if chance(rng, 0.65):
        metal += _skin(rng, style, shape) * np.minimum(4 * cap, 1)
    if chance(rng, 0.6):
        metal += _wrinkles(rng, style, metal)
    if chance(rng, 0.4):
        metal -= _toe_hollows(rng, style, across, toes)
    if chance(rng, 0.15):
        metal += _mismatch(rng, style, across, length)
    _add_spatter(rng, metal, style)
    return Bead(style, metal, toes, root_edges)


def _rows_from_middle(rows: int) -> np.ndarray:
    return (np.arange(rows, dtype=np.float32) - (rows - 1) / 2)[:, None]


def _edges(
    rng: Random, length: int, *, centre: float, width: float, unevenness: float
) -> np.ndarray:
    edges = []
    for side in (-1, 1):
        slow = wobble(rng, length, width * log_uniform(rng, 0.3, 2))
        quick = wobble(rng, length, width * rng.uniform(0.08, 0.2) + 3) * rng.uniform(0, 0.5)
        edges.append(centre + side * width / 2 * (1 + unevenness * (slow + quick)).clip(0.3))
    return np.array(edges, np.float32)


def _between(across: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """From −1 at one edge to 1 at the other."""
    return (across - edges.mean(axis=0)) * (2 / (edges[1] - edges[0]))


def _ripples(rng: Random, place: np.ndarray, width: float, pitch: float) -> np.ndarray:
    """The arcs or chevrons that a moving pool freezes into, with a spread of about 1."""
    length = place.shape[1]
    count = length + int(6 * width) + 8
    if chance(rng, 0.6):
        # Each ripple lies on the last, so that one of its flanks is a step.
        phase = np.cumsum(np.exp(0.4 * wobble(rng, count, pitch)) / pitch)
        signal = (phase % 1 - 0.5) * 3 * (1 + 0.5 * wobble(rng, count, 1.5 * pitch))
        softness = log_uniform(rng, 0.03, 0.25) * pitch + 0.8
        signal = blurred(signal.astype(np.float32)[None], softness)[0] * either_sign(rng)
    else:
        signal = wobble(rng, count, pitch / 2)
    lean = np.abs(place - rng.normal(0, 0.2)).clip(max=1.5) ** rng.uniform(1.2, 2.4)
    position = lean * (either_sign(rng) * rng.uniform(0.05, 0.7) * width)
    position += texture(rng, place.shape, width * rng.uniform(0.15, 0.5)) * (
        pitch * rng.uniform(0.05, 0.35)
    )
    position += np.arange(length, dtype=np.float32) + 3 * width
    return signal.take(position.astype(np.int32), mode="clip")


def _one_pass(rng: Random, across: np.ndarray, edges: np.ndarray, ripple: float) -> np.ndarray:
    """One run of weld metal, about 1 high."""
    place = _between(across, edges)
    width = float(np.mean(edges[1] - edges[0]))
    inside = 1 - place * place
    if ripple < 0.004:
        return inside.clip(0) ** rng.uniform(0.4, 1.5)
    ripples = _ripples(rng, place, width, max(width * log_uniform(rng, 0.05, 0.45), 3))
    # A ripple spreads the pool as well as raising it, which scallops the toes.
    inside += ripples * min(ripple * rng.uniform(0, 2), 0.2)
    profile = inside.clip(0) ** rng.uniform(0.35, 1.4)
    patchiness = 1 + rng.uniform(0.2, 0.8) * texture(
        rng, place.shape, width * rng.uniform(0.25, 0.7)
    )
    return profile + np.sqrt(profile) * ripples * patchiness * ripple


def _cap(
    rng: Random, style: BeadStyle, across: np.ndarray, toes: np.ndarray, ripple: float
) -> np.ndarray:
    width, length = style.width_px, toes.shape[1]
    passes = int(rng.choice([1, 2, 3], p=[0.72, 0.18, 0.1]))
    if passes == 1:
        cap = _one_pass(rng, across, toes, ripple)
    else:
        # Side by side, each run covers part of the last and leaves a valley between them.
        share = rng.uniform(1.25, 1.6) / passes
        cap = np.zeros((len(across), length), np.float32)
        for start in np.linspace(0, 1 - share, passes).tolist():
            edges = toes[0] + np.array([[start], [start + share]], np.float32) * (toes[1] - toes[0])
            edges += wobble(rng, length, width) * (0.015 * width)
            run = _one_pass(rng, across, edges, ripple) * rng.uniform(0.55, 1)
            cap = np.sqrt(cap * cap + run * run) if chance(rng, 0.5) else np.maximum(cap, run)
    swell = log_uniform(rng, 0.02, 0.2) if style.hand_welded else log_uniform(rng, 0.005, 0.06)
    cap *= (1 + swell * wobble(rng, length, width * log_uniform(rng, 0.3, 2))).clip(0.3)
    cap *= 1 + texture(rng, cap.shape, width * rng.uniform(0.12, 0.4)) * (
        ripple * rng.uniform(0.1, 0.6)
    )
    if chance(rng, 0.25):
        cap *= 1 + rng.normal(0, 0.3) * (across / width).clip(-0.6, 0.6)
    softness = 0.07 if not style.hand_welded or chance(rng, 0.3) else 0.015
    return blurred(cap.clip(0), log_uniform(rng, 0.4, softness * width + 0.5))


def _add_restart(
    rng: Random, metal: np.ndarray, across: np.ndarray, *, centre: float, width: float
) -> None:
    """Where a new electrode began: a round nose of metal, with a hollow before it."""
    length = metal.shape[1]
    ahead = (np.arange(length, dtype=np.float32) - rng.uniform(0, length)) * either_sign(rng)
    ahead = ahead - (across - centre) ** 2 * (rng.uniform(0.8, 3) / width)
    step = soft_step(ahead / log_uniform(rng, 1, 0.1 * width + 1)) - rng.uniform(0.2, 0.5)
    fading = np.exp(-np.abs(ahead) / (width * log_uniform(rng, 0.3, 2)))
    metal *= 1 + step * fading * rng.uniform(0.3, 1.1)


def _root(rng: Random, style: BeadStyle, across: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The bead of the first run, on the far side: narrow, lumpy and sharp at its edges."""
    length = edges.shape[1]
    width = float(np.mean(edges[1] - edges[0]))
    lumpiness = log_uniform(rng, 0.05, 0.45) if style.hand_welded else 0.04
    root = _one_pass(rng, across, edges, log_uniform(rng, 0.003, 0.4 * lumpiness))
    root *= (1 + lumpiness * wobble(rng, length, width * log_uniform(rng, 0.4, 2.5))).clip(0)
    if style.hand_welded:
        for _ in range(rng.poisson(length / (10 * width + 100))):
            _add_restart(rng, root, across, centre=float(edges.mean()), width=width)
        for _ in range(rng.poisson(length / (12 * width + 100))):
            radius = width * rng.uniform(0.25, 0.6)
            drop = lump(
                rng,
                radius * rng.uniform(1, 2),
                radius,
                raggedness=0.08,
                power=rng.uniform(0.6, 1.3),
            )
            row = len(across) / 2 + edges.mean() + rng.normal(0, 0.15 * width)
            add_patch(root, drop * rng.uniform(0.3, 1.2), rng.uniform(0, length), row)
    return blurred(root, log_uniform(rng, 0.5, 0.15 * width + 0.5)) * log_uniform(
        rng, 0.12, min(1.8, 45 / style.height)
    )


def _second_side(
    rng: Random, style: BeadStyle, across: np.ndarray, length: int, unevenness: float
) -> np.ndarray:
    """The cap on the other face of a weld that was made from both sides."""
    share = rng.uniform(0.45, 1) if chance(rng, 0.6) else rng.uniform(0.75, 1)
    centre = rng.uniform(-0.55, 0.55) * (1.2 - share) * style.width_px
    edges = _edges(rng, length, centre=centre, width=share * style.width_px, unevenness=unevenness)
    other = _one_pass(rng, across, edges, log_uniform(rng, 0.001, 0.02))
    if chance(rng, 0.4):
        other = np.sqrt(other.clip(0))  # A submerged-arc bead rises steeply from its toes.
    return blurred(other, log_uniform(rng, 0.5, 0.05 * style.width_px + 0.5)) * log_uniform(
        rng, 0.3, 2.5
    )


def _solidification_marks(
    rng: Random, style: BeadStyle, across: np.ndarray, length: int
) -> np.ndarray:
    """The fine herringbone of a machine weld, which must not be taken for cross cracks."""
    width = style.width_px
    place = np.broadcast_to(across / (width / 2), (len(across), length))
    marks = _ripples(
        rng, place, width * rng.uniform(0.2, 1), log_uniform(rng, 5, 14) * style.relief
    )
    patches = 1 + 0.7 * texture(rng, marks.shape, log_uniform(rng, 8, 40) * style.relief)
    return marks * patches * log_uniform(rng, 0.15, 0.9)


def _skin(rng: Random, style: BeadStyle, shape: tuple[int, int]) -> np.ndarray:
    """The small relief of a cap, which has no direction and no period."""
    size = log_uniform(rng, 3.5, 12) * style.relief
    skin = texture(rng, shape, size, size * log_uniform(rng, 0.7, 2.2)) * log_uniform(
        rng, 0.12, 0.55
    )
    if style.hand_welded and chance(rng, 0.6):
        # Drops that froze against each other leave creases and dimples between them.
        size = style.width_px * log_uniform(rng, 0.08, 0.25) + 6
        drops = texture(rng, shape, size, size * log_uniform(rng, 0.6, 1.8))
        creases = blurred(np.abs(drops), log_uniform(rng, 0.8, 0.12 * size + 0.8)) - 0.7
        skin += creases * log_uniform(rng, 0.8, min(0.25 * style.height, 6) + 1)
    return skin


def _wrinkles(rng: Random, style: BeadStyle, metal: np.ndarray) -> np.ndarray:
    """A bead's steep flanks are not smooth: they have ledges that run along the weld."""
    size = log_uniform(rng, 4, 14) * style.relief
    shift = texture(rng, metal.shape, size, size * log_uniform(rng, 3, 12)) * (
        size * log_uniform(rng, 0.04, 0.22)
    )
    return np.gradient(blurred(metal, 2), axis=0).clip(-2, 2) * shift


def _toe_hollows(rng: Random, style: BeadStyle, across: np.ndarray, toes: np.ndarray) -> np.ndarray:
    """Melting leaves a shallow hollow at most toes, which is far too slight to be undercut."""
    width = style.width_px * log_uniform(rng, 0.015, 0.06) + 1.5
    distance = np.minimum(np.abs(across - toes[0]), np.abs(across - toes[1])) / width
    unevenness = 1 + rng.uniform(0.1, 0.6) * texture(
        rng, distance.shape, 4 * width, width * log_uniform(rng, 2, 12)
    )
    return (
        np.exp(-0.7 * distance.clip(max=4) ** 2)
        * unevenness
        * log_uniform(rng, 0.4, 1.5 + 0.05 * style.height)
    )


def _mismatch(rng: Random, style: BeadStyle, across: np.ndarray, length: int) -> np.ndarray:
    """Plates of two thicknesses, or plates set high and low: a step along the weld."""
    place = style.width_px * rng.normal(0, 0.25) + wobble(
        rng, length, style.width_px
    ) * rng.uniform(0, 2)
    step = soft_step((across - place) / log_uniform(rng, 1.5, 0.3 * style.width_px + 2))
    return (step - 0.5) * (rng.normal(0, 0.4) * (style.height + 4))


def _add_spatter(rng: Random, metal: np.ndarray, style: BeadStyle) -> None:
    """Drops of steel are soft and no brighter than a ball of their size, unlike tungsten."""
    if not chance(rng, 0.4 if style.hand_welded else 0.1):
        return
    rows, length = metal.shape
    for _ in range(rng.poisson(length / style.width_px * log_uniform(rng, 0.3, 2))):
        radius = style.width_px * log_uniform(rng, 0.02, 0.08) + 1
        drop = lump(
            rng, radius * rng.uniform(1, 1.3), radius, raggedness=0.1, power=rng.uniform(0.5, 1)
        )
        height = min(radius * log_uniform(rng, 0.08, 0.4), 0.3 * style.height + 1.5)
        add_patch(metal, blurred(drop, 1.0) * height, rng.uniform(0, length), rng.uniform(0, rows))
