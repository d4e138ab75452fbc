"""What routes are handed, and what they answer with."""

import json
from typing import Annotated, Any

from fastapi import Depends, Request, Response

from weldlens.workspace.ledger import Row
from weldlens.workspace.store import Workspace


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


async def _account(request: Request) -> Row:
    return request.scope["account"]


Store = Annotated[Workspace, Depends(_workspace)]
Account = Annotated[Row, Depends(_account)]


def data(value: Any, status: int = 200) -> Response:
    """Plain data needs none of FastAPI's conversion, which takes longer than the query."""
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


def refusal(status: int, message: str) -> Response:
    return data({"error": message}, status)


def download(name: str) -> dict[str, str]:
    """`name` is never the user's own text."""
    return {"content-disposition": f'attachment; filename="{name}"'}
