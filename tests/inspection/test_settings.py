import json
import shutil
from pathlib import Path

import pytest
from helpers import pdf_text, ramp, save_dicom, save_picture

import weldlens


def notes(path, **options):
    return " ".join(weldlens.inspect(path, **options)["scans"][0]["notes"])


def test_an_option_that_contradicts_the_file_is_in_the_result_and_the_report(examples, tmp_path):
    said = "a thickness of 20 mm, but a thickness of 12.7 mm was used, from --thickness"
    assert said in notes(examples["tofd"], thickness=12.7, out=tmp_path, report=True)
    assert said in pdf_text(tmp_path / "report.pdf")
    assert not notes(examples["tofd"], thickness=20, modality="tofd")


def test_an_option_that_the_file_overrules_is_noted(examples):
    said = notes(examples["tofd"], pixel_size=7, modality="rt")
    assert "--modality rt was not used" in said and "pixel size of 7 mm was not used" in said


def test_a_procedure_that_contradicts_the_file_is_noted(examples, tmp_path):
    (tmp_path / "p.toml").write_text("[weld]\nthickness_mm = 25\n[probe]\nvelocity_mm_us = 6.3")
    said = notes(examples["tofd"], procedure=tmp_path / "p.toml")
    assert "25 mm was used, from the procedure" in said and "6.3 mm/µs was used" in said


@pytest.mark.parametrize(("given", "is_noted"), [(0.04, True), (0.1004, False), (None, False)])
def test_a_pixel_size_is_noted_if_it_is_not_the_files(tmp_path, given, is_noted):
    path = save_dicom(tmp_path / "a.dcm", ramp(), PixelSpacing=[0.1, 0.1])
    assert ("gives a pixel size of 0.1 mm" in notes(path, pixel_size=given)) == is_noted


def test_an_unused_print_setting_is_noted_until_a_scale_is_given(tmp_path):
    path = save_picture(tmp_path / "a.png", dpi=(600, 600))
    assert "--pixel-size 0.04233" in notes(path, modality="rt")
    assert "dpi" not in notes(path, modality="rt", pixel_size=0.05) + notes(path, modality="tofd")


def test_a_models_training_scale_is_not_the_scans(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "released/0.2.0.zip", tmp_path)
    card = json.loads((tmp_path / "model/model.json").read_text())
    (tmp_path / "model/model.json").write_text(json.dumps(card | {"pixel_size_mm": 0.04}))
    path = save_picture(tmp_path / "a.png")
    (scan,) = weldlens.inspect(path, model=tmp_path / "model")["scans"]
    assert (scan["scale_source"], scan["axes"]["columns"]) == (None, None)
