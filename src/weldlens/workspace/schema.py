"""The tables. `rows.py` describes their columns. Changing one needs a migration."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)
from sqlalchemy.types import TypeEngine

REVISION = "2"
metadata = MetaData(naming_convention={"fk": "%(table_name)s_%(column_0_name)s"})
_JSON = JSON(none_as_null=True)


def _table(title: str, /, **columns: type[TypeEngine] | TypeEngine | ForeignKey) -> Table:
    own: list[Column] = [
        Column(name, Text, kind) if isinstance(kind, ForeignKey) else Column(name, kind)
        for name, kind in columns.items()
    ]
    return Table(title, metadata, Column("id", Text, primary_key=True), *own)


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
accounts = _table("accounts", name=Text, role=Text, level=Text, active=Boolean)
credentials = Table(
    "credentials",
    metadata,
    Column("id", Text, ForeignKey("accounts.id"), primary_key=True),
    Column("password", Text),
)
sessions = _table("sessions", account=ForeignKey("accounts.id"), csrf=Text, expires=Double)
jobs = _table(
    "jobs",
    account=ForeignKey("accounts.id"),
    modality=Text,
    minutes=Double,
    asked=Double,
    heard=Double,
    state=Text,
    message=Text,
    starts=Integer,
)

documents = _table("documents", kind=Text, name=Text, content=_JSON)
models = _table(
    "models",
    name=Text,
    kind=Text,
    modality=Text,
    classes=_JSON,
    in_use=Boolean,
    state=Text,
    decision=_JSON,
    qualification=_JSON,
    comparison=_JSON,
    created=Integer,
)
welds = _table(
    "welds",
    job=Text,
    name=Text,
    welder=Text,
    procedure=Text,
    length_mm=Double,
    replaces=ForeignKey("welds.id"),
    specimen=Boolean,
    version=Integer,
    created=Integer,
    status=Text,
    open=Boolean,
    severity=Double,
    summary=_JSON,
    flag=Text,
    disposition=Text,
    signature=_JSON,
)
shots = _table(
    "shots",
    weld=ForeignKey("welds.id"),
    name=Text,
    file=Text,
    settings=_JSON,
    state=Text,
    error=Text,
    model=ForeignKey("models.id"),
    scans=_JSON,
    summary=_JSON,
    place=_JSON,
    iqi_wire=Text,
    replaces=ForeignKey("shots.id"),
    withdrawn=Boolean,
    truth=_JSON,
    created=Integer,
)
marks = _table(
    "marks",
    shot=ForeignKey("shots.id"),
    scan=Integer,
    number=Integer,
    state=Text,
    name=Text,
    box=_JSON,
    tips=_JSON,
    comment=Text,
    called=_JSON,
    measured=_JSON,
)
audits = _table(
    "audits",
    kind=Text,
    title=Text,
    model=ForeignKey("models.id"),
    seed=Integer,
    experts=_JSON,
    explainers=_JSON,
    cases=_JSON,
    closed=Boolean,
    created=Integer,
)
answers = _table(
    "answers",
    audit=ForeignKey("audits.id"),
    case=Integer,
    account=ForeignKey("accounts.id"),
    level=Text,
    answer=_JSON,
)

LEDGERED = (accounts, documents, models, welds, shots, marks, audits, answers)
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
