"""Ultrasonic scans whose every echo is put there by hand, for the tests of the views."""

import json
import math

import h5py
import numpy as np

from weldlens.core.bevel import Bevel
from weldlens.core.scan import AmplitudeScale, Axis, Beam, Scan
from weldlens.formats.writers import nde_setup

PERCENT_PER_COUNT = 100 / 32767
WALL_MM, EXIT_MM, VELOCITY_MM_US = 20.0, -30.0, 3.2
MM_PER_ROW = 0.2
ANGLES = range(44, 66, 3)
ROWS, COLUMNS = 400, 1100
ECHOES = [(2, 300, 220, 60), (6, 800, 150, 35)]
"""The beam, the column, the row and the per cent of each. One is on leg 2, and one on leg 1."""

SEPARATION_MM, TOFD_VELOCITY_MM_US, TOFD_STEP_US, LATERAL_ROW = 50.0, 5.9, 0.01, 50
TIP_COLUMN, TIP_DEPTH_MM = 60, 11.0


def beam(data, angle_deg, exit_mm=EXIT_MM, name="array", **more):
    return Scan(
        name,
        data,
        "pulse-echo",
        Axis(2 * MM_PER_ROW / VELOCITY_MM_US, 0, "µs"),
        Axis(1.0, 0),
        thickness_mm=WALL_MM,
        beam=Beam(
            VELOCITY_MM_US,
            angle_deg,
            frequency_mhz=5,
            rectified=True,
            exit_mm=exit_mm,
            diameter_mm=10,
            reference_percent=80,
        ),
        amplitude=AmplitudeScale(0.0, PERCENT_PER_COUNT),
        bevel=Bevel.single_v(WALL_MM, 30, gap_mm=2, land_mm=2),
        **more,
    )


def fan():
    """Each of `ECHOES` is in one beam only, over noise of about 1 %."""
    percent = np.random.default_rng(0).rayleigh(0.8, (len(ANGLES), ROWS, COLUMNS))
    rows, columns = np.ogrid[:ROWS, :COLUMNS]
    for number, column, row, peak in ECHOES:
        echo = peak * np.exp(-(((rows - row) / 7) ** 2) - ((columns - column) / 16) ** 2)
        percent[number] = np.maximum(percent[number], echo)
    counts = np.rint(percent / PERCENT_PER_COUNT).astype(np.int16)
    return [beam(own, angle) for own, angle in zip(counts, ANGLES, strict=True)]


def place_mm(number, row):
    """The offset and the unfolded depth of a sample of the fan."""
    angle, path = math.radians(ANGLES[number]), row * MM_PER_ROW
    return EXIT_MM + path * math.sin(angle), path * math.cos(angle)


def tofd_row(depth_mm, along_mm=0.0):
    path = 2 * np.sqrt((SEPARATION_MM / 2) ** 2 + depth_mm**2 + np.square(along_mm))
    return LATERAL_ROW + (path - SEPARATION_MM) / TOFD_VELOCITY_MM_US / TOFD_STEP_US


def tofd_delay(columns):
    """In rows: the couplant delays every echo alike."""
    return 3 * np.sin(np.asarray(columns) * 2 * np.pi / 40)


def tofd():
    """A lateral wave of 30 %, a back wall of 60 %, and the arc of one point, which is 20 %."""
    rows, columns = np.ogrid[:400, :120]

    def pulse(row):
        late = rows - row - tofd_delay(columns)
        return np.cos(2 * np.pi * late / 12) * np.exp(-((late / 9) ** 2))

    along = columns - TIP_COLUMN
    tip = 20 * np.exp(-((along / 9) ** 2)) * pulse(tofd_row(TIP_DEPTH_MM, along))
    percent = 30 * pulse(LATERAL_ROW) - 60 * pulse(tofd_row(WALL_MM)) + tip
    percent += np.random.default_rng(1).normal(0, 0.3, percent.shape)
    return Scan(
        "TOFD",
        np.rint(percent / PERCENT_PER_COUNT).astype(np.int16),
        "tofd",
        Axis(TOFD_STEP_US, 8, "µs"),
        Axis(1.0, 0),
        thickness_mm=WALL_MM,
        beam=Beam(TOFD_VELOCITY_MM_US, 60, SEPARATION_MM, 8.3, rectified=False),
        amplitude=AmplitudeScale(0.0, PERCENT_PER_COUNT),
    )


def write_groups(groups, path):
    """One file of several groups, each a list of beams. The first gives the part and the probe."""
    setup = nde_setup(groups[0]) | {"groups": []}
    with h5py.File(path, "w") as file:
        for number, beams in enumerate(groups):
            (group,) = nde_setup(beams)["groups"]
            group["datasets"][0]["path"] = place = f"/Public/Groups/{number}/Amplitude"
            file[place] = np.stack([scan.data.T for scan in beams], axis=1)
            setup["groups"].append(group | {"id": number, "name": beams[0].name})
        file["Public/Setup"] = json.dumps(setup)
    return path
