"""`serve`: the inspector's workstation."""

import gc
import ipaddress
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from msgspec import Struct

from weldlens.core.errors import WeldlensError, reading
from weldlens.core.progress import Progress, silent
from weldlens.web.app import make_app
from weldlens.workspace.store import Workspace


class ServeResult(Struct, frozen=True):
    address: str


def serve(
    workspace: str | Path,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    name: Sequence[str] | None = None,
    certificate: str | Path | None = None,
    recover: bool = False,
    database: str | None = None,
    announce: Callable[[str], None] = print,
    progress: Progress = silent,
) -> ServeResult:
    """Serve `workspace`, which is made if need be, until Ctrl-C. `announce` is told where."""
    try:
        family, *_, place = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (ipaddress.ip_address(place[0]).is_loopback or certificate):
            raise WeldlensError(
                f"--host {host} would send passwords over the network in clear. Give --certificate, or keep to loopback behind a TLS proxy."
            )
        listener = socket.create_server(place[:2], family=family, backlog=512)
    except OSError as error:
        raise WeldlensError(
            f"Cannot listen on {host} port {port} ({error.strerror}). Choose another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, Workspace(Path(workspace), create=True, database=database) as store:
        own = f"[{host}]" if ":" in host else host
        app = make_app(store, [own, *(name or [])], recover=recover)
        # No access log: a request's address holds the names of files, and the first link's token.
        config = uvicorn.Config(
            app,
            ssl_certfile=certificate,
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        with reading(Path(certificate or "weldlens"), "a certificate with its key"):
            config.load()
        origin = f"https://{name[0] if name else own}" if certificate else f"http://{own}"
        address = f"{origin}:{listener.getsockname()[1]}"
        announce(f"Serving {workspace} at {address}  (Ctrl-C stops it)")
        if token := app.state.doorkeeper.first_token:
            announce(
                f"Open this link once, to make the admin's account: {address}/sign-in?first={token}"
            )
        # Or every full collection would walk all that was imported, and stall a request by 80 ms.
        gc.freeze()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    return ServeResult(address)
