"""Where training runs, and at what precision."""

import torch

from weldlens.core.errors import WeldlensError


def choose_device(name: str) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise WeldlensError(
            f"--device cuda: PyTorch {torch.__version__} finds no CUDA device. "
            "Check the driver and the build of PyTorch, or use --device cpu."
        )
    return torch.device("cuda")


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
