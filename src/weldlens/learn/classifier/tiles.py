"""The tiles of a run of `train` or `search`, split by group."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from weldlens.core.dataset import Dataset
from weldlens.core.errors import WeldlensError
from weldlens.core.files import make_folder
from weldlens.core.progress import Progress
from weldlens.core.tiles import LabelledTile
from weldlens.formats.groups import hold_out
from weldlens.formats.scans import read_sample
from weldlens.inspection.settings import Settings
from weldlens.learn.cards import new_card
from weldlens.learn.classifier.training import TileRun
from weldlens.learn.options import TrainingOptions
from weldlens.qualification.tiles import (
    are_tiles,
    choose_classes,
    choose_tile,
    cut_tiles,
)

_TILES_PER_CLASS = 700
_VALIDATION_TILES = 300
_OFF_WELD = 0.15


def tile_run(
    dataset: Dataset, options: TrainingOptions, folder: Path, progress: Progress
) -> TileRun:
    classes = choose_classes(dataset, options.classes)
    samples = [sample for sample in dataset.samples if not sample.has_sunk_flaw]
    settings = Settings.of(options.inspection)
    some = [
        settings.apply(read_sample(sample), sample.path)
        for sample in samples[:: len(samples) // 24 + 1]
    ]
    whole = are_tiles(samples)
    tile_size = choose_tile(some, whole=whole, side=options.tile, resolution=options.resolution)
    settings = replace(settings, technique=some[0].technique)
    tiles = list(
        cut_tiles(
            samples,
            classes,
            tile_size,
            settings,
            progress,
            count=_TILES_PER_CLASS,
            seed=options.seed,
            off_weld=_OFF_WELD,
        )
    )
    counts = Counter(tile.name for tile in tiles)
    if len(classes) < 2 or any(not counts[name] for name in classes):
        raise WeldlensError(
            f"{dataset.root}: gives these tiles: {', '.join(f'{name} {counts[name]}' for name in classes)}. "
            "A classifier needs two classes or more, with tiles of each. Try a smaller --tile, "
            "or choose classes with --class."
        )
    held = {
        group.casefold()
        for group in hold_out(
            [(tile.sample.group, {tile.name}) for tile in tiles], seed=options.seed
        )
    }
    validation = _balanced([tile for tile in tiles if tile.sample.group.casefold() in held])
    learnt = [tile for tile in tiles if not tile.sample.groups & held]
    if len({tile.name for tile in validation}) < 2 or len({tile.name for tile in learnt}) < len(
        classes
    ):
        learnt, validation, held = tiles, [], set()
    groups = {sample.group for sample in samples if sample.group.casefold() in held}
    card = new_card(options, some, samples, groups, classes=classes, tile=tile_size)
    if whole:
        card = structs.replace(card, weld_sign=0, appearance={})  # Of whole scans.
    return TileRun(options, card, learnt, validation, tiles, make_folder(folder))


def _balanced(tiles: list[LabelledTile]) -> list[LabelledTile]:
    names = sorted({tile.name for tile in tiles})
    order = [tiles[index] for index in np.random.default_rng(0).permutation(len(tiles))]
    return [
        tile
        for name in names
        for tile in [own for own in order if own.name == name][: _VALIDATION_TILES // len(names)]
    ]
