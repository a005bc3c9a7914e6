"""Reads the report's plots and its summary, as they were known at the end of the report's day."""

from collections.abc import Sequence

import pandas as pd
import sqlalchemy as sa

from dga_platform.gases import ppm_columns
from dga_platform.monitoring.journal import ANSWERS, RAISES
from dga_platform.monitoring.rules import ACT
from dga_platform.pipeline.corrected import origins, read_corrected, read_corrections
from dga_platform.pipeline.progress import finished_days, judged_days
from dga_platform.pipeline.stage import DAY
from dga_platform.pipeline.transformers.alarm_journal import of_graph
from dga_platform.pipeline.transformers.monitor_days import VERSION_COLUMNS, monitor_days
from dga_platform.pipeline.transformers.series_reads import rows_of
from dga_platform.pipeline.transformers.story_reads import read_events, read_journal, same
from dga_platform.report.content import Edition, Period, UnitSeries
from dga_platform.series.faulty import EARLIEST_CLOCK
from dga_platform.warehouse.database import Reader
from dga_platform.warehouse.tables.forecasts import FORECASTS
from dga_platform.warehouse.tables.intake import MEASUREMENTS, READINGS
from dga_platform.warehouse.tables.journal import JOURNAL
from dga_platform.warehouse.tables.lab import LAB_SAMPLES
from dga_platform.warehouse.tables.monitoring import DIAGNOSES
from dga_platform.warehouse.tables.series import CLEANED_DAYS, IMPUTED_VALUES, READING_FLAGS
from dga_platform.workspace import Workspace


def read_series(reader: Reader, workspace: Workspace, edition: Edition, unit_ids: Sequence[str]) -> UnitSeries:
    day, today = edition.day, edition.day.date()
    first = day - edition.trend_days * DAY

    def by_day(rows: pd.DataFrame, *then_by: str) -> pd.DataFrame:
        return rows.assign(ago=(rows.day - day) / DAY).sort_values(["ago", *then_by])

    def by_time(rows: pd.DataFrame, *then_by: str) -> pd.DataFrame:
        local = rows.sampled_at.dt.tz_localize("UTC").dt.tz_convert(workspace.zone).dt.tz_localize(None)
        return rows.assign(ago=(local - day) / DAY).sort_values(["ago", *then_by])

    def as_known(versions: pd.DataFrame) -> pd.DataFrame:
        held = (versions.known_on <= day) & ~(versions.superseded_on <= day) & (versions.trusted > 0)
        return by_day(versions.loc[held, ["unit_id", "day", *ppm_columns()]])

    values = [*ppm_columns(), "trusted"]
    lab = rows_of(CLEANED_DAYS, unit_ids, EARLIEST_CLOCK, day, *VERSION_COLUMNS, *values)
    reading, flag, fill, forecast = READINGS.c, READING_FLAGS.c, IMPUTED_VALUES.c, FORECASTS.c
    end = workspace.start_of(day + DAY)
    corrections = read_corrections(reader)
    received = sa.select(*reading[("unit_id", "sampled_at", *ppm_columns())]).where(
        reading.unit_id.in_(origins(reader, corrections, unit_ids)),
        reading.source == "monitor",
        reading.sampled_at < end,
    )
    raw = received.where(reading.sampled_at >= workspace.start_of(day + DAY - edition.raw_days * DAY))
    excluded = received.add_columns(flag.flag, flag.gases).where(
        same(READING_FLAGS, READINGS, "unit_id", "sampled_at", "source"),
        flag.unit_id.in_(unit_ids),
        flag.sampled_at >= workspace.start_of(first),
        flag.sampled_at < end,
        flag.known_on <= today,
        flag.source == "monitor",
        flag.is_excluded,
    )
    other = MEASUREMENTS.c
    in_view = other.source == "monitor", other.sampled_at >= workspace.start_of(first), other.sampled_at < end
    measured = read_corrected(workspace, reader, MEASUREMENTS, unit_ids, *in_view)
    measured = measured.groupby(["unit_id", "quantity", "day"], as_index=False).value.median()
    imputed = rows_of(IMPUTED_VALUES, unit_ids, first, day, "unit_id", "day", "gas", "ppm", "p10_ppm", "p90_ppm")
    fan = sa.select(
        forecast.target_day.label("day"),
        forecast.p50_ppm.label("ppm"),
        *forecast["unit_id", "gas", "p10_ppm", "p90_ppm"],
    )
    # An open day has no forecast yet, and shows yesterday's.
    is_open = day not in finished_days(reader, "diagnoses", "transformers").index
    issued_on = (day - DAY if is_open else day).date()
    return UnitSeries(
        monitor=as_known(monitor_days(reader, unit_ids, first, day, values)),
        lab=as_known(reader.read(lab.where(CLEANED_DAYS.c.source == "lab"))),
        measured=measured,
        raw=by_time(corrections.renamed(reader.read(raw))),
        excluded=by_time(reader.read(excluded), "flag", "gases"),
        imputed=by_day(reader.read(imputed.where(fill.settled_on <= today)), "gas"),
        forecast=by_day(reader.read(fan.where(forecast.issued_on == issued_on, forecast.unit_id.in_(unit_ids))), "gas"),
    )


def read_period(
    reader: Reader, workspace: Workspace, first: pd.Timestamp, last: pd.Timestamp, *, is_past: bool
) -> Period:
    verdict, sample, judged = DIAGNOSES.c, LAB_SAMPLES.c, judged_days(reader)
    compared_with = max(judged[judged < first], default=min(judged, default=last))
    on_that_day = verdict.day == compared_with.date()
    at_act = (verdict.status == ACT) & verdict.day.between(first.date(), last.date())
    before = reader.read(sa.select(verdict.unit_id, verdict.status).where(on_that_day)).assign(is_known=True)
    acts = reader.read(sa.select(verdict.unit_id).distinct().where(at_act)).assign(was_at_act=True)
    events = read_events(reader, workspace, None, last)
    return Period(
        first,
        compared_with,
        earlier=before.merge(acts, how="outer"),
        samples=reader.read(sa.select(sample.unit_id, sample.day).where(sample.day.between(first.date(), last.date()))),
        events=events[events.day >= first],
        journal=read_journal(
            reader, workspace, last, JOURNAL.c.event.in_([*RAISES, *ANSWERS, "closed"]), of_graph(JOURNAL.c.cause)
        ),
        until=workspace.start_of(last + DAY) if is_past else pd.Timestamp.now("UTC").tz_localize(None),
    )
