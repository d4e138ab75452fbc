from dataclasses import replace

import numpy as np
import pytest
from faults import (
    SOUND,
    SPOILT,
    WITH_EXAMPLE_RULES,
    judged,
    sound_film,
    sound_pulse_echo,
    sound_tofd,
)
from films import as_film, bead, grid
from helpers import pdf_text
from msgspec import structs
from station import RefusedError, Server

import weldlens
from weldlens.core.card import ModelCard, Tile, TileClassFigures, ValidationFigures
from weldlens.detect.bundle import read_card
from weldlens.formats.procedure import Procedure
from weldlens.formats.writers import write_diconde
from weldlens.inspection.acceptance.scope import indications_evidence
from weldlens.inspection.acceptance.verdicts import UNDECIDED, WITHIN
from weldlens.inspection.fitness import classifier_doubt, detector_evidence
from weldlens.inspection.settings import Settings
from weldlens.inspection.validity import ValidityLimits
from weldlens.synth.tofd import TofdFlaw, simulate_tofd
from weldlens.workspace.rows import Weld
from weldlens.workspace.store import Workspace

Y, X = grid(400, 1000)
PLAIN_FILM = replace(as_film(bead(Y - 200)), thickness_mm=12)
FAULTS = [(modality, name) for modality, faults in SPOILT.items() for name in faults]


def missing(result):
    return [item.name for item in result.evidence if not item.present]


def stating(**validity):
    procedure = Procedure.model_validate({"validity": validity})
    return replace(WITH_EXAMPLE_RULES, settings=Settings(procedure=procedure))


@pytest.mark.parametrize("modality", SOUND)
def test_nine_in_ten_sound_scans_give_all_the_evidence_and_are_within_limits(modality):
    results = [judged(SOUND[modality](np.random.default_rng(seed))) for seed in range(20)]
    passed = [result for result in results if result.proposal.disposition == WITHIN]
    assert len(passed) >= 18
    assert all((len(result.evidence), missing(result)) == (8, []) for result in passed)


@pytest.mark.parametrize(("modality", "fault"), FAULTS)
def test_no_scan_with_a_gross_flaw_or_a_fault_is_within_limits(modality, fault):
    for seed in range(2 if modality == "rt" else 6):
        spoilt = SPOILT[modality][fault](np.random.default_rng(seed))
        assert judged(spoilt).proposal.disposition != WITHIN, seed


@pytest.mark.parametrize(
    "crack",
    [
        TofdFlaw(40, 30, depth_mm=2.5, height_mm=11),
        TofdFlaw(40, 30, depth_mm=6, height_mm=17),
        TofdFlaw(-20, 240, depth_mm=6, height_mm=19, over_noise=27),
        TofdFlaw(-20, 240, depth_mm=13, height_mm=12),
        TofdFlaw(-20, 240, depth_mm=0, height_mm=15),
    ],
)
def test_a_tall_crack_whose_tips_hide_in_tofd_is_not_within_limits(crack):
    scan, _ = simulate_tofd(np.random.default_rng(0), [crack])
    assert judged(scan).proposal.disposition != WITHIN


@pytest.mark.parametrize("columns", [1, 3])
def test_a_straight_black_line_across_a_weld_is_a_crack(columns):
    line = (X > 500) & (500 + columns > X) & (abs(Y - 200) < 70)
    (found,) = judged(as_film(bead(Y - 200) - 60 * line)).flaws
    assert found.name == "crack" and found.length_mm == pytest.approx(11.2, abs=1.5)


def test_a_burnt_out_band_near_the_end_of_a_film_is_not_its_border():
    film = as_film(bead(Y - 200) - 200 * ((X > 850) & (X < 930)))
    (gap,) = judged(film).uninspected
    assert (gap.from_mm, gap.to_mm) == pytest.approx((68, 74.4), abs=1)


def air(rng):
    scan = sound_pulse_echo(rng)
    wedge = 4000 * np.exp(-np.arange(scan.shape[0])[:, None] / 8)
    return replace(scan, data=np.abs(wedge + rng.normal(0, 60, scan.shape)).astype(np.int16))


def short_range(rng):
    scan = sound_pulse_echo(rng)
    return replace(scan, data=scan.data[: scan.shape[0] // 5])


def picture_as(modality, metal):
    return lambda rng: replace(as_film(metal), modality=modality, rows=None, thickness_mm=12)


BARE_PIPE = 50 * ((Y - 200) / 200) ** 2
CRACKED = bead(Y - 200) - 30 * ((abs(Y - 200) < 2) & (abs(X - 500) < 400))


@pytest.mark.parametrize(
    "make",
    [
        air,
        short_range,
        lambda rng: as_film(BARE_PIPE),
        picture_as("tofd", BARE_PIPE),
        picture_as("pulse-echo", CRACKED),
    ],
)
def test_what_shows_no_weld_is_not_assessed(make):
    result = judged(make(np.random.default_rng(0)))
    assert not result.assessed and result.proposal.disposition == UNDECIDED


@pytest.mark.parametrize("decibels", [20, 40])
def test_a_reference_level_does_not_vouch_for_a_scan_at_a_far_lower_gain(decibels):
    scan = sound_pulse_echo(np.random.default_rng(0))
    weak = replace(scan, data=(scan.data * 10 ** (-decibels / 20)).astype(np.int16))
    assert "sensitivity" in missing(judged(weak))


def test_a_tofd_scan_whose_wall_is_only_derived_is_its_own_reference():
    scan = sound_tofd(np.random.default_rng(0))
    assert missing(judged(replace(scan, beam=replace(scan.beam, separation_mm=None)))) == ["weld"]


@pytest.mark.parametrize(
    ("validity", "disposition"),
    [
        ({}, UNDECIDED),
        ({"iqi_wire_seen": "W13"}, WITHIN),
        ({"iqi_wire_seen": "none"}, UNDECIDED),
        ({"sensitivity_waiver": "Shown on the first film of the set."}, WITHIN),
    ],
)
def test_a_film_without_an_iqi_needs_the_wire_or_a_waiver(validity, disposition):
    assert judged(PLAIN_FILM, stating(**validity)).proposal.disposition == disposition


def test_a_weld_with_no_bead_passes_only_if_it_is_said_to_be_ground_flush():
    flush = replace(as_film(BARE_PIPE), thickness_mm=12)
    assert judged(flush, stating(iqi_wire_seen="W13")).proposal.disposition == UNDECIDED
    said = stating(iqi_wire_seen="W13", ground_flush=True)
    assert judged(flush, said).proposal.disposition == WITHIN


@pytest.mark.parametrize(
    ("changes", "is_fit"),
    [
        ({}, True),
        ({"validation": None}, False),
        ({"validation": ValidationFigures(tp=3, fn=0)}, False),
        ({"validation": ValidationFigures(tp=6, fn=4)}, False),
        ({"never_validated": ["root"]}, False),
        ({"appearance": {}}, False),
    ],
)
def test_a_trained_model_must_have_found_unseen_flaws(tofd_model, changes, is_fit):
    validated = {"validation": ValidationFigures(tp=7, fn=3), "never_validated": []}
    card = structs.replace(read_card(tofd_model), **validated | changes)
    scan = sound_tofd(np.random.default_rng(0))
    assert detector_evidence(scan, None, card, ValidityLimits()).present == is_fit


def test_the_report_lists_the_evidence_and_marks_what_is_missing(tmp_path):
    write_diconde(sound_film(np.random.default_rng(0)), tmp_path / "film.dcm")
    weldlens.inspect(tmp_path / "film.dcm", rules="illustrative-rt", out=tmp_path, report=True)
    text = pdf_text(tmp_path / "report.pdf")
    assert "IQI wires were detected across the weld" in text
    assert "MISSING. The thickness is not known." in text


def test_the_wire_that_an_inspector_enters_completes_the_evidence(tmp_path):
    write_diconde(PLAIN_FILM, tmp_path / "film.dcm")
    options = {"rules": "illustrative-rt", "thickness": 12}
    (added,) = weldlens.add(tmp_path / "ws", tmp_path / "film.dcm", **options)["scans"]
    weld, shot = added["weld"], added["shot"]
    weldlens.report(tmp_path / "ws", out=tmp_path / "reports")
    with Server(tmp_path / "ws") as server:
        ada = server.admin()
        (scan,) = ada.read(f"shots/{shot}")["scans"]
        lacking = [line["title"] for line in scan["words"]["evidence"] if not line["present"]]
        assert lacking == ["Sensitivity"]
        with pytest.raises(RefusedError, match="Give a comment"):
            ada.review(weld, "accept")
        ada.write(f"shots/{shot}", iqi_wire="W13", version=ada.version(weld))
        assert ada.read(f"welds/{weld}")["weld"]["summary"]["proposal"] == WITHIN
        assert ada.review(weld, "accept")["disposition"] == "accept"
    assert weldlens.verify(tmp_path / "ws")["ok"]
    weldlens.report(tmp_path / "ws", out=tmp_path / "reports")
    (only_report,) = (tmp_path / "reports").glob("*.pdf")
    assert "The inspector read IQI wire W13." in pdf_text(only_report)


def test_a_film_whose_whole_end_is_black_is_not_within_limits():
    film = replace(as_film(bead(Y - 200) - 200 * (X > 700)), thickness_mm=12)
    assert judged(film, stating(iqi_wire_seen="W13")).proposal.disposition != WITHIN


def test_a_tofd_scan_at_a_twentieth_of_its_gain_shows_no_sensitivity():
    scan = sound_tofd(np.random.default_rng(0))
    assert missing(judged(replace(scan, data=scan.data // 20))) == ["sensitivity"]


def test_a_hollow_with_steep_ends_is_listed_though_it_stays_above_the_parent_metal():
    hollow = (abs(X - 500) < 45) & (abs(Y - 200) < 25)
    found = judged(as_film(2.5 * bead(Y - 200) - 22 * hollow)).flaws
    assert any(flaw.box[0] < 470 and flaw.box[2] > 530 for flaw in found)


def test_the_wires_detected_on_a_noisy_film_do_not_show_its_sensitivity():
    film = sound_film(np.random.default_rng(0))
    snr = judged(film).validity.snr
    assert missing(judged(film, stating(min_snr=snr / 1.5))) == ["sensitivity"]
    assert missing(judged(film, stating(min_snr=snr / 1.5, iqi_wire_seen="W13"))) == []


def test_a_film_detector_that_never_learnt_a_class_of_the_rules_gives_no_pass():
    rules, result = WITH_EXAMPLE_RULES.rules["rt"], judged(PLAIN_FILM)
    assert indications_evidence(result, rules).present
    pores_only = indications_evidence(structs.replace(result, model_classes=["air-hole"]), rules)
    assert not pores_only.present and "limit crack" in pores_only.text


@pytest.mark.parametrize(
    ("right", "tiles", "is_fit"), [(7, 10, True), (6, 10, False), (4, 4, False)]
)
def test_a_classifier_must_have_named_each_class_well_in_validation(right, tiles, is_fit):
    figures = TileClassFigures(tiles, right, 0, tiles - right, None, None, None)
    card = ModelCard(
        arch="resnet18",
        modality="rt",
        classes=["crack"],
        tile=Tile((64, 64), (64, 64)),
        validation=ValidationFigures(per_class={"crack": figures}),
    )
    assert (classifier_doubt(card, ValidityLimits()) is None) == is_fit


def test_a_weld_whose_flaws_pass_shot_by_shot_is_not_proposed_as_within_limits(tmp_path):
    pore = np.sqrt(np.clip(1 - (np.hypot(X - 500, Y - 200) / 8) ** 2, 0, None))
    (tmp_path / "w.toml").write_text('rules = "illustrative-rt"\n[validity]\niqi_wire_seen = "W13"')
    proposals = []
    for seed in range(2):
        write_diconde(
            as_film(bead(Y - 200) - 18 * pore, seed=seed), shot := tmp_path / f"{seed}.dcm"
        )
        weldlens.add(tmp_path / "ws", shot, weld="W1", thickness=12, procedure=tmp_path / "w.toml")
        with Workspace(tmp_path / "ws") as workspace, workspace.read() as reader:
            proposals += [weld.summary.proposal for weld in reader.where(Weld)]
    assert proposals == [WITHIN, UNDECIDED]
