"""What `train` and `search` share for a tile classifier, and how one is evaluated."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from weldlens.api.cards import new_card
from weldlens.api.tiles import are_tiles, choose_classes, choose_tile, cut_tiles, trial_tiles
from weldlens.core.dataset import SOUND, Dataset, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.files import make_folder
from weldlens.core.progress import Progress
from weldlens.core.tiles import LabelledTile
from weldlens.detect.classifier import TileClassifier
from weldlens.formats.groups import hold_out
from weldlens.formats.scans import read_sample
from weldlens.inspection.records import Record
from weldlens.inspection.settings import Settings
from weldlens.learn.options import Options
from weldlens.qualification.classification import classification_figures
from weldlens.qualification.metrics import Tally, figures

if TYPE_CHECKING:
    from weldlens.learn.classifier.training import TileRun

_TILES_PER_CLASS = 700
_VALIDATION_TILES = 300
_OFF_WELD = 0.15


def tile_run(dataset: Dataset, options: Options, folder: Path, progress: Progress) -> "TileRun":
    from weldlens.learn.classifier.training import TileRun

    classes = choose_classes(dataset, options.classes)
    samples = [sample for sample in dataset.samples if not sample.has_sunk_flaw]
    settings = Settings.of(options.modality, pixel_size=options.pixel_size)
    some = [settings.apply(read_sample(k), k.path) for k in samples[:: len(samples) // 24 + 1]]
    whole = are_tiles(samples)
    tile = choose_tile(some, whole=whole, side=options.tile, resolution=options.resolution)
    settings = Settings.of(some[0].modality, pixel_size=options.pixel_size)
    tiles = list(
        cut_tiles(
            *(samples, classes, tile, settings, progress),
            count=_TILES_PER_CLASS,
            seed=options.seed,
            off_weld=_OFF_WELD,
        )
    )
    counts = Counter(k.name for k in tiles)
    if len(classes) < 2 or any(not counts[name] for name in classes):
        raise WeldlensError(
            f"{dataset.root}: gives these tiles: {', '.join(f'{k} {counts[k]}' for k in classes)}. "
            "A classifier needs two classes or more, with tiles of each. Try a smaller --tile, "
            "or choose classes with --class."
        )
    held = {
        k.casefold()
        for k in hold_out([(k.sample.group, {k.name}) for k in tiles], seed=options.seed)
    }
    validation = _balanced([k for k in tiles if k.sample.group.casefold() in held])
    learnt = [k for k in tiles if not k.sample.groups & held]
    if len({k.name for k in validation}) < 2 or len({k.name for k in learnt}) < len(classes):
        learnt, validation, held = tiles, [], set()
    groups = {sample.group for sample in samples if sample.group.casefold() in held}
    card = new_card(options, some, samples, groups, classes=classes, tile=tile)
    if whole:
        card = card.model_copy(update={"weld_sign": 0, "appearance": {}})  # Of whole scans.
    return TileRun(options, card, learnt, validation, tiles, make_folder(folder))


def _balanced(tiles: list[LabelledTile]) -> list[LabelledTile]:
    names = sorted({tile.name for tile in tiles})
    order = [tiles[index] for index in np.random.default_rng(0).permutation(len(tiles))]
    return [
        tile
        for name in names
        for tile in [k for k in order if k.name == name][: _VALIDATION_TILES // len(names)]
    ]


def evaluate_classifier(
    samples: list[Sample],
    model: TileClassifier,
    settings: Settings,
    folder: Path | None,
    progress: Progress,
) -> tuple[Record, list[str]]:
    """Figures over tiles, and notes. `tp` to `ap` ignore the class: they are of flaw against sound."""
    tiles, notes = trial_tiles(samples, model, settings, progress)
    known, truth = [name.casefold() for name in model.classes], []

    def read(tile: LabelledTile) -> np.ndarray:
        truth.append(known.index(tile.name.casefold()))
        return tile.input

    probabilities = model.probabilities(map(read, tiles))
    if not truth:
        raise WeldlensError(f"No tile is of the model's classes ({', '.join(model.classes)}).")
    flawed = np.not_equal(model.classes, SOUND)[truth]
    counts = Tally.of_scores(model.flawed(probabilities).sum(axis=1), flawed)
    result = figures(counts, model.threshold) | {"tiles": len(truth)}
    result |= classification_figures(probabilities, np.array(truth), model.classes)
    if folder:
        from weldlens.reporting.plots import plot_confusion

        plot_confusion(result, "Unseen tiles", folder / "confusion.png")
    return result, notes
