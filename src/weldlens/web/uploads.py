"""A request's body, streamed to disk."""

import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import Request
from starlette.requests import ClientDisconnect

from weldlens.core.errors import WeldlensError
from weldlens.core.files import make_folder
from weldlens.web.guard import TooLargeError
from weldlens.workspace.store import Workspace


@asynccontextmanager
async def received(
    request: Request, workspace: Workspace, parts: dict[str, int | None]
) -> AsyncIterator[Path]:
    """A temporary folder that holds the body, cut into files of these sizes; None takes the rest."""
    incoming = make_folder(workspace.cache("incoming"))
    if 2 * int(request.headers.get("content-length", 0)) > shutil.disk_usage(incoming).free:
        raise TooLargeError("The workspace's disk has too little room for this file.")
    with tempfile.TemporaryDirectory(dir=incoming) as name:
        chunks, spare = request.stream(), b""
        for part, size in parts.items():
            with Path(name, part).open("wb") as stream:
                while size is None or stream.tell() < size:
                    try:
                        spare = spare or await anext(chunks, b"")
                    except ClientDisconnect:
                        raise WeldlensError("The upload was cut off.") from None
                    if not spare:
                        break
                    spare = spare[
                        stream.write(spare if size is None else spare[: size - stream.tell()]) :
                    ]
        yield Path(name)
