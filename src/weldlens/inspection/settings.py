"""What the user's options and the model add to what a file says of itself."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from weldlens.core.card import ModelCard
from weldlens.core.errors import WeldlensError
from weldlens.core.options import InspectionOptions
from weldlens.core.scan import Scan
from weldlens.core.technique import TECHNIQUES, Technique
from weldlens.detect.film.shipped import film_layout
from weldlens.inspection.contradictions import contradictions
from weldlens.inspection.validity import ValidityLimits
from weldlens.physics.wires import find_wires

if TYPE_CHECKING:
    from weldlens.formats.procedure import Procedure


@dataclass(frozen=True)
class Settings:
    """Inspection options, with the card and the procedure that they name."""

    technique: Technique | None = None
    pixel_size_mm: float | None = None
    thickness_mm: float | None = None
    card: ModelCard | None = None
    procedure: "Procedure | None" = None

    @classmethod
    def of(
        cls,
        options: InspectionOptions,
        card: ModelCard | None = None,
        procedure: "Procedure | None" = None,
    ) -> "Settings":
        chosen = TECHNIQUES[options.modality] if options.modality else None
        if card and chosen not in (None, card.technique):
            raise WeldlensError(
                f"--modality is {options.modality}, but the model is for {card.modality}."
            )
        technique = card.technique if card else chosen
        return cls(technique, options.pixel_size, options.thickness, card, procedure)

    @property
    def limits(self) -> ValidityLimits:
        if self.procedure is None:
            return ValidityLimits()
        return ValidityLimits(**self.procedure.validity.model_dump(exclude_none=True))

    def apply(self, scan: Scan, path: Path) -> Scan:
        """A file's own modality stands. Options replace the procedure's values, and those the file's.

        The scan's notes say where they disagree with the file.
        """
        technique = scan.technique if scan.modality else self.technique
        if technique is None:
            raise WeldlensError(
                f"{path.name}: does not say how it was taken. "
                f"Give --modality ({', '.join(TECHNIQUES)})."
            )
        if self.card and technique != self.card.technique:
            raise WeldlensError(
                f"{path.name}: is a {technique.name} scan, but the model is for {self.card.modality}."
            )
        stored = replace(scan, modality=technique.name)
        if technique.is_ultrasound:
            # A picture's resolution tag says nothing of time, or of where the probe was.
            stored = replace(stored, scale_note=None)
            if scan.rows and scan.rows.unit == "mm":
                stored = replace(stored, rows=None, columns=None, scale_source=None)
        written_mm = self.procedure.weld.thickness_mm if self.procedure else None
        used = replace(stored, thickness_mm=self.thickness_mm or written_mm or scan.thickness_mm)
        used = self._with_scale(self.procedure.apply(used) if self.procedure else used)
        written_step_mm = self.procedure.calibration.pixel_size_mm if self.procedure else None
        notes = contradictions(
            stored,
            used,
            technique=self.technique,
            pixel_size_mm=self.pixel_size_mm or written_step_mm,
            thickness_source="--thickness" if self.thickness_mm else "the procedure",
        )
        if used.scale_note:
            notes.append(used.scale_note)
        return replace(used, notes=(*used.notes, *notes), scale_note=None) if notes else used

    def _with_scale(self, scan: Scan) -> Scan:
        written = self.procedure.calibration if self.procedure else None
        if scan.scale_source == "encoder":
            return scan
        if self.pixel_size_mm:
            return scan.with_pixel_size(self.pixel_size_mm, "--pixel-size")
        if written and written.pixel_size_mm:
            return scan.with_pixel_size(written.pixel_size_mm, "the procedure")
        if written and written.iqi_pitch_mm and scan.technique.is_radiography:
            wires = find_wires(scan, film_layout(scan))
            if len(wires):
                pitch_px = float(wires[-1] - wires[0]) / (len(wires) - 1)
                return scan.with_pixel_size(written.iqi_pitch_mm / pitch_px, "the IQI's wires")
        return scan
