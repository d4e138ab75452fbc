"""A labelled set's scans in memory, with the settings applied."""

from weldlens.core.dataset import Sample
from weldlens.core.errors import WeldlensError
from weldlens.core.progress import Progress
from weldlens.core.scan import Scan
from weldlens.formats.scans import read_sample
from weldlens.inspection.settings import Settings


def load_scans(
    samples: list[Sample], settings: Settings, progress: Progress
) -> list[tuple[Scan, Sample]]:
    """Each sample with its scan. They must share one technique, and say where their flaws are."""
    loaded: list[tuple[Scan, Sample]] = []
    for done, sample in enumerate(samples):
        progress("Loading", done, len(samples))
        if any(label.box is None for label in sample.labels):
            raise WeldlensError(
                f"{sample.path.name}: its label gives a class but no place. "
                "This needs masks, outlines or boxes."
            )
        scan = settings.apply(read_sample(sample), sample.path)
        if loaded and scan.technique != loaded[0][0].technique:
            raise WeldlensError(
                f"{sample.path.name}: is {scan.modality}, but {samples[0].path.name} is "
                f"{loaded[0][0].modality}. Keep each modality in a folder of its own."
            )
        loaded.append((scan, sample))
    return loaded
