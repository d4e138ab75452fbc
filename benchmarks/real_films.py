"""The shipped model on BAM's real films: what it finds, names, outlines and measures.

python benchmarks/real_films.py FILMS [MODEL]

docs/benchmarks.md says what the folder FILMS holds. The overlays go to benchmarks/runs/real-films.
"""

import csv
import math
import shutil
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import RUNS, examined, report
from PIL import Image, ImageDraw

import weldlens
from weldlens.formats.scans import read_scans
from weldlens.inspection.examination import load_detector

PIXEL_MM = 0.0403
SECTION_PX = 10 / PIXEL_MM
CRACK = "1"
"""A flaw's group is the first digit of its number in ISO 6520-1."""


def read_table(folder):
    with (folder / "flaws.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def calls_in(scan, section):
    """`section` counts from 1, as BAM's table does."""
    left, right = (section - 1) * SECTION_PX, section * SECTION_PX
    return [
        call for call in scan["indications"] if call["box"][0] < right and call["box"][2] > left
    ]


def by_section(table, scans):
    lengths, groups = {}, defaultdict(set)
    for row in table:
        film = f"film_{int(row['film']):02}"
        lengths[film] = int(row["sections"])
        if row["iso_6520"]:
            first = int(row["first_section"])
            for section in range(first, first + math.ceil(float(row["length_mm"]) / 10)):
                groups[film, section].add(row["iso_6520"][0])
    flawed, cracked, sound, named = [], [], [], []
    for film, length in lengths.items():
        for section in range(1, length + 1):
            calls, true = calls_in(scans[film], section), groups.get((film, section))
            if not true:
                # The table's places are rough, so a sound section beside a flaw is not judged.
                if not any(
                    (film, beside) in groups
                    for beside in (section - 1, section + 1)
                    if beside <= length
                ):
                    sound.append(bool(calls))
                continue
            flawed.append(bool(calls))
            if CRACK in true:
                cracked.append(bool(calls))
            if calls:
                given = {str(call["iso_6520"])[0] for call in calls}
                named.append(len(given & true) / len(given))
    return {
        "balanced_accuracy": round((np.mean(flawed) + 1 - np.mean(sound)) / 2, 3),
        "flawed_sections_found": f"{sum(flawed)}/{len(flawed)}",
        "crack_sections_found": f"{sum(cracked)}/{len(cracked)}",
        "sound_sections_called": f"{sum(sound)}/{len(sound)}",
        "named_right": round(np.mean(named), 3),
    }


def dice_by_strip(folder, scans):
    scores = {}
    for path in sorted((folder / "strips/masks").iterdir()):
        true = np.array(Image.open(path)) > 0
        canvas = Image.new("1", true.shape[::-1])
        for call in scans[path.stem]["indications"]:
            ImageDraw.Draw(canvas).polygon(list(map(tuple, call["outline"])), 1)
        called = np.array(canvas)
        scores[path.stem] = round(2 * (true & called).sum() / (true.sum() + called.sum()), 3)
    return scores | {"mean": round(np.mean(list(scores.values())), 3)}


def pore_sizes(table, scans):
    """Each single pore of 1 mm or more, against the longest pore that is called in its section.

    The table gives no place within a section, so only a section's largest pore can be matched.
    """
    largest = defaultdict(float)
    for row in table:
        if row["iso_6520"] == "2011" and float(row["length_mm"]) >= 1:
            place = f"film_{int(row['film']):02}", int(row["first_section"])
            largest[place] = max(largest[place], float(row["length_mm"]))
    pairs = {}
    for (film, section), true in largest.items():
        sizes = [
            call["length_mm"]
            for call in calls_in(scans[film], section)
            if call["iso_6520"] == "2011"
        ]
        pairs[f"{film}/{section}"] = true, max(sizes, default=None)
    errors = [(abs(size - true), true) for true, size in pairs.values() if size]
    within = sum(error <= max(0.3, 0.2 * true) for error, true in errors)
    return {"listed": len(pairs), "called_as_pores": len(errors), "within": within, "pairs": pairs}


def unchanged_by_storage(paths, detector):
    """How many films give the same calls, within 0.2 mm, when they are stored another way."""

    def findings(scan):
        calls = examined(scan, detector)["indications"]
        return sorted((call["class"], *call["along_mm"]) for call in calls)

    same = defaultdict(int)
    for path in paths:
        scan = replace(next(read_scans(path)), modality="rt").with_pixel_size(PIXEL_MM, "BAM")
        original = findings(scan)
        copies = {
            "transposed": scan.data.T.copy(),
            "inverted": ~scan.data,
            "16 bits": scan.data * np.uint16(257),
            "rescaled floats": scan.data * np.float32(3.7) - 1000,
        }
        for name, data in copies.items():
            other = findings(replace(scan, data=data))
            same[name] += len(other) == len(original) and all(
                one[0] == two[0] and np.allclose(one[1:], two[1:], atol=0.2)
                for one, two in zip(original, other, strict=True)
            )
    return {name: f"{count}/{len(paths)}" for name, count in same.items()}


if __name__ == "__main__":
    folder, model = Path(sys.argv[1]), (sys.argv[2:] or [None])[0]
    out = RUNS / "real-films"
    shutil.rmtree(out, ignore_errors=True)
    result = weldlens.inspect(folder, model=model, modality="rt", pixel_size=PIXEL_MM, out=out)
    scans, table = {Path(scan["file"]).stem: scan for scan in result["scans"]}, read_table(folder)
    films = [scan for name, scan in scans.items() if name.startswith("film")]
    figures = by_section(table, scans) | {
        "dice": dice_by_strip(folder, scans),
        "pores": pore_sizes(table, scans),
        "calls": sum(len(scan["indications"]) for scan in films),
        "not_assessed": {
            Path(scan["file"]).stem: scan["reasons"] for scan in films if not scan["assessed"]
        },
        "unchanged": unchanged_by_storage(
            sorted((folder / "whole").iterdir()), load_detector(model)[0]
        ),
    }
    report("real-films", figures)
