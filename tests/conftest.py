import os
import shutil
from pathlib import Path

import pytest
from helpers import write_tiles
from hypothesis import settings
from station import postgresql, postgresql_programs

import weldlens
from weldlens.api.demo import write_examples

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def lacking(what):
    """Tests skip without it, but CI must have it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def public():
    folder = Path(os.environ.get("WELDLENS_DATA", "missing"))
    if not (folder / "nde").is_dir():
        lacking("the public data: set WELDLENS_DATA (see docs/benchmarks.md)")
    return folder


@pytest.fixture(scope="session")
def new_database():
    if postgresql_programs() is None:
        lacking("PostgreSQL's programs")
    with postgresql() as database:
        yield database


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or shutil.which("google-chrome") or lacking("Chromium")


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """The demo's simulated files, by their stems."""
    return {path.stem: path for path in write_examples(tmp_path_factory.mktemp("examples"))}


@pytest.fixture(scope="session")
def tofd_sets(tmp_path_factory):
    """Two simulated TOFD sets that share no scan."""
    root = tmp_path_factory.mktemp("tofd")
    weldlens.simulate(modality="tofd", out=root / "train", count=40, seed=1)
    weldlens.simulate(modality="tofd", out=root / "test", count=16, seed=2)
    return root


@pytest.fixture(scope="session")
def tofd_model(tofd_sets):
    weldlens.train(tofd_sets / "train", out=tofd_sets / "model", steps=40, batch_size=8)
    return tofd_sets / "model"


@pytest.fixture(scope="session")
def compact_model(tofd_sets):
    options = {"arch": "compact", "steps": 300, "batch_size": 8}
    weldlens.train(tofd_sets / "train", out=tofd_sets / "compact", **options)
    return tofd_sets / "compact"


@pytest.fixture(scope="session")
def tile_sets(tmp_path_factory):
    """Two sets of class folders, named as RIAWELC names them."""
    root = tmp_path_factory.mktemp("tiles")
    write_tiles(root / "train", films=range(6), count=8)
    write_tiles(root / "test", films=range(6, 9), count=8)
    return root


@pytest.fixture(scope="session")
def tile_model(tile_sets):
    options = {"arch": "resnet18", "weights": "random", "learning_rate": 1e-3, "steps": 110}
    weldlens.train(tile_sets / "train", out=tile_sets / "model", modality="rt", **options)
    return tile_sets / "model"
