"""From a user's options to a network, and the way it is trained and run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from msgspec import structs
from torch import nn

from weldlens.core.card import Outlining, Tiling, TofdReading
from weldlens.core.flaw_kinds import kind_of
from weldlens.detect.film.model import NO_THUMBNAIL
from weldlens.detect.film.shipped import shipped_model
from weldlens.detect.shipped import load_shipped
from weldlens.learn import patches, window
from weldlens.learn.compact import Compact
from weldlens.learn.crops import Crops
from weldlens.learn.draws import Pool
from weldlens.learn.examples import Example, Sampler
from weldlens.learn.export import Deployed
from weldlens.learn.film.patches import sheets_loss
from weldlens.learn.film.strips import CROSS_ENTROPY
from weldlens.learn.film.tuning import WeldPatches, shipped_graph, with_shipped_kinds
from weldlens.learn.losses import tile_loss
from weldlens.learn.options import TrainingOptions
from weldlens.learn.recipes import Recipe
from weldlens.learn.tofd.tuning import TofdTiles, shipped_network
from weldlens.qualification.matching import ANY_OVERLAP

_TILE = 256


def _most_flawed_tile(batch: Sequence[np.ndarray]) -> list[np.ndarray]:
    tiles, flaw, *_ = batch
    return [tiles[[flaw.sum(axis=(1, 2)).argmax()]]]


@dataclass(frozen=True)
class Design:
    build: Callable[[list[str]], nn.Module]
    """From the names of the classes."""
    recipe: Recipe
    sampler: Callable[[Pool, int], Sampler]
    """From the examples and a seed."""
    card: dict[str, Any]
    """The fields of the model's card that say how it is run."""
    export_s: float = 8
    """Time to set aside for export."""
    cut: Callable[[list[Example]], list[Example]] | None = None
    """From whole scans to patches, for a recipe that learns from patches and is steered by them."""
    iou: float = 0.5
    """The overlap that counts as a hit in validation."""
    fixed_threshold: bool = False
    overfits: bool = True
    """If not, the threshold is chosen on every group. Each has its own idea of the faintest flaw
    that is worth a label, so the one or two that are held out place it by chance."""
    learns: bool = True
    loss: Callable[[nn.Module, Sequence[torch.Tensor], Recipe], torch.Tensor] = tile_loss
    """Of one of the sampler's batches."""
    deploy: Callable[[nn.Module], nn.Module] = Deployed
    """From the network to the module whose outputs are those of the exported graph."""
    trial: Callable[[Sequence[np.ndarray]], list[np.ndarray]] = _most_flawed_tile
    """From a batch to the inputs on which the exported graph is checked."""

    def as_learnt(self, examples: list[Example]) -> list[Example]:
        return self.cut(examples) if self.cut else examples


def design(options: TrainingOptions, examples: list[Example], classes: list[str]) -> Design:
    """`classes` are those of the labels. The design's card holds all that the model will name."""
    if options.arch == "film":
        chosen = _film(examples, classes)
    elif options.arch == "tofd":
        chosen = _tofd()
    elif options.is_sam:
        chosen = _sam(options, _tile_shape(examples))
    elif options.arch == "window":
        chosen = _window(options, examples)
    else:
        chosen = _compact(_tile_shape(examples))
    given = {
        "learning_rate": options.learning_rate,
        "cross_entropy": options.cross_entropy,
        "plateau_decay": options.decay,
        "batch_size": options.batch_size,
    }
    overrides: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    card = {"classes": ["flaw"] if options.is_classless else classes} | chosen.card
    return replace(chosen, recipe=replace(chosen.recipe, **overrides), card=card)


def _tile_shape(examples: list[Example]) -> tuple[int, int]:
    largest = (
        max(sides) for sides in zip(*(example.scan.shape for example in examples), strict=True)
    )
    rows, columns = (min(_TILE, max(64, -(side // -32) * 32)) for side in largest)
    return rows, columns


def _compact(shape: tuple[int, int]) -> Design:
    recipe = Recipe(16, learning_rate=3e-3, cross_entropy=5, weight_decay=0.05, orthogonal=True)
    tiling = Tiling(rows=1536, columns=1536, overlap=128)
    return Design(
        lambda classes: Compact(len(classes)),
        recipe,
        partial(Crops, shape=shape),
        {"tiling": tiling},
    )


def _film(examples: list[Example], labelled: list[str]) -> Design:
    shipped, classes = shipped_model("cpu"), with_shipped_kinds(labelled)
    are_outlined = all(
        label.mask is not None for example in examples for label in example.sample.labels
    )
    # Whether close pores are one flaw or several is for the labels to say, if they hold any.
    has_pores = "pore" in map(kind_of, labelled)
    reading = structs.replace(
        shipped.reading,
        refines=are_outlined,
        groups_pores=not has_pores,
        planar_odds=1.0,
        crack_odds=1.0,
    )
    card = {
        "format_version": 2,
        "classes": classes,
        "film": reading,
        # A box's ellipse is larger than its flaw, and the network's answer fades slowly round it.
        "outlining": shipped.card.outlining
        if are_outlined
        else structs.replace(shipped.card.outlining, share_of_peak=0.62),
        "pixel_size_mm": None,
    }
    return Design(
        shipped_graph,
        Recipe(
            4,
            learning_rate=8e-4,
            cross_entropy=CROSS_ENTROPY,
            orthogonal=True,
            clip=2.0,
            bfloat16=False,
        ),
        partial(WeldPatches, reading=reading),
        card,
        export_s=12,
        overfits=False,
        loss=lambda graph, sheets, recipe: sheets_loss(
            graph.get_submodule("flaws"), sheets, recipe.cross_entropy
        ),
        deploy=lambda graph: graph,
        trial=lambda sheets: [NO_THUMBNAIL, sheets[0], sheets[1]],
    )


def _tofd() -> Design:
    shipped = load_shipped("tofd").card
    card = {
        "format_version": 2,
        "tofd": shipped.tofd,
        "outlining": shipped.outlining,
        "pixel_size_mm": None,
        "sample_us": None,
    }
    recipe = Recipe(12, 5e-4, cross_entropy=5, orthogonal=True, clip=2.0, bfloat16=False)
    sampler = partial(TofdTiles, reading=shipped.tofd or TofdReading())
    return Design(shipped_network, recipe, sampler, card)


def _window(options: TrainingOptions, examples: list[Example]) -> Design:
    gate = window.choose_gate(examples, options.gate)
    return Design(
        lambda classes: window.WindowNetwork(len(classes)),
        Recipe(32, learning_rate=2e-3, cross_entropy=1, dice="none", orthogonal=True),
        partial(window.Windows, gate=gate),
        {"gate": gate},
        iou=ANY_OVERLAP,
        fixed_threshold=True,
    )


def _sam(options: TrainingOptions, shape: tuple[int, int]) -> Design:
    from weldlens.learn.sam.network import build_sam
    from weldlens.learn.sam.variants import VARIANTS

    variant, paper = VARIANTS[options.arch], options.recipe == "paper"
    tuning = options.tuning or variant.tuning
    shape = (patches.SIZE, patches.SIZE) if paper else shape

    def build(classes: list[str]) -> nn.Module:
        return build_sam(variant, options.weights, tuning, shape, paper, len(classes))

    tiling = Tiling(rows=shape[0], columns=shape[1], overlap=32, fixed=True)
    common: dict[str, Any] = {"export_s": variant.export_s, "learns": tuning != "zero-shot"}
    if not paper:
        rate = {"full": 1e-4, "lora": 5e-4, "decoder": 3e-4}.get(tuning, 0.0)
        recipe = Recipe(8, learning_rate=rate, cross_entropy=5, clip=1.0)
        return Design(build, recipe, partial(Crops, shape=shape), {"tiling": tiling}, **common)
    card = {
        "tiling": tiling,
        "preprocessing": "grey",
        "outlining": Outlining(floor=0.5, share_of_peak=0, min_area_px=4.5),
    }
    return Design(
        build, variant.paper, patches.Patches, card, cut=patches.cut, fixed_threshold=True, **common
    )
