"""A trained model's folder, run by ONNX Runtime: the one inference path."""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from weldlens.core.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, ModelCard
from weldlens.core.errors import WeldlensError, reading
from weldlens.core.files import file_hash
from weldlens.detect.classifier import TileClassifier
from weldlens.detect.model import Model, Network
from weldlens.detect.segmenter import Segmenter
from weldlens.detect.window import WindowClassifier


def load_model(folder: Path) -> Model:
    """The detector in `folder`, named by its hash."""
    card = read_card(folder)
    network = load_network(folder / GRAPH_FILE)
    with reading(folder / GRAPH_FILE, "a weldlens network"):
        if network.classes != len(card.classes):
            raise WeldlensError(
                f"has {network.classes} classes and {CARD_FILE} has {len(card.classes)}. "
                "Do they come from the same training run?"
            )
    return as_detector(network, card, model_hash(folder))


def as_detector(network: Network, card: ModelCard, name: str = "") -> Model:
    kind = Segmenter if card.tiling else WindowClassifier if card.gate else TileClassifier
    return kind(network, card, name)


def model_hash(folder: Path) -> str:
    """Of every file that can change a result."""
    files = [folder / name for name in (CARD_FILE, GRAPH_FILE, WEIGHTS_FILE)]
    hashes = "".join(file_hash(path) for path in files if path.exists())
    return hashlib.sha256(hashes.encode()).hexdigest()


def read_card(folder: Path) -> ModelCard:
    for name in (CARD_FILE, GRAPH_FILE):
        if not (folder / name).is_file():
            raise WeldlensError(f"{folder}: has no {name}. Give a folder that `train` wrote.")
    try:
        return ModelCard.model_validate_json((folder / CARD_FILE).read_text(encoding="utf-8-sig"))
    except (ValidationError, UnicodeDecodeError) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else None
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}" if first else "not UTF-8"
        raise WeldlensError(
            f"{folder / CARD_FILE}: {cause}. Was it edited, or written by a newer weldlens?"
        ) from error


class OnnxNetwork:
    def __init__(self, session: Any) -> None:
        self._session = session
        self.classes = session.get_outputs()[1].shape[1]

    def __call__(self, inputs: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, {"scan": inputs[:, None]})


def load_network(path: Path) -> OnnxNetwork:
    # ONNX Runtime reads the variable on import; on Windows only the call below works.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    options.use_deterministic_compute = True
    # Idle threads would otherwise spin on the cores that decode and prepare the next tile.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    with reading(path, "a weldlens network"):
        # By path: loaded from bytes, a graph looks for its weights in the working directory.
        return OnnxNetwork(
            onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        )
