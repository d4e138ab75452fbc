"""Faults that users of similar tools have met, where no test of a module has a natural place for them."""

import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
import torch
from helpers import save_picture
from PIL import Image

import weldlens
from weldlens import WeldlensError
from weldlens.formats.dataset import read_dataset
from weldlens.formats.scans import scan_shape
from weldlens.learn.classifier.networks import pretrained
from weldlens.learn.hub import weights_folder


def test_accents_spaces_capitals_and_litter_make_no_difference(tofd_sets, tmp_path):
    source, folder = sorted((tofd_sets / "test/images").iterdir())[0], tmp_path / "Schweißnaht é 焊"
    folder.mkdir()
    (folder / "Naht 1.PNG").write_bytes(source.read_bytes())
    for litter in ("._Naht 1.PNG", "Thumbs.db", ".DS_Store", "desktop.ini"):
        (folder / litter).write_bytes(b"\0\5\26\7")
    result = weldlens.inspect(folder, out=tmp_path / "résultats", report=True)
    assert not result["errors"] and not result["skipped"]
    assert [scan["indications"] for scan in result["scans"]] == [
        weldlens.inspect(source)["scans"][0]["indications"]
    ]


def test_a_film_past_pillows_own_limit_opens(tmp_path):
    Image.new("1", (40_000, 6000)).save(tmp_path / "long.png", compress_level=1)
    assert scan_shape(tmp_path / "long.png") == (6000, 40_000)


def test_labelme_drag_order_backslashes_and_stale_image_data(tmp_path):
    save_picture(tmp_path / "scans/a.png")
    shape = {"label": "pore", "shape_type": "rectangle", "points": [[30, 40], [10, 20]]}
    document = {
        "shapes": [shape],
        "imagePath": "..\\scans\\a.png",
        "imageData": "c3RhbGU=",
        "imageHeight": 100,
        "imageWidth": 200,
    }
    (tmp_path / "renamed.json").write_text("\ufeff" + json.dumps(document), encoding="utf-8")
    assert read_dataset(tmp_path).samples[0].labels[0].box == (10, 20, 30, 40)


def test_coco_classes_go_by_name_across_gaps_in_their_ids(tmp_path):
    save_picture(tmp_path / "a.png")
    marks = [
        {"image_id": 7, "category_id": category, "bbox": [category, 5, 4, 4]}
        for category in (90, 3)
    ]
    kinds = [{"id": 3, "name": "pore"}, {"id": 90, "name": "crack"}]
    (tmp_path / "c.json").write_text(
        json.dumps(
            {"images": [{"id": 7, "file_name": "a.png"}], "annotations": marks, "categories": kinds}
        )
    )
    assert [label.name for label in read_dataset(tmp_path).samples[0].labels] == ["crack", "pore"]


def test_home_made_voc_may_start_at_zero(tmp_path):
    save_picture(tmp_path / "a.png")
    box = "<bndbox><xmin>0</xmin><ymin>0</ymin><xmax>9</xmax><ymax>8</ymax></bndbox>"
    (tmp_path / "a.xml").write_text(
        f"<annotation><object><name>pore</name>{box}</object></annotation>"
    )
    assert read_dataset(tmp_path).samples[0].labels[0].box == (0, 0, 9, 8)


def test_telemetry_is_off_before_onnx_runtime_is_imported(tofd_model, examples):
    script = (
        "import os, sys, weldlens\n"
        "seen = []\n"
        "sys.addaudithook(lambda name, given: name == 'import' and given[0] == 'onnxruntime' and seen.append(os.environ.get('ORT_DISABLE_TELEMETRY')))\n"
        "weldlens.inspect(sys.argv[1], model=sys.argv[2])\n"
        "assert seen == ['1'], seen"
    )
    clean = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    assert (
        subprocess.run(
            [sys.executable, "-c", script, examples["tofd"], tofd_model], env=clean
        ).returncode
        == 0
    )


def test_cached_weights_are_used_without_asking_the_hub(tmp_path, monkeypatch):
    asked = []
    (tmp_path / "model.safetensors").touch()
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download",
        lambda name, **options: asked.append(options["local_files_only"]) or tmp_path,
    )
    assert weights_folder("some/model") == tmp_path and asked == [True]
    assert os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"


def test_a_pickle_among_weights_is_not_run(tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"weight": Planted()}, tmp_path / "resnet18.pth")
    with pytest.raises(WeldlensError, match=r"resnet18\.pth"):
        pretrained("resnet18", tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_graph_is_float32_and_its_sidecar_is_hashed_and_found_from_anywhere(
    tofd_model, examples, tmp_path
):
    graph = onnx.load(tofd_model / "model.onnx")
    assert {tensor.data_type for tensor in graph.graph.initializer} <= {
        onnx.TensorProto.FLOAT,
        onnx.TensorProto.INT64,
    }
    (tmp_path / "model.json").write_bytes((tofd_model / "model.json").read_bytes())
    onnx.save(
        graph, tmp_path / "model.onnx", save_as_external_data=True, location="model.onnx.data"
    )
    whole, split = (
        weldlens.inspect(examples["tofd"], model=folder)["scans"][0]
        for folder in (tofd_model, tmp_path)
    )
    assert whole["indications"] == split["indications"]
    (tmp_path / "model.onnx.data").write_bytes(
        (np.fromfile(tmp_path / "model.onnx.data", np.float32) / 2).tobytes()
    )
    assert weldlens.inspect(examples["tofd"], model=tmp_path)["scans"][0]["model"] != split["model"]
