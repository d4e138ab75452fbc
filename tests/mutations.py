"""Small valid inputs of every kind that weldlens parses, and ways to damage them."""

import io
import json
import random
import re
from dataclasses import replace

import h5py
import numpy as np
import openpyxl
import tifffile
from helpers import save_dicom, save_picture
from msgspec import structs
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import weldlens
from weldlens.detect.built_in import BuiltInDetector
from weldlens.formats.dataset import read_dataset
from weldlens.formats.labels.writers import WRITERS, LabelledImage
from weldlens.formats.scans import read_scans
from weldlens.formats.setup import setup_of
from weldlens.formats.trials import read_trials
from weldlens.formats.writers import nde_setup, write_nde
from weldlens.inspection.acceptance.proposals import with_proposals
from weldlens.inspection.acceptance.rules import EXAMPLES, load_rules
from weldlens.inspection.examination import Examination
from weldlens.inspection.pipeline import examine
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_pulse_echo
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd

ODD = [
    "0",
    "-1",
    "1e308",
    "-1e308",
    "1e-320",
    "1e9",
    "0.00001",
    "90",
    "99999999999999999999",
    "NaN",
    "nan",
    "null",
    "true",
    '""',
    '"x"',
    "[]",
    "{}",
    "[[1]]",
    '"../../x"',
    "0.5",
    "Infinity",
]
_TOKEN = re.compile(rb'-?\d+(\.\d+)?(e-?\d+)?|"[^"\n]*"|true|false|null')
PROCEDURE = """[weld]
thickness_mm = 8
bevel_angle_deg = 30
land_mm = 2
cap_width_mm = 12
[probe]
offset_mm = -8
angle_deg = 45
velocity_mm_us = 3.24
frequency_mhz = 4
separation_mm = 18
[calibration]
sample_us = 0.0625
wedge_delay_us = 0.1
reference_percent = 40
lateral_wave_row = 30
back_wall_row = 70
drop_db = 6
[validity]
most_uninspected = 0.2
"""


def mutated(data, rng):
    data, is_text = bytearray(data), data.isascii()
    for _ in range(rng.choice([1, 1, 2, 4])):
        # Headers come first, and are where a wrong byte does most.
        at = rng.randrange(min(len(data), rng.choice([64, 400, 1 << 30])) or 1)
        tokens = list(_TOKEN.finditer(bytes(data))) if is_text and rng.random() < 0.75 else []
        if tokens:
            token = rng.choice(tokens)
            data[token.start() : token.end()] = rng.choice(ODD).encode()
        else:
            size = rng.choice([1, 1, 2, 4, 4])
            data[at : at + size] = rng.choice(
                [
                    rng.randbytes(size),
                    b"\xff" * size,
                    bytes(size),
                    b"\x7f" * size,
                    b"",
                    data[at : at + 40],
                ]
            )
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data)


def _inspected(path, **options):
    result = weldlens.inspect(path, **options)
    json.dumps(result, allow_nan=False)
    assert not [error for error in result["errors"] if "report this" in error["message"]], result[
        "errors"
    ]


def _echoes():
    rng = np.random.default_rng(0)
    beam = simulate_pulse_echo(
        rng, [PlanarFlaw(5, 6, 2, offset_mm=-2)], PulseEchoSetup(8, length_mm=20, legs=1.6)
    )[0]
    pair = simulate_tofd(
        rng,
        [TofdFlaw(6, 6, 4, 1)],
        TofdSetup(8, 60, 15, 20, samples_per_cycle=6, after_wall_cycles=2),
    )[0]
    return beam, pair


def _scan_parsers(folder):
    pixels = np.random.default_rng(0).integers(4096, size=(12, 16), dtype=np.uint16)
    save_picture(folder / "a.png", pixels, dpi=(600, 600))
    save_picture(folder / "a.jpg", pixels.astype(np.uint8))
    save_dicom(
        folder / "a.dcm", pixels, PixelSpacing=[0.1, 0.1], RescaleSlope=2, RescaleIntercept=0
    )
    tifffile.imwrite(
        folder / "a.tif", np.stack([pixels] * 2), compression="zlib", resolution=(600, 600)
    )
    np.save(folder / "a.npy", pixels)
    write_nde(_echoes()[0], folder / "a.nde")
    (folder / "a.bins").write_bytes(bytes(2 * 256 * 256))
    (folder / "a.meta").write_text("UInt16, 256 x 256 x 1")
    for suffix in ("png", "jpg", "dcm", "tif", "npy", "nde"):
        yield suffix, folder / f"a.{suffix}", lambda path: list(read_scans(path))
    yield "ml-ndt", folder / "a.meta", lambda path: list(read_scans(path.with_suffix(".bins")))


def _setup_parsers(folder):
    """What these say is worked with, so they go through the whole of `inspect`."""
    beam, pair = _echoes()
    for name, scan in (("nde setup", beam), ("nde tofd setup", pair)):
        write_nde(scan, folder / f"{name}.nde")
        (path := folder / f"{name}.json").write_text(json.dumps(nde_setup([scan])))

        def with_setup(path):
            with h5py.File(path.with_suffix(".nde"), "r+") as file:
                del file["Public/Setup"]
                file["Public/Setup"] = np.bytes_(path.read_bytes() or b" ")
            _inspected(path.with_suffix(".nde"))

        yield name, path, with_setup

    def with_chunk(path):
        (info := PngInfo()).add_itxt("weldlens", path.read_bytes().decode(errors="replace"))
        Image.fromarray(beam.data.astype(np.uint16)).save(
            folder / "chunk.png", pnginfo=info, compress_level=0
        )
        _inspected(folder / "chunk.png", modality="pulse-echo")

    (folder / "chunk.json").write_text(json.dumps(setup_of(beam)))
    yield "png setup", folder / "chunk.json", with_chunk
    write_nde(beam, folder / "beam.nde")
    write_nde(pair, folder / "pair.nde")
    (folder / "procedure.toml").write_text(PROCEDURE)
    yield (
        "procedure",
        folder / "procedure.toml",
        lambda path: _inspected(
            folder / ("beam.nde", "pair.nde")[path.stat().st_size % 2], procedure=path
        ),
    )
    (folder / "rules.toml").write_text(
        (EXAMPLES / "illustrative-rt.toml")
        .read_text(encoding="utf-8")
        .replace("²", "2")
        .replace('"rt"', '"tofd"')
    )
    scan = examine([replace(pair)], Examination(BuiltInDetector()))[0].result
    flaws = [
        structs.replace(scan.indications[0], shape=shape, area_mm2=1)
        for shape in ("rounded", "elongated") * 2
    ]
    scans = [structs.replace(scan, indications=flaws)]
    yield "rules", folder / "rules.toml", lambda path: with_proposals(scans, load_rules(path))


def _label_parsers(folder):
    from weldlens.core.dataset import Label

    labels = (Label("pore", (2, 3, 9, 8)), Label.of_mask("crack", np.tri(6, dtype=bool), 5, 4))
    voc = "<annotation><filename>a.png</filename><size><width>16</width><height>12</height></size><object><name>pore</name><bndbox><xmin>2</xmin><ymin>3</ymin><xmax>9</xmax><ymax>8</ymax></bndbox></object></annotation>"
    cvat = '<annotations><image name="a.png" width="16" height="12"><box label="pore" xtl="2" ytl="3" xbr="9" ybr="8" rotation="20" group_id="1"/><mask label="pore" rle="1, 2, 3" left="4" top="5" width="3" height="2" group_id="1"/></image></annotations>'
    label_studio = '[{"data": {"image": "/data/upload/1/a.png"}, "annotations": [{"result": [{"id": "r", "type": "ellipselabels", "original_width": 16, "original_height": 12, "value": {"x": 50, "y": 50, "radiusX": 20, "radiusY": 10, "rotation": 5, "ellipselabels": ["pore"]}}]}]}]'
    texts = {"voc": voc, "cvat": cvat, "label-studio": label_studio}
    tables = {
        "flaws.csv": "file,flaw,x,y,size_mm\na.png,f1,5,5,1.5\n",
        "lineage.csv": "file,kind,source_group,source_sha256\na.png,implanted,g,\n",
    }
    targets = {
        "coco": "annotations.json",
        "labelme": "images/a.json",
        "yolo": "labels/a.txt",
        "voc": "a.xml",
        "cvat": "annotations.xml",
        "label-studio": "project.json",
        "masks": "masks/a.png",
    }
    for name, target in (
        targets | {file: file for file in ("groups.csv", "classes.txt", *tables)}
    ).items():
        root = folder / name.replace(".", "-")
        save_picture(root / "images/a.png", np.zeros((12, 16), np.uint8))
        (root / "groups.csv").write_text("file,group\na.png,1\n")
        if name in texts:
            (root / target).write_text(texts[name])
        elif name == "masks":
            save_picture(root / target, np.tri(12, 16, dtype=np.uint8))
        else:
            WRITERS[name if name in WRITERS else "yolo"](
                [LabelledImage("a.png", (12, 16), labels)], ["pore", "crack"], root
            )
        if name in tables:
            (root / name).write_text(tables[name])
        yield name, root / target, lambda path, root=root: read_dataset(root)


def _table_parsers(folder):
    rows = [["size", "hit"], *([number / 2, number % 2] for number in range(1, 7))]
    (folder / "trials.csv").write_text("".join(f"{size},{hit}\n" for size, hit in rows))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(stream := io.BytesIO())
    (folder / "trials.xlsx").write_bytes(stream.getvalue())
    for name in ("trials.csv", "trials.xlsx"):
        yield name, folder / name, lambda path: read_trials(path, "size", ["hit"], binary=True)


def parsers(folder):
    """By name: a valid file, and the function that reads it."""
    return {
        name: (path, read)
        for make in (_scan_parsers, _setup_parsers, _label_parsers, _table_parsers)
        for name, path, read in make(folder)
    }


def attempts(name, path, read, numbers):
    """Yields each mutation's number just before it is read. Anything but a `WeldlensError` is raised."""
    valid = path.read_bytes()
    read(path)
    try:
        for number in numbers:
            path.write_bytes(mutated(valid, random.Random(f"{name} {number}")))
            yield number
            try:
                read(path)
            except weldlens.WeldlensError as error:
                assert str(error)
    finally:
        path.write_bytes(valid)
