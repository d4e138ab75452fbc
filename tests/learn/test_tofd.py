from dataclasses import replace

import numpy as np
import pytest
from helpers import save_picture

import weldlens
from weldlens.core.errors import WeldlensError
from weldlens.core.scan import Scan
from weldlens.detect.shipped import load_shipped
from weldlens.learn.options import TrainingOptions
from weldlens.learn.runs import with_arch
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd


def picture(seed, flaw):
    scan, (label,) = simulate_tofd(np.random.default_rng(seed), [flaw], TofdSetup(length_mm=90))
    return (128 + scan.data / 256).astype(np.uint8), label


def test_training_starts_from_the_shipped_model_and_still_finds_flaws_unlike_the_labels(tmp_path):
    for seed in range(6):
        pixels, label = picture(seed, TofdFlaw(10 + 8 * seed, 20, 12, 3, 12))
        (x0, y0, x1, y1), (rows, columns) = label.box, pixels.shape
        box = (x0 + x1) / 2 / columns, (y0 + y1) / 2 / rows, (x1 - x0) / columns, (y1 - y0) / rows
        save_picture(tmp_path / f"data/{seed}.png", pixels)
        (tmp_path / f"data/{seed}.txt").write_text(" ".join(map(str, (0, *box))))
    (tmp_path / "data/classes.txt").write_text("slag\n")
    card = weldlens.train(tmp_path / "data", out=tmp_path / "m", modality="tofd", steps=20)
    assert (card["arch"], card["classes"]) == ("tofd", ["slag"])
    assert card["training"]["options"]["started_from"] == load_shipped("tofd").name

    save_picture(tmp_path / "new.png", picture(9, TofdFlaw(30, 25, 0, 3, 16))[0])
    (result,) = weldlens.inspect(tmp_path / "new.png", model=tmp_path / "m")["scans"]
    assert [found["box"][::2] for found in result["indications"]] == [
        pytest.approx([30, 55], abs=6)
    ]


def test_auto_starts_from_a_shipped_model_wherever_one_can_read_the_scans():
    tofd = simulate_tofd(np.random.default_rng(0), [])[0]
    cropped = replace(tofd, data=tofd.data[55:190])
    scans = [Scan("", tofd.data, "rt"), tofd, cropped, replace(tofd, modality="pulse-echo")]
    archs = [with_arch(TrainingOptions(), [scan]).arch for scan in scans]
    assert archs == ["film", "tofd", "compact", "compact"]
    assert with_arch(TrainingOptions(teacher="model"), [tofd]).arch == "compact"
    with pytest.raises(WeldlensError, match="does not read tofd"):
        with_arch(TrainingOptions(arch="film"), [tofd])
