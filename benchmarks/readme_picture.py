"""Draw docs/film.jpg: a simulated film, as `inspect` marks it.

python benchmarks/readme_picture.py
"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import weldlens
from weldlens.formats.writers import write_diconde
from weldlens.synth.radiograph import simulate_radiograph

SEED = 1
FLAWS = ["crack", "lack-of-fusion", "slag", "cluster", "pore"]

with tempfile.TemporaryDirectory() as name:
    film = Path(name, "simulated.dcm")
    rng = np.random.default_rng(SEED)
    write_diconde(simulate_radiograph(rng, FLAWS, shape=(900, 3000), contrast=(9, 12))[0], film)
    (scan,) = weldlens.inspect(film, out=name)["scans"]
    picture = Image.open(Path(name, scan["overlay"]))
    picture.save(Path(__file__).parents[1] / "docs/film.jpg", quality=85)
