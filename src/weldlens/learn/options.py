"""What a user can choose about a training run. Importing this does not import torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from weldlens.core.errors import WeldlensError, check_choice, check_positive

SAM_ARCHS = ("mobile-sam", "sam-base", "sam-large", "sam-huge")
SAM2_ARCHS = ("sam2-tiny", "sam2-small", "sam2-base-plus", "sam2-large")
CLASSIFIER_ARCHS = (
    *("resnet18", "densenet121", "efficientnet-b0", "efficientnet-v2-s", "mobilenet-v2"),
    *("wide-resnet50-2", "shufflenet-v2-x0.5", "squeezenet1.0"),
)
ARCHS = ("auto", "film", "compact", "window", *SAM_ARCHS, *SAM2_ARCHS, *CLASSIFIER_ARCHS)
TRANSFER_MODES = ("full", "freeze-early", "freeze-all")
OPTIMISERS = ("adamw", "adam", "sgd", "rmsprop", "adagrad", "adadelta", "adamax")
_VIRTUAL_SHARES = {"rt": 0.25, "tofd": 0.5, "pulse-echo": 0.0}
TUNINGS = ("full", "lora", "decoder", "zero-shot")


@dataclass(frozen=True)
class Options:
    """None means the architecture's or the recipe's own choice. `docs/training.md` explains each."""

    modality: str | None = None
    pixel_size: float | None = None
    arch: str = "auto"
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    device: str = "auto"
    refit: bool = True
    learning_rate: float | None = None
    cross_entropy: float | None = None
    decay: float | None = None
    batch_size: int | None = None
    recipe: str = "default"
    tuning: str | None = None
    weights: str | Path | None = None
    boxes: str = "ellipse"
    teacher: str | Path | None = None
    unlabelled: str | Path | None = None
    virtual: float | None = None
    simulated: float = 0.15
    gate: tuple[int, int] | None = None
    optimiser: str = "adamw"
    classes: Sequence[str] | None = None
    tile: int | None = None
    resolution: int = 128

    def __post_init__(self) -> None:
        check_choice("arch", self.arch, ARCHS)
        check_choice("recipe", self.recipe, ("default", "paper"))
        check_choice(
            "tuning", self.tuning or "full", TRANSFER_MODES if self.is_classifier else TUNINGS
        )
        check_choice("optimiser", self.optimiser, OPTIMISERS)
        check_choice("boxes", self.boxes, ("ellipse", "sam"))
        check_choice("device", self.device, ("auto", "cpu", "cuda"))
        names = ("minutes", "steps", "learning_rate", "batch_size", "pixel_size", "decay")
        check_positive(**{name: getattr(self, name) for name in names})
        segments = self.arch != "window" and self.recipe != "paper" and not self.is_classifier
        for wrong, message in (
            (self.seed < 0, "--seed cannot be negative"),
            (not 0 <= (self.virtual or 0) <= 1, "--virtual is a share of the tiles, from 0 to 1"),
            (not 0 <= self.simulated <= 1, "--simulated is a share of the tiles, from 0 to 1"),
            (not (self.cross_entropy or 0) >= 0, "--cross-entropy cannot be negative"),
            ((self.decay or 0) >= 1, "--decay must be below 1"),
            (
                self.arch in ("auto", "film", "compact", "window")
                and (self.tuning or self.weights or self.recipe == "paper"),
                f"--tuning, --weights and --recipe paper are for SAM and the classifiers, not --arch {self.arch}",
            ),
            (
                not self.is_classifier and (self.classes or self.tile),
                f"--class and --tile are for the classifiers, not --arch {self.arch}",
            ),
            (
                self.is_classifier and (self.virtual or self.boxes == "sam" or self.cross_entropy),
                "--virtual, --boxes and --cross-entropy are not for the classifiers",
            ),
            (self.tile is not None and self.tile < 16, "--tile must be 16 or more"),
            (not 64 <= self.resolution <= 1024, "--resolution must be from 64 to 1024"),
            (self.unlabelled and not self.teacher, "--unlabelled needs a --teacher to label it"),
            (self.teacher and not segments, "--teacher needs a segmenter and the default recipe"),
            (
                self.virtual and self.is_classless,
                "--virtual is not for --recipe paper or zero-shot",
            ),
            (
                self.teacher and self.arch == "film",
                "--arch film starts from the shipped model, and takes no --teacher",
            ),
            (self.gate and self.arch != "window", "--gate is for --arch window"),
            (
                self.gate and not 0 <= self.gate[0] < self.gate[1],
                "--gate is a first and a last row",
            ),
        ):
            if wrong:
                raise WeldlensError(f"{message}.")

    def for_modality(self, modality: str) -> "Options":
        """With `auto` settled: radiographs start from the shipped model, unless a teacher is given."""
        if self.arch == "film" and modality != "rt":
            raise WeldlensError(f"--arch film reads radiographs, and these scans are {modality}.")
        if self.arch != "auto":
            return self
        return replace(self, arch="film" if modality == "rt" and not self.teacher else "compact")

    def virtual_share(self, modality: str) -> float:
        """By default, on the modalities whose real scans have shown that it helps."""
        usual = 0.0 if self.is_classless or self.arch == "film" else _VIRTUAL_SHARES[modality]
        return usual if self.virtual is None else self.virtual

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
