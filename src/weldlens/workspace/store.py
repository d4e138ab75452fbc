"""A workspace's folder and its database."""

import json
import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError

from weldlens.core.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE
from weldlens.core.errors import WeldlensError, reading
from weldlens.core.files import WORKSPACE_FILE, file_hash, files_under, make_folder, replacing
from weldlens.detect.bundle import model_hash
from weldlens.workspace.ledger import Change, Reader
from weldlens.workspace.schema import REVISION

FORMAT_VERSION = 1
HEAD_FILE = "head.txt"
_SQLITE_FILE = "workspace.sqlite"


class Workspace:
    def __init__(self, root: Path, *, create: bool = False, database: str | None = None) -> None:
        self.root, self._writing = root, threading.Lock()
        new = not (root / WORKSPACE_FILE).is_file()
        if new and not create:
            raise WeldlensError(f"{root}: is not a workspace. `weldlens add` or `serve` makes one.")
        if new and any(not file.name.startswith(_SQLITE_FILE) for file in files_under(root)):
            raise WeldlensError(
                f"{root}: holds other files. Give a new or empty folder for the workspace."
            )
        url = database if new else self._stored_url(database)
        if not (new or url or (root / _SQLITE_FILE).exists()):
            raise WeldlensError(f"{root}: its {_SQLITE_FILE} is missing. Restore it from a backup.")
        self.engine = _engine(url, make_folder(root))
        with self._plainly():
            _migrate(self.engine)
        if new:
            with self.read() as reader:
                if reader.head().number:
                    raise WeldlensError(
                        "That database belongs to another workspace. Give an empty one."
                    )
            with replacing(root / WORKSPACE_FILE) as partial:
                partial.touch(0o600 if url else 0o666)  # The URL may hold a password.
                partial.write_text(
                    json.dumps({"format_version": FORMAT_VERSION, "database": url}) + "\n"
                )

    def _stored_url(self, given: str | None) -> str | None:
        with reading(self.root / WORKSPACE_FILE, "a workspace's settings"):
            stored = json.loads((self.root / WORKSPACE_FILE).read_text(encoding="utf-8-sig"))
            if stored["format_version"] != FORMAT_VERSION:
                raise WeldlensError("is from a newer weldlens. Upgrade to open it.")
            if given not in (None, stored["database"]):
                raise WeldlensError(
                    "already names its database; --database is for a new workspace."
                )
            return stored["database"]

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *error: object) -> None:
        self.engine.dispose()

    @contextmanager
    def _plainly(self) -> Iterator[None]:
        try:
            yield
        except DatabaseError as error:
            cause = " ".join(str(error.orig).split())[:200]
            raise WeldlensError(
                f"{self.root}: its database failed, and nothing was changed ({cause})."
            ) from error

    @contextmanager
    def read(self) -> Iterator[Reader]:
        """Everything read is of one moment."""
        with self._plainly(), self.engine.connect() as connection:
            if self.engine.name == "sqlite":
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield Reader(connection)

    @contextmanager
    def change(self, actor: str, action: str, subject: str = "") -> Iterator[Change]:
        """On disk by the time that it returns, or not done at all."""
        # The database's own lock would do, but SQLite waits for it by sleeping.
        with self._writing:
            with self._plainly(), self.engine.begin() as connection:
                change = Change(connection, actor, action, subject)
                yield change
                sealed = change.seal()
            if sealed:
                # A second witness, by which `verify` notices a database put back to an earlier state.
                with suppress(OSError), replacing(self.root / HEAD_FILE) as partial:
                    partial.write_text(change.hash + "\n")

    def file(self, stored: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{64}(\.[a-z0-9]{1,10})?", stored):
            raise WeldlensError(f"{stored[:80]!r} is not the name of a stored file.")
        return self.root / "files" / stored[:2] / stored

    def keep(self, source: Path, name: str) -> str:
        """Copy a file in, and return its stored name: its hash, and the suffix that says its format."""
        suffix = Path(name).suffix.lower()
        stored = file_hash(source)
        if re.fullmatch(r"\.[a-z0-9]{1,10}", suffix):
            stored += suffix
        target = self.file(stored)
        if not (target.exists() and file_hash(target) == stored[:64]):
            _copy(source, target)
            if file_hash(target) != stored[:64]:
                target.unlink()
                raise WeldlensError(
                    f"{name}: changed while it was being copied. Add it once it is complete."
                )
        return stored

    def model(self, key: str) -> Path:
        return self.root / "models" / self.file(key).name

    def keep_model(self, folder: Path) -> str:
        key = model_hash(folder)
        if not (self.model(key) / CARD_FILE).exists() or model_hash(self.model(key)) != key:
            for name in (WEIGHTS_FILE, GRAPH_FILE, CARD_FILE):
                if (folder / name).exists():
                    _copy(folder / name, self.model(key) / name)
        return key

    def cache(self, *names: str) -> Path:
        """Whatever is here can be made again."""
        return self.root.joinpath("cache", *names)


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as partial:
        shutil.copyfile(source, partial)
        with partial.open("rb+") as stream:
            os.fsync(stream.fileno())


def _engine(url: str | None, root: Path) -> Engine:
    if url is None:
        engine = create_engine(
            URL.create("sqlite", database=str(root.resolve() / _SQLITE_FILE)),
            connect_args={"timeout": 60},
            max_overflow=60,
        )

        @event.listens_for(engine, "connect")
        def durable(connection: Any, _: Any) -> None:
            connection.execute("PRAGMA journal_mode=WAL")
            connection.execute("PRAGMA synchronous=FULL")
            connection.execute("PRAGMA foreign_keys=ON")

        return engine
    return create_engine(postgresql_url(url), pool_pre_ping=True, max_overflow=40)


def postgresql_url(url: str) -> str:
    """With the driver that the `cluster` extra installs."""
    try:
        import psycopg  # noqa: F401

        parsed = make_url(url)
    except ImportError as error:
        raise WeldlensError(
            'PostgreSQL needs psycopg. In the weldlens folder: pip install ".[cluster]"'
        ) from error
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or not parsed.drivername.startswith("postgres"):
        raise WeldlensError("A database's URL is like postgresql://user:password@host/name.")
    return parsed.set(drivername="postgresql+psycopg").render_as_string(hide_password=False)


def _migrate(engine: Engine) -> None:
    """Alembic is slow to import, so it is called only when there is something to do."""

    def revision(connection: Any) -> str | None:
        stamped = inspect(connection).has_table("alembic_version")
        return (
            connection.scalar(text("SELECT version_num FROM alembic_version")) if stamped else None
        )

    with engine.connect() as connection:
        if revision(connection) == REVISION:
            return
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    with engine.begin() as connection:
        if engine.name == "sqlite":
            # SQLite changes a table by copying it, which the rows that refer to it would forbid.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        # Another process may be doing the same.
        connection.exec_driver_sql(
            "BEGIN IMMEDIATE" if engine.name == "sqlite" else "SELECT pg_advisory_xact_lock(1)"
        )
        config = Config(attributes={"connection": connection})
        config.set_main_option(
            "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
        )
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise WeldlensError(
                "The workspace's database is from a newer weldlens. Upgrade to open it."
            ) from error
    engine.dispose()  # New connections check foreign keys again.
