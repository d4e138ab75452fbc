"""The files of a qualification."""

from pathlib import Path

import numpy as np

from weldlens.core.files import QUALIFICATION_FILE
from weldlens.core.serialising import write_json
from weldlens.formats.tables import write_csv
from weldlens.formats.trials import FLAW_ID
from weldlens.qualification.qualifying import Qualifying
from weldlens.reporting.pod import plot_against_size, plot_pod


def write_qualification(qualifying: Qualifying, folder: Path) -> None:
    result, studies = qualifying.result, qualifying.studies
    write_json(result, folder / QUALIFICATION_FILE)
    rows = [
        {
            "file": trial.sample.path.name,
            "origin": origin,
            FLAW_ID: trial.flaw,
            "class": trial.label.name,
            "size": trial.size,
            "score": round(trial.score, 4),
            "hit": int(trial.hit),
            "model": result.model,
            "assessed": int(trial.assessed),
        }
        for origin, trials in qualifying.trials.items()
        for trial in trials
    ]
    write_csv(rows, list(rows[0]), folder / "hits.csv")
    plot_pod(studies, result.size, folder / "pod.png")
    points = {
        origin: (studies[origin].sizes, np.array([trial.score for trial in trials]))
        for origin, trials in qualifying.trials.items()
    }
    is_log = studies[result.pod.origin].scale.is_log
    plot_against_size(
        points, result.threshold, (result.size, "score"), folder / "scores.png", is_log=is_log
    )
