"""`demo`: simulate an example of each technique, inspect them, and write a report."""

from pathlib import Path

import numpy as np

from weldlens.api.add import add
from weldlens.api.inspect import inspect
from weldlens.core.files import make_folder
from weldlens.core.options import InspectionOptions, LabelOptions
from weldlens.core.progress import Progress, silent
from weldlens.core.results import InspectResult
from weldlens.core.serialising import extended
from weldlens.formats.writers import write_diconde, write_nde
from weldlens.inspection.acceptance.rules import example_names
from weldlens.synth.pulse_echo import (
    PlanarFlaw,
    PulseEchoSetup,
    covering_plan,
    simulate_both_sides,
    simulate_pulse_echo,
)
from weldlens.synth.radiograph import simulate_radiograph
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd

_PROCEDURE = f"""\
rules = {example_names()}

[job]
job = "Demonstration"
procedure = "Simulated"

[weld]
thickness_mm = 20
"""


class DemoResult(InspectResult, frozen=True, kw_only=True):
    report: str
    workspace: str


def demo(out: str | Path, *, progress: Progress = silent) -> DemoResult:
    """Write the examples to `out`/examples, their results and report to `out`, and a workspace of them."""
    examples, workspace = Path(out, "examples"), Path(out, "workspace")
    paths, options = (
        write_examples(examples),
        InspectionOptions(procedure=examples / "procedure.toml"),
    )
    for number, path in enumerate(paths, start=1):
        add(workspace, path, options=options, labels=LabelOptions(), weld=f"W{number}", later=True)
    result = inspect(paths, options=options, report=True, out=out, progress=progress)
    return extended(
        result, DemoResult, report=str(Path(out, "report.pdf")), workspace=str(workspace)
    )


def write_examples(folder: Path) -> list[Path]:
    names = ("film.dcm", "tofd.nde", "pulse-echo.nde", "sectorial.nde")
    paths = [make_folder(folder) / name for name in names]
    (folder / "procedure.toml").write_text(_PROCEDURE, encoding="utf-8")
    flaws = ["crack", "slag", "pore", "pore", "pore"]
    film, _ = simulate_radiograph(np.random.default_rng(0), flaws, contrast=(6, 10))
    write_diconde(film, paths[0])
    rng = np.random.default_rng(0)
    cracks = [
        TofdFlaw(40, 25, depth_mm=9, height_mm=3),
        TofdFlaw(130, 18, depth_mm=16, height_mm=4),
    ]
    write_nde(
        simulate_tofd(rng, cracks, TofdSetup(thickness_mm=20, frequency_mhz=7.5))[0], paths[1]
    )
    crack = PlanarFlaw(70, 22, height_mm=3, offset_mm=-2, tilt_deg=3, roughness_mm=0.05)
    write_nde(simulate_pulse_echo(rng, [crack])[0], paths[2])
    fan, angles = covering_plan(PulseEchoSetup(noise_percent=1))
    flaws_in_fan = [
        fan.lack_of_fusion(30, 18, depth_mm=12, height_mm=3),
        PlanarFlaw(130, 25, 2.5, offset_mm=-1),
    ]
    write_nde(simulate_both_sides(rng, flaws_in_fan, fan, angles)[0], paths[3])
    return paths
