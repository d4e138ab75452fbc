"""Distillation: a trained model's probabilities as targets, on labelled and unlabelled scans."""

from dataclasses import replace

from weldlens.core.dataset import Label
from weldlens.detect.segmenter import Segmenter
from weldlens.learn.examples import Example

_SHARE_BESIDE_LABELS = 0.5


def taught(example: Example, teacher: Segmenter, classes: list[str], *, labelled: bool) -> Example:
    """On an unlabelled scan the teacher's calls stand in for labels, where it names a class."""
    found = teacher.flaw_map(teacher.upright(example.scan))
    if labelled:
        return replace(example, soft=found.flaw, soft_share=_SHARE_BESIDE_LABELS)
    calls = [call for call in teacher.indications(found) if call.score >= teacher.threshold]
    labels = tuple(Label(call.name, call.box, call.mask) for call in calls if call.name in classes)
    example = Example.of(example.scan, replace(example.sample, labels=labels), classes)
    return replace(example, soft=found.flaw, soft_share=1.0)
