"""Virtual flaws (Virkkunen, Koskinen et al.): real flaws' signals, moved, flipped and scaled."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.masks import one_piece, pixel_box
from weldlens.core.scan import Scan
from weldlens.synth.echo_canvas import EchoCanvas
from weldlens.synth.film_canvas import FilmCanvas
from weldlens.synth.patches import Canvas, Patch

FACTORS = (0.4, 1.0)
_TRIES = 200
MOST_PIXELS = 150_000_000
"""Scans beyond this many pixels in all add time and memory, and little variety."""


def canvas_of(scan: Scan, sample: Sample) -> Canvas:
    return (FilmCanvas if scan.technique.is_radiography else EchoCanvas)(scan, sample)


@dataclass(frozen=True)
class Flaw:
    patch: Patch
    label: Label
    sample: Sample


@dataclass(frozen=True)
class Made:
    scan: Scan
    labels: tuple[Label, ...]
    kind: str
    sources: tuple[Sample, ...]
    """The flaw's scan first, if there is one, and the background's last."""
    patch: tuple[int, int, np.ndarray]
    """Where the flaw or the control went: x, y and mask."""


class Library:
    def __init__(self, flaws: list[Flaw], backgrounds: list[Canvas]) -> None:
        if not flaws:
            raise WeldlensError("There is no outlined or boxed flaw to implant.")
        self.flaws, self.backgrounds = flaws, backgrounds
        # A physical flaw seen in sixty slices is drawn no more often than one seen in two.
        names = [(flaw.label.flaw or flaw.sample.group, flaw.label.name) for flaw in flaws]
        copies = Counter(names)
        self._odds = np.cumsum([1 / copies[name] for name in names])

    @classmethod
    def of(
        cls,
        scans: list[tuple[Scan, Sample]],
        backgrounds: Iterable[tuple[Scan, Sample]] = (),
        *,
        most_pixels: float = MOST_PIXELS,
    ) -> "Library":
        """Flaws from `scans`; and unless others are given, backgrounds from removing them."""
        rng = np.random.default_rng(0)
        share = most_pixels / sum(scan.data.size for scan, _ in scans)
        order = rng.permutation(len(scans)).tolist()
        flawed = [index for index in order if scans[index][1].labels]
        kept = sorted({*order[: max(8, int(share * len(scans)))], *flawed[:8]})
        canvases = [canvas_of(*scans[index]) for index in kept]
        flaws = [
            Flaw(canvas.lift(label), label, canvas.sample)
            for canvas in canvases
            for label in canvas.sample.labels
        ]
        given = [canvas_of(scan, sample) for scan, sample in backgrounds]
        return cls(flaws, [canvas.cleaned(rng) for canvas in given or canvases])

    def make(self, rng: np.random.Generator, kind: str) -> Made:
        """`implanted` has one flaw, `control` a sound patch moved the same way, `cleaned` neither."""
        for _ in range(_TRIES):
            if made := self.try_make(rng, kind):
                return made
        raise WeldlensError(
            "No flaw fits any background. Are the scans long enough, and taken the same way?"
        )

    def try_make(self, rng: np.random.Generator, kind: str) -> Made | None:
        """None if the flaw that was drawn has no place in the background that was drawn."""
        background, donor = (
            self.backgrounds[index] for index in rng.integers(len(self.backgrounds), size=2)
        )
        if kind == "cleaned":
            return Made(background.scan, (), kind, (background.sample,), (0, 0, np.ones((1, 1))))
        flaw = self.flaws[np.searchsorted(self._odds, rng.random() * self._odds[-1])]
        patch = flaw.patch if kind == "implanted" else donor.sound_patch(flaw.patch, rng)
        factor = rng.uniform(*FACTORS)
        placed = patch and background.paste(patch, factor, rng)
        if placed is None:
            return None
        scan, where = replace(background.scan, data=placed.data), (placed.x, placed.y, placed.mask)
        if kind == "control":
            return Made(scan, (), kind, (donor.sample, background.sample), where)
        label = Label.of_mask(flaw.label.name, one_piece(placed.mask), placed.x, placed.y)
        sunk = factor * flaw.patch.over_noise < background.visible_over_noise
        truth = _scaled_truth(flaw.label, factor) | {"factor": factor, "below_noise": float(sunk)}
        labels = (replace(label, truth=truth, flaw=flaw.label.flaw or flaw.sample.group),)
        return Made(scan, labels, kind, (flaw.sample, background.sample), where)


def _scaled_truth(source: Label, factor: float) -> dict[str, float]:
    """Size is taken to fall with amplitude: an assumption, which holds best for small flaws."""
    x0, y0, x1, y1 = pixel_box(source)
    sizes = {"label_px": float(max(x1 - x0, y1 - y0))} | source.truth
    return {
        key: factor * value for key, value in sizes.items() if key.startswith(("size", "label"))
    }
