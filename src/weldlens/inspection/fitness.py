"""Whether a detector has been validated for scans like the one that it is given."""

from weldlens.core.card import ModelCard
from weldlens.core.film_layout import FilmLayout
from weldlens.core.flaw_kinds import ISO_6520, kind_of
from weldlens.core.results import Evidence
from weldlens.core.scan import Scan
from weldlens.inspection.evidence import unless
from weldlens.inspection.validity import ValidityLimits
from weldlens.physics.landmarks import find_landmarks

_COARSEST_PIXEL_MM = 0.3
_NARROWEST_BEAD_PX = 26
"""The limits of the simulated films that the shipped model learnt from."""
_FEWEST_SAMPLES_PER_CYCLE = 5
"""The TOFD model learnt from 6 and more."""
_FEWEST_FLAWS = 5
"""Fewer validation flaws than this say next to nothing of a model."""


def detector_evidence(
    scan: Scan, layout: FilmLayout | None, card: ModelCard | None, limits: ValidityLimits
) -> Evidence:
    """`card` is None for the threshold detector. Only a shipped model's has `learnt_from`."""
    if card is not None and not card.training.learnt_from:
        found, flaws = _validation_counts(card)
        return unless(
            "detector",
            _trained_doubt(card, limits),
            f"The model found {found} of {flaws} flaws in validation, on scans like this one.",
        )
    if card is not None and card.tofd:
        within = "The pulse is sampled finely enough for the shipped model."
        return unless("detector", _shipped_tofd_doubt(scan), within)
    if layout is None:
        return Evidence("detector", True, "The threshold detector lists each echo above the noise.")
    return unless(
        "detector",
        _shipped_film_doubt(scan, layout),
        "The pixel size and the weld's width are within the shipped model's range.",
    )


def classifier_doubt(card: ModelCard | None, limits: ValidityLimits) -> str | None:
    """Of the classifier that names the calls. A crack that it names slag would meet a milder rule."""
    if card is None:
        return None
    scored = card.validation.per_class if card.validation else {}
    for name in card.classes:
        own = scored.get(name)
        if own is None or own.tiles < _FEWEST_FLAWS:
            return f'The classifier is not validated on "{name}".'
        if own.tp < limits.min_recall * own.tiles:
            return (
                f'The classifier named only {own.tp} of {own.tiles} "{name}" tiles in validation, '
                f"and {limits.min_recall:.0%} are needed."
            )
    return None


def _shipped_film_doubt(scan: Scan, layout: FilmLayout) -> str | None:
    if scan.pixel_mm and round(max(scan.pixel_mm), 3) > _COARSEST_PIXEL_MM:
        return f"The shipped model is not validated for pixels over {_COARSEST_PIXEL_MM} mm."
    if min(weld.width_px for weld in layout.welds) < _NARROWEST_BEAD_PX:
        return (
            f"The shipped model is not validated for welds under {_NARROWEST_BEAD_PX} pixels wide."
        )
    return None


def _shipped_tofd_doubt(scan: Scan) -> str | None:
    marks = find_landmarks(scan)
    if marks and marks.period < _FEWEST_SAMPLES_PER_CYCLE:
        return (
            f"The shipped model is not validated for under {_FEWEST_SAMPLES_PER_CYCLE} samples "
            f"a cycle, and this scan has {marks.period:.1f}."
        )
    return None


def _validation_counts(card: ModelCard) -> tuple[int, int]:
    """How many flaws the model found in validation, and of how many."""
    if card.validation is None:
        return 0, 0
    found = card.validation.tp or 0
    return found, found + (card.validation.fn or 0)


def _trained_doubt(card: ModelCard, limits: ValidityLimits) -> str | None:
    found, flaws = _validation_counts(card)
    # A film model goes on learning the shipped kinds from simulation, whatever its labels hold.
    unvalidated = [
        name for name in card.never_validated if not (card.film and kind_of(name) in ISO_6520)
    ]
    if card.tile:
        return "A tile classifier is not validated for finding flaws in a whole scan."
    if flaws < _FEWEST_FLAWS:
        return f"The model is not validated: it was tried on {flaws} flaws that it had not seen."
    if found < limits.min_recall * flaws:
        return (
            f"The model found only {found} of {flaws} flaws in validation, "
            f"and {limits.min_recall:.0%} are needed."
        )
    if unvalidated and card.classes != ["flaw"]:
        return f"The model was never validated on {', '.join(unvalidated)}."
    if not card.appearance:
        return "The model's card does not say what its training scans looked like. Train it again."
    return None
