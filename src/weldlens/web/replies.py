"""What routes are handed, and how their typed replies become JSON."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from msgspec import Struct

from weldlens.core.serialising import to_json
from weldlens.review.background import Background
from weldlens.workspace.accounts import SignedIn
from weldlens.workspace.store import Workspace


class Done(Struct, frozen=True):
    """The reply to a change that has nothing to report."""


class Created(Struct, frozen=True):
    id: str


class Refusal(Struct, frozen=True):
    error: str


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


async def _account(request: Request) -> SignedIn:
    return request.scope["account"]


async def _background(request: Request) -> Background:
    return request.app.state.background


Store = Annotated[Workspace, Depends(_workspace)]
User = Annotated[SignedIn, Depends(_account)]
Work = Annotated[Background, Depends(_background)]


def as_response(reply: object, status: int = 200) -> Response:
    if isinstance(reply, Response):
        return reply
    return Response(to_json(reply), status, media_type="application/json")


class TypedRoute(APIRoute):
    """A route whose return annotation is its response model: a msgspec type, or a plain `Response`.

    FastAPI's own conversion knows only pydantic's types, and takes longer than most queries.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        @functools.wraps(endpoint)
        async def encoded(**arguments: Any) -> Response:
            if inspect.iscoroutinefunction(endpoint):
                return as_response(await endpoint(**arguments))
            return await run_in_threadpool(lambda: as_response(endpoint(**arguments)))

        options["response_model"] = None
        super().__init__(path, encoded, **options)


def refusal(status: int, message: str) -> Response:
    return as_response(Refusal(message), status)


def download(name: str) -> dict[str, str]:
    """`name` is never the user's own text."""
    return {"content-disposition": f'attachment; filename="{name}"'}
