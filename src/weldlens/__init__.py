"""Find flaws in ultrasonic and radiographic weld scans. Each command is a function here."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from weldlens.core.errors import WeldlensError
from weldlens.core.version import __version__ as __version__

_COMMANDS = {
    "web": ("serve",),
    "api": (
        *("add", "compare", "demo", "evaluate", "explain", "export", "implant", "inspect", "pod"),
        *("qualify", "report", "retrain", "search", "simulate", "train", "verify"),
    ),
}
"""By the package that holds a module of the same name."""
__all__ = ["WeldlensError"]
__all__ += sorted(name for names in _COMMANDS.values() for name in names)


def __getattr__(name: str) -> Callable[..., dict[str, Any]]:
    # Imported on first use, so that `weldlens --help` waits for none of them.
    for package, names in _COMMANDS.items():
        if name in names:
            from weldlens.api.plain import plain_command

            command = getattr(import_module(f"weldlens.{package}.{name}"), name)
            return globals().setdefault(name, plain_command(command))
    raise AttributeError(f"module 'weldlens' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
