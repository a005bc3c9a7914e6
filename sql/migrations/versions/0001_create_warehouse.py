"""Create the warehouse."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import sqlite

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "baseline_starts",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column(
            "source", sa.Text(), autoincrement=False, nullable=False, comment="The series that restarts: monitor or lab"
        ),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The first day of the new baseline"),
        sa.Column(
            "cause",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="degassing, oil change or recalibration if logged, else detected degassing",
        ),
        sa.Column(
            "known_on",
            sa.Date(),
            autoincrement=False,
            nullable=False,
            comment="The day on which it could first be known",
        ),
        sa.Column("reason", sa.Text(), autoincrement=False, nullable=False, comment="The evidence, in plain words"),
        sa.PrimaryKeyConstraint("unit_id", "source", "day", "cause"),
        comment="Days on which a unit starts afresh: no rate, fill or forecast reaches across one",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "changes",
        sa.Column(
            "change_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=True,
            nullable=False,
            comment="Rises in the order of commit",
        ),
        sa.Column(
            "kind",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="The kind of input: readings, events, units, cases or meters",
        ),
        sa.Column(
            "unit_id",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The unit touched, for readings and events",
        ),
        sa.Column(
            "first_day",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The first day touched; empty for undated input",
        ),
        sa.PrimaryKeyConstraint("change_id"),
        comment="What each import, correction or undo touched, so that runs can redo it",
        info={"published": False},
        sqlite_autoincrement=True,
        sqlite_with_rowid=True,
    )
    op.create_index("changes_by_kind_change_id", "changes", ["kind", "change_id"], unique=False)
    op.create_table(
        "cleaned_days",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column("source", sa.Text(), autoincrement=False, nullable=False, comment="monitor or lab"),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The day sampled"),
        sa.Column(
            "known_on", sa.Date(), autoincrement=False, nullable=False, comment="The day from which this version holds"
        ),
        sa.Column(
            "superseded_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The day from which a later version holds; empty for the current one",
        ),
        sa.Column("received", sa.Integer(), autoincrement=False, nullable=False, comment="Readings received"),
        sa.Column(
            "trusted",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="Readings with at least one trusted value",
        ),
        sa.Column("h2_ppm", sa.Double(), autoincrement=False, nullable=True, comment="The day's median hydrogen [ppm]"),
        sa.Column("ch4_ppm", sa.Double(), autoincrement=False, nullable=True, comment="The day's median methane [ppm]"),
        sa.Column("c2h6_ppm", sa.Double(), autoincrement=False, nullable=True, comment="The day's median ethane [ppm]"),
        sa.Column(
            "c2h4_ppm", sa.Double(), autoincrement=False, nullable=True, comment="The day's median ethylene [ppm]"
        ),
        sa.Column(
            "c2h2_ppm", sa.Double(), autoincrement=False, nullable=True, comment="The day's median acetylene [ppm]"
        ),
        sa.Column(
            "co_ppm", sa.Double(), autoincrement=False, nullable=True, comment="The day's median carbon monoxide [ppm]"
        ),
        sa.Column(
            "co2_ppm", sa.Double(), autoincrement=False, nullable=True, comment="The day's median carbon dioxide [ppm]"
        ),
        sa.Column("o2_ppm", sa.Double(), autoincrement=False, nullable=True, comment="The day's median oxygen [ppm]"),
        sa.Column("n2_ppm", sa.Double(), autoincrement=False, nullable=True, comment="The day's median nitrogen [ppm]"),
        sa.Column(
            "h2o_ppm", sa.Double(), autoincrement=False, nullable=True, comment="The day's median moisture [ppm]"
        ),
        sa.Column(
            "last_h2_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The day's last trusted hydrogen [ppm]",
        ),
        sa.Column(
            "last_ch4_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The day's last trusted methane [ppm]",
        ),
        sa.Column(
            "last_c2h6_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The day's last trusted ethane [ppm]",
        ),
        sa.Column(
            "last_c2h4_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The day's last trusted ethylene [ppm]",
        ),
        sa.Column(
            "last_c2h2_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The day's last trusted acetylene [ppm]",
        ),
        sa.Column(
            "last_co_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The day's last trusted carbon monoxide [ppm]",
        ),
        sa.Column(
            "last_co2_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="The day's last trusted carbon dioxide [ppm]",
        ),
        sa.PrimaryKeyConstraint("unit_id", "source", "day", "known_on"),
        comment="Daily values from trusted readings. A day gets a new version when later readings show that it held a spike",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "device_states",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The day of the poll"),
        sa.Column("device", sa.Text(), autoincrement=False, nullable=False, comment="The device's name"),
        sa.Column(
            "problem",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="Why the poll failed; empty if it succeeded",
        ),
        sa.PrimaryKeyConstraint("unit_id", "day", "device"),
        comment="How each day's last poll of each device went",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "events",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="When it was done"),
        sa.Column(
            "event", sa.Text(), autoincrement=False, nullable=False, comment="degassing, oil change or recalibration"
        ),
        sa.Column("comment", sa.Text(), autoincrement=False, nullable=True, comment="Free text"),
        sa.PrimaryKeyConstraint("unit_id", "day", "event"),
        comment="Logged maintenance",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "fault_cases",
        sa.Column("h2_ppm", sa.Double(), autoincrement=False, nullable=True, comment="Dissolved hydrogen [ppm]"),
        sa.Column("ch4_ppm", sa.Double(), autoincrement=False, nullable=True, comment="Dissolved methane [ppm]"),
        sa.Column("c2h6_ppm", sa.Double(), autoincrement=False, nullable=True, comment="Dissolved ethane [ppm]"),
        sa.Column("c2h4_ppm", sa.Double(), autoincrement=False, nullable=True, comment="Dissolved ethylene [ppm]"),
        sa.Column("c2h2_ppm", sa.Double(), autoincrement=False, nullable=True, comment="Dissolved acetylene [ppm]"),
        sa.Column("fault", sa.Text(), autoincrement=False, nullable=False, comment="The label"),
        comment="Labelled cases",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=True,
    )
    op.create_table(
        "imputed_values",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The day filled"),
        sa.Column("gas", sa.Text(), autoincrement=False, nullable=False, comment="The gas"),
        sa.Column("ppm", sa.Double(), autoincrement=False, nullable=False, comment="The estimate [ppm]"),
        sa.Column(
            "p10_ppm", sa.Double(), autoincrement=False, nullable=False, comment="The lower end of its 80% band [ppm]"
        ),
        sa.Column(
            "p90_ppm", sa.Double(), autoincrement=False, nullable=False, comment="The upper end of its 80% band [ppm]"
        ),
        sa.Column(
            "settled_on",
            sa.Date(),
            autoincrement=False,
            nullable=False,
            comment="The day from which the estimate is final and forecasts may use it",
        ),
        sa.PrimaryKeyConstraint("unit_id", "day", "gas"),
        comment="Estimates for days without a trusted monitor value. They never raise or clear a status",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "model_files",
        sa.Column(
            "file_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=True,
            nullable=False,
            comment="Row number",
        ),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False, comment="The model"),
        sa.Column("version", sa.Text(), autoincrement=False, nullable=False, comment="Its version"),
        sa.Column(
            "change_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="The newest change that its training data held",
        ),
        sa.Column("sha256", sa.Text(), autoincrement=False, nullable=False, comment="The content's checksum"),
        sa.Column("content", sa.LargeBinary(), autoincrement=False, nullable=False, comment="The file"),
        sa.PrimaryKeyConstraint("file_id"),
        comment="The stored models, in formats that execute nothing on load",
        info={"published": False},
        sqlite_autoincrement=True,
        sqlite_with_rowid=True,
    )
    op.create_index("model_files_by_name_version", "model_files", ["name", "version"], unique=False)
    op.create_table(
        "models",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False, comment="The model"),
        sa.Column(
            "version",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="The cut-off and the start of a checksum of the settings and the stored file",
        ),
        sa.Column(
            "trained_through", sa.Date(), autoincrement=False, nullable=False, comment="The last day whose data it saw"
        ),
        sa.Column(
            "settings", sa.JSON(), autoincrement=False, nullable=False, comment="The settings it was trained with"
        ),
        sa.Column(
            "metrics",
            sa.JSON(),
            autoincrement=False,
            nullable=False,
            comment="How it scored on held-out data, and why it was chosen",
        ),
        sa.Column(
            "is_current",
            sa.Boolean(),
            autoincrement=False,
            nullable=False,
            comment="False once a retrained version for the same cut-off has replaced it",
        ),
        sa.Column(
            "trained_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(truncate_microseconds=True), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="When it was trained",
        ),
        sa.PrimaryKeyConstraint("name", "version"),
        comment="Each trained version of each model",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "quality_results",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The as-of day"),
        sa.Column("asset", sa.Text(), autoincrement=False, nullable=False, comment="The stage"),
        sa.Column(
            "expectation",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="What was expected, and of which table",
        ),
        sa.Column("passed", sa.Boolean(), autoincrement=False, nullable=False, comment="Whether every row met it"),
        sa.Column(
            "failing_rows",
            sa.Integer(),
            autoincrement=False,
            nullable=False,
            comment="Rows that did not; a row of earlier history counts on the run's first day",
        ),
        sa.PrimaryKeyConstraint("day", "asset", "expectation"),
        comment="The outcome of each Great Expectations check, per stage and day",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "quarantined_rows",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The as-of day"),
        sa.Column("asset", sa.Text(), autoincrement=False, nullable=False, comment="The stage"),
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=True, comment="The row's unit, if it has one"),
        sa.Column(
            "expectation", sa.Text(), autoincrement=False, nullable=False, comment="The expectation that it failed"
        ),
        sa.Column("content", sa.Text(), autoincrement=False, nullable=False, comment="The row, as JSON"),
        comment="Rows that a quality gate held back while the rest was published",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=True,
    )
    op.create_index("quarantined_rows_by_asset_day", "quarantined_rows", ["asset", "day"], unique=False)
    op.create_table(
        "reading_flags",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column(
            "sampled_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(truncate_microseconds=True), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="The reading's time stamp",
        ),
        sa.Column("source", sa.Text(), autoincrement=False, nullable=False, comment="monitor or lab"),
        sa.Column(
            "flag",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="sentinel, quality, clock, dead, stuck, jump or spike",
        ),
        sa.Column(
            "day",
            sa.Date(),
            autoincrement=False,
            nullable=False,
            comment="The reading's day; for a wrong clock, the day it was received",
        ),
        sa.Column("gases", sa.Text(), autoincrement=False, nullable=False, comment="The gases concerned, joined by |"),
        sa.Column(
            "is_excluded",
            sa.Boolean(),
            autoincrement=False,
            nullable=False,
            comment="Whether those values are kept out of the analysis",
        ),
        sa.Column(
            "known_on",
            sa.Date(),
            autoincrement=False,
            nullable=False,
            comment="The day on which the flag could first be set",
        ),
        sa.Column("reason", sa.Text(), autoincrement=False, nullable=False, comment="Why, in plain words"),
        sa.PrimaryKeyConstraint("unit_id", "sampled_at", "source", "flag"),
        comment="Readings that cleaning questions or keeps out of the analysis, and why",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_index("reading_flags_by_unit_id_day", "reading_flags", ["unit_id", "day"], unique=False)
    op.create_table(
        "readings",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column(
            "sampled_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(truncate_microseconds=True), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="When the oil was sampled, by the device's clock",
        ),
        sa.Column("source", sa.Text(), autoincrement=False, nullable=False, comment="monitor or lab"),
        sa.Column(
            "h2_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Dissolved hydrogen; empty if not measured, 0 or the stated limit if below it [ppm]",
        ),
        sa.Column(
            "ch4_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Dissolved methane; empty if not measured, 0 or the stated limit if below it [ppm]",
        ),
        sa.Column(
            "c2h6_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Dissolved ethane; empty if not measured, 0 or the stated limit if below it [ppm]",
        ),
        sa.Column(
            "c2h4_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Dissolved ethylene; empty if not measured, 0 or the stated limit if below it [ppm]",
        ),
        sa.Column(
            "c2h2_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Dissolved acetylene; empty if not measured, 0 or the stated limit if below it [ppm]",
        ),
        sa.Column(
            "co_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Dissolved carbon monoxide; empty if not measured, 0 or the stated limit if below it [ppm]",
        ),
        sa.Column(
            "co2_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Dissolved carbon dioxide; empty if not measured, 0 or the stated limit if below it [ppm]",
        ),
        sa.Column(
            "o2_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Dissolved oxygen; empty if not measured, 0 or the stated limit if below it [ppm]",
        ),
        sa.Column(
            "n2_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Dissolved nitrogen; empty if not measured, 0 or the stated limit if below it [ppm]",
        ),
        sa.Column(
            "h2o_ppm",
            sa.Double(),
            autoincrement=False,
            nullable=True,
            comment="Dissolved moisture; empty if not measured, 0 or the stated limit if below it [ppm]",
        ),
        sa.Column(
            "below_limit",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The gases reported as below the detection limit, joined by |",
        ),
        sa.Column(
            "quality",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="Why the device distrusts the reading; empty if it does not",
        ),
        sa.Column(
            "received_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(truncate_microseconds=True), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="When the platform received it",
        ),
        sa.PrimaryKeyConstraint("unit_id", "sampled_at", "source"),
        comment="Each current reading, as received",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "seen_units",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column("first_day", sa.Date(), autoincrement=False, nullable=False, comment="The day of its first reading"),
        sa.PrimaryKeyConstraint("unit_id"),
        comment="Each unit that has readings",
        info={"published": False},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "stage_days",
        sa.Column("asset", sa.Text(), autoincrement=False, nullable=False, comment="The stage"),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The as-of day"),
        sa.Column(
            "change_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="The newest change that the stage had seen",
        ),
        sa.Column(
            "is_stale",
            sa.Boolean(),
            autoincrement=False,
            nullable=False,
            comment="Whether late or corrected data has touched the day since",
        ),
        sa.PrimaryKeyConstraint("asset", "day"),
        comment="The days that each stage has published",
        info={"published": False},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "stage_runs",
        sa.Column("asset", sa.Text(), autoincrement=False, nullable=False, comment="The stage"),
        sa.Column(
            "graph", sa.Text(), autoincrement=False, nullable=False, comment="Its asset graph: transformers or meters"
        ),
        sa.Column("first_day", sa.Date(), autoincrement=False, nullable=False, comment="The first day attempted"),
        sa.Column("last_day", sa.Date(), autoincrement=False, nullable=False, comment="The last day attempted"),
        sa.Column(
            "started_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(truncate_microseconds=True), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="When the attempt began",
        ),
        sa.Column(
            "outcome",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="running (or killed while running), succeeded or failed",
        ),
        sa.Column("error", sa.Text(), autoincrement=False, nullable=True, comment="Why it failed"),
        sa.PrimaryKeyConstraint("asset"),
        comment="The latest attempt at each stage",
        info={"published": False},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "units",
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column("site", sa.Text(), autoincrement=False, nullable=True, comment="Where it stands"),
        sa.Column("kv", sa.Double(), autoincrement=False, nullable=True, comment="Rated voltage [kV]"),
        sa.Column(
            "commissioned_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="When it entered service; gives its age on any day",
        ),
        sa.Column("oil_mass_t", sa.Double(), autoincrement=False, nullable=True, comment="Oil mass [t]"),
        sa.Column("preservation", sa.Text(), autoincrement=False, nullable=True, comment="sealed or breathing"),
        sa.Column("fluid", sa.Text(), autoincrement=False, nullable=True, comment="mineral, ester or silicone"),
        sa.Column(
            "tap_changer", sa.Text(), autoincrement=False, nullable=True, comment="none, separate or communicating"
        ),
        sa.Column("criticality", sa.Integer(), autoincrement=False, nullable=True, comment="1 (least) to 5 (most)"),
        sa.PrimaryKeyConstraint("unit_id"),
        comment="The unit registry",
        info={"published": True},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "warehouse_state",
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False, comment="The fact's name"),
        sa.Column("value", sa.Text(), autoincrement=False, nullable=False, comment="Its value"),
        sa.PrimaryKeyConstraint("name"),
        comment="Single facts about this warehouse, such as its time zone",
        info={"published": False},
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
