"""Meter lives and bad batches."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "meter_cohorts",
        sa.Column("manufacturer", sa.Text(), autoincrement=False, nullable=True, comment="Who made the meter"),
        sa.Column("batch", sa.Text(), autoincrement=False, nullable=True, comment="Its delivery batch"),
        sa.Column(
            "supply_office", sa.Text(), autoincrement=False, nullable=True, comment="The office in whose area it serves"
        ),
        sa.Column("started_on", sa.Date(), autoincrement=False, nullable=False, comment="The first day in service"),
        sa.Column("ended_on", sa.Date(), autoincrement=False, nullable=True, comment="When they were removed"),
        sa.Column("meters", sa.Integer(), autoincrement=False, nullable=False, comment="How many"),
        comment="The meters whose service has not ended in a failure, counted",
        sqlite_autoincrement=False,
        sqlite_with_rowid=True,
    )
    op.create_table(
        "meter_failed_lives",
        sa.Column("manufacturer", sa.Text(), autoincrement=False, nullable=True, comment="Who made the meter"),
        sa.Column("batch", sa.Text(), autoincrement=False, nullable=True, comment="Its delivery batch"),
        sa.Column(
            "supply_office", sa.Text(), autoincrement=False, nullable=True, comment="The office in whose area it serves"
        ),
        sa.Column("started_on", sa.Date(), autoincrement=False, nullable=False, comment="The first day in service"),
        sa.Column("ended_on", sa.Date(), autoincrement=False, nullable=False, comment="The day of the failure"),
        sa.Column(
            "reported_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="When it became known, by its record or its import; empty if neither says",
        ),
        sa.Column(
            "is_failure",
            sa.Boolean(),
            autoincrement=False,
            nullable=False,
            comment="False for a fault on the list in meters.excluded_faults, which only ends the service",
        ),
        sa.Column("fault_type", sa.Text(), autoincrement=False, nullable=True, comment="The fault, at the fine level"),
        comment="Each period in service that ended in a failure",
        sqlite_autoincrement=False,
        sqlite_with_rowid=True,
    )
    op.create_index("meter_failed_lives_by_batch_ended_on", "meter_failed_lives", ["batch", "ended_on"], unique=False)
    op.create_index("meter_failed_lives_by_ended_on", "meter_failed_lives", ["ended_on"], unique=False)
    op.create_table(
        "meter_failure_forecasts",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The as-of day"),
        sa.Column(
            "scope", sa.Text(), autoincrement=False, nullable=False, comment="fleet, batch, supply_office or fault_type"
        ),
        sa.Column(
            "name",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="Which one: all for the fleet, and unknown for records that name none",
        ),
        sa.Column("horizon_days", sa.Integer(), autoincrement=False, nullable=False, comment="90 or 365"),
        sa.Column("last_day", sa.Date(), autoincrement=False, nullable=False, comment="The horizon's last day"),
        sa.Column("in_service", sa.Integer(), autoincrement=False, nullable=False, comment="Meters in service"),
        sa.Column(
            "expected_failures",
            sa.Double(),
            autoincrement=False,
            nullable=False,
            comment="How many of them should fail by the last day",
        ),
        sa.Column(
            "p10_failures", sa.Integer(), autoincrement=False, nullable=False, comment="The low end of the 80% range"
        ),
        sa.Column(
            "p90_failures", sa.Integer(), autoincrement=False, nullable=False, comment="The high end of the 80% range"
        ),
        sa.Column(
            "reported_through",
            sa.Date(),
            autoincrement=False,
            nullable=False,
            comment="The as-of day, or the last day with reports if they seem to have stopped",
        ),
        sa.Column(
            "model", sa.Text(), autoincrement=False, nullable=False, comment="The version of meter_hazard in `models`"
        ),
        sa.PrimaryKeyConstraint("day", "scope", "name", "horizon_days"),
        comment="The failures expected among the meters in service, if none is removed first, natural disasters aside",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "meter_replacements",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The as-of day"),
        sa.Column("rank", sa.Integer(), autoincrement=False, nullable=False, comment="1 is the first to replace"),
        sa.Column("meter_id", sa.Text(), autoincrement=False, nullable=False, comment="The meter"),
        sa.Column("manufacturer", sa.Text(), autoincrement=False, nullable=True, comment="Who made the meter"),
        sa.Column("batch", sa.Text(), autoincrement=False, nullable=True, comment="Its delivery batch"),
        sa.Column(
            "supply_office", sa.Text(), autoincrement=False, nullable=True, comment="The office in whose area it serves"
        ),
        sa.Column("installed_on", sa.Date(), autoincrement=False, nullable=True, comment="When it was installed"),
        sa.Column(
            "chance_in_90_days",
            sa.Double(),
            autoincrement=False,
            nullable=False,
            comment="That it fails within 90 days",
        ),
        sa.Column(
            "chance_in_a_year",
            sa.Double(),
            autoincrement=False,
            nullable=False,
            comment="That it fails within 365 days",
        ),
        sa.PrimaryKeyConstraint("rank"),
        comment="The thousand meters likeliest to fail in the next 90 days, on the newest day run",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "meter_survival",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The as-of day"),
        sa.Column("batch", sa.Text(), autoincrement=False, nullable=False, comment="The delivery batch"),
        sa.Column("age_days", sa.Integer(), autoincrement=False, nullable=False, comment="Time in service [day]"),
        sa.Column(
            "surviving",
            sa.Double(),
            autoincrement=False,
            nullable=False,
            comment="The share that lasts so long, counting only ages that the records observed",
        ),
        sa.Column(
            "others_surviving",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The same at the other batches' rates; empty if there is no other",
        ),
        sa.PrimaryKeyConstraint("batch", "age_days"),
        comment="The survival curve of each batch in service, on the newest day run",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "meter_suspect_batches",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The as-of day"),
        sa.Column("batch", sa.Text(), autoincrement=False, nullable=False, comment="The delivery batch"),
        sa.Column(
            "window_days",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="How far back the test looked: 30, 90 or 365 [day]",
        ),
        sa.Column("failures", sa.Integer(), autoincrement=False, nullable=False, comment="Its failures in that time"),
        sa.Column(
            "expected",
            sa.Double(),
            autoincrement=False,
            nullable=False,
            comment="How many the other batches' rates give at the same ages",
        ),
        sa.Column(
            "fault_type",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The fault in excess; empty if no one fault is",
        ),
        sa.Column(
            "fault_failures", sa.Integer(), autoincrement=False, nullable=True, comment="The failures with that fault"
        ),
        sa.Column(
            "fault_expected",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="How many of those the other batches' rates give",
        ),
        sa.Column(
            "failures_in_year",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="Its failures in the last 365 days",
        ),
        sa.Column("in_service", sa.Integer(), autoincrement=False, nullable=False, comment="Its meters still at risk"),
        sa.Column(
            "p_value",
            sa.Double(),
            autoincrement=False,
            nullable=False,
            comment="The chance of so many in a sound batch, before allowing for the number of tests",
        ),
        sa.Column(
            "stands_out",
            sa.Boolean(),
            autoincrement=False,
            nullable=False,
            comment="Whether that is too small to be chance among so many tests",
        ),
        sa.PrimaryKeyConstraint("day", "batch"),
        comment="The strongest test of each batch that fails unusually often. Only one that stands out opens an alarm",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.add_column(
        "meter_expected_failures",
        sa.Column(
            "p10_failures", sa.Integer(), autoincrement=False, nullable=True, comment="The low end of the 80% range"
        ),
    )
    op.add_column(
        "meter_expected_failures",
        sa.Column(
            "p90_failures", sa.Integer(), autoincrement=False, nullable=True, comment="The high end of the 80% range"
        ),
    )
    op.add_column(
        "meter_records",
        sa.Column(
            "removed_on", sa.Date(), autoincrement=False, nullable=True, comment="When it was taken out of service"
        ),
    )
    op.add_column(
        "meter_records",
        sa.Column(
            "reported_on", sa.Date(), autoincrement=False, nullable=True, comment="When its failure was reported"
        ),
    )
    op.add_column(
        "meters",
        sa.Column(
            "removed_on", sa.Date(), autoincrement=False, nullable=True, comment="When it was taken out of service"
        ),
    )
    op.add_column(
        "meters",
        sa.Column(
            "reported_on", sa.Date(), autoincrement=False, nullable=True, comment="When its failure was reported"
        ),
    )
    if op.get_bind().dialect.supports_comments:
        op.alter_column(
            "alarm_updates",
            "cause",
            existing_type=sa.TEXT(),
            comment="acetylene, gassing, high gas, carbon oxides, monitor and its state, or bad batch (of meters)",
            existing_nullable=False,
        )
        op.alter_column(
            "meter_expected_failures",
            "in_service",
            existing_type=sa.INTEGER(),
            comment="Meters in service",
            existing_nullable=False,
        )
        op.alter_column(
            "meter_expected_failures",
            "relative_rate",
            existing_type=sa.DOUBLE_PRECISION(precision=53),
            comment="The batch's smoothed failure rate over the other batches' at the same ages",
            existing_nullable=False,
        )
        op.alter_column(
            "meter_failures",
            "installation",
            existing_type=sa.INTEGER(),
            comment="1, or higher for a meter installed again after a failure or removal",
            existing_nullable=False,
        )
        op.alter_column(
            "meters",
            "installation",
            existing_type=sa.INTEGER(),
            comment="1, or higher for a meter installed again after a failure or removal",
            existing_nullable=False,
        )
