"""Small `.nde` files whose echoes are put at given sound paths, with no help from weldlens."""

import json

import h5py
import numpy as np

VELOCITY_MM_US, SAMPLE_US, SAMPLES, POSITIONS = 3.24, 0.08, 700, 100
PLATE = {
    "plateGeometry": {
        "thickness": 0.02,
        "surfaces": [{"id": 0, "name": "Top"}, {"id": 1, "name": "Bottom"}],
    }
}
SINGLE_V = {
    "weldAngle": 0,
    "bevelShape": "V",
    "symmetry": "Symmetric",
    "offset": 0.001,
    "land": {"height": 0.002},
    "hotPass": {"angle": 30, "height": 0.018},
    "upperCap": {"width": 0.026, "height": 0.002},
    "lowerCap": {"width": 0.005, "height": 0.001},
}


def pipe(diameter_mm, wall_mm):
    surfaces = [{"id": 0, "name": "Outside"}, {"id": 1, "name": "Inside"}]
    sizes = {"thickness": wall_mm / 1e3, "outerRadius": diameter_mm / 2e3}
    return {"pipeGeometry": sizes | {"surfaces": surfaces}}


def a_scans(*echoes):
    """Each echo is a sound path, a share of the range, and its first and last position."""
    paths = np.arange(SAMPLES) * SAMPLE_US * VELOCITY_MM_US / 2
    values = np.random.default_rng(0).rayleigh(0.006, (POSITIONS, SAMPLES))
    for path_mm, height, start, stop in echoes:
        values[start:stop] += height * np.exp(-(((paths - path_mm) / 0.7) ** 2))
    return values.clip(0, 1)


def write(path, values, *, part=PLATE, weld=None, top=32767, axes=None, **changes):
    """`changes` may hold more keys for the `beam`, the `process` and the `mapping`."""
    beam = {"velocity": 3240, "skewAngle": 90, "refractedAngle": 45, "ultrasoundOffset": 0}
    beam |= {"uCoordinateOffset": 0, "vCoordinateOffset": -0.02} | changes.get("beam", {})
    if axes is None:
        values = values[:, None]
        axes = [
            {"axis": "UCoordinate", "quantity": POSITIONS, "resolution": 1e-3},
            {"axis": "Beam", "beams": [beam]},
        ]
    time = {"axis": "Ultrasound", "quantity": SAMPLES, "resolution": SAMPLE_US / 1e6}
    amplitude = {"dataClass": "AScanAmplitude", "path": "/A", "dimensions": [*axes, time]}
    amplitude["dataValue"] = {"min": 0, "max": top, "unitMin": 0, "unitMax": 100}
    status = {"dataClass": "AScanStatus", "path": "/S", "dataValue": {"hasData": 1, "saturated": 2}}
    process = {"velocity": 3240, "rectification": "Full", "referenceAmplitude": 80}
    process |= changes.get("process", {"pulseEcho": {}})
    setup = {
        "version": "4.3.0",
        "specimens": [part | {"id": 0} | ({"weldGeometry": weld} if weld else {})],
        "dataMappings": [{"id": 0, "surfaceId": 0} | changes.get("mapping", {})],
        "groups": [
            {
                "id": 0,
                "datasets": [amplitude, status],
                "processes": [{"ultrasonicPhasedArray": process}, *changes.get("software", [])],
            }
        ],
    }
    with h5py.File(path, "w") as file:
        file["Public/Setup"] = json.dumps(setup)
        file["A"] = (values * top).astype(np.int16 if top > 1 else np.float32)
        file["S"] = (1 + 2 * (values.max(axis=-1) >= changes.get("flagged", 1))).astype(np.uint8)
    return path
