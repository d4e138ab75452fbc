"""Named accounts, their passwords and their sessions."""

import hashlib
import secrets
import threading
import time
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import Argon2Error, InvalidHashError
from sqlalchemy import delete, insert, select

from weldlens.core.errors import WeldlensError
from weldlens.workspace.ledger import Change, ForbiddenError
from weldlens.workspace.rows import Account, Credential, Role
from weldlens.workspace.schema import accounts, credentials, sessions
from weldlens.workspace.store import Workspace

ROLES = ("inspector", "approver", "admin")
"""Each may do all that those before it may."""
SESSION_S = 12 * 3600
_SHORTEST_PASSWORD = 10
_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)  # Each hash takes 64 MB.


class SignedIn(Account, frozen=True, kw_only=True):
    csrf: str
    """The token that this session's pages send with every change."""


def key_of(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def require(account: Account, role: Role) -> None:
    if ROLES.index(account.role) < ROLES.index(role):
        raise ForbiddenError(f"That needs the role {role}.")


def hashed(password: str) -> str:
    if len(password) < _SHORTEST_PASSWORD:
        raise WeldlensError(f"A password has at least {_SHORTEST_PASSWORD} characters.")
    with _hashing:
        return _hasher.hash(password)


def save_account(
    change: Change,
    name: str,
    *,
    role: Role,
    level: str,
    active: bool = True,
    password_hash: str | None = None,
) -> str:
    key = key_of(name)
    if account := change.find(Account, key):
        change.set(account, role=role, level=level, active=active)
    elif password_hash and key:
        change.add(
            Account(id=key, name=" ".join(name.split()), role=role, level=level, active=active)
        )
    else:
        raise WeldlensError("A new account needs a name and a password.")
    if not change.where(Account, role="admin", active=True):
        raise WeldlensError("That would leave no admin.")
    if password_hash:
        change.connection.execute(delete(credentials).where(credentials.c.id == key))
        change.add(Credential(id=key, password=password_hash))
    if password_hash or not active:
        change.connection.execute(delete(sessions).where(sessions.c.account == key))
    return key


@cache
def _decoy() -> str:
    return hashed(secrets.token_hex())


def check_password(workspace: Workspace, name: str, password: str) -> Account | None:
    """It takes as long for a name that has no account."""
    with workspace.read() as reader:
        account, stored = reader.find(Account, key_of(name)), reader.find(Credential, key_of(name))
    expected = stored.password if stored else _decoy()
    try:
        with _hashing:
            _hasher.verify(expected, password)
    except (Argon2Error, InvalidHashError):
        return None
    return account if account and account.active else None


def open_session(workspace: Workspace, account: str) -> str:
    """The token for the cookie. Only its hash is stored."""
    token, now = secrets.token_urlsafe(32), time.time()
    row = {
        "id": _hash(token),
        "account": account,
        "csrf": secrets.token_urlsafe(24),
        "expires": now + SESSION_S,
    }
    with workspace.change(account, "sign in") as change:
        change.connection.execute(delete(sessions).where(sessions.c.expires < now))
        change.connection.execute(insert(sessions), row)
    return token


def account_of(workspace: Workspace, token: str) -> SignedIn | None:
    query = select(accounts, sessions.c.csrf).join(sessions, sessions.c.account == accounts.c.id)
    query = query.where(
        sessions.c.id == _hash(token), sessions.c.expires > time.time(), accounts.c.active
    )
    with workspace.read() as reader:
        return next(iter(reader.fetch(SignedIn, query)), None)


def close_session(workspace: Workspace, token: str) -> None:
    with workspace.change("", "sign out") as change:
        change.connection.execute(delete(sessions).where(sessions.c.id == _hash(token)))


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
