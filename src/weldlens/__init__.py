"""Find flaws in ultrasonic and radiographic weld scans. Each command is a function here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from weldlens.core.errors import WeldlensError

if TYPE_CHECKING:
    from weldlens.api.demo import demo
    from weldlens.api.evaluate import evaluate
    from weldlens.api.inspect import inspect
    from weldlens.api.train import train

__all__ = ["WeldlensError", "demo", "evaluate", "inspect", "train"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `weldlens --help` waits for none of them.
    if name in __all__:
        return getattr(import_module(f"weldlens.api.{name}"), name)
    raise AttributeError(f"module 'weldlens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
