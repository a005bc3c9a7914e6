"""Index lab readings."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_index(
        "lab_readings",
        "readings",
        ["source", "unit_id", "sampled_at"],
        unique=False,
        sqlite_where=sa.text("source = 'lab'"),
        postgresql_where=sa.text("source = 'lab'"),
    )
