"""Journal and outbox."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import sqlite

revision = "0004"
down_revision = "0003"

ANSWERS = """
    INSERT INTO journal (entry_id, recorded_at, day, event, subject, cause, severity, message, is_news, author,
        shelved_until, back_at)
    SELECT action_id, made_at, day, action, unit_id, cause, severity, comment, FALSE, author, shelved_until, {back_at}
    FROM alarm_actions
"""
BACK_AT = {
    "sqlite": "DATETIME(shelved_until, '+1 day')",
    "postgresql": "(shelved_until + 1)::timestamp AT TIME ZONE 'UTC'",
}
# An episode that was still to be announced is `is_untold`.
OPEN_EPISODES = """
    WITH episodes AS (
        SELECT unit_id, cause, opened_on, MAX(CASE WHEN change <> 'eased' THEN day END) AS raised_on, (
            SELECT MAX(day) FROM alarm_actions AS answer
            WHERE answer.unit_id = alarm_updates.unit_id AND answer.cause = alarm_updates.cause AND answer.day >= opened_on
        ) AS answered_on
        FROM alarm_updates
        GROUP BY unit_id, cause, opened_on
        HAVING COUNT(*) = COUNT(severity)
    ), updates AS (
        SELECT alarm_updates.*, COALESCE(day <= answered_on, FALSE) AS is_answered, answered_on IS NULL AS has_no_answer,
            COALESCE(answered_on < raised_on, TRUE)
            AND COALESCE(CAST(raised_on AS TEXT) >= (SELECT value FROM warehouse_state WHERE name = 'live_since'), FALSE)
            AND NOT EXISTS (
                SELECT 1 FROM alarm_announcements AS told
                WHERE told.unit_id = episodes.unit_id AND told.cause = episodes.cause AND told.day >= raised_on
            ) AS is_untold
        FROM alarm_updates JOIN episodes USING (unit_id, cause, opened_on)
    )
"""
# Answers keep their ids, so what they answered goes before them, below zero. What is untold must look new to the next
# run: it is left out or, where an answer rests on it, given no excess.
RAISES = f"""
    INSERT INTO journal (entry_id, day, event, subject, cause, severity, message, is_news, opened_on, excess)
    {OPEN_EPISODES}
    SELECT ROW_NUMBER() OVER (ORDER BY day, unit_id, cause) + CASE
            WHEN is_answered THEN -COUNT(*) OVER () - 1 ELSE (SELECT COALESCE(MAX(action_id), 0) FROM alarm_actions)
        END,
        day, change, unit_id, cause, severity, message, FALSE, opened_on, CASE WHEN is_untold THEN 0 ELSE excess END
    FROM updates
    WHERE NOT (is_untold AND has_no_answer)
"""
SENT = """
    INSERT INTO journal (day, event, subject, cause, severity, is_news, route)
    SELECT day, 'sent', unit_id, cause, severity, FALSE, 'webhook' FROM alarm_announcements ORDER BY day
"""
LOOKED_THROUGH = """
    INSERT INTO warehouse_state (name, value)
    SELECT 'alarms_journalled_through', CAST(day AS TEXT) FROM stage_days WHERE asset = 'alarms' ORDER BY day DESC LIMIT 1
"""


def _fill_journal() -> None:
    dialect = op.get_bind().dialect.name
    op.execute(ANSWERS.format(back_at=BACK_AT[dialect]))
    op.execute(RAISES)
    if dialect == "postgresql":
        op.execute(
            "SELECT setval(pg_get_serial_sequence('journal', 'entry_id'), GREATEST(MAX(entry_id), 1)) FROM journal"
        )
    op.execute(SENT)
    op.execute(LOOKED_THROUGH)


def upgrade() -> None:
    op.create_table(
        "journal",
        sa.Column(
            "entry_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=True,
            nullable=False,
            comment="Rises with time",
        ),
        sa.Column(
            "recorded_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=True,
            comment="When, by the clock; empty for what came before there was a journal",
        ),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The as-of day"),
        sa.Column(
            "event",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="Of an alarm: opened, worsened, eased, closed or reminder. Answers: acknowledged, shelved or closed by hand. Others: status, problem, mended, dismissed, digest, sent",
        ),
        sa.Column(
            "subject",
            sa.Text(),
            autoincrement=False,
            nullable=False,
            comment="The unit, or the stage, file, source or route that has a problem",
        ),
        sa.Column(
            "cause", sa.Text(), autoincrement=False, nullable=True, comment="The alarm's cause, or the kind of problem"
        ),
        sa.Column(
            "severity",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The alarm's severity, or the unit's status",
        ),
        sa.Column(
            "message",
            sa.Text(),
            autoincrement=False,
            nullable=True,
            comment="The finding with its figures, or the person's words",
        ),
        sa.Column(
            "is_news",
            sa.Boolean(),
            autoincrement=False,
            nullable=False,
            comment="Whether it was to be sent. A first backfill is not",
        ),
        sa.Column(
            "opened_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The day on which the alarm was then known to have opened",
        ),
        sa.Column(
            "excess", sa.Double(), autoincrement=False, nullable=True, comment="The value as a multiple of its limit"
        ),
        sa.Column(
            "rose_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The newest lab sample that showed more gas",
        ),
        sa.Column(
            "fault", sa.Text(), autoincrement=False, nullable=True, comment="The unit's fault, beside its status"
        ),
        sa.Column("why", sa.Text(), autoincrement=False, nullable=True, comment="What brought a change of status"),
        sa.Column("author", sa.Text(), autoincrement=False, nullable=True, comment="Who answered"),
        sa.Column("shelved_until", sa.Date(), autoincrement=False, nullable=True, comment="The last day on the shelf"),
        sa.Column(
            "back_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=True,
            comment="The end of that day",
        ),
        sa.Column("route", sa.Text(), autoincrement=False, nullable=True, comment="Where a message went"),
        sa.Column(
            "about_entry_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=True,
            comment="The entry that was sent, repeated or answered",
        ),
        sa.PrimaryKeyConstraint("entry_id"),
        comment="What was raised, who was told and who answered. Rows are only ever added, whatever is run again",
        sqlite_autoincrement=True,
        sqlite_with_rowid=True,
    )
    op.create_index("journal_by_event_day", "journal", ["event", "day"], unique=False)
    op.create_index("journal_by_subject_cause", "journal", ["subject", "cause"], unique=False)
    op.create_table(
        "news",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False, comment="The newest day"),
        sa.Column("unit_id", sa.Text(), autoincrement=False, nullable=False, comment="The oil compartment"),
        sa.Column("change", sa.Text(), autoincrement=False, nullable=True, comment="As in fleet_status"),
        sa.Column(
            "previous_status",
            sa.Integer(),
            autoincrement=False,
            nullable=True,
            comment="The status that was last shown",
        ),
        sa.PrimaryKeyConstraint("day", "unit_id"),
        comment="How each unit stands against what the journal last showed before this morning",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "outbox",
        sa.Column("route", sa.Text(), autoincrement=False, nullable=False, comment="The route's name"),
        sa.Column(
            "entry_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="The entry",
        ),
        sa.Column("attempts", sa.Integer(), autoincrement=False, nullable=False, comment="How often it was refused"),
        sa.Column(
            "retry_at",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=True,
            comment="When it is tried next",
        ),
        sa.PrimaryKeyConstraint("route", "entry_id"),
        comment="Entries of the journal that a route has yet to take",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    op.create_table(
        "problems",
        sa.Column("kind", sa.Text(), autoincrement=False, nullable=False, comment="The kind of problem"),
        sa.Column(
            "subject", sa.Text(), autoincrement=False, nullable=False, comment="The stage, file, source or route"
        ),
        sa.Column("message", sa.Text(), autoincrement=False, nullable=False, comment="In plain words"),
        sa.Column(
            "since",
            sa.DateTime(timezone=True).with_variant(sqlite.DATETIME(), "sqlite"),
            autoincrement=False,
            nullable=False,
            comment="When it was first seen",
        ),
        sa.Column(
            "is_dismissed",
            sa.Boolean(),
            autoincrement=False,
            nullable=False,
            comment="Whether a person has set it aside",
        ),
        sa.PrimaryKeyConstraint("kind", "subject"),
        comment="What is wrong apart from the stages, until it is mended",
        sqlite_autoincrement=False,
        sqlite_with_rowid=False,
    )
    _fill_journal()
    op.drop_table("alarm_announcements")
    op.drop_index(op.f("alarm_actions_by_unit_id_cause"), table_name="alarm_actions")
    op.drop_table("alarm_actions")
    op.add_column(
        "alarm_conditions",
        sa.Column(
            "rose_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The newest lab sample that showed more gas",
        ),
    )
    op.add_column(
        "alarm_updates",
        sa.Column(
            "rose_on",
            sa.Date(),
            autoincrement=False,
            nullable=True,
            comment="The newest lab sample that showed more gas",
        ),
    )
