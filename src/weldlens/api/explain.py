"""`explain`: what in a scan led the deployed model to each call."""

from pathlib import Path

from msgspec import Struct

from weldlens.api.datasets import open_for
from weldlens.core.dataset import Dataset
from weldlens.core.errors import WeldlensError, check_positive
from weldlens.core.options import InspectionOptions, LabelOptions
from weldlens.core.progress import Progress, silent
from weldlens.core.results import FileError
from weldlens.core.serialising import write_json
from weldlens.core.technique import as_modality
from weldlens.detect.bundle import load_model
from weldlens.detect.shipped import SHIPPED_FOLDERS
from weldlens.explainers.registry import load_explainer
from weldlens.formats.dataset import NoLabelsError
from weldlens.formats.inputs import list_inputs
from weldlens.inspection.settings import Settings
from weldlens.qualification.localisation import Localisation
from weldlens.qualification.tiles import are_tiles
from weldlens.reporting.explaining import ExplainedScan, Explaining

_MOST_SAMPLES = 100_000


class ExplainResult(Struct, frozen=True):
    model: str
    method: str
    seed: int
    level: float
    scans: list[ExplainedScan]
    errors: list[FileError]
    localisation: Localisation | None
    notes: list[str]


def explain(
    path: str | Path,
    *,
    model: str | Path | None = None,
    method: str = "gradcam",
    modality: str | None = None,
    labels: LabelOptions,
    samples: int = 300,
    level: float = 0.5,
    seed: int = 0,
    device: str = "cpu",
    out: str | Path | None = None,
    progress: Progress = silent,
) -> ExplainResult:
    """Explain each call in a file or folder. With `out`, writes a picture and a map for each.

    For a folder with masks or boxes it gives `localisation` instead: how the maps, cut at `level`
    of their peak, cover the flaws of the groups that the model has not seen.
    """
    check_positive(samples=samples, level=level)
    if level > 1 or samples > _MOST_SAMPLES or seed < 0:
        raise WeldlensError(
            f"--level is at most 1, --samples at most {_MOST_SAMPLES:,}, and --seed 0 or more."
        )
    model = model or SHIPPED_FOLDERS.get(as_modality(modality or "rt"))
    if model is None:
        raise WeldlensError(f"weldlens has no model of its own for {modality}. Give --model.")
    explainer, loaded = load_explainer(method), load_model(Path(model), device)
    own_method, notes = "probability" if loaded.card.draws_outlines else "gradcam", []
    if method in ("gradcam", "probability") and method != own_method:
        notes.append(f"This model's own map is {own_method}, which is shown in place of {method}.")
        method = own_method
    settings = Settings.of(InspectionOptions(modality=modality), loaded.card)
    folder = None if out is None else Path(out)
    explaining = Explaining(loaded, settings, method, explainer, seed, samples, folder)

    scans: list[ExplainedScan] = []
    errors, localisation = [], None
    if dataset := _located_labels(Path(path), settings, labels):
        localisation = explaining.of_labels(dataset, level, notes, progress)
    else:
        files = list_inputs(path)[0]
        for done, file in enumerate(files):
            progress("Explaining", done, len(files))
            try:
                scans += explaining.of_file(file)
            except WeldlensError as error:
                errors.append(FileError(str(file), str(error)))
    result = ExplainResult(loaded.name, method, seed, level, scans, errors, localisation, notes)
    if folder and (scans or localisation):
        write_json(result, folder / "explanations.json")
    return result


def _located_labels(path: Path, settings: Settings, labels: LabelOptions) -> Dataset | None:
    """The labelled set in this folder, if its labels say where flaws are."""
    if not path.is_dir():
        return None
    try:
        dataset = open_for(settings, path, labels)
    except NoLabelsError:
        return None
    has_flaws = any(sample.labels for sample in dataset.samples)
    return dataset if has_flaws and not are_tiles(dataset.samples) else None
