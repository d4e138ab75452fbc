"""Find any event, record, file or model that is not as the chain says it was left."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Executable, select

from weldlens.core.errors import WeldlensError
from weldlens.core.files import file_hash
from weldlens.core.progress import Progress
from weldlens.detect.built_in import THRESHOLD
from weldlens.detect.bundle import model_hash
from weldlens.workspace.ledger import Event, Reader
from weldlens.workspace.schema import LEDGERED, events, models, shots
from weldlens.workspace.store import HEAD_FILE, Workspace

Problem = tuple[str, str]
"""What is at fault, and how."""
_Replayed = dict[str, dict[str, dict[str, Any]]]
"""By table, key and column: the value that the events wrote last, or its hash."""
_SHORTEST_HEAD = 16


def problems(workspace: Workspace, head: str | None, progress: Progress) -> Iterator[Problem]:
    """`head` is one that a report printed: the chain must still hold it."""
    if head is not None and len(head := head.strip().lower()) < _SHORTEST_HEAD:
        raise WeldlensError(
            f"--head needs at least the first {_SHORTEST_HEAD} characters of the hash."
        )
    witness = workspace.root / HEAD_FILE
    heads = {"--head": head} if head else {}
    if witness.exists():
        heads[HEAD_FILE] = witness.read_text(errors="replace").strip()
    with workspace.read() as reader:
        try:
            yield from _records(reader, heads, progress)
        except ValueError as error:
            yield "database", f"A record cannot be read ({error})."
            return
        files = reader.connection.execute(select(shots.c.file, shots.c.name).distinct()).all()
        trained = reader.connection.scalars(
            select(models.c.id).where(models.c.kind != THRESHOLD)
        ).all()
    for done, (stored, name) in enumerate(files):
        progress("Checking files", done, len(files))
        path = workspace.file(stored)
        if not path.is_file():
            yield str(path), f"The stored copy of {name} is missing."
        elif file_hash(path) != stored[:64]:
            yield str(path), f"The stored copy of {name} is altered."
    for key in trained:
        if model_hash(workspace.model(key)) != key:
            yield str(workspace.model(key)), f"The model {key[:12]} is altered or missing."


def _stream(reader: Reader, query: Executable) -> Iterator[dict[str, Any]]:
    """Rows exactly as they are stored, since an altered one may fit no type."""
    return map(dict, reader.connection.execute(query.execution_options(yield_per=500)).mappings())


def _records(reader: Reader, heads: dict[str, str], progress: Progress) -> Iterator[Problem]:
    """`heads` are hashes that the chain must hold, by where each came from."""
    expected: _Replayed = defaultdict(lambda: defaultdict(dict))
    last, number, previous = reader.head(), 0, ""
    for row in _stream(reader, select(events).order_by(events.c.number)):
        progress("Checking events", number, max(last.number, number + 1))
        stored_hash = row.pop("hash")
        event = Event(**row)
        if event.number != number + 1:
            yield "events", f"Events {number + 1} to {event.number - 1} are missing."
        elif event.hash_after(previous) != stored_hash:
            yield "events", f"Event {event.number} ({event.action}, by {event.actor}) was altered."
        number, previous = event.number, stored_hash
        heads = {source: head for source, head in heads.items() if not previous.startswith(head)}
        for table, key, values in json.loads(event.writes):
            expected[table][key] |= {name: _digest(value) for name, value in values.items()}
    if (number, previous) != (last.number, last.hash):
        yield "events", f"The chain ends at event {number}, but its head is event {last.number}."
    for source, missing in heads.items():
        yield (
            "events",
            f"The chain does not hold {missing[:16]} ({source}): it was cut short or rewritten.",
        )
    yield from _differences(reader, expected)


def _differences(reader: Reader, expected: _Replayed) -> Iterator[Problem]:
    for table in LEDGERED:
        name = str(table.name)
        for row in _stream(reader, select(table)):
            key = row.pop("id")
            written = expected[name].pop(key, None)
            if written is None:
                yield name, f"The record {key} of {name} was added outside the chain."
                continue
            changed = [
                column for column, value in row.items() if _digest(value) != written.get(column)
            ]
            if changed:
                yield name, f"The record {key} of {name} was altered: {', '.join(changed)}."
        yield from ((name, f"The record {key} of {name} was deleted.") for key in expected[name])


def _digest(value: Any) -> Any:
    """Large values are kept as hashes, so that a large workspace fits in memory."""
    return (
        hashlib.sha256(json.dumps(value).encode()).digest()
        if isinstance(value, list | dict)
        else value
    )
