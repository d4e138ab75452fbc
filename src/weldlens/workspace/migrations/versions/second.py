"""Foreign keys, and the table of jobs. No row changes, so the chain of events still holds."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

_REFERENCES = {
    "credentials": {"id": "accounts"},
    "sessions": {"account": "accounts"},
    "welds": {"replaces": "welds"},
    "shots": {"weld": "welds", "model": "models", "replaces": "shots"},
    "marks": {"shot": "shots"},
    "audits": {"model": "models"},
    "answers": {"audit": "audits", "account": "accounts"},
}


def upgrade() -> None:
    for table, references in _REFERENCES.items():
        with op.batch_alter_table(table) as batch:
            for column, target in references.items():
                # Existing rows are not checked: a workspace that was tampered with must still
                # open, so that `verify` can say what was done to it.
                batch.create_foreign_key(
                    f"{table}_{column}", target, [column], ["id"], postgresql_not_valid=True
                )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("account", sa.Text, sa.ForeignKey("accounts.id", name="jobs_account")),
        sa.Column("modality", sa.Text),
        sa.Column("minutes", sa.Double),
        sa.Column("asked", sa.Double),
        sa.Column("heard", sa.Double),
        sa.Column("state", sa.Text),
        sa.Column("message", sa.Text),
        sa.Column("starts", sa.Integer),
    )
