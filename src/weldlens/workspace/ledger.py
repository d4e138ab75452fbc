"""Reading the tables, and changing them through the chain of events."""

import hashlib
import json
import secrets
from datetime import UTC, datetime
from typing import TypeVar

from msgspec import Struct, structs
from sqlalchemy import ColumnElement, Connection, Executable, insert, select, update

from weldlens.core.errors import WeldlensError
from weldlens.core.serialising import Typed, from_plain, to_plain
from weldlens.workspace.rows import Head, Row
from weldlens.workspace.schema import LEDGERED, events, head

Kind = TypeVar("Kind", bound=Row)


class Event(Struct, frozen=True):
    number: int
    at: str
    actor: str
    action: str
    subject: str
    writes: str
    """JSON: the table, the key and the values of each row that was written."""

    def hash_after(self, previous: str) -> str:
        return hashlib.sha256(json.dumps([previous, *structs.astuple(self)]).encode()).hexdigest()


class NotFoundError(WeldlensError):
    """No such record."""


class ConflictError(WeldlensError):
    """Someone else changed the record first."""


class ForbiddenError(WeldlensError):
    """Not for this account."""


class Reader:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def fetch(self, kind: type[Typed], query: Executable) -> list[Typed]:
        """The query's rows, whose columns must be `kind`'s fields."""
        rows = self.connection.execute(query)
        names = list(map(str, rows.keys()))
        try:
            return [from_plain(dict(zip(names, row, strict=True)), kind) for row in rows]
        except ValueError as error:
            raise WeldlensError(
                f"A record of the workspace cannot be read ({error!s:.200}). Run `weldlens verify`."
            ) from error

    def where(
        self, kind: type[Kind], /, *conditions: ColumnElement[bool], **equal: object
    ) -> list[Kind]:
        """In the order in which they were made, if the table keeps that."""
        table = kind.table
        query = select(*(table.c[name] for name in kind.__struct_fields__))
        order = [table.c[name] for name in ("created", "id") if name in table.c]
        return self.fetch(kind, query.where(*conditions).filter_by(**equal).order_by(*order))

    def find(self, kind: type[Kind], key: str | None) -> Kind | None:
        # PostgreSQL refuses a NUL, which a request's path may hold.
        if not key or "\0" in key:
            return None
        return next(iter(self.where(kind, id=key)), None)

    def get(self, kind: type[Kind], key: str) -> Kind:
        if (row := self.find(kind, key)) is None:
            raise NotFoundError(f"There is no such {kind.table.name.removesuffix('s')}.")
        return row

    def head(self) -> Head:
        return self.get(Head, "head")


class Change(Reader):
    """One transaction and one event, which records every value that it wrote to a ledgered table."""

    def __init__(self, connection: Connection, actor: str, action: str, subject: str) -> None:
        super().__init__(connection)
        last = connection.execute(
            update(head).values(number=head.c.number).returning(head.c.number, head.c.hash)
        ).one()
        self.number, self.hash = last.number + 1, last.hash
        self.at = datetime.now(UTC).isoformat(timespec="seconds")
        self.actor, self.action, self.subject = actor, action, subject
        self._writes: list[tuple[str, str, object]] = []

    def add(self, row: Kind) -> Kind:
        """Returns the row as it was stored, with its key."""
        row = structs.replace(row, id=row.id or secrets.token_hex(8))
        if "created" in row.table.c:
            row = structs.replace(row, created=self.number)
        values = to_plain(row)
        self.connection.execute(insert(row.table), values)
        self._record(row, {name: value for name, value in values.items() if name != "id"})
        return row

    def set(self, row: Kind, /, **changes: object) -> Kind:
        """Write only these columns, and return the row with them changed."""
        changed, values = structs.replace(row, **changes), to_plain(changes)
        self.connection.execute(update(row.table).where(row.table.c.id == row.id), values)
        self._record(row, values)
        return changed

    def _record(self, row: Row, values: object) -> None:
        if row.table in LEDGERED:
            self._writes.append((row.table.name, row.id, values))

    def seal(self) -> bool:
        """Append the event, if anything was written."""
        if not self._writes:
            return False
        writes = json.dumps(self._writes, separators=(",", ":"))
        event = Event(self.number, self.at, self.actor, self.action, self.subject, writes)
        self.hash = event.hash_after(self.hash)
        self.connection.execute(insert(events), structs.asdict(event) | {"hash": self.hash})
        self.connection.execute(update(head), {"number": self.number, "hash": self.hash})
        return True
