"""Find flaws in ultrasonic and radiographic weld scans. Each command is a function here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from weldlens.core.errors import WeldlensError
from weldlens.core.version import __version__ as __version__

if TYPE_CHECKING:
    from weldlens.api.add import add
    from weldlens.api.compare import compare
    from weldlens.api.demo import demo
    from weldlens.api.evaluate import evaluate
    from weldlens.api.explain import explain
    from weldlens.api.export import export
    from weldlens.api.implant import implant
    from weldlens.api.inspect import inspect
    from weldlens.api.pod import pod
    from weldlens.api.qualify import qualify
    from weldlens.api.report import report
    from weldlens.api.retrain import retrain
    from weldlens.api.search import search
    from weldlens.api.simulate import simulate
    from weldlens.api.train import train
    from weldlens.api.verify import verify
    from weldlens.web.serve import serve

__all__ = [
    "WeldlensError",
    "add",
    "compare",
    "demo",
    "evaluate",
    "explain",
    "export",
    "implant",
    "inspect",
    "pod",
    "qualify",
    "report",
    "retrain",
    "search",
    "serve",
    "simulate",
    "train",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `weldlens --help` waits for none of them.
    if name in __all__:
        return getattr(
            import_module(f"weldlens.{'web' if name == 'serve' else 'api'}.{name}"), name
        )
    raise AttributeError(f"module 'weldlens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
