"""`explain`: what in a scan led the deployed model to each call."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from weldlens.api.datasets import open_dataset
from weldlens.api.evaluate import unseen
from weldlens.api.inputs import EXPLANATION_SUFFIX, list_inputs, output_stem
from weldlens.api.tiles import are_tiles, trial_tiles
from weldlens.core.dataset import SOUND, Dataset, Sample
from weldlens.core.errors import WeldlensError, check_positive
from weldlens.core.progress import Progress, silent
from weldlens.core.scan import Scan
from weldlens.detect.bundle import load_model
from weldlens.detect.classifier import TileClassifier, Window
from weldlens.detect.film.shipped import SHIPPED_FOLDER
from weldlens.detect.model import Model
from weldlens.explainers.cases import Case, cases_of, tile_case
from weldlens.explainers.registry import Explainer, heat_of, load_explainer, within
from weldlens.formats.dataset import NoLabelsError
from weldlens.formats.scans import open_acquisition, read_sample
from weldlens.inspection.gaps import unusable
from weldlens.inspection.records import Record
from weldlens.inspection.settings import Settings
from weldlens.qualification.localisation import mean_overlap, overlap
from weldlens.reporting.tables import write_json
from weldlens.synth.cuts import Cutter

_PICTURES_PER_CLASS = 6
_MOST_SAMPLES = 100_000


@dataclass(frozen=True)
class _Job:
    model: Model
    settings: Settings
    method: str
    explainer: Explainer
    seed: int
    samples: int
    folder: Path | None

    def heat(self, case: Case) -> np.ndarray:
        return heat_of(case, self.explainer, seed=self.seed, samples=self.samples)


def explain(
    path: str | Path,
    *,
    model: str | Path | None = None,
    method: str = "gradcam",
    modality: str | None = None,
    samples: int = 300,
    level: float = 0.5,
    seed: int = 0,
    device: str = "cpu",
    out: str | Path | None = None,
    progress: Progress = silent,
) -> Record:
    """Explain each call in a file or folder. With `out`, writes a picture and a map for each.

    For a folder with masks or boxes it gives `localisation` instead: how the maps, cut at `level`
    of their peak, cover the flaws of the groups that the model has not seen.
    """
    check_positive(samples=samples, level=level)
    if level > 1 or samples > _MOST_SAMPLES or seed < 0:
        raise WeldlensError(
            f"--level is at most 1, --samples at most {_MOST_SAMPLES:,}, and --seed 0 or more."
        )
    explainer, loaded = load_explainer(method), load_model(Path(model or SHIPPED_FOLDER), device)
    notes = []
    if method in ("gradcam", "probability"):
        asked, method = (
            method,
            "probability" if loaded.card.tiling or loaded.card.film else "gradcam",
        )
        notes += [f"This model's own map is {method}, which is shown in place of {asked}."] * (
            asked != method
        )
    settings, folder = Settings.of(modality, card=loaded.card), None if out is None else Path(out)
    job = _Job(loaded, settings, method, explainer, seed, samples, folder)
    result: Record = {"model": loaded.name, "method": method, "seed": seed, "level": level}
    result |= {"scans": [], "errors": [], "localisation": None, "notes": notes}
    if dataset := _located_labels(Path(path), loaded.card.modality):
        result["localisation"] = _localise(job, dataset, level, notes, progress)
    else:
        files = list_inputs(path)[0]
        for done, file in enumerate(files):
            progress("Explaining", done, len(files))
            try:
                result["scans"] += _explain_file(job, file)
            except WeldlensError as error:
                result["errors"].append({"file": str(file), "message": str(error)})
    if folder and (result["scans"] or result["localisation"]):
        write_json(result, folder / "explanations.json")
    return result


def _located_labels(path: Path, modality: str) -> Dataset | None:
    try:
        dataset = open_dataset(path, modality) if path.is_dir() else None
    except NoLabelsError:
        return None
    located = dataset and not are_tiles(dataset.samples) and any(k.labels for k in dataset.samples)
    return dataset if located else None


def _explain_file(job: _Job, path: Path) -> Iterator[Record]:
    acquisition = open_acquisition(path)
    for number, stored in enumerate(acquisition.scans(), start=1):
        scan, rows = job.settings.apply(stored, path), []
        reason = unusable(scan)
        for index, case in enumerate([] if reason else cases_of(job.model, scan), start=1):
            heat, window = within(job.heat(case), case.box, scan.shape)
            y, x = map(int, np.unravel_index(heat.argmax(), heat.shape))
            top, left = window[0].start, window[1].start
            row: Record = {"class": case.name, "score": round(case.score, 3), "method": job.method}
            row["box"] = [left, top, window[1].stop, window[0].stop]
            row |= {"indication": case.focus and list(case.focus), "peak": [left + x, top + y]}
            if job.folder:
                stem = f"{output_stem(path, acquisition.sha256, number)}-{index}-{job.method}"
                row |= {"picture": stem + EXPLANATION_SUFFIX, "map": f"{stem}.map.npz"}
                caption = f"{path.name} · {case.name} {case.score:.2f}"
                _draw(job, scan, window, heat, caption, row["picture"])
                np.savez_compressed(job.folder / row["map"], heat=heat)
            rows.append(row)
        head = {"file": str(path), "name": scan.name, "assessed": not reason}
        yield head | {"reasons": [reason] * bool(reason), "explanations": rows}


def _draw(
    job: _Job,
    scan: Scan,
    window: Window,
    heat: np.ndarray,
    caption: str,
    name: str,
    truth: np.ndarray | None = None,
) -> None:
    from weldlens.reporting.explanation import write_explanation

    assert job.folder is not None
    write_explanation(scan, window, heat, f"{caption} · {job.method}", job.folder / name, truth)


Judged = tuple[Sample, str, Window, np.ndarray, np.ndarray]
"""A sample, a class, a window of it, and there the map and the labelled pixels."""


def _localise(
    job: _Job, dataset: Dataset, level: float, notes: list[str], progress: Progress
) -> Record:
    samples = unseen(dataset.samples, job.model.card.lineage)
    if left_out := sorted({k.group for k in dataset.samples} - {k.group for k in samples}):
        notes.append(f"Left out, because the model learnt from them: {', '.join(left_out)}.")
    judged = _tiles if isinstance(job.model, TileClassifier) else _whole_scans
    rows, seen = [], Counter[str]()
    for sample, name, window, heat, truth in judged(job, samples, notes, progress):
        rows.append((name, overlap(heat >= level, truth)))
        seen[name] += 1
        # Neighbouring scans look alike, so the pictures are spread out.
        if job.folder and seen[name] % 16 == 1 and seen[name] < 16 * _PICTURES_PER_CLASS:
            scan = job.settings.apply(read_sample(sample), sample.path)
            stem = output_stem(sample.path, sample.sha256, len(rows))
            caption = f"{sample.path.name} · labelled {name}"
            _draw(
                job, scan, window, heat, caption, f"{stem}-{job.method}{EXPLANATION_SUFFIX}", truth
            )
    if not rows:
        raise WeldlensError(
            f"{dataset.root}: has no flaw that the model knows and has not learnt from. "
            "Give other welds, or name single files to explain them."
        )
    return mean_overlap(rows)


def _tiles(
    job: _Job, samples: list[Sample], notes: list[str], progress: Progress
) -> Iterator[Judged]:
    """Each tile's map is that of its labelled class."""
    assert isinstance(job.model, TileClassifier)
    tiles, more = trial_tiles(samples, job.model, job.settings, progress, sound=False)
    notes += more
    spelling = {name.casefold(): name for name in job.model.classes}
    for tile in tiles:
        assert tile.truth is not None and tile.name != SOUND
        case = tile_case(job.model, tile.input, tile.window, spelling[tile.name.casefold()])
        yield tile.sample, tile.name, tile.window, job.heat(case), tile.truth


def _whole_scans(
    job: _Job, samples: list[Sample], notes: list[str], progress: Progress
) -> Iterator[Judged]:
    """The maps of all of a scan's calls, joined. A flaw that was not called is not covered."""
    for done, sample in enumerate(samples):
        progress("Explaining", done, len(samples))
        if sample.labels:
            scan = job.settings.apply(read_sample(sample), sample.path)
            joined, whole = (
                np.zeros(scan.shape, np.float32),
                np.s_[0 : scan.shape[0], 0 : scan.shape[1]],
            )
            for case in [] if unusable(scan) else cases_of(job.model, scan):
                heat, window = within(job.heat(case), case.box, scan.shape)
                np.maximum(joined[window], heat, out=joined[window])
            cutter = Cutter(scan, sample, scan.shape, np.random.default_rng(0))
            names = " + ".join(sorted({label.name for label in sample.labels}))
            yield sample, names, whole, joined, cutter.truth(whole, range(len(sample.labels)))
