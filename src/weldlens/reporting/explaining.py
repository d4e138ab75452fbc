"""Explanations of what a model lists in a file, and of how well its maps cover a labelled set."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import UNSET, Struct, UnsetType, field, structs

from weldlens.core.dataset import Dataset, Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.progress import Progress
from weldlens.core.results import PixelBox
from weldlens.core.scan import Scan
from weldlens.detect.classifier import TileClassifier, Window
from weldlens.detect.model import Model
from weldlens.explainers.cases import Case, cases_of, tile_case
from weldlens.explainers.registry import Explainer, heat_of, within
from weldlens.formats.inputs import EXPLANATION_SUFFIX, output_stem
from weldlens.formats.scans import open_acquisition, read_sample
from weldlens.inspection.examination import Examination
from weldlens.inspection.gaps import unusable
from weldlens.inspection.pipeline import ExaminedScan, examine
from weldlens.inspection.settings import Settings
from weldlens.qualification.evaluation import left_out_groups, left_out_notes, unseen
from weldlens.qualification.localisation import Localisation, mean_overlap, overlap
from weldlens.qualification.tiles import trial_tiles
from weldlens.reporting.explanation import write_explanation
from weldlens.synth.cuts import Cutter

_PICTURES_PER_CLASS, _PICTURE_EVERY = 6, 16
"""Neighbouring scans look alike, so the pictures of a labelled set are spread out."""


class Explanation(Struct, frozen=True):
    name: str = field(name="class")
    score: float
    method: str
    box: PixelBox
    """The part of the scan that the map covers."""
    indication: PixelBox | None
    peak: tuple[int, int]
    picture: str | UnsetType = UNSET
    map: str | UnsetType = UNSET


class ExplainedScan(Struct, frozen=True):
    file: str
    name: str
    assessed: bool
    reasons: list[str]
    explanations: list[Explanation]


class _Judged(NamedTuple):
    """The map and the labelled pixels, in one window of a sample."""

    sample: Sample
    name: str
    window: Window
    heat: np.ndarray
    truth: np.ndarray


@dataclass(frozen=True)
class Explaining:
    model: Model
    settings: Settings
    method: str
    explainer: Explainer
    seed: int
    samples: int
    folder: Path | None
    """Where the pictures go, if anywhere."""

    def of_file(self, path: Path) -> Iterator[ExplainedScan]:
        acquisition = open_acquisition(path)

        def scans() -> Iterator[Scan]:
            return (self.settings.apply(stored, path) for stored in acquisition.scans())

        examined = examine(scans(), Examination(self.model, self.settings))
        for number, (scan, own) in enumerate(zip(scans(), examined, strict=True), start=1):
            stem = f"{output_stem(path, acquisition.sha256)}-{number}"
            explanations = [
                self._explanation(scan, case, path.name, f"{stem}-{index}-{self.method}")
                for index, case in enumerate(self._cases(scan, own), start=1)
            ]
            yield ExplainedScan(
                str(path), scan.name, own.result.assessed, own.result.reasons, explanations
            )

    def of_labels(
        self, dataset: Dataset, level: float, notes: list[str], progress: Progress
    ) -> Localisation:
        """How the maps, cut at `level` of their peak, cover the flaws. Remarks are added to `notes`."""
        samples = unseen(dataset.samples, self.model.card.lineage)
        notes += left_out_notes(left_out_groups(dataset.samples, samples))
        if isinstance(self.model, TileClassifier):
            judged = self._tiles(self.model, samples, notes, progress)
        else:
            judged = self._whole_scans(samples, progress)
        overlaps, seen = [], Counter[str]()
        for sample, name, window, heat, truth in judged:
            overlaps.append((name, overlap(heat >= level, truth)))
            pictures, since = divmod(seen[name], _PICTURE_EVERY)
            seen[name] += 1
            if self.folder and since == 0 and pictures < _PICTURES_PER_CLASS:
                stem = f"{output_stem(sample.path, sample.sha256)}-{len(overlaps)}-{self.method}"
                caption = f"{sample.path.name} · labelled {name} · {self.method}"
                picture = self.folder / (stem + EXPLANATION_SUFFIX)
                write_explanation(self._scan(sample), window, heat, caption, picture, truth)
        if not overlaps:
            raise WeldlensError(
                f"{dataset.root}: has no flaw that the model knows and has not learnt from. "
                "Give other welds, or name single files to explain them."
            )
        return mean_overlap(overlaps)

    def _scan(self, sample: Sample) -> Scan:
        return self.settings.apply(read_sample(sample), sample.path)

    def _heat(self, case: Case) -> np.ndarray:
        return heat_of(case, self.explainer, seed=self.seed, samples=self.samples)

    def _cases(self, scan: Scan, examined: ExaminedScan) -> Iterator[Case]:
        return iter(()) if unusable(scan) else cases_of(self.model, scan, examined.listed)

    def _explanation(self, scan: Scan, case: Case, file_name: str, stem: str) -> Explanation:
        heat, (rows, columns) = within(self._heat(case), case.box, scan.shape)
        y, x = map(int, np.unravel_index(heat.argmax(), heat.shape))
        explanation = Explanation(
            name=case.name,
            score=round(case.score, 3),
            method=self.method,
            box=(columns.start, rows.start, columns.stop, rows.stop),
            indication=case.focus,
            peak=(columns.start + x, rows.start + y),
        )
        if self.folder is None:
            return explanation
        picture, values = stem + EXPLANATION_SUFFIX, f"{stem}.map.npz"
        caption = f"{file_name} · {case.name} {case.score:.2f} · {self.method}"
        write_explanation(scan, (rows, columns), heat, caption, self.folder / picture)
        np.savez_compressed(self.folder / values, heat=heat)
        return structs.replace(explanation, picture=picture, map=values)

    def _tiles(
        self, model: TileClassifier, samples: list[Sample], notes: list[str], progress: Progress
    ) -> Iterator[_Judged]:
        """Each tile's map is that of its labelled class."""
        tiles, more = trial_tiles(samples, model, self.settings, progress, sound=False)
        notes += more
        spelling = {name.casefold(): name for name in model.classes}
        for tile in tiles:
            assert tile.truth is not None
            case = tile_case(model, tile.input, tile.window, spelling[tile.name.casefold()])
            yield _Judged(tile.sample, tile.name, tile.window, self._heat(case), tile.truth)

    def _whole_scans(self, samples: list[Sample], progress: Progress) -> Iterator[_Judged]:
        """The maps of all of a scan's calls, joined. A flaw that was not called is not covered."""
        for done, sample in enumerate(samples):
            progress("Explaining", done, len(samples))
            if not sample.labels:
                continue
            scan = self._scan(sample)
            (examined,) = examine([scan], Examination(self.model, self.settings))
            joined = np.zeros(scan.shape, np.float32)
            for case in self._cases(scan, examined):
                heat, window = within(self._heat(case), case.box, scan.shape)
                np.maximum(joined[window], heat, out=joined[window])
            whole = slice(0, scan.shape[0]), slice(0, scan.shape[1])
            cutter = Cutter(scan, sample, scan.shape, np.random.default_rng(0))
            names = " + ".join(sorted({label.name for label in sample.labels}))
            yield _Judged(
                sample, names, whole, joined, cutter.truth(whole, range(len(sample.labels)))
            )
