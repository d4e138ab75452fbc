"""The one page that answers without an account."""

import base64
import hashlib
import secrets
import threading
import time
from pathlib import Path
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Template

from weldlens.core.errors import WeldlensError
from weldlens.review.forms import storable
from weldlens.web.guard import SIGN_IN, cookie_name
from weldlens.workspace import accounts
from weldlens.workspace.ledger import ForbiddenError
from weldlens.workspace.rows import Account
from weldlens.workspace.store import Workspace

router = APIRouter()
_FREE_TRIES = {"name": 5, "address": 30}
_LONGEST_WAIT_S = 900
_HERE = Path(__file__).parent
_STYLE = (_HERE / "static/base.css").read_text(encoding="utf-8")
_PAGE = Template((_HERE / "sign_in.html").read_text(encoding="utf-8"), autoescape=True)
_POLICY = (
    f"default-src 'none'; style-src 'sha256-{base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()}'; "
    "img-src data:; form-action 'self'; frame-ancestors 'none'"
)


class ThrottledError(WeldlensError):
    """Too many wrong passwords."""


class Doorkeeper:
    """Checks passwords, more and more slowly for a name or an address that keeps failing."""

    def __init__(self, workspace: Workspace, *, recover: bool) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._failures: dict[tuple[str, str], tuple[int, float]] = {}
        with workspace.read() as reader:
            self.first_token = (
                secrets.token_urlsafe(24) if recover or not reader.where(Account) else None
            )

    def check(self, name: str, password: str, address: str) -> Account:
        keys, now = [("name", accounts.key_of(name)[:200]), ("address", address)], time.monotonic()
        with self._lock:
            self._failures = {
                key: failed
                for key, failed in self._failures.items()
                if now - failed[1] < 4 * _LONGEST_WAIT_S
            }
            for key in keys:
                count, last = self._failures.get(key, (0, 0))
                over = count - _FREE_TRIES[key[0]]
                if (
                    over >= 0
                    and (wait := last + min(15 * 2 ** min(over, 10), _LONGEST_WAIT_S) - now) > 0
                ):
                    raise ThrottledError(
                        f"Too many wrong passwords. Try again in {wait:.0f} seconds."
                    )
            # Counted before it is checked, so that guesses made at once all count.
            self._failures |= {key: (self._failures.get(key, (0, 0))[0] + 1, now) for key in keys}
        if (account := accounts.check_password(self._workspace, name, password)) is None:
            raise ForbiddenError("The name or the password is wrong.")
        with self._lock:
            self._failures.pop(keys[0], None)
            count, last = self._failures.get(keys[1], (1, now))
            self._failures[keys[1]] = count - 1, last
        return account

    def is_first(self, token: str) -> bool:
        return bool(self.first_token) and secrets.compare_digest(
            token.encode(), str(self.first_token).encode()
        )

    def admit(self, form: dict[str, str], address: str) -> str:
        """A session's token."""
        name, password = storable(form.get("name", ""))[:200], form.get("password", "")[:1000]
        if "first" not in form:
            return accounts.open_session(self._workspace, self.check(name, password, address).id)
        with self._lock:
            if not self.is_first(form["first"]):
                raise ForbiddenError(
                    "That link has been used. `weldlens serve --recover` prints another."
                )
            hashed, level = accounts.hashed(password), storable(form.get("level", ""))[:200]
            with self._workspace.change(
                accounts.key_of(name), "make an admin by the one-time link"
            ) as change:
                key = accounts.save_account(
                    change, name, role="admin", level=level, password_hash=hashed
                )
            self.first_token = None
        return accounts.open_session(self._workspace, key)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def _page(request: Request, first: str, error: str = "", status: int = 200) -> Response:
    first = first if request.app.state.doorkeeper.is_first(first) else ""
    return HTMLResponse(
        _PAGE.render(style=_STYLE, first=first, error=error),
        status,
        {"content-security-policy": _POLICY},
    )


@router.get(SIGN_IN)
def show(request: Request, first: str = "") -> Response:
    return _page(request, first)


@router.post(SIGN_IN)
async def enter(request: Request) -> Response:
    form = dict(parse_qsl((await request.body())[:20_000].decode(errors="replace")))
    try:
        token = await run_in_threadpool(
            request.app.state.doorkeeper.admit, form, address_of(request)
        )
    except WeldlensError as error:
        return _page(
            request,
            form.get("first", ""),
            str(error),
            429 if isinstance(error, ThrottledError) else 403,
        )
    response = RedirectResponse("/", 303)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(
        cookie_name(request),
        token,
        accounts.SESSION_S,
        secure=secure,
        httponly=True,
        samesite="strict",
    )
    return response
