"""From a shot's stored settings to what inspects and measures it."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from weldlens.core.errors import WeldlensError
from weldlens.core.scan import Scan
from weldlens.detect.bundle import model_hash, read_card
from weldlens.formats.procedure import Procedure
from weldlens.inspection.acceptance.rules import RuleSet
from weldlens.inspection.examination import Examination, by_modality
from weldlens.inspection.settings import Settings, load_detector
from weldlens.workspace.ledger import Change, NotFoundError, Reader, Row
from weldlens.workspace.pyramid import Pyramid, open_pyramid
from weldlens.workspace.schema import documents
from weldlens.workspace.store import Workspace

THRESHOLD = "threshold"
"""The key of the detector that needs no model."""


def keep_document(change: Change, kind: str, name: str, document: BaseModel) -> str:
    content = document.model_dump(mode="json", exclude_unset=True)
    key = hashlib.sha256(json.dumps([kind, content], sort_keys=True).encode()).hexdigest()
    return (
        key
        if change.find(documents, key)
        else change.add(documents, key, kind=kind, name=name, content=content)
    )


@dataclass(frozen=True)
class Setup:
    """A shot's settings with the documents that they name: all that a worker needs, and no database."""

    path: Path
    cache: Path
    chosen: str
    """As JSON, so that what is worked out from it can be kept."""

    @classmethod
    def of(cls, workspace: Workspace, reader: Reader, shot: Row) -> "Setup":
        def content(key: str, kind: str) -> Row:
            if (row := reader.get(documents, key))["kind"] != kind:
                raise NotFoundError(f"There is no such {kind}.")
            return row["content"]

        given = shot["settings"]
        procedure = content(given["procedure"], "procedure") if given.get("procedure") else {}
        for section, values in (given.get("calibration") or {}).items():
            procedure = (
                procedure | {section: procedure.get(section, {}) | values}
                if isinstance(values, dict)
                else procedure
            )
        chosen = given | {
            "procedure": procedure,
            "rules": [content(k, "rules") for k in given.get("rules", [])],
        }
        for role in ("model", "classifier"):
            key = given.get(role)
            chosen[role] = (
                str(workspace.model(key).resolve()) if key not in (None, THRESHOLD) else None
            )
        stored = shot["file"]
        return cls(
            workspace.file(stored).resolve(),
            workspace.cache("scans", stored[:2], stored).resolve(),
            json.dumps(chosen),
        )

    @property
    def settings(self) -> Settings:
        return _parsed(self.chosen)[0]

    @property
    def rules(self) -> dict[str, RuleSet]:
        return _parsed(self.chosen)[1]

    def examination(self) -> Examination:
        chosen = json.loads(self.chosen)
        return Examination(
            detector_of(chosen["model"], chosen["classifier"]), self.settings, self.rules
        )

    def pyramid(self, index: int) -> Pyramid:
        return _pyramid(self.path, index, self.cache)

    def scan(self, index: int) -> Scan:
        """The same object each time, so that its landmarks are found once."""
        return _scan(self, index)


@lru_cache(maxsize=64)
def _parsed(text: str) -> tuple[Settings, dict[str, RuleSet]]:
    chosen = json.loads(text)
    folder = chosen["model"] or chosen["classifier"]
    settings = Settings.of(
        chosen.get("modality"),
        pixel_size=chosen.get("pixel_size"),
        thickness=chosen.get("thickness"),
        card=folder and read_card(Path(folder)),
        procedure=Procedure.model_validate(chosen["procedure"]) if chosen["procedure"] else None,
    )
    return settings, by_modality([RuleSet.model_validate(k) for k in chosen["rules"]])


@lru_cache(maxsize=4)
def detector_of(model: str | None, classifier: str | None = None) -> Any:
    for folder in map(Path, filter(None, (model, classifier))):
        if model_hash(folder) != folder.name:
            raise WeldlensError(
                f"The stored model {folder.name[:12]} was altered. Run `weldlens verify`."
            )
    return load_detector(model, classifier)[0]


_pyramid = lru_cache(maxsize=16)(open_pyramid)


@lru_cache(maxsize=8)
def _scan(setup: Setup, index: int) -> Scan:
    return setup.settings.apply(replace(setup.pyramid(index).scan), setup.path)
