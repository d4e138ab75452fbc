"""A labelled set as a classifier's tiles: each file of a class folder, or cuts from whole scans."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import structs

from weldlens.core.card import Normalising, Tile
from weldlens.core.dataset import SOUND, Dataset, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.progress import Progress
from weldlens.core.scan import Scan
from weldlens.core.serialising import extended
from weldlens.core.tiles import LabelledTile
from weldlens.detect.classifier import TileClassifier
from weldlens.detect.preprocess import tile_input
from weldlens.detect.resampling import rescaled_box
from weldlens.formats.scans import read_sample
from weldlens.inspection.settings import Settings
from weldlens.qualification.classification import ClassificationFigures, classification_figures
from weldlens.qualification.metrics import Tally, figures
from weldlens.synth.cuts import Cutter, share_out

_SMALLEST_INPUT = 64
_TEST_TILES = 250


def are_tiles(samples: Sequence[Sample]) -> bool:
    """Whether each file is one tile: its label gives a class and no place."""
    return any(label.box is None for sample in samples for label in sample.labels)


def choose_tile(scans: list[Scan], *, whole: bool, side: int | None, resolution: int) -> Tile:
    shapes = np.array([scan.shape for scan in scans])
    if whole and side:
        raise WeldlensError("--tile is for cutting whole scans, and these files are tiles already.")
    wanted = side or scans[0].technique.tile_px
    shape = np.median(shapes, axis=0) if whole else np.full(2, min(wanted, shapes.min()))
    shrunk = np.maximum(shape * min(1, resolution / shape.max()), _SMALLEST_INPUT)
    (rows, columns), (down, across) = np.rint([shape, shrunk]).astype(int).tolist()
    return Tile(shape=(rows, columns), input_shape=(down, across))


def choose_classes(dataset: Dataset, wanted: Sequence[str] | None) -> list[str]:
    """`sound` first, if the set can show it."""
    present = {label.name for sample in dataset.samples for label in sample.labels}
    names = {name.casefold(): name for name in dataset.classes if name in present}
    asked = {name.casefold() for name in wanted or names} - {SOUND}
    if unknown := asked - set(names):
        raise WeldlensError(
            f'{dataset.root}: has no class "{min(unknown)}". It has {", ".join(names.values())}.'
        )
    has_sound = not are_tiles(dataset.samples) or any(
        not sample.labels for sample in dataset.samples
    )
    flaws = [name for key, name in names.items() if key in asked]
    return [SOUND, *flaws] if has_sound else flaws


def cut_tiles(
    samples: Sequence[Sample],
    classes: Sequence[str],
    tile: Tile,
    settings: Settings,
    progress: Progress,
    *,
    count: int,
    seed: int = 0,
    off_weld: float = 0.0,
    model: TileClassifier | None = None,
) -> Iterator[LabelledTile]:
    """Each file once, or about `count` cuts a class. A `model`'s test tiles also get their truth."""
    rng, whole = np.random.default_rng(seed), are_tiles(samples)
    normalising = model.card.normalising if model else Normalising()
    plan = {} if whole else share_out(samples, classes, count, rng)
    for done, number in enumerate(range(len(samples)) if whole else plan):
        progress("Cutting tiles", done, len(plan) or len(samples))
        sample = samples[number]
        name = sample.labels[0].name if sample.labels else SOUND
        if whole and name not in classes:
            continue
        scan = settings.apply(read_sample(sample), sample.path)
        if whole:
            window = slice(0, scan.shape[0]), slice(0, scan.shape[1])
            values = tile_input(scan.data, tile.input_shape, normalising).astype(np.float16)
            yield LabelledTile(values, name, sample, window)
            continue
        shape = tile.shape
        if model:
            # Cut at the scan's own scale, where its labels are; only the polarity is the model's.
            shape = rescaled_box((0, 0, *shape[::-1]), model.as_learnt(scan).shape, scan.shape)[
                :1:-1
            ]
            scan = model.upright(scan)
        cutter = Cutter(scan, sample, shape, rng)
        for index, times in plan[number].items():
            if index is None:
                name, windows = SOUND, cutter.of_sound(times, off_weld=off_weld)
            else:
                name, windows = sample.labels[index].name, cutter.of_flaw(index, times)
            alike = [place for place, label in enumerate(sample.labels) if label.name == name]
            for window in windows:
                values = tile_input(scan.data[window], tile.input_shape, normalising).astype(
                    np.float16
                )
                truth = cutter.truth(window, alike) if model else None
                yield LabelledTile(values, name, sample, window, truth)


def trial_tiles(
    samples: Sequence[Sample],
    model: TileClassifier,
    settings: Settings,
    progress: Progress,
    *,
    sound: bool = True,
) -> tuple[Iterator[LabelledTile], list[str]]:
    """The tiles to test a classifier on, and notes on the classes that it does not know."""
    known = {name.casefold() for name in model.classes}
    labelled = {label.name for sample in samples for label in sample.labels}
    names = sorted(labelled | {SOUND} if sound else labelled)
    classes = [name for name in names if name.casefold() in known]
    unknown = ", ".join(name for name in names if name not in [*classes, SOUND])
    tiles = cut_tiles(
        samples, classes, model.tile, settings, progress, count=_TEST_TILES, model=model
    )
    if unknown:
        return tiles, [f"Left out, as classes that the model does not know: {unknown}."]
    return tiles, []


class TileScores(ClassificationFigures, frozen=True):
    """`tp` to `false_calls_per_scan` ignore the class: they are of flaw against sound."""

    tiles: int
    tp: int
    fp: int
    fn: int
    precision: float | None
    recall: float | None
    f1: float | None
    ap: float | None
    dice: float | None
    false_calls_per_scan: float | None


def score_tiles(tiles: Iterator[LabelledTile], model: TileClassifier) -> TileScores:
    known, truth = [name.casefold() for name in model.classes], []

    def read(tile: LabelledTile) -> np.ndarray:
        truth.append(known.index(tile.name.casefold()))
        return tile.input

    probabilities = model.probabilities(map(read, tiles))
    if not truth:
        raise WeldlensError(f"No tile is of the model's classes ({', '.join(model.classes)}).")
    is_flawed = np.not_equal(model.classes, SOUND)[truth]
    counts = Tally.of_scores(model.flawed(probabilities).sum(axis=1), is_flawed)
    naming = classification_figures(probabilities, np.array(truth), model.classes)
    return extended(
        figures(counts, model.threshold), TileScores, tiles=len(truth), **structs.asdict(naming)
    )
