"""Named rules and lab histories."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "gassing_events",
        sa.Column("unit_id", sa.Text(), nullable=False, comment="The oil compartment"),
        sa.Column("started_on", sa.Date(), nullable=False, comment="The last sample before the rise"),
        sa.Column("ended_on", sa.Date(), nullable=False, comment="The last sample that showed more"),
        sa.Column(
            "is_ongoing",
            sa.Boolean(),
            nullable=False,
            comment="Whether that is the newest trusted sample",
        ),
        sa.Column(
            "h2_ppm",
            sa.Double(),
            nullable=True,
            comment="The rise in hydrogen; 0 if within the lab's scatter [ppm]",
        ),
        sa.Column(
            "ch4_ppm",
            sa.Double(),
            nullable=True,
            comment="The rise in methane; 0 if within the lab's scatter [ppm]",
        ),
        sa.Column(
            "c2h6_ppm",
            sa.Double(),
            nullable=True,
            comment="The rise in ethane; 0 if within the lab's scatter [ppm]",
        ),
        sa.Column(
            "c2h4_ppm",
            sa.Double(),
            nullable=True,
            comment="The rise in ethylene; 0 if within the lab's scatter [ppm]",
        ),
        sa.Column(
            "c2h2_ppm",
            sa.Double(),
            nullable=True,
            comment="The rise in acetylene; 0 if within the lab's scatter [ppm]",
        ),
        sa.Column(
            "co_ppm",
            sa.Double(),
            nullable=True,
            comment="The rise in carbon monoxide; 0 if within the lab's scatter [ppm]",
        ),
        sa.Column(
            "co2_ppm",
            sa.Double(),
            nullable=True,
            comment="The rise in carbon dioxide; 0 if within the lab's scatter [ppm]",
        ),
        sa.Column(
            "energy_kj_per_kl",
            sa.Double(),
            nullable=False,
            comment="The normalised energy intensity of that gas [kJ/kL]",
        ),
        sa.Column(
            "fault",
            sa.Text(),
            nullable=True,
            comment="The fault that it points to; empty if none can be named",
        ),
        sa.Column(
            "probability",
            sa.Double(),
            nullable=True,
            comment="Of that fault; empty when the rules decided",
        ),
        sa.Column("fault_set", sa.Text(), nullable=True, comment="The likely faults, joined by |"),
        sa.PrimaryKeyConstraint("unit_id", "started_on"),
        comment="Each run of lab samples over which a fault gas was being made",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "lab_samples",
        sa.Column("unit_id", sa.Text(), nullable=False, comment="The oil compartment"),
        sa.Column("day", sa.Date(), nullable=False, comment="The day sampled"),
        sa.Column("bottles", sa.Integer(), nullable=False, comment="The results of that day"),
        sa.Column(
            "h2_ppm",
            sa.Double(),
            nullable=True,
            comment="The highest hydrogen among them; 0 if below the detection limit [ppm]",
        ),
        sa.Column(
            "ch4_ppm",
            sa.Double(),
            nullable=True,
            comment="The highest methane among them; 0 if below the detection limit [ppm]",
        ),
        sa.Column(
            "c2h6_ppm",
            sa.Double(),
            nullable=True,
            comment="The highest ethane among them; 0 if below the detection limit [ppm]",
        ),
        sa.Column(
            "c2h4_ppm",
            sa.Double(),
            nullable=True,
            comment="The highest ethylene among them; 0 if below the detection limit [ppm]",
        ),
        sa.Column(
            "c2h2_ppm",
            sa.Double(),
            nullable=True,
            comment="The highest acetylene among them; 0 if below the detection limit [ppm]",
        ),
        sa.Column(
            "co_ppm",
            sa.Double(),
            nullable=True,
            comment="The highest carbon monoxide among them; 0 if below the detection limit [ppm]",
        ),
        sa.Column(
            "co2_ppm",
            sa.Double(),
            nullable=True,
            comment="The highest carbon dioxide among them; 0 if below the detection limit [ppm]",
        ),
        sa.Column("o2_ppm", sa.Double(), nullable=True, comment="The lowest oxygen among them [ppm]"),
        sa.Column("n2_ppm", sa.Double(), nullable=True, comment="The lowest nitrogen among them [ppm]"),
        sa.PrimaryKeyConstraint("unit_id", "day"),
        comment="Each unit's lab result for a day, as it is judged",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "lab_trends",
        sa.Column("unit_id", sa.Text(), nullable=False, comment="The oil compartment"),
        sa.Column("day", sa.Date(), nullable=False, comment="The day sampled"),
        sa.Column("gas", sa.Text(), nullable=False, comment="The gas"),
        sa.Column("ppm", sa.Double(), nullable=False, comment="Its level [ppm]"),
        sa.Column(
            "is_suspect",
            sa.Boolean(),
            nullable=False,
            comment="Whether a flag in suspect_samples stands; such a sample has no rates",
        ),
        sa.Column(
            "last_rate_ppm_per_year",
            sa.Double(),
            nullable=True,
            comment="The rate since the sample before [ppm/year]",
        ),
        sa.Column(
            "last_rate_error_ppm_per_year",
            sa.Double(),
            nullable=True,
            comment="Half of its 95% range [ppm/year]",
        ),
        sa.Column(
            "rate_ppm_per_year",
            sa.Double(),
            nullable=True,
            comment="The long-run rate: the slope through up to five years and at least three samples [ppm/year]",
        ),
        sa.Column(
            "rate_error_ppm_per_year",
            sa.Double(),
            nullable=True,
            comment="Half of its 95% range [ppm/year]",
        ),
        sa.Column(
            "produced_ppm",
            sa.Double(),
            nullable=False,
            comment="The first level and every sure rise since, whatever was lost [ppm]",
        ),
        sa.PrimaryKeyConstraint("unit_id", "day", "gas"),
        comment="Each gas of each lab sample, against the trusted samples before it",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "suspect_samples",
        sa.Column("unit_id", sa.Text(), nullable=False, comment="The oil compartment"),
        sa.Column("day", sa.Date(), nullable=False, comment="The day sampled"),
        sa.Column(
            "flag",
            sa.Text(),
            nullable=False,
            comment="air, bubble, gas loss, odd bottle, swapped, copied, lab batch, bottles disagree or impossible",
        ),
        sa.Column("reason", sa.Text(), nullable=False, comment="Why, in plain words"),
        sa.Column(
            "known_on",
            sa.Date(),
            nullable=False,
            comment="The day on which the flag could first be set",
        ),
        sa.Column(
            "lifted_on",
            sa.Date(),
            nullable=True,
            comment="The day on which a later sample bore it out; empty while it stands",
        ),
        sa.PrimaryKeyConstraint("unit_id", "day", "flag"),
        comment="Lab samples that may not show the oil as it is. They can raise a status, but are no baseline and clear nothing",
        sqlite_with_rowid=False,
    )
    op.add_column(
        "alarm_conditions",
        sa.Column(
            "lingers_days",
            sa.Integer(),
            nullable=False,
            server_default="21",
            comment="How long the alarm stays open after this day",
        ),
    )
    op.execute("UPDATE alarm_conditions SET lingers_days = 7 WHERE cause LIKE 'monitor%'")
    op.execute("DELETE FROM alarm_conditions WHERE cause = 'no data'")
    op.execute("DELETE FROM reference_levels WHERE source = 'lab'")
    op.add_column(
        "diagnoses",
        sa.Column(
            "rule",
            sa.Text(),
            nullable=True,
            comment="The rule that set the status, reason, action and due date",
        ),
    )
    op.add_column(
        "diagnoses",
        sa.Column("action", sa.Text(), nullable=True, comment="The recommended action"),
    )
    op.add_column(
        "diagnoses",
        sa.Column(
            "resample_by",
            sa.Date(),
            nullable=True,
            comment="When the next lab sample is due; in the past if overdue",
        ),
    )
    op.add_column(
        "diagnoses",
        sa.Column(
            "resample_rule",
            sa.Text(),
            nullable=True,
            comment="The rule that asked for it, if a monitor's finding did",
        ),
    )
    op.add_column(
        "diagnoses",
        sa.Column(
            "act_since",
            sa.Date(),
            nullable=True,
            comment="The day from which the unit has been at act",
        ),
    )
    op.add_column(
        "diagnoses",
        sa.Column(
            "risk",
            sa.Double(),
            nullable=True,
            comment="From the fault gases' levels and growth; it orders the ranking",
        ),
    )
    op.add_column(
        "events",
        sa.Column(
            "covers_through",
            sa.Date(),
            nullable=True,
            comment="For `dga clear`, the newest day of readings that was seen",
        ),
    )
    op.add_column(
        "fleet_ranking",
        sa.Column(
            "rule",
            sa.Text(),
            nullable=True,
            comment="The rule that set the status, reason, action and due date",
        ),
    )
    op.add_column(
        "fleet_ranking",
        sa.Column(
            "act_since",
            sa.Date(),
            nullable=True,
            comment="The day from which the unit has been at act",
        ),
    )
    op.add_column(
        "fleet_ranking",
        sa.Column(
            "risk",
            sa.Double(),
            nullable=True,
            comment="From the fault gases' levels and growth; it orders the ranking",
        ),
    )
    op.add_column(
        "gas_assessments",
        sa.Column("rule", sa.Text(), nullable=True, comment="The first rule that this gas met"),
    )
    op.add_column(
        "gas_assessments",
        sa.Column(
            "rate_ppm_per_year",
            sa.Double(),
            nullable=True,
            comment="The long-run rate in lab samples [ppm/year]",
        ),
    )
    op.add_column(
        "gas_assessments",
        sa.Column(
            "rate_error_ppm_per_year",
            sa.Double(),
            nullable=True,
            comment="Half of its 95% range [ppm/year]",
        ),
    )
    op.add_column(
        "superseded_events",
        sa.Column(
            "covers_through",
            sa.Date(),
            nullable=True,
            comment="For `dga clear`, the newest day of readings that was seen",
        ),
    )
    if op.get_bind().dialect.supports_comments:
        op.alter_column(
            "alarm_updates",
            "change",
            existing_type=sa.TEXT(),
            comment="opened, worsened, eased or closed",
            existing_nullable=False,
        )
        op.create_table_comment("alarm_updates", "Each opening, worsening, easing and closing of an alarm", schema=None)
        op.alter_column(
            "events",
            "event",
            existing_type=sa.TEXT(),
            comment="degassing, oil change, recalibration, repair or cleared",
            existing_nullable=False,
        )
        op.alter_column(
            "reference_levels",
            "source",
            existing_type=sa.TEXT(),
            comment="monitor",
            existing_nullable=False,
        )
        op.alter_column(
            "superseded_events",
            "event",
            existing_type=sa.TEXT(),
            comment="degassing, oil change, recalibration, repair or cleared",
            existing_nullable=False,
        )
