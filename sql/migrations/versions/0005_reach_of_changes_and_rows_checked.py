"""Reach of changes and rows checked."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column(
        "changes",
        sa.Column(
            "source",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="For readings, monitor or lab. There is then a row for each year touched",
        ),
    )
    op.add_column(
        "quality_results",
        sa.Column(
            "checked_rows", sa.Integer(), autoincrement=False, nullable=True, comment="The rows in the newest check"
        ),
    )
    if op.get_bind().dialect.supports_comments:
        op.alter_column(
            "changes",
            "kind",
            existing_type=sa.TEXT(),
            comment="Input: readings, events, units, cases or meters. Or screening, verdicts, or a model's name",
            existing_nullable=False,
        )
        op.alter_column(
            "changes",
            "unit_id",
            existing_type=sa.TEXT(),
            comment="The unit touched; empty for all",
            existing_nullable=True,
        )
        op.create_table_comment(
            "quarantined_rows", "Rows that a quality gate held back while the rest was stored", schema=None
        )
        op.create_table_comment("stage_days", "The days that each stage has finished", schema=None)
        op.alter_column(
            "stage_runs",
            "outcome",
            existing_type=sa.TEXT(),
            comment="running (or killed while running), succeeded, failed or stopped",
            existing_nullable=False,
        )
