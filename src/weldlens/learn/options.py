"""What a user can choose about a training run. Importing this does not import torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from weldlens.core.errors import WeldlensError, check_choice, check_positive
from weldlens.core.options import (
    InspectionOptions,
    LabelOptions,
    modality_option,
    option,
    pixel_size_option,
    sound_class_option,
)
from weldlens.core.technique import Technique

SAM_ARCHS = ("mobile-sam", "sam-base", "sam-large", "sam-huge")
SAM2_ARCHS = ("sam2-tiny", "sam2-small", "sam2-base-plus", "sam2-large")
CLASSIFIER_ARCHS = (
    *("resnet18", "densenet121", "efficientnet-b0", "efficientnet-v2-s", "mobilenet-v2"),
    *("wide-resnet50-2", "shufflenet-v2-x0.5", "squeezenet1.0"),
)
SHIPPED_ARCHS = {"rt": "film", "tofd": "tofd"}
"""By modality: those that start from a shipped model."""
ARCHS = ("auto", "film", "tofd", "compact", "window", *SAM_ARCHS, *SAM2_ARCHS, *CLASSIFIER_ARCHS)
TRANSFER_MODES = ("full", "freeze-early", "freeze-all")
OPTIMISERS = ("adamw", "adam", "sgd", "rmsprop", "adagrad", "adadelta", "adamax")
TUNINGS = ("full", "lora", "decoder", "zero-shot")


@dataclass(frozen=True)
class TrainingOptions:
    """None means the architecture's or the recipe's own choice. `docs/training.md` explains each."""

    modality: str | None = modality_option()
    pixel_size: float | None = pixel_size_option()
    sound_class: Sequence[str] | None = sound_class_option()
    arch: str = option("auto", f"{', '.join(ARCHS)}.", "NAME")
    minutes: float | None = option(None, "Time allowed; 10 by default.", "N")
    steps: int | None = option(None, "Stop after N steps, repeatably.", "N")
    seed: int = option(0, "Seeds every random choice.", "N")
    device: str = option("auto", "auto, cpu or cuda.")
    refit: bool = option(True, "Finish by learning from the validation groups too.")
    learning_rate: float | None = option(None, "In place of the recipe's.", "X")
    cross_entropy: float | None = option(None, "Its weight beside the Dice loss (lambda).", "X")
    decay: float | None = option(None, "Use a plateau schedule with this factor.", "X")
    batch_size: int | None = option(None, "Tiles a step.", "N")
    recipe: str = option("default", "For SAM and classifiers: default or paper.")
    tuning: str | None = option(
        None, f"For SAM: {', '.join(TUNINGS)}. For classifiers: {', '.join(TRANSFER_MODES)}."
    )
    weights: str | Path | None = option(
        None, "A folder of pretrained weights, or for SAM a hub name.", "PATH"
    )
    boxes: str = option("ellipse", "How boxes become masks: ellipse or sam.")
    teacher: str | Path | None = option(None, "A model to distil.", "DIR")
    unlabelled: str | Path | None = option(None, "More scans for the teacher.", "DIR")
    virtual: float | None = option(None, "Share of tiles with flaws implanted on the fly.", "SHARE")
    simulated: float | None = option(None, "Share of rt or tofd tiles that are simulated.", "SHARE")
    gate: tuple[int, int] | None = option(None, "Rows that window reads.", "FIRST LAST")
    optimiser: str = option("adamw", f"For classifiers: {', '.join(OPTIMISERS)}.")
    classes: Sequence[str] | None = option(
        None, "A class for a classifier to learn; may repeat.", "NAME", flag="--class"
    )
    tile: int | None = option(None, "The side of a classifier's cuts.", "PX")
    resolution: int = option(128, "Larger tiles shrink to this.", "PX")

    def __post_init__(self) -> None:
        check_choice("arch", self.arch, ARCHS)
        check_choice("recipe", self.recipe, ("default", "paper"))
        tunings = TRANSFER_MODES if self.is_classifier else TUNINGS
        check_choice("tuning", self.tuning or "full", tunings)
        check_choice("optimiser", self.optimiser, OPTIMISERS)
        check_choice("boxes", self.boxes, ("ellipse", "sam"))
        check_choice("device", self.device, ("auto", "cpu", "cuda"))
        if problem := self._out_of_range():
            raise WeldlensError(problem)

    def refuse_unsuited(self) -> None:
        """Refuse options that this architecture would ignore. `compare` asks once it has chosen one."""
        if problem := self._unsuited_to_arch():
            raise WeldlensError(problem)

    def _out_of_range(self) -> str | None:
        names = ("minutes", "steps", "learning_rate", "batch_size", "pixel_size", "decay")
        check_positive(**{name: getattr(self, name) for name in names})
        if self.seed < 0:
            return "--seed cannot be negative."
        if not 0 <= (self.virtual or 0) <= 1:
            return "--virtual is a share of the tiles, from 0 to 1."
        if not 0 <= (self.simulated or 0) <= 1:
            return "--simulated is a share of the tiles, from 0 to 1."
        if not (self.cross_entropy or 0) >= 0:
            return "--cross-entropy cannot be negative."
        if (self.decay or 0) >= 1:
            return "--decay must be below 1."
        if self.tile is not None and self.tile < 16:
            return "--tile must be 16 or more."
        if not 64 <= self.resolution <= 1024:
            return "--resolution must be from 64 to 1024."
        if self.gate and not 0 <= self.gate[0] < self.gate[1]:
            return "--gate is a first and a last row."
        return None

    def _unsuited_to_arch(self) -> str | None:
        is_paper, is_pretrained = self.recipe == "paper", self.is_sam or self.is_classifier
        if not is_pretrained and (self.tuning or self.weights or is_paper):
            return (
                "--tuning, --weights and --recipe paper are for SAM and the classifiers, "
                f"not --arch {self.arch}."
            )
        if not self.is_classifier and (self.classes or self.tile):
            return f"--class and --tile are for the classifiers, not --arch {self.arch}."
        if self.is_classifier and (self.virtual or self.boxes == "sam" or self.cross_entropy):
            return "--virtual, --boxes and --cross-entropy are not for the classifiers."
        if self.unlabelled and not self.teacher:
            return "--unlabelled needs a --teacher to label it."
        if self.teacher and (self.arch == "window" or is_paper or self.is_classifier):
            return "--teacher needs a segmenter and the default recipe."
        if self.teacher and self.arch in SHIPPED_ARCHS.values():
            return f"--arch {self.arch} starts from the shipped model, and takes no --teacher."
        if self.virtual and self.is_classless:
            return "--virtual is not for --recipe paper or zero-shot."
        if self.gate and self.arch != "window":
            return "--gate is for --arch window."
        return None

    def virtual_share(self, technique: Technique) -> float:
        if self.virtual is not None:
            return self.virtual
        if self.is_classless or self.arch == "film":
            return 0.0
        return 0.25 if self.arch == "tofd" else technique.virtual_share

    def simulated_share(self, technique: Technique) -> float:
        """Tuned on few flaws, the TOFD model soon forgets the others unless it is reminded often."""
        if not (technique.is_radiography or self.arch == "tofd"):
            return 0.0
        if self.simulated is not None:
            return self.simulated
        return 0.4 if self.arch == "tofd" else 0.15

    @property
    def inspection(self) -> InspectionOptions:
        """What it says of how the scans are to be read."""
        return InspectionOptions(modality=self.modality, pixel_size=self.pixel_size)

    @property
    def labels(self) -> LabelOptions:
        return LabelOptions(self.sound_class)

    @property
    def is_classless(self) -> bool:
        """Without training, or under the paper's recipe, SAM only tells flaw from sound metal."""
        return self.recipe == "paper" or self.tuning == "zero-shot"

    @property
    def is_classifier(self) -> bool:
        return self.arch in CLASSIFIER_ARCHS

    @property
    def is_sam(self) -> bool:
        return self.arch in SAM_ARCHS + SAM2_ARCHS


@dataclass(frozen=True)
class SearchOptions:
    """How a search for a classifier is run."""

    minutes: float = option(20, "Time allowed, for all of it.", "N")
    trials: int | None = option(None, "Stop searching after N trials.", "N")
    arch: Sequence[str] | None = option(None, "Only these networks.", "NAME")
    latency: float | None = option(None, "Longest time for one tile.", "MS")
    storage: str | None = option(
        None, "PostgreSQL for the trials, in place of a journal file.", "URL"
    )

    def __post_init__(self) -> None:
        check_positive(minutes=self.minutes, trials=self.trials, latency=self.latency)
        for name in self.archs:
            check_choice("arch", name, CLASSIFIER_ARCHS)

    @property
    def archs(self) -> list[str]:
        if isinstance(self.arch, str):
            return [self.arch]
        return list(dict.fromkeys(self.arch or CLASSIFIER_ARCHS))
