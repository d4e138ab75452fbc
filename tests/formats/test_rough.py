import json
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from helpers import flaws_in, save_picture
from mutations import attempts, parsers

import weldlens
from weldlens import WeldlensError
from weldlens.core.scan import Axis
from weldlens.formats.dataset import read_dataset
from weldlens.formats.scans import read_scans
from weldlens.formats.writers import write_nde

FINDINGS = json.loads(Path(__file__).with_name("fuzz_findings.json").read_text())
"""By parser, the mutations that `benchmarks/fuzz.py` has found a fault with."""


def test_mutated_inputs_give_a_result_or_a_clear_error(tmp_path):
    for name, (path, read) in parsers(tmp_path).items():
        numbers = [*range(40), *FINDINGS.get(name, [])]
        assert list(attempts(name, path, read, numbers)) == numbers


def test_deeply_nested_json_is_refused(tmp_path):
    save_picture(tmp_path / "a.png")
    (tmp_path / "a.json").write_text("[" * 100_000)
    with pytest.raises(WeldlensError, match="nested"):
        read_dataset(tmp_path)


def test_a_model_cannot_reach_outside_its_folder(tofd_model, examples, tmp_path):
    linked, external = (
        shutil.copytree(tofd_model, tmp_path / name) for name in ("linked", "external")
    )
    (linked / "model.onnx").unlink()
    (linked / "model.onnx").symlink_to(tofd_model / "model.onnx")
    onnx.save(
        onnx.load(external / "model.onnx"),
        external / "model.onnx",
        save_as_external_data=True,
        location="unhashed.bin",
    )
    for folder, message in (
        (linked, "link out of"),
        (external, "keeps weights in a file other than"),
    ):
        with pytest.raises(WeldlensError, match=message):
            weldlens.inspect(examples["tofd"], model=folder)


def test_a_scan_at_another_scale_is_resampled(tofd_sets, compact_model, tmp_path):
    scan = next(read_scans(sorted((tofd_sets / "test/images").iterdir())[0]))
    signed = (scan.data.astype(np.int32) - 32768).astype(np.int16)
    scan = replace(scan, data=signed, amplitude=replace(scan.amplitude, zero=0))
    fine = replace(
        scan,
        data=cv2.resize(signed, None, fx=3, fy=2, interpolation=cv2.INTER_CUBIC),
        columns=Axis(scan.columns.step / 3, scan.columns.edge(0) + scan.columns.step / 6),
        rows=replace(scan.rows, step=scan.rows.step / 2),
    )
    for name, one in {"a": scan, "b": fine, "c": replace(scan, columns=Axis(9, 0))}.items():
        write_nde(one, tmp_path / f"{name}.nde")
    usual, resampled, coarse = weldlens.inspect(tmp_path, model=compact_model)["scans"]
    best, again = (
        max(flaws_in(record), key=lambda call: call["score"]) for record in (usual, resampled)
    )
    assert resampled["assessed"] and again["box"] == pytest.approx(
        np.multiply(best["box"], [3, 2, 3, 2]), abs=6
    )
    assert again["length_mm"] == pytest.approx(best["length_mm"], abs=1)
    assert "9.0 times more coarsely" in coarse["reasons"][0]


def test_a_card_from_before_the_newer_fields_still_opens(tofd_model, examples, tmp_path):
    folder = shutil.copytree(tofd_model, tmp_path / "model")
    card = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(
        json.dumps(
            {
                key: value
                for key, value in card.items()
                if key not in ("tile", "appearance", "sample_us")
            }
        )
    )
    assert weldlens.inspect(examples["tofd"], model=folder)["scans"][0]["assessed"]
