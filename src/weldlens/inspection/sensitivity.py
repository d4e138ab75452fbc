"""Whether a pulse-echo scan has a reference level, and was taken at a gain that would show it."""

from collections import defaultdict

import numpy as np
from msgspec import structs

from weldlens.core.indication import GEOMETRY, Indication
from weldlens.core.results import Evidence, ScanResult
from weldlens.core.scan import Beam, Scan
from weldlens.inspection.echo_evidence import decibels
from weldlens.inspection.evidence import restated, unless
from weldlens.inspection.validity import Validity, ValidityLimits
from weldlens.physics.ascan import envelope, usual_trace
from weldlens.physics.section import Ray, row_paths_mm

_THRESHOLD_OVER_NOISE_DB = 13
"""Where the threshold detector calls an echo."""
_USUAL_RECORDING_DB = -5
"""An echo this far under the reference must be called, whatever the procedure's recording level."""
_FAINTEST_STEADY_DB = -26
"""How far below the reference level a weld's own strongest echo, or its grain, may lie."""
_FAINTEST_OF_ALL_DB = -20
"""If no echo at all reaches this, the scan is not assessed. In Evident's example, the grain alone does."""
_LOWEST_REFERENCE_PERCENT = 10
"""Of the screen's height: 18 dB under the 80 % to which it is usually set."""
_GIVE_ONE = "Give dac or reference_percent in the procedure."


def check_sensitivity(scan: Scan, validity: Validity) -> None:
    """What one beam shows. `with_gain_checked` adds what only all of a probe's beams can."""
    beam = scan.beam
    if not (beam.reference_percent and scan.amplitude):
        _state_no_reference(beam, validity)
        return
    usual, strongest = _against_reference(scan)
    noise_db = -decibels(float(np.median(usual)), 1)
    validity.figures = structs.replace(
        validity.figures,
        steady_echo_db=round(decibels(float(usual.max()), 1), 1),
        strongest_echo_db=round(decibels(strongest, 1), 1),
    )
    doubt = _doubt(scan, noise_db)
    if beam.reference_percent < _LOWEST_REFERENCE_PERCENT:
        height = f"{beam.reference_percent:.2g} % of the screen's height"
        doubt = f"The gain is so low that the reference level is only {height}."
        validity.reasons.append(doubt)
    elif doubt:
        validity.notes.append(doubt)
    correction = "by the DAC curve" if beam.dac else "by the TCG"
    shown = (
        f"The reference level is {beam.reference_percent:.3g} %, corrected for distance "
        f"{correction}. The noise is {noise_db:.0f} dB below it."
    )
    validity.evidence.append(unless("sensitivity", doubt, shown))


def _state_no_reference(beam: Beam, validity: Validity) -> None:
    doubt = "No reference level is known."
    if beam.no_reference:
        doubt = f"{beam.no_reference} So no echo is given in dB. {_GIVE_ONE}"
        validity.notes.append(doubt)
    if beam.recording_db is not None:
        validity.notes.append("The recording level was not used, since no reference is known.")
    validity.evidence.append(Evidence("sensitivity", False, doubt))


def _against_reference(scan: Scan) -> tuple[np.ndarray, float]:
    """The usual A-scan and the strongest sample, as shares of the reference, past the wedge's ringing."""
    assert scan.beam.reference_percent and scan.amplitude
    level, ray = envelope(scan), Ray.of(scan)
    reference, is_judged = (
        np.full(len(level), scan.beam.reference_percent),
        np.ones(len(level), bool),
    )
    if ray:
        paths = row_paths_mm(scan)
        is_judged = paths > ray.ringing_mm
        if scan.beam.dac:
            reference = scan.beam.dac_at(paths)
            is_judged &= paths <= scan.beam.dac[-1][0]
    rows = is_judged if is_judged.any() else slice(None)
    counts = reference / scan.amplitude.percent_per_count
    usual = usual_trace(level, scan.valid_columns) / counts
    return usual[rows], float((level.max(axis=1) / counts)[rows].max())


def _doubt(scan: Scan, noise_db: float) -> str | None:
    """It gives no figure that differs from beam to beam, so that an array's beams share one note."""
    beam = scan.beam
    if not (beam.has_tcg or beam.dac):
        return (
            "The scan has no TCG and no DAC curve, so its reference level holds at only one sound "
            "path, and a further echo reads too low. Give dac in the procedure."
        )
    if beam.dac and not Ray.of(scan):
        return "The DAC curve cannot be used, since the sound paths are not known."
    recording_db = min(_USUAL_RECORDING_DB, beam.recording_db or 0)
    if noise_db < (needed_db := _THRESHOLD_OVER_NOISE_DB - recording_db):
        return (
            f"The noise is less than {needed_db:g} dB below the reference level, so it may hide "
            "an echo that should be recorded."
        )
    return None


def with_gain_checked(scans: list[ScanResult], limits: ValidityLimits) -> list[ScanResult]:
    """One file's results. A reference level says nothing if the gain or the coupling has fallen since.

    In a fan some beams meet no bead, so each probe is judged by its best beam.
    """
    probes: dict[tuple[str | None, int], list[int]] = defaultdict(list)
    for index, scan in enumerate(scans):
        if scan.validity.steady_echo_db is not None and not limits.sensitivity_waiver:
            probes[scan.probe].append(index)
    checked = list(scans)
    for indices in probes.values():
        figures = [scans[index].validity for index in indices]
        steady_db = max(own.steady_echo_db or 0 for own in figures)
        is_deaf = max(own.strongest_echo_db or 0 for own in figures) < _FAINTEST_OF_ALL_DB
        if is_deaf or steady_db < _FAINTEST_STEADY_DB:
            for index in indices:
                checked[index] = _too_faint(scans[index], steady_db, is_deaf=is_deaf)
    return checked


def _too_faint(scan: ScanResult, steady_db: float, *, is_deaf: bool) -> ScanResult:
    doubt = (
        f"The part's strongest steady echo is {-steady_db:.0f} dB below the reference level, "
        "so the gain or the coupling may be too low."
    )
    evidence = restated(scan.evidence, Evidence("sensitivity", False, doubt))
    if is_deaf:
        reasons = [*scan.reasons, doubt]
        return structs.replace(scan, evidence=evidence, assessed=False, reasons=reasons)
    return structs.replace(scan, evidence=evidence, notes=[*scan.notes, doubt])


def is_recorded(found: Indication, scan: ScanResult) -> bool:
    """False only for an echo that is surely under the procedure's recording level."""
    level_db = scan.calibration.recording_db
    if level_db is None or found.amplitude_db is None or found.name == GEOMETRY:
        return True
    return found.saturated or found.amplitude_db >= level_db
