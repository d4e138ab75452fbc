"""`demo`: simulate one example of each modality and inspect them."""

from pathlib import Path

import numpy as np

from weldlens.api.inspect import inspect
from weldlens.api.records import Record
from weldlens.core.files import make_folder
from weldlens.core.progress import Progress, silent
from weldlens.formats.writers import write_diconde, write_nde
from weldlens.synth.pulse_echo import PlanarFlaw, simulate_pulse_echo
from weldlens.synth.radiograph import simulate_radiograph
from weldlens.synth.tofd import TofdFlaw, simulate_tofd


def demo(out: str | Path, *, progress: Progress = silent) -> Record:
    """Write the examples to `out`/examples and their results to `out`."""
    return inspect(write_examples(Path(out) / "examples"), out=out, progress=progress)


def write_examples(folder: Path) -> list[Path]:
    paths = [make_folder(folder) / name for name in ("film.dcm", "tofd.nde", "pulse-echo.nde")]
    flaws = ["crack", "slag", "pore", "pore", "pore"]
    film, _ = simulate_radiograph(np.random.default_rng(4), flaws, contrast=(6, 10))
    write_diconde(film, paths[0])
    rng = np.random.default_rng(0)
    cracks = [
        TofdFlaw(40, 25, depth_mm=11, height_mm=4),
        TofdFlaw(130, 18, depth_mm=20, height_mm=5),
    ]
    write_nde(simulate_tofd(rng, cracks)[0], paths[1])
    crack = PlanarFlaw(70, 22, height_mm=3, offset_mm=-2, tilt_deg=3, roughness_mm=0.05)
    write_nde(simulate_pulse_echo(rng, [crack])[0], paths[2])
    return paths
