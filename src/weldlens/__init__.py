"""Find flaws in ultrasonic and radiographic weld scans. Each command is a function here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from weldlens.core.errors import WeldlensError

if TYPE_CHECKING:
    from weldlens.api.compare import compare
    from weldlens.api.demo import demo
    from weldlens.api.evaluate import evaluate
    from weldlens.api.explain import explain
    from weldlens.api.implant import implant
    from weldlens.api.inspect import inspect
    from weldlens.api.pod import pod
    from weldlens.api.qualify import qualify
    from weldlens.api.search import search
    from weldlens.api.simulate import simulate
    from weldlens.api.train import train

__all__ = [
    "WeldlensError",
    "compare",
    "demo",
    "evaluate",
    "explain",
    "implant",
    "inspect",
    "pod",
    "qualify",
    "search",
    "simulate",
    "train",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `weldlens --help` waits for none of them.
    if name in __all__:
        return getattr(import_module(f"weldlens.api.{name}"), name)
    raise AttributeError(f"module 'weldlens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
