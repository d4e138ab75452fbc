"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from weldlens.learn.options import ARCHS, TRANSFER_MODES, TUNINGS

Data = Annotated[Path, Argument(help="A folder of labelled scans, or a workspace.")]
Workspace = Annotated[Path, Argument(help="The workspace's folder.")]
Database = Annotated[
    str | None, Option(metavar="URL", help="For a new workspace: PostgreSQL, in place of SQLite.")
]
Classifier = Annotated[
    Path | None, Option(metavar="DIR", help="A classifier to name what is found.")
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="A Dask scheduler, whose workers see the same folders."),
]
RunOn = Annotated[str, Option(help="Where a model runs: cpu or cuda.")]
Job = Annotated[str | None, Option(metavar="NAME", help="The job.")]
Weld = Annotated[str | None, Option(metavar="NAME", help="The weld.")]
Workers = Annotated[
    int | None, Option(metavar="N", min=1, help="Processes; by default enough to use every core.")
]
Model = Annotated[Path | None, Option(metavar="DIR", help="A folder that `train` wrote.")]
Modality = Annotated[
    str | None, Option(metavar="M", help="rt, tofd or pulse-echo, for files that do not say.")
]
PixelSize = Annotated[
    float | None, Option(metavar="MM", help="Pixel size; for ultrasound, the step along the scan.")
]
Thickness = Annotated[float | None, Option(metavar="MM", help="Wall thickness.")]
Procedure = Annotated[Path | None, Option(metavar="FILE", help="The job, weld and setup, in TOML.")]
Rules = Annotated[
    list[str] | None,
    Option(
        metavar="FILE",
        help="Acceptance rules in TOML, or an example's name; one for each modality.",
    ),
]
Out = Annotated[Path, Option(metavar="DIR", help="Where to write.")]
Results = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where to write; by default a new folder in weldlens-results."),
]
Seed = Annotated[int, Option(metavar="N", min=0, help="Seeds every random choice.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone on stdout.")]
Steps = Annotated[int | None, Option(metavar="N", help="Stop after N steps, repeatably.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Weights = Annotated[
    str | None,
    Option(metavar="PATH", help="A folder of pretrained weights, or for SAM a hub name."),
]
Gate = Annotated[
    tuple[int, int] | None, Option(metavar="FIRST LAST", help="Rows that window reads.")
]
Iou = Annotated[float, Option(help="The overlap of boxes that makes a hit.")]
Classes = Annotated[
    list[str] | None,
    Option("--class", metavar="NAME", help="A class for a classifier to learn; may repeat."),
]
Tile = Annotated[int | None, Option(metavar="PX", help="The side of a classifier's cuts.")]
Resolution = Annotated[int, Option(metavar="PX", help="Larger tiles shrink to this.")]
Refit = Annotated[bool, Option(help="Finish by learning from the validation groups too.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a model in --out.")]
Count = Annotated[int, Option(metavar="N", help="How many scans.")]
Scale = Annotated[str, Option(help="Of size: linear or log.")]
Link = Annotated[str, Option(help="For hit/miss: logit, probit, cloglog or loglog.")]

# `train` takes one value of these, and `compare` several.
ARCH = Option(metavar="NAME", help=f"{', '.join(ARCHS)}.")
RECIPE = Option(help="For SAM and classifiers: default or paper.")
TUNING = Option(
    help=f"For SAM: {', '.join(TUNINGS)}. For classifiers: {', '.join(TRANSFER_MODES)}."
)
VIRTUAL = Option(metavar="SHARE", help="Share of tiles with flaws implanted on the fly.")
LEARNING_RATE = Option(metavar="X", help="In place of the recipe's.")
DECAY = Option(metavar="X", help="Use a plateau schedule with this factor.")
CROSS_ENTROPY = Option(metavar="X", help="Its weight beside the Dice loss (lambda).")
