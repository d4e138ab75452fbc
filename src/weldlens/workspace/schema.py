"""The tables. Changing one needs a migration in `migrations/versions`."""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, MetaData, Table, Text

REVISION = "1"
metadata = MetaData()
_Json = JSON(none_as_null=True)


def _table(title: str, /, **columns: Any) -> Table:
    return Table(
        title,
        metadata,
        Column("id", Text, primary_key=True),
        *(Column(*k) for k in columns.items()),
    )


events = Table(
    "events",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    *(
        Column(name, Text, nullable=False)
        for name in ("at", "actor", "action", "subject", "writes", "hash")
    ),
)
head = _table("head", number=Integer, hash=Text)
"""One row. Updating it takes the lock that puts all changes in one order."""
credentials = _table("credentials", password=Text)
sessions = _table("sessions", account=Text, csrf=Text, expires=Double)

accounts = _table("accounts", name=Text, role=Text, level=Text, active=Boolean)
documents = _table("documents", kind=Text, name=Text, content=_Json)
"""Procedures and rule sets, by the hash of their content."""
models = _table(
    "models",
    name=Text,
    kind=Text,
    modality=Text,
    classes=_Json,
    in_use=Boolean,
    state=Text,
    decision=_Json,
    qualification=_Json,
    comparison=_Json,
    created=Integer,
)
welds = _table(
    "welds",
    job=Text,
    name=Text,
    welder=Text,
    procedure=Text,
    length_mm=Double,
    replaces=Text,
    specimen=Boolean,
    version=Integer,
    created=Integer,
    status=Text,
    open=Boolean,
    severity=Double,
    summary=_Json,
    flag=Text,
    disposition=Text,
    signature=_Json,
)
shots = _table(
    "shots",
    weld=Text,
    name=Text,
    file=Text,
    settings=_Json,
    state=Text,
    error=Text,
    model=Text,
    scans=_Json,
    summary=_Json,
    place=_Json,
    iqi_wire=Text,
    replaces=Text,
    withdrawn=Boolean,
    truth=_Json,
    created=Integer,
)
marks = _table(
    "marks",
    shot=Text,
    scan=Integer,
    number=Integer,
    state=Text,
    name=Text,
    box=_Json,
    tips=_Json,
    comment=Text,
    called=_Json,
    measured=_Json,
)
"""`called` is the model's record, and None for a drawn mark; `measured` replaces it once edited."""
audits = _table(
    "audits",
    kind=Text,
    title=Text,
    model=Text,
    seed=Integer,
    experts=_Json,
    explainers=_Json,
    cases=_Json,
    closed=Boolean,
    created=Integer,
)
answers = _table("answers", audit=Text, case=Integer, account=Text, level=Text, answer=_Json)

LEDGERED = {k.name: k for k in (accounts, documents, models, welds, shots, marks, audits, answers)}
"""Replaying the events gives exactly these."""

Index("events_by_subject", events.c.subject)
Index("welds_by_name", welds.c.job, welds.c.name)
Index(
    "welds_by_severity",
    welds.c.specimen,
    welds.c.open,
    welds.c.severity,
    welds.c.job,
    welds.c.name,
    welds.c.id,
)
Index("welds_by_replaced", welds.c.replaces)
Index("shots_by_weld", shots.c.weld)
Index("shots_by_state", shots.c.state)
Index("marks_by_shot", marks.c.shot)
Index("answers_by_audit", answers.c.audit)
