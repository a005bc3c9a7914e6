"""Store forecasts compactly."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "stored_forecasts",
        sa.Column(
            "issued_on", sa.Date(), autoincrement=False, nullable=False, comment="The last day whose readings it used"
        ),
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column("gas", sa.Text(), autoincrement=False, nullable=False, comment="One of the seven gases, or thc"),
        sa.Column(
            "horizon_days", sa.Integer(), autoincrement=False, nullable=False, comment="How far ahead it looks [days]"
        ),
        sa.Column("p10_ppb", sa.Integer(), autoincrement=False, nullable=False, comment="p10_ppm in thousandths [ppb]"),
        sa.Column("p50_ppb", sa.Integer(), autoincrement=False, nullable=False, comment="p50_ppm in thousandths [ppb]"),
        sa.Column("p90_ppb", sa.Integer(), autoincrement=False, nullable=False, comment="p90_ppm in thousandths [ppb]"),
        sa.Column(
            "last_ppb", sa.Integer(), autoincrement=False, nullable=False, comment="last_ppm in thousandths [ppb]"
        ),
        sa.Column("model", sa.Text(), autoincrement=False, nullable=True, comment="Empty for fleet_blend"),
        sa.Column(
            "is_gassing",
            sa.Boolean(),
            autoincrement=False,
            nullable=True,
            comment="Whether a fault was seen making this gas; empty before that was told",
        ),
        sa.PrimaryKeyConstraint("issued_on", "unit_id", "gas", "horizon_days"),
        comment="The rows of forecasts in half the space, since they are the most that a day adds",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    # Levels were always rounded to three places, so nothing is lost.
    op.execute(
        """
        INSERT INTO stored_forecasts
        SELECT issued_on, unit_id, gas, horizon_days,
            ROUND(p10_ppm * 1000), ROUND(p50_ppm * 1000), ROUND(p90_ppm * 1000), ROUND(last_ppm * 1000),
            NULLIF(model, 'fleet_blend'), is_gassing
        FROM forecasts
        """
    )
    op.drop_table("forecasts")
