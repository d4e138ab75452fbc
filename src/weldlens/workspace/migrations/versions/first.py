"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_TYPES: dict[str, Any] = {
    "": sa.Text(),
    "int": sa.Integer(),
    "real": sa.Double(),
    "bool": sa.Boolean(),
    "json": sa.JSON(),
}
_TABLES = {
    "head": "number:int hash",
    "credentials": "password",
    "sessions": "account csrf expires:real",
    "accounts": "name role level active:bool",
    "documents": "kind name content:json",
    "models": "name kind modality classes:json in_use:bool state decision:json "
    "qualification:json comparison:json created:int",
    "welds": "job name welder procedure length_mm:real replaces specimen:bool version:int created:int "
    "status open:bool severity:real summary:json flag disposition signature:json",
    "shots": "weld name file settings:json state error model scans:json summary:json place:json "
    "iqi_wire replaces withdrawn:bool truth:json created:int",
    "marks": "shot scan:int number:int state name box:json tips:json comment called:json measured:json",
    "audits": "kind title model seed:int experts:json explainers:json cases:json closed:bool created:int",
    "answers": "audit case:int account level answer:json",
}
_INDEXES = {
    "events_by_subject": "subject",
    "welds_by_name": "job name",
    "welds_by_severity": "specimen open severity job name id",
    "welds_by_replaced": "replaces",
    "shots_by_weld": "weld",
    "shots_by_state": "state",
    "marks_by_shot": "shot",
    "answers_by_audit": "audit",
}


def upgrade() -> None:
    texts = ("at", "actor", "action", "subject", "writes", "hash")
    number = sa.Column("number", sa.Integer, primary_key=True, autoincrement=False)
    op.create_table("events", number, *(sa.Column(name, sa.Text, nullable=False) for name in texts))
    for table, columns in _TABLES.items():
        parts = (column.partition(":") for column in columns.split())
        own: list[sa.Column[Any]] = [sa.Column(name, _TYPES[kind]) for name, _, kind in parts]
        op.create_table(table, sa.Column("id", sa.Text, primary_key=True), *own)
    for name, columns in _INDEXES.items():
        op.create_index(name, name.partition("_")[0], columns.split())
    op.execute("INSERT INTO head (id, number, hash) VALUES ('head', 0, '')")
