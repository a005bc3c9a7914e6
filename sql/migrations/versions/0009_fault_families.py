"""Fault families."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column(
        "diagnoses",
        sa.Column(
            "family",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The fault's: partial discharge, discharge or thermal",
        ),
    )
    op.add_column(
        "diagnoses",
        sa.Column("family_probability", sa.Double(), autoincrement=False, nullable=True, comment="Of that family"),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "family",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The fault's: partial discharge, discharge or thermal",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column("family_probability", sa.Double(), autoincrement=False, nullable=True, comment="Of that family"),
    )
    if op.get_bind().dialect.supports_comments:
        op.alter_column(
            "diagnoses",
            "probability",
            existing_type=sa.DOUBLE_PRECISION(precision=53),
            comment="Of that fault; empty where no model names it",
            existing_nullable=True,
        )
        op.alter_column(
            "gassing_events",
            "probability",
            existing_type=sa.DOUBLE_PRECISION(precision=53),
            comment="Of that fault; empty where no model names it",
            existing_nullable=True,
        )
        op.alter_column(
            "rankings",
            "probability",
            existing_type=sa.DOUBLE_PRECISION(precision=53),
            comment="Of that fault; empty where no model names it",
            existing_nullable=True,
        )
