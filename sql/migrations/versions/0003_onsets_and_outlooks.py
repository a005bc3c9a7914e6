"""Onsets and outlooks."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.rename_table("fleet_ranking", "rankings")
    op.create_table(
        "outlooks",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The as-of day"),
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column(
            "limit_gas",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The gas forecast to reach a limit first",
        ),
        sa.Column("next_limit_ppm", sa.Double(), autoincrement=False, nullable=True, comment="That limit [ppm]"),
        sa.Column(
            "days_to_limit",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The days to that limit, by the median; 0 if over, empty if not in sight",
        ),
        sa.Column(
            "days_to_limit_earliest",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The start of their 80% range",
        ),
        sa.Column(
            "days_to_limit_latest",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The end of their 80% range; empty if not in sight",
        ),
        sa.Column(
            "upper_gas",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="Of the gases that can set act, the one to reach its upper limit first",
        ),
        sa.Column("upper_limit_ppm", sa.Double(), autoincrement=False, nullable=True, comment="That upper limit [ppm]"),
        sa.Column(
            "days_to_upper_limit",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The days to any of their upper limits, by the median; 0 if over, empty if not in sight",
        ),
        sa.Column(
            "days_to_upper_limit_earliest",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The start of their 80% range",
        ),
        sa.Column(
            "days_to_upper_limit_latest",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The end of their 80% range; empty if not in sight",
        ),
        sa.Column(
            "chance_in_7_days",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The chance of reaching one within 7 days",
        ),
        sa.Column(
            "chance_in_30_days",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The chance of reaching one within 30 days",
        ),
        sa.Column(
            "chance_in_90_days",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The chance of reaching one within 90 days",
        ),
        sa.PrimaryKeyConstraint("day", "unit_id"),
        comment="How long each monitored unit has, by its forecast's paths",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.add_column(
        "diagnoses",
        sa.Column(
            "onset_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The day on which a monitor's present rise most likely began",
        ),
    )
    op.add_column(
        "diagnoses",
        sa.Column(
            "onset_earliest", sa.Date(), autoincrement=False, nullable=True, comment="The start of that day's 80% range"
        ),
    )
    op.add_column(
        "diagnoses",
        sa.Column(
            "onset_latest", sa.Date(), autoincrement=False, nullable=True, comment="The end of that day's 80% range"
        ),
    )
    op.add_column(
        "diagnoses",
        sa.Column("onset_gas", sa.Text(), autoincrement=False, nullable=True, comment="The gas that leads that rise"),
    )
    op.add_column(
        "diagnoses",
        sa.Column(
            "rate_ppm_per_day",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Its mean rate since the onset [ppm/day]",
        ),
    )
    op.add_column(
        "diagnoses",
        sa.Column(
            "rate_error_ppm_per_day",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Half of that rate's 95% range [ppm/day]",
        ),
    )
    op.add_column(
        "forecasts",
        sa.Column(
            "is_gassing",
            sa.Boolean(),
            autoincrement=False,
            nullable=True,
            comment="Whether a fault was seen making this gas; empty before that was told",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "onset_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The day on which a monitor's present rise most likely began",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "onset_earliest", sa.Date(), autoincrement=False, nullable=True, comment="The start of that day's 80% range"
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "onset_latest", sa.Date(), autoincrement=False, nullable=True, comment="The end of that day's 80% range"
        ),
    )
    op.add_column(
        "rankings",
        sa.Column("onset_gas", sa.Text(), autoincrement=False, nullable=True, comment="The gas that leads that rise"),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "rate_ppm_per_day",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Its mean rate since the onset [ppm/day]",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "rate_error_ppm_per_day",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Half of that rate's 95% range [ppm/day]",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "upper_gas",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="Of the gases that can set act, the one to reach its upper limit first",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column("upper_limit_ppm", sa.Double(), autoincrement=False, nullable=True, comment="That upper limit [ppm]"),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "days_to_upper_limit",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The days to any of their upper limits, by the median; 0 if over, empty if not in sight",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "days_to_upper_limit_earliest",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The start of their 80% range",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "days_to_upper_limit_latest",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The end of their 80% range; empty if not in sight",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "chance_in_7_days",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The chance of reaching one within 7 days",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "chance_in_30_days",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The chance of reaching one within 30 days",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "chance_in_90_days",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The chance of reaching one within 90 days",
        ),
    )
    op.add_column(
        "rankings",
        sa.Column(
            "outlook_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The day whose forecast gives the outlook; empty if none does",
        ),
    )
    if op.get_bind().dialect.supports_comments:
        op.alter_column(
            "forecasts",
            "model",
            existing_type=sa.TEXT(),
            comment="fleet_blend, fault_paths, or the single forecaster behind it",
            existing_nullable=False,
        )
        op.alter_column(
            "rankings",
            "days_to_limit",
            existing_type=sa.INTEGER(),
            comment="The days to that limit, by the median; 0 if over, empty if not in sight",
            existing_nullable=True,
        )
        op.alter_column(
            "rankings",
            "days_to_limit_earliest",
            existing_type=sa.INTEGER(),
            comment="The start of their 80% range",
            existing_nullable=True,
        )
        op.alter_column(
            "rankings",
            "days_to_limit_latest",
            existing_type=sa.INTEGER(),
            comment="The end of their 80% range; empty if not in sight",
            existing_nullable=True,
        )
        op.create_table_comment(
            "rankings", "Each day's order of attention, with as much of the outlook as needs no forecast", schema=None
        )
