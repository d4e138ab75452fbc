"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[Path, Argument(help="A folder of labelled scans.")]
Model = Annotated[Path | None, Option(metavar="DIR", help="A folder that `train` wrote.")]
Modality = Annotated[
    str | None, Option(metavar="M", help="rt, tofd or pulse-echo, for files that do not say.")
]
PixelSize = Annotated[
    float | None, Option(metavar="MM", help="Pixel size; for ultrasound, the step along the scan.")
]
Thickness = Annotated[float | None, Option(metavar="MM", help="Wall thickness.")]
Out = Annotated[Path, Option(metavar="DIR", help="Where to write.")]
Results = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where to write; by default a new folder in weldlens-results."),
]
Seed = Annotated[int, Option(metavar="N", min=0, help="Seeds every random choice.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone on stdout.")]
