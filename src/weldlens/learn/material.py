"""Everything that a training run learns from, loaded into memory."""

from dataclasses import dataclass, field
from pathlib import Path

from weldlens.core.dataset import Dataset, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.files import file_hash
from weldlens.core.progress import Progress
from weldlens.detect.bundle import load_model
from weldlens.detect.segmenter import Segmenter
from weldlens.formats.inputs import list_inputs
from weldlens.formats.scans import read_scans
from weldlens.inspection.loading import load_scans
from weldlens.inspection.settings import Settings
from weldlens.learn.examples import Example
from weldlens.learn.options import TrainingOptions
from weldlens.learn.teacher import taught

_MOST_CLASSES = 254


@dataclass
class Material:
    classes: list[str]
    labelled: list[Example]
    teacher: Segmenter | None
    unlabelled: list[Example] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def load_material(dataset: Dataset, options: TrainingOptions, progress: Progress) -> Material:
    teacher = _teacher(options)
    card = teacher.card if teacher else None
    settings = Settings.of(options.inspection, card)
    samples = [sample for sample in dataset.samples if not sample.has_sunk_flaw]
    present = {label.name for sample in samples for label in sample.labels}
    classes = [name for name in dataset.classes if name in present]
    if not 0 < len(classes) <= _MOST_CLASSES:
        raise WeldlensError(
            f"{dataset.root}: has flaws of {len(classes)} classes; a model learns 1 to {_MOST_CLASSES}."
        )
    scans = load_scans(samples, settings, progress)
    examples = [Example.of(scan, sample, classes) for scan, sample in scans]
    material = Material(classes, examples, teacher)
    if sunk := len(dataset.samples) - len(samples):
        material.notes.append(
            f"{sunk} scans are left out: their virtual flaw sank below the noise."
        )
    if options.boxes == "sam":
        _tighten(examples, options, progress)
    if teacher:
        files = dataset.unlabelled + (
            list_inputs(options.unlabelled)[0] if options.unlabelled else []
        )
        _teach(material, teacher, files, settings, progress)
    return material


def _teacher(options: TrainingOptions) -> Segmenter | None:
    teacher = load_model(Path(options.teacher)) if options.teacher else None
    if not isinstance(teacher, Segmenter | None):
        raise WeldlensError(f"{options.teacher}: draws no outlines, so it cannot be a --teacher.")
    return teacher


def _tighten(examples: list[Example], options: TrainingOptions, progress: Progress) -> None:
    from weldlens.learn.devices import choose_device
    from weldlens.learn.sam.boxes import Tightener

    tightener = Tightener(choose_device(options.device))
    for index, example in enumerate(examples):
        progress("Tightening boxes", index, len(examples))
        examples[index] = tightener.tighten(example)


def _teach(
    material: Material,
    teacher: Segmenter,
    files: list[Path],
    settings: Settings,
    progress: Progress,
) -> None:
    labelled, classes = material.labelled, material.classes
    total, known = len(labelled) + len(files), {example.sample.sha256 for example in labelled}
    for index, example in enumerate(labelled):
        progress("Asking the teacher", index, total)
        labelled[index] = taught(example, teacher, classes, labelled=True)
    for index, path in enumerate(files, start=len(labelled)):
        progress("Asking the teacher", index, total)
        if (sha256 := file_hash(path)) not in known:
            known.add(sha256)
            for number, scan in enumerate(read_scans(path)):
                sample = Sample(path, (), number, sha256=sha256)
                example = Example.of(settings.apply(scan, path), sample, classes)
                material.unlabelled.append(taught(example, teacher, classes, labelled=False))
    if material.unlabelled:
        material.notes.append(f"The teacher labelled {len(material.unlabelled)} more scans.")
