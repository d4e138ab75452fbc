"""All that is known of a scan but its samples, as JSON."""

from dataclasses import asdict
from typing import Any

import numpy as np

from weldlens.core.bevel import Bevel
from weldlens.core.coverage import Span, Zone
from weldlens.core.parts import Curvature
from weldlens.core.scan import AmplitudeScale, Axis, Beam, Scan
from weldlens.core.serialising import from_plain
from weldlens.core.technique import as_modality

_PARTS = {
    "rows": Axis,
    "columns": Axis,
    "beam": Beam,
    "amplitude": AmplitudeScale,
    "bevel": Bevel,
    "curvature": Curvature,
    "zone": Zone,
}
_VALUES: dict[str, Any] = {"from_root": bool, "unknown_shape": str, "value_range": Span}


def setup_of(scan: Scan) -> dict[str, Any]:
    setup = {key: asdict(part) for key in _PARTS if (part := getattr(scan, key))}
    setup |= {key: value for key in _VALUES if (value := getattr(scan, key))}
    setup |= {key: getattr(scan, key) for key in ("modality", "scale_source", "thickness_mm")}
    flags = {} if scan.saturated is None else {"saturated": np.flatnonzero(scan.saturated).tolist()}
    return setup | flags | {"no_data": np.flatnonzero(~scan.valid_columns).tolist()}


def scan_fields(setup: dict[str, Any], columns: int) -> dict[str, Any]:
    kinds = _PARTS | _VALUES
    known = {key: from_plain(setup[key], kind) for key, kind in kinds.items() if key in setup}
    if setup["no_data"]:
        known["valid"] = ~np.isin(np.arange(columns), setup["no_data"])
    if "saturated" in setup:
        known["saturated"] = np.isin(np.arange(columns), setup["saturated"])
    modality, source, thickness = (
        setup[key] for key in ("modality", "scale_source", "thickness_mm")
    )
    return known | {
        "modality": as_modality(modality) if modality else None,
        "scale_source": str(source) if source else None,
        "thickness_mm": float(thickness) if thickness else None,
    }
