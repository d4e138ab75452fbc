"""Which labels are flaws, which mark sound metal, and which mark a region to ignore."""

import re
from collections.abc import Collection
from dataclasses import replace

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.masks import covered, pixel_box

IGNORE = "__ignore__"
"""LabelMe's name for a region to ignore."""

_SOUND_NAME = re.compile(
    r"(weld)?"
    r"(sound|good|ok|okay|normal|clean|nd|background|flawless|nodifetto"
    r"|(no|non|not|without)(defect|defective|flaw|indication)s?|(defect|flaw)free)"
    r"(weld|welds|welding)?(seam|bead|metal)?"
)
# Not "void", which other fields use for this: in a weld it is a flaw.
_IGNORE_NAME = re.compile(r"ignored?(region|area)?s?|dontcare|unlabell?ed|nolabel")


def is_sound_name(name: str) -> bool:
    """Whether it is a usual name for sound metal, such as `Good Weld` or `no_defect`."""
    return bool(_SOUND_NAME.fullmatch(_letters(name)))


def is_ignore_name(name: str) -> bool:
    return bool(_IGNORE_NAME.fullmatch(_letters(name)))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def flaws_only(samples: list[Sample], sound: Collection[str]) -> list[Sample]:
    """The samples with only flaws as labels, less those that are to be ignored as a whole.

    `sound` holds the classes that mark sound metal.
    """
    sorted_out = [own for sample in samples if (own := _sorted_out(sample, sound))]
    drawn = {label.name for sample in sorted_out for label in sample.labels if label.box}
    return [_without_tags(sample, drawn) for sample in sorted_out]


def _sorted_out(sample: Sample, sound: Collection[str]) -> Sample | None:
    labels = [label for label in sample.labels if label.name not in sound]
    regions = [label for label in sample.ignored if label.name not in sound]
    regions += [label for label in labels if is_ignore_name(label.name)]
    if any(region.box is None for region in regions):
        return None
    flaws = tuple(label for label in labels if not is_ignore_name(label.name))
    return replace(sample, labels=flaws, ignored=tuple(map(_filled, regions)))


def _filled(region: Label) -> Label:
    box = pixel_box(region)
    return Label(region.name, box, covered([region], box))


def _without_tags(sample: Sample, drawn_in_set: set[str]) -> Sample:
    """A tag is a class for the whole scan. Among drawn labels, it must not stand for an undrawn flaw."""
    tags = sorted({label.name for label in sample.labels if label.box is None})
    if not drawn_in_set:
        if len(tags) > 1:
            raise WeldlensError(
                f"{sample.path.name}: has the classes {' and '.join(tags)} and no shapes. "
                "Give it one class, or draw its flaws."
            )
        return sample
    drawn = tuple(label for label in sample.labels if label.box)
    for tag in tags:
        if not drawn or tag in drawn_in_set - {label.name for label in drawn}:
            raise WeldlensError(
                f'{sample.path.name}: is marked "{tag}", but no such flaw is drawn on it. '
                f'Draw it, or if that is no flaw, give --sound-class "{tag}".'
            )
    return replace(sample, labels=drawn)
