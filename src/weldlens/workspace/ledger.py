"""Reading the tables, and changing them through the chain of events."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Executable, Table, insert, select, update

from weldlens.core.errors import WeldlensError
from weldlens.workspace.schema import events, head

Row = dict[str, Any]


class NotFoundError(WeldlensError):
    """No such record."""


class ConflictError(WeldlensError):
    """Someone else changed the record first."""


class ForbiddenError(WeldlensError):
    """Not for this account."""


class Reader:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def rows(self, query: Executable) -> list[Row]:
        return [dict(row) for row in self.connection.execute(query).mappings()]

    def stream(self, query: Executable) -> Iterator[Row]:
        return map(dict, self.connection.execute(query.execution_options(yield_per=500)).mappings())

    def where(self, table: Table, *, without: tuple[str, ...] = (), **equal: Any) -> list[Row]:
        """In the order in which they were made, if the table keeps that."""
        query = select(*(k for k in table.c if k.name not in without)).filter_by(**equal)
        return self.rows(
            query.order_by(*[table.c.created] if "created" in table.c else [], table.c.id)
        )

    def find(self, table: Table, key: str | None) -> Row | None:
        return (
            next(iter(self.rows(select(table).where(table.c.id == key))), None)
            if key and "\0" not in key
            else None
        )

    def get(self, table: Table, key: str) -> Row:
        if (row := self.find(table, key)) is None:
            raise NotFoundError(f"There is no such {table.name.removesuffix('s')}.")
        return row

    def head(self) -> Row:
        return self.get(head, "head")


class Change(Reader):
    """One transaction and one event, which records every value that it wrote."""

    def __init__(self, connection: Connection, actor: str, action: str, subject: str) -> None:
        super().__init__(connection)
        last = connection.execute(
            update(head).values(number=head.c.number).returning(head.c.number, head.c.hash)
        ).one()
        self.number, self.hash = last.number + 1, last.hash
        self.at = datetime.now(UTC).isoformat(timespec="seconds")
        self.actor, self.action, self.subject = actor, action, subject
        self._writes: list[tuple[str, str, Row]] = []

    def add(self, table: Table, key: str | None = None, /, **values: Any) -> str:
        key = key or secrets.token_hex(8)
        values |= {"created": self.number} if "created" in table.c else {}
        self.connection.execute(insert(table), {"id": key, **values})
        self._writes.append((table.name, key, values))
        return key

    def set(self, table: Table, key: str, /, **values: Any) -> None:
        if not self.connection.execute(update(table).where(table.c.id == key), values).rowcount:
            raise NotFoundError(f"There is no such {table.name.removesuffix('s')}.")
        self._writes.append((table.name, key, values))

    def seal(self) -> bool:
        """Append the event, if anything was written."""
        if self._writes:
            event: Row = {
                name: getattr(self, name) for name in ("number", "at", "actor", "action", "subject")
            }
            event["writes"] = json.dumps(self._writes, allow_nan=False, separators=(",", ":"))
            self.hash = event_hash(self.hash, event)
            self.connection.execute(insert(events), event | {"hash": self.hash})
            self.connection.execute(update(head), {"number": self.number, "hash": self.hash})
        return bool(self._writes)


def event_hash(previous: str, event: Row) -> str:
    fields = [
        previous,
        *(event[name] for name in ("number", "at", "actor", "action", "subject", "writes")),
    ]
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()
