"""Find any event, record, file or model that is not as the chain says it was left."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import select

from weldlens.core.errors import WeldlensError
from weldlens.core.files import file_hash
from weldlens.core.progress import Progress
from weldlens.detect.bundle import model_hash
from weldlens.workspace.ledger import Reader, Row, event_hash
from weldlens.workspace.schema import LEDGERED, events, models, shots
from weldlens.workspace.store import HEAD_FILE, Workspace

Problem = tuple[str, str]
"""What is at fault, and how."""
_SHORTEST_HEAD = 16


def problems(workspace: Workspace, head: str | None, progress: Progress) -> Iterator[Problem]:
    """`head` is one that a report printed: the chain must still hold it."""
    if head is not None and len(head := head.strip().lower()) < _SHORTEST_HEAD:
        raise WeldlensError(
            f"--head needs at least the first {_SHORTEST_HEAD} characters of the hash."
        )
    witness = workspace.root / HEAD_FILE
    heads = {
        "--head": head,
        HEAD_FILE: witness.read_text(errors="replace").strip() if witness.exists() else None,
    }
    with workspace.read() as reader:
        try:
            yield from _records(reader, {source: k for source, k in heads.items() if k}, progress)
        except ValueError as error:
            yield "database", f"A record cannot be read ({error})."
            return
        files = reader.rows(select(shots.c.file, shots.c.name).distinct())
        trained = [k["id"] for k in reader.where(models) if k["kind"] != "threshold"]
    for done, row in enumerate(files):
        progress("Checking files", done, len(files))
        path = workspace.file(row["file"])
        if not path.is_file() or file_hash(path) != row["file"][:64]:
            yield (
                str(path),
                f"The stored copy of {row['name']} is {'altered' if path.exists() else 'missing'}.",
            )
    for key in trained:
        if model_hash(workspace.model(key)) != key:
            yield str(workspace.model(key)), f"The model {key[:12]} is altered or missing."


def _records(reader: Reader, heads: dict[str, str], progress: Progress) -> Iterator[Problem]:
    expected: dict[str, dict[str, Row]] = defaultdict(lambda: defaultdict(dict))
    last, number, previous = reader.head(), 0, ""
    for event in reader.stream(select(events).order_by(events.c.number)):
        progress("Checking events", number, max(last["number"], number + 1))
        if event["number"] != number + 1:
            yield "events", f"Events {number + 1} to {event['number'] - 1} are missing."
        elif event_hash(previous, event) != event["hash"]:
            yield (
                "events",
                f"Event {event['number']} ({event['action']}, by {event['actor']}) was altered.",
            )
        number, previous = event["number"], event["hash"]
        heads = {source: k for source, k in heads.items() if not previous.startswith(k)}
        for table, key, values in json.loads(event["writes"]):
            expected[table][key] |= {name: _digest(value) for name, value in values.items()}
    if (number, previous) != (last["number"], last["hash"]):
        yield "events", f"The chain ends at event {number}, but its head is event {last['number']}."
    for source, missing in heads.items():
        yield (
            "events",
            f"The chain does not hold {missing[:16]} ({source}): it was cut short or rewritten.",
        )
    for name, table in LEDGERED.items():
        for row in reader.stream(select(table)):
            written = expected[name].pop(key := row.pop("id"), None)
            if written is None:
                yield name, f"The record {key} of {name} was added outside the chain."
            elif changed := [k for k, value in row.items() if _digest(value) != written.get(k)]:
                yield name, f"The record {key} of {name} was altered: {', '.join(changed)}."
        yield from ((name, f"The record {key} of {name} was deleted.") for key in expected[name])


def _digest(value: Any) -> Any:
    """Large values are kept as hashes, so that a large workspace fits in memory."""
    return (
        hashlib.sha256(json.dumps(value).encode()).digest()
        if isinstance(value, list | dict)
        else value
    )
