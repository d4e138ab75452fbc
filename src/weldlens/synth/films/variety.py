"""Random setups and flaws, drawn widely enough to cover what radiographers bring."""

import math

from weldlens.synth.films.beads import BeadStyle
from weldlens.synth.films.exposure import MEDIA, Medium, random_medium
from weldlens.synth.films.fields import Random, chance, log_uniform
from weldlens.synth.films.parts import LAYOUTS
from weldlens.synth.films.shot import FilmSetup

REFERENCE_PIXEL_MM = 0.08
"""The pixel size at which `zoom` is 1."""

_FLAW_ODDS = {
    "crack": 0.23,
    "lack-of-fusion": 0.13,
    "lack-of-penetration": 0.11,
    "pore": 0.125,
    "cluster": 0.075,
    "slag": 0.12,
    "metallic-inclusion": 0.06,
    "undercut": 0.06,
    "root-concavity": 0.045,
    "burn-through": 0.045,
}


def random_flaws(rng: Random, count: int) -> list[str]:
    """The kinds of about `count` flaws. Pores and cracks come in families, so there may be more."""
    kinds: list[str] = []
    for kind in rng.choice(list(_FLAW_ODDS), count, p=list(_FLAW_ODDS.values())).tolist():
        in_family = kind in ("pore", "crack", "metallic-inclusion") and chance(rng, 0.45)
        kinds += [kind] * (int(rng.integers(2, 6)) if in_family else 1)
    # Small flaws are cut last, so that a large one's label does not cover theirs.
    return sorted(kinds, key=lambda kind: kind in ("pore", "metallic-inclusion"))


def random_bead(rng: Random, width_px: float, *, zoom: float, medium: Medium) -> BeadStyle:
    hand_welded = chance(rng, 0.5)
    # A narrow bead is a low one, and a coarse detector shows any bead with less contrast.
    highest = min(60 if hand_welded else 100, 0.5 * width_px / zoom) / (0.6 + medium.grain_size_px)
    is_ground = chance(rng, 0.09)
    height = log_uniform(rng, 0.2, 2) if is_ground else log_uniform(rng, 5, highest)
    return BeadStyle(width_px, height, hand_welded)


def random_setup(
    rng: Random, shape: tuple[int, int], *, zoom: float, grain: float = 1.0
) -> FilmSetup:
    """A whole radiograph of any part, on any medium."""
    short_side = min(shape)
    is_long = max(shape) > 2.4 * short_side
    odds = [0.42, 0.32, 0.03, 0.07, 0.16] if is_long else [0.34, 0.14, 0.13, 0.3, 0.09]
    layout = LAYOUTS[rng.choice(len(LAYOUTS), p=odds)]
    medium = MEDIA[rng.choice(3, p=[0.85, 0.12, 0.03] if is_long else [0.45, 0.3, 0.25])]
    lengthways = 0 if shape[1] >= shape[0] else math.pi / 2
    angle = lengthways + rng.normal(0, 0.025 if is_long else 0.06)
    if layout in ("ellipse", "small-pipe"):
        angle += math.pi / 2 * chance(rng, 0.85)
    elif not is_long and chance(rng, 0.5):
        angle = rng.uniform(0, math.pi)
    # Some pictures are cropped so close to the weld that they show little else.
    is_cropped = layout in ("plate", "girth") and chance(rng, 0.2)
    share = (
        rng.uniform(0.45, 1.05) if is_cropped else log_uniform(rng, 0.12 if is_long else 0.05, 0.6)
    )
    is_marked = not is_cropped and chance(rng, 0.3 if medium == "radioscopy" else 0.85)
    recorder = random_medium(rng, medium)
    return FilmSetup(
        shape,
        random_bead(rng, max(share * short_side, 4), zoom=zoom, medium=recorder),
        recorder,
        layout,
        angle,
        off_centre=0.9,
        zoom=zoom,
        grain=grain,
        markers=int(rng.integers(1, 9)) * is_marked,
        marker_px=short_side
        * log_uniform(rng, 0.1 if is_long else 0.04, 0.22 if is_long else 0.15),
        wires=chance(rng, 0.6),
        borders=int(rng.choice(5, p=[0.45, 0.27, 0.13, 0.05, 0.1])),
        widest_border=0.03 if chance(rng, 0.6) else 0.16,
    )
