"""From a shot's stored settings to what inspects and measures it."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from weldlens.core.errors import WeldlensError
from weldlens.core.indication import Detector
from weldlens.core.scan import Scan
from weldlens.core.serialising import from_plain, to_json, to_plain
from weldlens.detect.built_in import THRESHOLD
from weldlens.detect.bundle import model_hash, read_card
from weldlens.formats.procedure import Procedure
from weldlens.inspection.acceptance.rules import RuleSet
from weldlens.inspection.examination import Examination, by_modality, load_detector
from weldlens.inspection.settings import Settings
from weldlens.workspace.beams import kept_beam
from weldlens.workspace.ledger import Change, NotFoundError, Reader
from weldlens.workspace.pyramid import Pyramid, open_pyramid
from weldlens.workspace.rows import Document, ShotHeader, ShotSettings
from weldlens.workspace.store import Workspace


def keep_document(change: Change, name: str, document: Procedure | RuleSet) -> str:
    """Store it unless it is there already, and return its key."""
    content = document.model_dump(mode="json", exclude_unset=True)
    row = Document(
        kind="rules" if isinstance(document, RuleSet) else "procedure", name=name, content=content
    )
    key = hashlib.sha256(json.dumps([row.kind, content], sort_keys=True).encode()).hexdigest()
    if not change.find(Document, key):
        change.add(structs.replace(row, id=key))
    return key


class _Resolved(Struct, frozen=True):
    """A shot's settings, with the folders and the documents that their keys stand for."""

    settings: ShotSettings
    model: str | None
    classifier: str | None
    procedure: dict[str, Any]
    rules: list[dict[str, Any]]


@dataclass(frozen=True)
class Setup:
    """All that a worker needs in order to inspect a shot, and no database."""

    path: Path
    cache: Path
    resolved: str
    """As JSON, so that what is worked out from it can be kept."""

    @classmethod
    def of(cls, workspace: Workspace, reader: Reader, shot: ShotHeader) -> "Setup":
        def content(key: str, kind: str) -> dict[str, Any]:
            if (document := reader.get(Document, key)).kind != kind:
                raise NotFoundError(f"There is no such {kind}.")
            return document.content

        def folder(key: str | None) -> str | None:
            return str(workspace.model(key).resolve()) if key and key != THRESHOLD else None

        given = shot.settings
        procedure = content(given.procedure, "procedure") if given.procedure else {}
        for section, values in (to_plain(given.calibration) or {}).items():
            if isinstance(values, dict):
                procedure[section] = procedure.get(section, {}) | values
        rules = [content(key, "rules") for key in given.rules]
        resolved = _Resolved(given, folder(given.model), folder(given.classifier), procedure, rules)
        return cls(
            workspace.file(shot.file).resolve(),
            workspace.cache("scans", shot.file[:2], shot.file).resolve(),
            to_json(resolved),
        )

    @property
    def settings(self) -> Settings:
        return _parsed(self.resolved)[1]

    @property
    def rules(self) -> dict[str, RuleSet]:
        return _parsed(self.resolved)[2]

    def refuse_if_unusable(self) -> None:
        """Such as a model of another modality, or two rule sets for one."""
        _parsed(self.resolved)

    def examination(self) -> Examination:
        resolved, settings, rules = _parsed(self.resolved)
        return Examination(detector_of(resolved.model, resolved.classifier), settings, rules)

    def pyramid(self, index: int) -> Pyramid:
        return _pyramid(self.path, index, self.cache)

    def scan(self, index: int) -> Scan:
        """The same object each time, so that its landmarks are found once."""
        return _scan(self, index)


@lru_cache(maxsize=64)
def _parsed(text: str) -> tuple[_Resolved, Settings, dict[str, RuleSet]]:
    resolved = from_plain(json.loads(text), _Resolved)
    folder = resolved.model or resolved.classifier
    settings = Settings.of(
        resolved.settings,
        read_card(Path(folder)) if folder else None,
        Procedure.model_validate(resolved.procedure) if resolved.procedure else None,
    )
    return resolved, settings, by_modality(list(map(RuleSet.model_validate, resolved.rules)))


@lru_cache(maxsize=4)
def detector_of(model: str | None, classifier: str | None = None) -> Detector:
    """From the folders of stored models, each of which is named by its hash."""
    for folder in map(Path, filter(None, (model, classifier))):
        if model_hash(folder) != folder.name:
            raise WeldlensError(
                f"The stored model {folder.name[:12]} was altered. Run `weldlens verify`."
            )
    return load_detector(model, classifier)[0]


_pyramid = lru_cache(maxsize=16)(open_pyramid)


@lru_cache(maxsize=8)
def _scan(setup: Setup, index: int) -> Scan:
    kept = kept_beam(setup.cache, index)
    stored = kept.read() if kept else replace(setup.pyramid(index).scan)
    return setup.settings.apply(stored, setup.path)
