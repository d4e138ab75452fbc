"""What is scored must be what an inspector is shown."""

import csv
import inspect
from dataclasses import fields

import numpy as np
import pytest
from helpers import flaws_in
from typer.testing import CliRunner

import weldlens
from weldlens.cli.main import app
from weldlens.core.dataset import Sample
from weldlens.core.options import InspectionOptions
from weldlens.core.parallel import Workers
from weldlens.core.progress import silent
from weldlens.formats.writers import write_nde
from weldlens.inspection.examination import Examination
from weldlens.qualification.evaluation import examine_samples, score
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_sectorial


@pytest.mark.parametrize(("modality", "count"), [("pulse-echo", 24), ("tofd", 12), ("rt", 4)])
def test_evaluate_scores_exactly_what_inspect_lists(tmp_path, modality, count):
    weldlens.simulate(modality=modality, out=tmp_path, count=count)
    scans = weldlens.inspect(tmp_path)["scans"]
    assert all(scan["assessed"] for scan in scans)
    scores = weldlens.evaluate(tmp_path, iou=0.1)
    assert scores["tp"] + scores["fp"] == sum(len(flaws_in(scan)) for scan in scans) > 0


def test_a_flaw_that_many_beams_show_is_scored_once(tmp_path):
    setup = PulseEchoSetup(index_offset_mm=-20, frequency_mhz=5, noise_percent=1)
    flaw = PlanarFlaw(70, 25, 2.5, offset_mm=-1)
    beams, labels = simulate_sectorial(np.random.default_rng(0), [flaw], setup, range(42, 49, 2))
    write_nde(beams, path := tmp_path / "fan.nde")
    samples = [Sample(path, tuple(own), index, "weld") for index, own in enumerate(labels)]
    assert all(sample.labels for sample in samples)
    examination = Examination.of(InspectionOptions())
    outcomes = examine_samples(samples, examination, silent, Workers(1))
    scores = score(outcomes, examination.detector, iou=0.1)
    listed = [flaw for scan in weldlens.inspect(path)["scans"] for flaw in flaws_in(scan)]
    assert (scores.tp, scores.fn, scores.fp) == (1, 0, len(listed) - 1)


def test_a_flaw_in_a_scan_that_is_not_assessed_is_not_found(tmp_path):
    data, procedure = tmp_path / "data", tmp_path / "strict.toml"
    weldlens.simulate(modality="rt", out=data, count=3)
    procedure.write_text("[validity]\niqi_wires = 19\n")
    usual = weldlens.evaluate(data, iou=0.1)
    assert usual["tp"] and not usual["not_assessed"]["scans"]

    strict = weldlens.evaluate(data, iou=0.1, procedure=procedure)
    flaws = usual["tp"] + usual["fn"]
    assert (strict["tp"], strict["fn"], strict["fp"]) == (0, flaws, usual["fp"])
    assert (strict["not_assessed"]["scans"], strict["not_assessed"]["flaws"]) == (3, flaws)
    assert "IQI wires" in " ".join(strict["notes"])

    qualified = weldlens.qualify(data, procedure=procedure, out=tmp_path / "out")
    assert (qualified["pod"]["hits"], qualified["not_assessed"]["flaws"]) == (0, flaws)
    with (tmp_path / "out/hits.csv").open(encoding="utf-8-sig") as table:
        assert {(row["hit"], row["assessed"]) for row in csv.DictReader(table)} == {("0", "0")}


@pytest.mark.parametrize("command", ["inspect", "add"])
def test_every_inspection_option_is_a_keyword_and_a_flag(command):
    keywords = inspect.signature(getattr(weldlens, command)).parameters
    usage = CliRunner().invoke(app, [command, "--help"]).output
    for option in fields(InspectionOptions):
        assert option.name in keywords and f"--{option.name.replace('_', '-')}" in usage
