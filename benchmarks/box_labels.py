"""Does box-prompted SAM make better masks of boxes than the ellipse does? Training data only."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from common import data, report

from weldlens.core.dataset import Label, Sample
from weldlens.formats.dataset import read_dataset
from weldlens.formats.scans import read_sample
from weldlens.learn.examples import Example
from weldlens.learn.sam.boxes import Tightener
from weldlens.qualification.matching import box_iou
from weldlens.synth.random_scans import random_scan

tightener = Tightener(torch.device("cpu"))


def masks(pairs):
    """Each true label, with the ellipse's and SAM's targets made from its box alone."""
    for scan, sample in pairs:
        boxed = replace(sample, labels=tuple(replace(label, mask=None) for label in sample.labels))
        example = Example.of(scan, boxed, [label.name for label in sample.labels])
        yield from zip(
            sample.labels, example.targets, tightener.tighten(example).targets, strict=True
        )


def dice(pairs):
    rows = [
        [
            2 * (target.mask * label.mask).sum() / (target.mask.sum() + label.mask.sum())
            for target in targets
        ]
        for label, *targets in masks(pairs)
    ]
    return {"flaws": len(rows)} | dict(
        zip(("ellipse", "sam"), np.mean(rows, axis=0).round(3).tolist(), strict=True)
    )


def public(name, modality, step):
    for sample in read_dataset(data(name) / "train").samples[::step]:
        yield replace(read_sample(sample), modality=modality), sample


films = (
    random_scan("rt", np.random.default_rng(seed), flawed=True, varied=True) for seed in range(14)
)
kept = [
    box_iou([label.box], [Label.of_mask("", sam.mask, sam.x, sam.y).box])[0, 0] >= 0.5
    for label, _, sam in masks(public("pipe", "rt", 20))
]
report(
    "box-labels",
    {
        "dice_tofd": dice(public("tofd", "tofd", 10)),
        "dice_simulated_rt": dice((scan, Sample(Path(), tuple(labels))) for scan, labels in films),
        "pipe_sam_masks_still_matching_their_box": f"{sum(kept)}/{len(kept)}",
    },
)
