"""What the user's options and the model add to what a file says of itself."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from weldlens.core.errors import WeldlensError, check_positive
from weldlens.core.indication import Detector
from weldlens.core.scan import MODALITIES, Modality, Scan, as_modality
from weldlens.detect.film.shipped import film_layout, shipped_model
from weldlens.physics.wires import find_wires

if TYPE_CHECKING:
    from weldlens.core.card import ModelCard
    from weldlens.formats.procedure import Procedure


@dataclass(frozen=True)
class Settings:
    modality: Modality | None = None
    pixel_size_mm: float | None = None
    thickness_mm: float | None = None
    card: "ModelCard | None" = None
    procedure: "Procedure | None" = None

    @classmethod
    def of(
        cls,
        modality: str | None,
        *,
        pixel_size: float | None = None,
        thickness: float | None = None,
        card: "ModelCard | None" = None,
        procedure: "Procedure | None" = None,
    ) -> "Settings":
        check_positive(pixel_size=pixel_size, thickness=thickness)
        chosen = None if modality is None else as_modality(modality)
        if card and chosen not in (None, card.modality):
            raise WeldlensError(f"--modality is {chosen}, but the model is for {card.modality}.")
        return cls(card.modality if card else chosen, pixel_size, thickness, card, procedure)

    def apply(self, scan: Scan, path: Path) -> Scan:
        """A file's own modality stands. Options replace the procedure's values, and those the file's."""
        modality, procedure = scan.modality or self.modality, self.procedure
        if modality is None:
            raise WeldlensError(
                f"{path.name}: does not say how it was taken. "
                f"Give --modality ({', '.join(MODALITIES)})."
            )
        if self.card and modality != self.card.modality:
            raise WeldlensError(
                f"{path.name}: is a {modality} scan, but the model is for {self.card.modality}."
            )
        thickness = (
            self.thickness_mm or (procedure and procedure.weld.thickness_mm) or scan.thickness_mm
        )
        scan = replace(scan, modality=modality, thickness_mm=thickness)
        if modality != "rt" and scan.rows and scan.rows.unit == "mm":
            # A picture's resolution tag says nothing of time, or of where the probe was.
            scan = replace(scan, rows=None, columns=None, scale_source=None)
        return self._with_scale(procedure.apply(scan) if procedure else scan)

    def _with_scale(self, scan: Scan) -> Scan:
        set_up = self.procedure.calibration if self.procedure else None
        if scan.scale_source == "encoder":
            return scan
        if self.pixel_size_mm:
            return scan.with_pixel_size(self.pixel_size_mm, "--pixel-size")
        if set_up and set_up.pixel_size_mm:
            return scan.with_pixel_size(set_up.pixel_size_mm, "the procedure")
        if set_up and set_up.iqi_pitch_mm and scan.modality == "rt":
            wires = find_wires(scan, film_layout(scan))
            if len(wires):
                pitch_px = float(wires[-1] - wires[0]) / (len(wires) - 1)
                return scan.with_pixel_size(set_up.iqi_pitch_mm / pitch_px, "the IQI's wires")
        if scan.columns is None and self.card and self.card.pixel_size_mm:
            return scan.with_pixel_size(self.card.pixel_size_mm, "the model's training scans")
        return scan


def load_detector(
    model: str | Path | None, classifier: str | Path | None = None, device: str = "cpu"
) -> tuple[Detector, "ModelCard | None"]:
    """Imported here, so that neither kind waits for the other's libraries."""
    if classifier is not None:
        return _named(*load_detector(model, device=device), Path(classifier), device)
    if model is None:
        from weldlens.detect.built_in import BuiltInDetector

        if device != "cpu":
            shipped_model(device)  # Refuse a device that is missing before any file is read.
        return BuiltInDetector(device), None
    from weldlens.detect.bundle import load_model

    detector = load_model(Path(model), device)
    return detector, detector.card


def _named(
    detector: Detector, card: "ModelCard | None", folder: Path, device: str
) -> tuple[Detector, "ModelCard"]:
    from weldlens.detect.bundle import load_model
    from weldlens.detect.classifier import Named, TileClassifier

    classifier = load_model(folder, device)
    if not isinstance(classifier, TileClassifier):
        raise WeldlensError(f"{folder}: is a detector, not a --classifier. Give it as --model.")
    if card and card.modality != classifier.card.modality:
        raise WeldlensError(
            f"The model is for {card.modality}, but the classifier for {classifier.card.modality}."
        )
    return Named(detector, classifier), card or classifier.card
