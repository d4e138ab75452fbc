"""Commands as Python programs call them: options are keywords, and results are plain data."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import Struct, structs

from weldlens.core.options import spread_options
from weldlens.core.results import InspectResult, ScanResult
from weldlens.core.serialising import to_plain


@dataclass(frozen=True)
class _LazyScans:
    """A long batch's scans, each made plain as it is read back."""

    scans: Collection[ScanResult]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(to_plain, self.scans)

    def __len__(self) -> int:
        return len(self.scans)


def plain_command(command: Callable[..., Struct]) -> Callable[..., dict[str, Any]]:
    with_keywords = spread_options(command)

    @functools.wraps(with_keywords)
    def plain(*arguments: Any, **keywords: Any) -> dict[str, Any]:
        result = with_keywords(*arguments, **keywords)
        if isinstance(result, InspectResult) and not isinstance(result.scans, list):
            return to_plain(structs.replace(result, scans=[])) | {"scans": _LazyScans(result.scans)}
        return to_plain(result)

    plain.__module__ = "weldlens"
    signature = inspect.signature(with_keywords).replace(return_annotation=dict[str, Any])
    plain.__dict__["__signature__"] = signature
    return plain
