"""An examination: the detector, the settings and the rules with which scans are inspected."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from weldlens.core.card import ModelCard
from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Detector
from weldlens.core.options import InspectionOptions
from weldlens.core.version import __version__
from weldlens.detect.built_in import BuiltInDetector
from weldlens.detect.film.shipped import shipped_model
from weldlens.detect.shipped import shipped_card_hashes
from weldlens.inspection.settings import Settings

if TYPE_CHECKING:
    from weldlens.formats.procedure import Procedure
    from weldlens.inspection.acceptance.rules import RuleSet


@dataclass(frozen=True)
class Examination:
    detector: Detector
    settings: Settings = field(default_factory=Settings)
    rules: "dict[str, RuleSet]" = field(default_factory=dict)
    """By modality."""

    @classmethod
    def of(cls, options: InspectionOptions, device: str = "cpu") -> "Examination":
        """Load the models and read the files that the options name."""
        detector, card = load_detector(options.model, options.classifier, device)
        procedure, rule_sets = read_procedure(options)
        return cls(detector, Settings.of(options, card, procedure), by_modality(rule_sets))

    @cached_property
    def key(self) -> str:
        """A hash of the model, options and rules, by which a stored result is known to be current."""
        parts = (
            __version__,
            shipped_card_hashes(),
            self.detector.name,
            self.classifier,
            replace(self.settings, card=None),
            self.rules,
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @property
    def classifier(self) -> str | None:
        """The hash of the classifier that names the detector's calls, if there is one."""
        return getattr(self.detector, "classifier_name", None)

    @property
    def cards(self) -> list[ModelCard]:
        """Of the trained detector and of the classifier, as far as there are any."""
        cards = (self.settings.card, getattr(self.detector, "classifier_card", None))
        return [card for card in cards if card]


def load_detector(
    model: str | Path | None, classifier: str | Path | None = None, device: str = "cpu"
) -> tuple[Detector, ModelCard | None]:
    """The detector, and the card that says which scans it suits. The built-in one suits all."""
    if classifier is not None:
        return _named(*load_detector(model, device=device), Path(classifier), device)
    if model is None:
        if device != "cpu":
            shipped_model(device)  # Refuse a device that is missing before any file is read.
        return BuiltInDetector(device), None
    # Imported here, so that ultrasound with no model never waits for a model's libraries.
    from weldlens.detect.bundle import load_model

    detector = load_model(Path(model), device)
    return detector, detector.card


def _named(
    detector: Detector, card: ModelCard | None, folder: Path, device: str
) -> tuple[Detector, ModelCard]:
    from weldlens.detect.bundle import load_model
    from weldlens.detect.classifier import Named, TileClassifier

    classifier = load_model(folder, device)
    if not isinstance(classifier, TileClassifier):
        raise WeldlensError(f"{folder}: is a detector, not a --classifier. Give it as --model.")
    if card and card.technique != classifier.card.technique:
        raise WeldlensError(
            f"The model is for {card.modality}, but the classifier for {classifier.card.modality}."
        )
    return Named(detector, classifier), card or classifier.card


def read_procedure(options: InspectionOptions) -> "tuple[Procedure | None, list[RuleSet]]":
    """The procedure and the rule sets. Rules among the options replace those that it names."""
    if options.procedure is None and not options.rules:
        return None, []
    from weldlens.formats.procedure import Procedure
    from weldlens.formats.toml import read_toml
    from weldlens.inspection.acceptance.rules import load_rules

    procedure, rules, beside = None, options.rules, Path()
    if options.procedure is not None:
        procedure = read_toml(Path(options.procedure), Procedure)
        if not rules:
            rules, beside = procedure.rules, Path(options.procedure).parent
    names = [rules] if isinstance(rules, str | Path) else rules or []
    return procedure, [load_rules(name, beside) for name in names]


def by_modality(rule_sets: "list[RuleSet]") -> "dict[str, RuleSet]":
    keyed: dict[str, RuleSet] = {rules.modality: rules for rules in rule_sets}
    if len(keyed) < len(rule_sets):
        raise WeldlensError("Two of the rule sets are for the same modality. Give one for each.")
    return keyed
