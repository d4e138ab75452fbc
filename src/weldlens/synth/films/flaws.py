"""The shape of each kind of flaw, as the metal that it takes out of a weld laid straight."""

from collections.abc import Callable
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
    texture,
    turned,
    wobble,
)


@dataclass(frozen=True)
class Site:
    """What a flaw's shape depends on. Sizes are in pixels, and depths in grains."""

    bead_width: float
    bead_height: float
    longest: float
    """No flaw is longer than this."""
    zoom: float = 1.0
    """Pixels to each 80 µm, the size for which the ranges below are written."""


@dataclass(frozen=True)
class Shape:
    loss: np.ndarray
    """The missing metal, about 1 at its deepest, with the weld running along the rows."""
    deepest: float
    """The most that `loss` may be scaled to, in grains. It is negative for denser metal."""
    across: float = 0.0
    """Where it lies, from −1 at one toe of the cap to 1 at the other."""
    follows: str | None = None
    """`toe` or `root`, if it runs along the edge of that bead on the side that `across` gives."""
    shallowest: float = 0.0
    """The least that `loss` may be scaled to, where mere visibility is not enough."""
    least_signal: float = 12.0
    """Its signal over the noise, summed over its pixels, is at least this. Grain can fake 5."""
    below_parent: bool = False
    """It counts as this kind of flaw only if it leaves the weld thinner than the parent metal."""


def _groove(
    middle: np.ndarray, half_width: np.ndarray, depth: np.ndarray, power: float = 2
) -> np.ndarray:
    """A line along the rows, from its path, width and depth at each column."""
    half_width = half_width.clip(0.55)
    reach = int(np.abs(middle).max() + 2.2 * half_width.max()) + 2
    distance = np.abs(np.arange(-reach, reach + 1, dtype=np.float32)[:, None] - middle) / half_width
    return (np.exp(-0.7 * distance.clip(max=4) ** power) * depth).astype(np.float32)


def _taper(length: int, end_px: float) -> np.ndarray:
    from_end = np.minimum(np.arange(length), np.arange(length)[::-1]) + 1
    return np.sqrt((from_end / max(end_px, 1)).clip(max=1)).astype(np.float32)


def _length(rng: Random, site: Site, shortest: float, longest: float) -> int:
    return max(6, int(min(log_uniform(rng, shortest, longest) * site.zoom, site.longest)))


def _bubble(rng: Random, radius: float) -> np.ndarray:
    stretch = rng.uniform(1, 1.5)
    bubble = lump(
        rng,
        radius * stretch,
        radius,
        raggedness=rng.uniform(0, 0.12),
        power=log_uniform(rng, 0.45, 1.5),
    )
    return turned(bubble, rng.uniform(0, 180)) if radius > 3 and chance(rng, 0.5) else bubble


def _pore(rng: Random, site: Site) -> Shape:
    is_large = chance(rng, 0.14)
    radius = log_uniform(rng, 9, 32) if is_large else log_uniform(rng, 1.7, 10)
    radius = min(radius * site.zoom, 0.17 * site.bead_width)
    deepest = 5 + (12 if is_large else 5) * radius / site.zoom
    # Gas gathers on the centreline, where it often lies on an unfused root face.
    across = rng.normal(0, 0.05) if chance(rng, 0.3) else rng.uniform(-0.85, 0.85)
    if radius < 7 * site.zoom and chance(rng, 0.15):
        # A wormhole: gas that kept rising as the metal froze.
        length = max(6, int(radius * rng.uniform(4, 10)))
        taper = _taper(length, 1.5 * radius)
        swelling = radius * taper * np.linspace(rng.uniform(0.4, 1), 1, length)
        worm = _groove(wobble(rng, length, 0.6 * length) * radius * 0.6, swelling, taper, 3)
        return Shape(turned(worm, rng.uniform(0, 360)), deepest, 0.7 * across, shallowest=2)
    bubble = _bubble(rng, radius)
    if is_large and chance(rng, 0.2):
        # Metal or slag has filled its middle, so that it shows as a ring.
        filling = rng.uniform(0.5, 0.95) * ((bubble - 0.45) / 0.3).clip(0, 1)
        bubble = (bubble / 0.5).clip(max=1) - filling
    return Shape(bubble, deepest, across, shallowest=2 + 0.15 * radius / site.zoom)


def _cluster(rng: Random, site: Site) -> Shape:
    rows = min(log_uniform(rng, 25, 110) * site.zoom, 0.6 * site.bead_width)
    columns = min(rows * log_uniform(rng, 1, 4), site.longest)
    radius = min(log_uniform(rng, 1.7, 6) * site.zoom, rows / 5)
    count = int(np.clip(rows * columns / radius**2 * rng.uniform(0.02, 0.08), 6, 45))
    if chance(rng, 0.3):
        # Strung out along the edge of a run, where they must not pass for a broken line.
        rows, columns = (
            radius * rng.uniform(2, 9),
            min(radius * log_uniform(rng, 30, 120), site.longest),
        )
        count = int(columns / radius / rng.uniform(4, 10)) + 3
    rim = int(3 * radius) + 3
    loss = np.zeros((int(rows) + 2 * rim, int(columns) + 2 * rim), np.float32)
    for _ in range(count):
        size = rng.uniform(0.6, 1.4)
        x, y = rng.beta(2, 2, 2) * (columns, rows) + rim
        add_patch(loss, _bubble(rng, radius * size) * (size * rng.uniform(0.5, 0.9)), x, y)
    shallowest = 2 + 8 * site.zoom / radius
    return Shape(
        loss.clip(max=1.2),
        8 + 3 * radius / site.zoom,
        rng.uniform(-0.4, 0.4),
        shallowest=min(shallowest, 7),
    )


def _slag(rng: Random, site: Site) -> Shape:
    half_width = min(log_uniform(rng, 2.2, 13) * site.zoom, 0.1 * site.bead_width + 1)
    if chance(rng, 0.4):
        half_length = min(half_width * log_uniform(rng, 1.1, 5), site.longest / 3)
        body = lump(
            rng,
            half_length,
            half_width,
            raggedness=rng.uniform(0.25, 0.6),
            power=rng.uniform(0.3, 0.8),
        )
        body *= (1 + 0.2 * texture(rng, body.shape, half_width)).clip(0.3)
        angle = rng.normal(0, 12) if chance(rng, 0.75) else rng.uniform(0, 180)
        return Shape(turned(body, angle), 25, rng.uniform(-0.7, 0.7), shallowest=2)
    # Slag left along the edge of a run: a line that swells, narrows and breaks.
    half_width = min(half_width, 7 * site.zoom)
    length = _length(rng, site, 70, 700)
    swelling = wobble(rng, length, half_width * log_uniform(rng, 1.5, 7))
    taper = _taper(length, 3 * half_width)
    depth = (rng.uniform(0.2, 0.7) + 0.35 * swelling).clip(0, 1.1) * taper
    path = wobble(rng, length, 40 * site.zoom) * half_width * rng.uniform(0.2, 0.7)
    line = _groove(
        path, half_width * (0.8 + 0.3 * swelling).clip(0.3) * taper, depth, rng.uniform(2, 4)
    )
    follows = "root" if chance(rng, 0.7) else None
    return Shape(line, 25, either_sign(rng) * rng.uniform(0.1, 0.6), follows, shallowest=3)


def _fissure(rng: Random, length: int, half_width: float, zoom: float) -> np.ndarray:
    """One strand of a crack: it wanders, kinks, and opens and closes."""
    path = wobble(rng, length, log_uniform(rng, 25, 140) * zoom) * min(
        log_uniform(rng, 1.5, 9) * zoom, length / 14
    )
    path += wobble(rng, length, log_uniform(rng, 5, 14) * zoom) * log_uniform(rng, 0.35, 1.5) * zoom
    opening = (
        0.8 + rng.uniform(0.1, 0.35) * wobble(rng, length, log_uniform(rng, 10, 60) * zoom)
    ).clip(0.25, 1.3)
    opening *= _taper(length, length * rng.uniform(0.05, 0.5))
    return _groove(path, half_width * opening, opening.clip(max=1), rng.uniform(1.5, 3))


def _crack_line(rng: Random, length: int, half_width: float, zoom: float) -> np.ndarray:
    """A main strand, or several that overlap end to end, with branches."""
    reach = int(min(45 * zoom, 0.35 * length) + 3 * half_width) + 4
    loss = np.zeros((2 * reach, length + 8), np.float32)
    strands = int(rng.choice([1, 1, 2, 3, 4])) if length > 40 * zoom else 1
    row = float(reach)
    for number in range(strands):
        strand_length = length if strands == 1 else int(length / strands * rng.uniform(0.95, 1.4))
        strand = _fissure(rng, max(strand_length, 6), half_width, zoom) * (
            rng.uniform(0.6, 1) if number else 1
        )
        add_patch(
            loss, turned(strand, rng.normal(0, 4)), 4 + length * (number + 0.5) / strands, row
        )
        row += rng.normal(0, 1.5 * zoom + half_width)
    for _ in range(rng.poisson(0.8)):
        column = int(rng.uniform(0.1, 0.9) * length)
        branch_length = max(6, int(min(length * rng.uniform(0.15, 0.5), 70 * zoom)))
        branch = _fissure(rng, branch_length, 0.6 * half_width, zoom) * rng.uniform(0.4, 0.8)
        angle = np.radians(rng.normal(0, 25))
        way = either_sign(rng) * branch_length / 2
        x, y = column + way * np.cos(angle), loss[:, column].argmax() - way * np.sin(angle)
        add_patch(loss, turned(branch, np.degrees(angle)), x, y)
    return loss.clip(max=1.1)


def _crack(rng: Random, site: Site) -> Shape:
    fine = log_uniform(rng, 0.65, 1.9) * site.zoom
    form = rng.random()
    if form < 0.48:
        length = max(6, int(min(site.bead_width * log_uniform(rng, 0.1, 0.8), 220 * site.zoom)))
        length = max(length, int(min(18 * site.zoom, 0.7 * site.bead_width)))
        loss = turned(_crack_line(rng, length, fine, site.zoom), 90 + rng.normal(0, 14))
        room = max(0.9 - length / site.bead_width, 0.1)
        return Shape(loss, 7 if chance(rng, 0.8) else 40, rng.uniform(-room, room), least_signal=9)
    if form < 0.6:
        # A crater crack, or a network: short strands that run every way.
        size = int(min(site.bead_width * rng.uniform(0.3, 0.8), 200 * site.zoom, site.longest)) + 8
        loss = np.zeros((size, size), np.float32)
        for _ in range(int(log_uniform(rng, 1, 12))):
            strand = _fissure(rng, max(6, int(size * rng.uniform(0.3, 0.7))), fine, site.zoom)
            x, y = rng.uniform(0.3, 0.7, 2) * size
            add_patch(loss, turned(strand, rng.uniform(0, 180)) * rng.uniform(0.6, 1), x, y)
        return Shape(loss.clip(max=1.1), 12, rng.uniform(-0.3, 0.3), least_signal=10)
    gaping = chance(rng, 0.3)
    half_width = (
        min(log_uniform(rng, 1.8, 8) * site.zoom, 0.04 * site.bead_width + 1) if gaping else fine
    )
    loss = _crack_line(rng, _length(rng, site, 120 if gaping else 60, 900), half_width, site.zoom)
    if form < 0.78:
        # At a toe, or beyond it in the heat-affected zone.
        if chance(rng, 0.35):
            return Shape(loss, 14, either_sign(rng), "toe", shallowest=2)
        if chance(rng, 0.5):
            loss = _straight_line(
                rng, site, log_uniform(rng, 0.8, 3) * site.zoom, rng.uniform(2, 6)
            )
        return Shape(loss, 60, either_sign(rng) * rng.uniform(1.05, 1.7), shallowest=4.5)
    return Shape(
        loss, 90 if gaping else 14, np.clip(rng.normal(0, 0.3), -0.8, 0.8), shallowest=5 * gaping
    )


def _straight_line(rng: Random, site: Site, half_width: float, power: float) -> np.ndarray:
    """What is left of a machined edge: straight, though it may fade and come back."""
    length = _length(rng, site, 40, 1600)
    fading = rng.uniform(0, 0.5) * wobble(rng, length, log_uniform(rng, 12, 110) * site.zoom)
    taper = _taper(length, log_uniform(rng, 1, 30) * site.zoom)
    path = wobble(rng, length, 150 * site.zoom) * log_uniform(rng, 0.1, 1.5) * site.zoom
    path += np.linspace(-0.5, 0.5, length) * length * rng.normal(0, 0.01)
    return _groove(
        path,
        half_width * (1 + 0.6 * fading) * np.sqrt(taper),
        (0.75 + fading).clip(0, 1.1) * taper,
        power,
    )


def _with_pores(rng: Random, line: np.ndarray, half_width: float) -> np.ndarray:
    """Gas gathers along an unfused edge, in beads that are hardly wider than the line."""
    if chance(rng, 0.3):
        line = np.pad(line, ((4, 4), (0, 0)))
        for column in rng.integers(line.shape[1], size=rng.poisson(line.shape[1] / 70)):
            if line[:, column].max() > 0.1:
                radius = half_width * rng.uniform(0.9, 1.7) + 0.5
                bead = lump(rng, radius * rng.uniform(1, 3), radius) * rng.uniform(0.4, 1.2)
                add_patch(line, bead, column, line[:, column].argmax() + 0.5)
    return line


def _lack_of_fusion(rng: Random, site: Site) -> Shape:
    half_width = min(log_uniform(rng, 0.8, 5.5) * site.zoom, 0.04 * site.bead_width + 0.6)
    line = _with_pores(rng, _straight_line(rng, site, half_width, 2), half_width)
    if chance(rng, 0.4):
        # On a bevel's face one edge is sharp, and the other fades into the weld.
        shift = max(1, round(1.5 * half_width))
        line = np.pad(line, ((3 * shift, 3 * shift), (0, 0)))
        line += np.roll(blurred(line, 0.8 * shift), shift * either_sign(rng), axis=0) * 0.5
    across = either_sign(rng) * rng.uniform(0.15, 0.8)
    return Shape(line, 4 if chance(rng, 0.6) else 25, across)


def _lack_of_penetration(rng: Random, site: Site) -> Shape:
    wide = chance(rng, 0.4)
    half_width = log_uniform(rng, 3, 16) if wide else log_uniform(rng, 0.7, 3)
    half_width = min(half_width * site.zoom, 0.11 * site.bead_width)
    line = _straight_line(rng, site, half_width, rng.uniform(3, 8) if wide else 2)
    if wide:
        return Shape(
            _with_pores(rng, line, half_width),
            60,
            rng.normal(0, 0.08),
            shallowest=2.5 + 0.1 * site.bead_height,
        )
    return Shape(
        _with_pores(rng, line, half_width), 5 if chance(rng, 0.5) else 35, rng.normal(0, 0.06)
    )


def _undercut(rng: Random, site: Site) -> Shape:
    half_width = min(log_uniform(rng, 2.5, 13) * site.zoom, 0.09 * site.bead_width + 0.5)
    length = max(6, int(min(half_width * log_uniform(rng, 6, 50), site.longest)))
    swelling = wobble(rng, length, half_width * log_uniform(rng, 3, 9))
    taper = _taper(length, min(5 * half_width, length / 2))
    path = wobble(rng, length, 6 * half_width) * half_width * 0.25
    line = _groove(
        path,
        half_width * (1 + 0.2 * swelling) * taper,
        (0.75 + 0.22 * swelling).clip(0.1) * taper**2,
    )
    return Shape(
        line,
        10 + 0.6 * site.bead_height,
        either_sign(rng),
        "toe",
        4 + 0.09 * site.bead_height,
        below_parent=True,
    )


def _root_concavity(rng: Random, site: Site) -> Shape:
    half_width = site.bead_width * rng.uniform(0.06, 0.17)
    length = max(6, int(min(half_width * log_uniform(rng, 5, 40), site.longest)))
    swelling = wobble(rng, length, half_width * log_uniform(rng, 0.7, 4)) * rng.uniform(0.03, 0.25)
    taper = _taper(length, 2 * half_width)
    path = wobble(rng, length, 4 * half_width) * half_width * 0.15
    hollow = _groove(
        path,
        half_width * (1 + 0.6 * swelling) * taper,
        (0.85 + swelling) * taper,
        rng.uniform(2, 4),
    )
    shallowest = 4 + 0.55 * site.bead_height
    return Shape(
        hollow,
        2.5 * shallowest,
        rng.normal(0, 0.12),
        shallowest=shallowest,
        below_parent=chance(rng, 0.7),
    )


def _burn_through(rng: Random, site: Site) -> Shape:
    radius = site.bead_width * rng.uniform(0.14, 0.28)
    half_length = min(radius * rng.uniform(1, 1.8), site.longest / 3)
    hole = lump(
        rng, half_length, radius, raggedness=rng.uniform(0.05, 0.3), power=rng.uniform(0.1, 0.55)
    )
    if chance(rng, 0.5):
        # The metal that fell through hangs from the rim of the hole.
        drop = lump(rng, 0.5 * radius, 0.5 * radius, power=0.8) * rng.uniform(0.5, 1.3)
        add_patch(
            hole, -drop, hole.shape[1] / 2 + either_sign(rng) * 0.65 * half_length, len(hole) / 2
        )
    shallowest = 6 + 0.7 * site.bead_height
    return Shape(
        hole, 2.5 * shallowest, rng.normal(0, 0.12), shallowest=shallowest, below_parent=True
    )


def _metallic_inclusion(rng: Random, site: Site) -> Shape:
    radius = log_uniform(rng, 6, 32) if chance(rng, 0.25) else log_uniform(rng, 1.7, 6)
    radius = min(radius * site.zoom, 0.24 * site.bead_width)
    piece = lump(
        rng,
        radius * rng.uniform(1, 1.6),
        radius,
        raggedness=rng.uniform(0, 0.4),
        power=rng.uniform(0.05, 0.5),
    )
    shallowest = 4 + 0.35 * radius / site.zoom
    return Shape(
        turned(piece, rng.uniform(0, 180)),
        -40 - 2 * shallowest,
        rng.uniform(-0.7, 0.7),
        shallowest=shallowest,
    )


def _open_crack(rng: Random, site: Site) -> Shape:
    """A crack that has sprung open across the weld: as straight and as black as a saw cut."""
    length = max(6, int(site.bead_width * rng.uniform(0.25, 1.1)))
    half_width = np.full(length, log_uniform(rng, 0.6, 3) * site.zoom)
    path = wobble(rng, length, 60 * site.zoom) * log_uniform(rng, 0.03, 1)
    line = _groove(path, half_width, _taper(length, log_uniform(rng, 1, 15)), rng.uniform(2, 6))
    angle = 90 + rng.normal(0, 6) if chance(rng, 0.6) else rng.uniform(15, 165)
    return Shape(turned(line, angle), 150, rng.uniform(-0.3, 0.3), shallowest=6)


def _unfilled_groove(rng: Random, site: Site) -> Shape:
    """A root gap or a whole run that was never filled: broad, flat and very long."""
    half_width = site.bead_width * log_uniform(rng, 0.025, 0.14)
    length = _length(rng, site, 200, 1600)
    path = wobble(rng, length, 200 * site.zoom) * log_uniform(rng, 0.05, 1)
    taper = _taper(length, log_uniform(rng, 1, 10))
    line = _groove(path, np.full(length, half_width), taper, rng.uniform(4, 12))
    return Shape(line, 100, rng.uniform(-0.6, 0.6), shallowest=6 + 0.2 * site.bead_height)


GROSS_FORMS = {"open-crack": "crack", "unfilled-groove": "lack-of-penetration"}
"""Rare forms of two kinds, so plain and so regular that they might pass for something made."""
SHAPES: dict[str, Callable[[Random, Site], Shape]] = {
    "crack": _crack,
    "lack-of-fusion": _lack_of_fusion,
    "lack-of-penetration": _lack_of_penetration,
    "pore": _pore,
    "cluster": _cluster,
    "slag": _slag,
    "metallic-inclusion": _metallic_inclusion,
    "undercut": _undercut,
    "root-concavity": _root_concavity,
    "burn-through": _burn_through,
    "open-crack": _open_crack,
    "unfilled-groove": _unfilled_groove,
}
