"""A trained model's folder, run by ONNX Runtime: the one inference path."""

import hashlib
import mmap
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from weldlens.core.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, ModelCard
from weldlens.core.errors import WeldlensError, check_choice, reading
from weldlens.core.files import file_hash
from weldlens.core.serialising import read_json
from weldlens.detect.classifier import TileClassifier
from weldlens.detect.film.model import FilmModel
from weldlens.detect.model import Model, Network
from weldlens.detect.segmenter import Segmenter
from weldlens.detect.tofd.model import TofdModel
from weldlens.detect.window import WindowClassifier
from weldlens.formats.tables import MAX_TEXT_BYTES

_CUDA = "CUDAExecutionProvider"


def load_model(folder: Path, device: str = "cpu") -> Model:
    """The detector in `folder`, named by its hash."""
    card = read_card(folder)
    network = load_network(folder / GRAPH_FILE, device)
    with reading(folder / GRAPH_FILE, "a weldlens network"):
        if network.classes != len(card.classes):
            raise WeldlensError(
                f"has {network.classes} classes and {CARD_FILE} has {len(card.classes)}. "
                "Do they come from the same training run?"
            )
    return as_detector(network, card, model_hash(folder))


def as_detector(network: Network, card: ModelCard, name: str = "") -> Model:
    if card.film:
        return FilmModel(network, card, name)
    if card.tofd:
        return TofdModel(network, card, name)
    if card.tiling:
        return Segmenter(network, card, name)
    if card.gate:
        return WindowClassifier(network, card, name)
    return TileClassifier(network, card, name)


def model_hash(folder: Path) -> str:
    """Of every file that can change a result."""
    files = [folder / name for name in (CARD_FILE, GRAPH_FILE, WEIGHTS_FILE)]
    hashes = "".join(file_hash(path) for path in files if path.exists())
    return hashlib.sha256(hashes.encode()).hexdigest()


def read_card(folder: Path) -> ModelCard:
    for name in (CARD_FILE, GRAPH_FILE):
        if not (folder / name).is_file():
            raise WeldlensError(f"{folder}: has no {name}. Give a folder that `train` wrote.")
    for name in (CARD_FILE, GRAPH_FILE, WEIGHTS_FILE):
        if (folder / name).resolve().parent != folder.resolve():
            raise WeldlensError(
                f"{folder / name}: is a link out of the model's folder. Copy the file in."
            )
    if (folder / CARD_FILE).stat().st_size > MAX_TEXT_BYTES:
        raise WeldlensError(f"{folder / CARD_FILE}: is larger than {MAX_TEXT_BYTES:,} bytes.")
    try:
        return read_json(folder / CARD_FILE, ModelCard)
    except (ValueError, RecursionError) as error:
        raise WeldlensError(
            f"{folder / CARD_FILE}: {error!s:.200}. Was it edited, or written by a newer weldlens?"
        ) from error


def with_channels(stack: np.ndarray) -> np.ndarray:
    """A stack of plain 2-D inputs gets the axis of one channel that a graph expects."""
    return stack[:, None] if stack.ndim == 3 else stack


class OnnxNetwork:
    def __init__(self, session: Any, source: tuple[Path, str, str]) -> None:
        self._session, self._source = session, source
        self.classes = session.get_outputs()[1].shape[1]
        self._input_names = [given.name for given in session.get_inputs()]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        try:
            return self._session.run(
                None, dict(zip(self._input_names, map(with_channels, inputs), strict=True))
            )
        except Exception as error:  # ONNX Runtime's have no common base.
            raise WeldlensError(
                f"The model could not run ({error!s:.200}). Does its card fit its graph?"
            ) from error

    def __reduce__(self) -> tuple[Any, ...]:
        """It reaches a worker as its path, and is loaded there once."""
        return _load_once, self._source


@lru_cache(maxsize=4)
def _load_once(path: Path, device: str, sha256: str) -> OnnxNetwork:
    if not path.is_file() or file_hash(path) != sha256:
        raise WeldlensError(
            f"{path}: a worker finds no such model, or another. Workers need the same folders."
        )
    return load_network(path, device)


def load_network(path: Path, device: str = "cpu") -> OnnxNetwork:
    check_choice("device", device, ("cpu", "cuda"))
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
    providers: list[Any] = ["CPUExecutionProvider"]
    if device == "cuda":
        if _CUDA not in onnxruntime.get_available_providers():
            raise WeldlensError(
                "--device cuda: this ONNX Runtime has no CUDA. Install onnxruntime-gpu in place of onnxruntime, or use --device cpu."
            )
        onnxruntime.preload_dlls()
        # TF32 would round to 10 bits, and the results would not be those that were qualified.
        providers.insert(0, (_CUDA, {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}))
    with reading(path, "a weldlens network"):
        _refuse_outside_weights(path)
        # By path: loaded from bytes, a graph looks for its weights in the working directory.
        session = onnxruntime.InferenceSession(
            str(path), options, providers=providers, enable_fallback=0
        )
        if device == "cuda" and _CUDA not in session.get_providers():
            raise WeldlensError(
                "--device cuda: ONNX Runtime could not start CUDA. Check the driver, CUDA and cuDNN."
            )
        return OnnxNetwork(session, (path.resolve(), device, file_hash(path)))


def _refuse_outside_weights(path: Path) -> None:
    """A graph may name any file as holding its weights, and the model's hash would not cover it."""
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as graph:
        # In protobuf, an external tensor has the key "location" and then its file's name.
        own, start = b"\x0a\x08location\x12" + bytes([len(WEIGHTS_FILE)]) + WEIGHTS_FILE.encode(), 0
        while (start := graph.find(b"\x08location", start + 2)) >= 0:
            if graph[start - 1 : start - 1 + len(own)] != own:
                raise WeldlensError(
                    f"keeps weights in a file other than {WEIGHTS_FILE}, so it is refused."
                )
