"""Equipment, oil and corrections."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import sqlite

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "compartments",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column(
            "transformer",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="The part of its id before the first /",
        ),
        sa.Column(
            "kind", sa.Text(), autoincrement=False, nullable=False, comment="From the registry, else from its name"
        ),
        sa.Column(
            "fluid",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="From the registry or an export; mineral if neither says",
        ),
        sa.Column("site", sa.Text(), autoincrement=False, nullable=True, comment="Where it stands"),
        sa.Column(
            "retired_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The day since which it is out of service",
        ),
        sa.Column(
            "replaced_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The last day on which another transformer took its name",
        ),
        sa.PrimaryKeyConstraint("unit_id"),
        comment="Each unit as it is judged on the newest day run, retired ones included",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "corrections",
        sa.Column(
            "correction_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=True,
            nullable=False,
            comment="Rises with each correction",
        ),
        sa.Column(
            "action",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="rename or merge a unit; exclude, reassign or annotate a sample",
        ),
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=True, comment="The sample's day"),
        sa.Column(
            "sampled_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=True,
            comment="One result of that day; empty for all",
        ),
        sa.Column(
            "source", sa.Text(), autoincrement=False, nullable=True, comment="The sample's source: monitor or lab"
        ),
        sa.Column(
            "to_unit",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The new name, or the unit that the sample is from",
        ),
        sa.Column("author", sa.Text(), autoincrement=False, nullable=False, comment="Who says so"),
        sa.Column("reason", sa.Text(), autoincrement=False, nullable=False, comment="Why; for annotate, the remark"),
        sa.Column(
            "recorded_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="When it was recorded",
        ),
        sa.Column(
            "import_id",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="The number that `dga import --undo` takes",
        ),
        sa.Column(
            "undone_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=True,
            comment="When it was taken back",
        ),
        sa.PrimaryKeyConstraint("correction_id"),
        comment="What people have put right. Stages apply it as they read; the raw rows stay as they came",
        sqlite_autoincrement=True,
        sqlite_with_rowid=True,
    )
    op.create_table(
        "measurements",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column(
            "sampled_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="When the oil was sampled, by the device's clock",
        ),
        sa.Column("source", sa.Text(), autoincrement=False, nullable=False, comment="monitor or lab"),
        sa.Column("quantity", sa.Text(), autoincrement=False, nullable=False, comment="What was measured"),
        sa.Column(
            "value",
            sa.Double(),
            autoincrement=False,
            nullable=False,
            comment="In the quantity's unit; if below the detection limit, half that limit",
        ),
        sa.Column("import_id", sa.Integer(), autoincrement=False, nullable=False, comment="The import that brought it"),
        sa.Column(
            "row_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="Rises with each version stored",
        ),
        sa.Column(
            "inherited",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="A bit for each value that a correction left blank and took from before",
        ),
        sa.PrimaryKeyConstraint("unit_id", "sampled_at", "source", "quantity"),
        comment="Each current value that is no dissolved gas: oil tests, composite gas, load and oil temperature",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "oil_condition",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column(
            "property", sa.Text(), autoincrement=False, nullable=False, comment="breakdown, water, acidity and so on"
        ),
        sa.Column("sampled_on", sa.Date(), autoincrement=False, nullable=False, comment="The day sampled"),
        sa.Column(
            "quantity",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="The test; of several on that day, the one with the worst grade",
        ),
        sa.Column(
            "method", sa.Text(), autoincrement=False, nullable=True, comment="Its method and gap, or its temperature"
        ),
        sa.Column("value", sa.Double(), autoincrement=False, nullable=False, comment="The worst result of the day"),
        sa.Column(
            "unit", sa.Text(), autoincrement=False, nullable=False, comment="The unit of the value and the limits"
        ),
        sa.Column(
            "grade",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="good, fair or poor; empty where no limit applies",
        ),
        sa.Column(
            "good_limit", sa.Double(), autoincrement=False, nullable=True, comment="A result as good as this is good"
        ),
        sa.Column(
            "poor_limit", sa.Double(), autoincrement=False, nullable=True, comment="A result worse than this is poor"
        ),
        sa.Column("standard", sa.Text(), autoincrement=False, nullable=True, comment="Where the limits come from"),
        sa.Column(
            "oil_temperature_c",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The oil's temperature at sampling [°C]",
        ),
        sa.Column(
            "saturation_percent",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="For water, its share of saturation then [%]",
        ),
        sa.Column(
            "dp_low",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="For furfural, the paper's least degree of polymerisation",
        ),
        sa.Column("dp_high", sa.Integer(), autoincrement=False, nullable=True, comment="The most, by three models"),
        sa.Column(
            "note", sa.Text(), autoincrement=False, nullable=True, comment="What was assumed, or why there is no grade"
        ),
        sa.Column(
            "previous_value",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The same test's result before, since the last treatment",
        ),
        sa.Column(
            "change_per_year",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The slope through up to five such results",
        ),
        sa.Column("trend", sa.Text(), autoincrement=False, nullable=True, comment="worsening, steady or improving"),
        sa.Column("action", sa.Text(), autoincrement=False, nullable=False, comment="The recommended action"),
        sa.PrimaryKeyConstraint("unit_id", "property"),
        comment="The oil and paper of each unit in service, by the newest result for each property",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "oil_results",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The day sampled"),
        sa.Column("quantity", sa.Text(), autoincrement=False, nullable=False, comment="The test"),
        sa.Column(
            "property",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="What it shows: breakdown, water, acidity and so on",
        ),
        sa.Column(
            "method", sa.Text(), autoincrement=False, nullable=True, comment="Its method and gap, or its temperature"
        ),
        sa.Column("value", sa.Double(), autoincrement=False, nullable=False, comment="The worst result of the day"),
        sa.Column(
            "unit", sa.Text(), autoincrement=False, nullable=False, comment="The unit of the value and the limits"
        ),
        sa.Column(
            "grade",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="good, fair or poor; empty where no limit applies",
        ),
        sa.Column(
            "good_limit", sa.Double(), autoincrement=False, nullable=True, comment="A result as good as this is good"
        ),
        sa.Column(
            "poor_limit", sa.Double(), autoincrement=False, nullable=True, comment="A result worse than this is poor"
        ),
        sa.Column("standard", sa.Text(), autoincrement=False, nullable=True, comment="Where the limits come from"),
        sa.Column(
            "oil_temperature_c",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The oil's temperature at sampling [°C]",
        ),
        sa.Column(
            "saturation_percent",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="For water, its share of saturation then [%]",
        ),
        sa.Column(
            "dp_low",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="For furfural, the paper's least degree of polymerisation",
        ),
        sa.Column("dp_high", sa.Integer(), autoincrement=False, nullable=True, comment="The most, by three models"),
        sa.Column(
            "note", sa.Text(), autoincrement=False, nullable=True, comment="What was assumed, or why there is no grade"
        ),
        sa.PrimaryKeyConstraint("unit_id", "day", "quantity"),
        comment="Each lab test of oil or paper, with its grade",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "sample_details",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column(
            "sampled_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="When the oil was sampled, by the device's clock",
        ),
        sa.Column("source", sa.Text(), autoincrement=False, nullable=False, comment="monitor or lab"),
        sa.Column("lab", sa.Text(), autoincrement=False, nullable=True, comment="The lab's name"),
        sa.Column(
            "sample_number",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The lab's number for the sample or its report",
        ),
        sa.Column("comment", sa.Text(), autoincrement=False, nullable=True, comment="The lab's comment"),
        sa.Column("import_id", sa.Integer(), autoincrement=False, nullable=False, comment="The import that brought it"),
        sa.Column(
            "row_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="Rises with each version stored",
        ),
        sa.Column(
            "inherited",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="A bit for each value that a correction left blank and took from before",
        ),
        sa.PrimaryKeyConstraint("unit_id", "sampled_at", "source"),
        comment="What came with a reading in words",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "superseded_measurements",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column(
            "sampled_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="When the oil was sampled, by the device's clock",
        ),
        sa.Column("source", sa.Text(), autoincrement=False, nullable=False, comment="monitor or lab"),
        sa.Column("quantity", sa.Text(), autoincrement=False, nullable=False, comment="What was measured"),
        sa.Column(
            "value",
            sa.Double(),
            autoincrement=False,
            nullable=False,
            comment="In the quantity's unit; if below the detection limit, half that limit",
        ),
        sa.Column("import_id", sa.Integer(), autoincrement=False, nullable=False, comment="The import that brought it"),
        sa.Column(
            "row_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="Rises with each version stored",
        ),
        sa.Column(
            "inherited",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="A bit for each value that a correction left blank and took from before",
        ),
        sa.PrimaryKeyConstraint("unit_id", "sampled_at", "source", "quantity", "row_id"),
        comment="Earlier versions of rows of measurements, which a correction replaced",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "superseded_sample_details",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column(
            "sampled_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="When the oil was sampled, by the device's clock",
        ),
        sa.Column("source", sa.Text(), autoincrement=False, nullable=False, comment="monitor or lab"),
        sa.Column("lab", sa.Text(), autoincrement=False, nullable=True, comment="The lab's name"),
        sa.Column(
            "sample_number",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The lab's number for the sample or its report",
        ),
        sa.Column("comment", sa.Text(), autoincrement=False, nullable=True, comment="The lab's comment"),
        sa.Column("import_id", sa.Integer(), autoincrement=False, nullable=False, comment="The import that brought it"),
        sa.Column(
            "row_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="Rises with each version stored",
        ),
        sa.Column(
            "inherited",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="A bit for each value that a correction left blank and took from before",
        ),
        sa.PrimaryKeyConstraint("unit_id", "sampled_at", "source", "row_id"),
        comment="Earlier versions of rows of sample_details, which a correction replaced",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.add_column("events", sa.Column("author", sa.Text(), autoincrement=False, nullable=True, comment="Who says so"))
    op.add_column(
        "events",
        sa.Column(
            "finding",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The fault that an inspection or a repair found",
        ),
    )
    op.add_column(
        "method_verdicts",
        sa.Column("duval_triangle_2", sa.Text(), autoincrement=False, nullable=True, comment="Duval triangle 2"),
    )
    op.add_column(
        "method_verdicts",
        sa.Column("ethylene_ratio", sa.Text(), autoincrement=False, nullable=True, comment="C2H4/C2H2"),
    )
    op.add_column(
        "method_verdicts",
        sa.Column("duval_triangle_3", sa.Text(), autoincrement=False, nullable=True, comment="Duval triangle 3"),
    )
    op.add_column(
        "method_verdicts",
        sa.Column(
            "iec_simplified", sa.Text(), autoincrement=False, nullable=True, comment="IEC 60599 simplified ratios"
        ),
    )
    op.add_column(
        "method_verdicts",
        sa.Column(
            "thresholds", sa.Text(), autoincrement=False, nullable=True, comment="Thresholds of this kind or fluid"
        ),
    )
    op.add_column(
        "superseded_events", sa.Column("author", sa.Text(), autoincrement=False, nullable=True, comment="Who says so")
    )
    op.add_column(
        "superseded_events",
        sa.Column(
            "finding",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The fault that an inspection or a repair found",
        ),
    )
    op.add_column(
        "superseded_units",
        sa.Column(
            "kind",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The kind of compartment, where its name does not say",
        ),
    )
    op.add_column(
        "units",
        sa.Column(
            "kind",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The kind of compartment, where its name does not say",
        ),
    )
    if op.get_bind().dialect.supports_comments:
        op.alter_column(
            "alarm_updates",
            "cause",
            existing_type=sa.TEXT(),
            comment="A rule's alarm, composite gas, oil, oil paper, monitor and its state, or bad batch (of meters)",
            existing_nullable=False,
        )
        op.alter_column(
            "baseline_starts",
            "cause",
            existing_type=sa.TEXT(),
            comment="The logged event, else detected degassing",
            existing_nullable=False,
        )
        op.alter_column(
            "events",
            "event",
            existing_type=sa.TEXT(),
            comment="What was done, such as degassing, repair, inspection or retired",
            existing_nullable=False,
        )
        op.alter_column(
            "imports",
            "kind",
            existing_type=sa.TEXT(),
            comment="readings, cases, units, events, corrections or meters",
            existing_nullable=False,
        )
        op.alter_column(
            "superseded_events",
            "event",
            existing_type=sa.TEXT(),
            comment="What was done, such as degassing, repair, inspection or retired",
            existing_nullable=False,
        )
        op.alter_column(
            "superseded_units",
            "fluid",
            existing_type=sa.TEXT(),
            comment="mineral, silicone, or one of the esters",
            existing_nullable=True,
        )
        op.alter_column(
            "superseded_units",
            "tap_changer",
            existing_type=sa.TEXT(),
            comment="none, separate, vacuum or communicating",
            existing_nullable=True,
        )
        op.alter_column(
            "units",
            "fluid",
            existing_type=sa.TEXT(),
            comment="mineral, silicone, or one of the esters",
            existing_nullable=True,
        )
        op.alter_column(
            "units",
            "tap_changer",
            existing_type=sa.TEXT(),
            comment="none, separate, vacuum or communicating",
            existing_nullable=True,
        )
