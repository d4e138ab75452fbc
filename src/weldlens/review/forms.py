"""What a person can enter at the workstation."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from weldlens.core.results import Quality
from weldlens.formats.toml import Strict
from weldlens.workspace.rows import AuditKind, Disposition, MarkState, Role, ShotSettings


def storable(text: str) -> str:
    """Without the codes that a database or a document cannot hold."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff]", " ", text).strip()


Line = Annotated[
    str, Field(max_length=200), AfterValidator(lambda text: " ".join(storable(text).split()))
]
Name = Annotated[Line, Field(min_length=1)]
Comment = Annotated[str, Field(max_length=4000), AfterValidator(storable)]
Positive = Annotated[float, Field(ge=1e-6, le=1e7)]
Place = Annotated[float, Field(ge=-1e7, le=1e7)]
Corners = tuple[Place, Place, Place, Place]


class Identity(Strict):
    job: Line = ""
    name: Line = ""
    welder: Line = ""
    procedure: Line = ""


class Edit(Strict):
    version: int
    """Of the weld, as the editor last saw it."""


class WeldEdit(Edit, Identity):
    length_mm: Positive | None = None


class Markers(Strict):
    side: Line = ""
    names: tuple[Line, Line] = ("", "")
    mm: tuple[Place, Place]
    px: tuple[Place, Place] | None = None
    """Along the scan; by default its two ends."""

    @model_validator(mode="after")
    def _are_apart(self) -> "Markers":
        if self.mm[0] == self.mm[1] or (self.px and self.px[0] == self.px[1]):
            raise ValueError("the two markers must be at different places")
        return self


class ShotEdit(Edit):
    """Only what is given changes."""

    place: Markers | None = None
    iqi_wire: Line = ""
    replaces: Line | None = None
    withdrawn: bool = False
    settings: ShotSettings = ShotSettings()


class MarkEdit(Edit):
    """All that a reviewer can say of a mark, so that undo is the same edit with the earlier values."""

    id: Line | None = None
    scan: Annotated[int, Field(ge=0)] = 0
    state: MarkState
    name: Name
    box: Corners | None = None
    tips: tuple[Place, Place] | None = None
    comment: Comment = ""


class Remark(Edit):
    comment: Comment = ""


class Signing(Remark):
    disposition: Disposition
    seen: list[Line]
    """The shots that the signer has opened."""
    password: Annotated[str, Field(max_length=1000)]


class AccountEdit(Strict):
    name: Name
    role: Role = "inspector"
    level: Line = ""
    active: bool = True
    new: bool = False
    password: Annotated[str, Field(max_length=1000)] = ""


class NewAudit(Strict):
    kind: AuditKind = "ddia"
    title: Name
    model: Name
    size: Annotated[int, Field(ge=1, le=2000)] = 20
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    experts: Annotated[list[Name], Field(min_length=1, max_length=50)]
    explainers: Annotated[tuple[Name, ...], Field(min_length=1, max_length=6)] = ("gradcam", "lime")


class MapOpinion(Strict):
    """Of one explainer's map."""

    found: bool
    visibility: Literal["clear", "partial", "none"]
    confidence: Annotated[int, Field(ge=1, le=5)]


class Questionnaire(Strict):
    quality: Quality
    flaw: Name
    explainers: dict[Name, MapOpinion]
    comment: Comment = ""


class Calls(Strict):
    """An inspector's own, in a blind trial."""

    boxes: Annotated[list[Corners], Field(max_length=500)]
