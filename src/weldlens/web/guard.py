"""What every request passes before any route sees it, so that no route can forget."""

import secrets
from collections.abc import Sequence

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from weldlens.core.errors import WeldlensError
from weldlens.web.replies import refusal
from weldlens.workspace.accounts import account_of
from weldlens.workspace.store import Workspace

SIGN_IN = "/sign-in"
MAX_UPLOAD_BYTES = 16_000_000_000
MAX_BODY_BYTES = 2_000_000
_UPLOADS = ("/api/files", "/api/model-files")
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class TooLargeError(WeldlensError):
    """The request's body is past its limit."""


def cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of one host."""
    return f"weldlens-{request.scope['server'][1]}"


class Guard:
    def __init__(self, app: ASGIApp, workspace: Workspace, hosts: Sequence[str]) -> None:
        self._app, self._workspace = app, workspace
        self._hosts = {host.lower() for host in (*_LOOPBACK, *hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send) if scope["type"] == "lifespan" else None

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = await self._refusal(Request(scope)) or self._app
        return await answer(scope, receive, with_headers)

    async def _refusal(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if (name if port.isdecimal() else host) not in self._hosts:
            return refusal(400, "This server does not go by that name. Start it with --name.")
        changes = request.method not in ("GET", "HEAD")
        if (
            changes
            and "origin" in headers
            and headers["origin"].lower().partition("://")[2] != host
        ):
            return refusal(403, "The request came from another site.")
        if path != SIGN_IN:
            token = request.cookies.get(cookie_name(request), "")
            account = await run_in_threadpool(account_of, self._workspace, token) if token else None
            if account is None:
                return (
                    RedirectResponse(SIGN_IN, 303)
                    if path == "/"
                    else refusal(401, "Sign in first.")
                )
            if changes and not secrets.compare_digest(
                headers.get("x-csrf-token", "").encode(), account.csrf.encode()
            ):
                return refusal(403, "The request did not come from this page. Reload it.")
            request.scope["account"] = account
        limit = MAX_UPLOAD_BYTES if path in _UPLOADS else MAX_BODY_BYTES
        if "transfer-encoding" in headers:
            return refusal(411, "A request must state its length.")
        if int(headers.get("content-length", 0)) > limit:
            return refusal(413, f"That is larger than the limit of {limit:,} bytes.")
        return None
