"""The cleaning stage. It keeps every unit's whole history, and redoes only what new input touches."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd
import sqlalchemy as sa

from dga_platform.events import RESTARTS
from dga_platform.gases import ppm_columns
from dga_platform.pipeline.corrected import origins, read_corrected, read_corrections, read_events
from dga_platform.pipeline.inputs.reading_counts import READINGS_PER_CHUNK, chunks_by_readings, count_readings
from dga_platform.pipeline.progress import progress_of, record_days
from dga_platform.pipeline.stage import DAY, UNIT_DAYS_PER_WRITE, Metadata, Run, batched_by, stage
from dga_platform.pipeline.transformers.lab_samples import screen_lab_samples
from dga_platform.pipeline.transformers.series_reads import named_units, unit_chunks
from dga_platform.quality.suites import in_order, worded
from dga_platform.quantities import COMPOSITE_GAS
from dga_platform.series import cleaning, faulty
from dga_platform.series.daily import AUXILIARY_COLUMNS
from dga_platform.warehouse.changes import changes_since, newest_change
from dga_platform.warehouse.database import Reader, Transaction
from dga_platform.warehouse.tables.intake import CORRECTIONS, EVENTS, MEASUREMENTS, READINGS, UNIT_SOURCES
from dga_platform.warehouse.tables.lab import LAB_SAMPLES, SUSPECT_SAMPLES
from dga_platform.warehouse.tables.series import (
    BASELINE_STARTS,
    CLEANED_DAYS,
    READING_FLAGS,
    REFERENCE_LEVELS,
    SEEN_UNITS,
)

READING_COLUMNS = ["unit_id", "sampled_at", "source", "below_limit", "quality", "received_at", "import_id"]
NOT_FORESEEN = in_order("nothing is known before its day", "day", "known_on")
HAS_REASON = worded("every flag has a reason", "reason")


@stage(
    reads=[READINGS, MEASUREMENTS, UNIT_SOURCES, EVENTS, CORRECTIONS],
    writes=[CLEANED_DAYS, READING_FLAGS, BASELINE_STARTS, LAB_SAMPLES, SUSPECT_SAMPLES, REFERENCE_LEVELS, SEEN_UNITS],
)
def cleaned_days(run: Run) -> Metadata:
    """Daily values from trusted readings. Sentinels, dead or stuck monitors and spikes (by Local Outlier Factor) are
    flagged with a reason; the newest jump is kept as unconfirmed; degassing starts a new baseline. Lab samples are
    screened for air, lost gas, swaps, copies and shifted batches."""
    counts = Counter[str]()
    warehouse = run.warehouse
    # The prompt path cleans too, and may have moved on while this waited.
    with warehouse.exclusive("cleaning"):
        run.progress = progress_of(warehouse, run.stage.name)
        run.change_id = newest_change(warehouse)
        with warehouse.write() as transaction:
            first_days = _refresh_seen_units(run, transaction)
        first_days = first_days[first_days <= run.horizon]
        starts = run.first_days_to_redo(first_days.index)
        starts = starts.clip(lower=first_days[starts.index])
        # Each stretch of a unit's days rests on the one before, so it goes in a later round.
        stretches = [_stretches(run, *chunk) for chunk in _chunks(run, starts)]
        for in_round in itertools.zip_longest(*stretches):
            parts = list(filter(None, in_round))
            results = run.map(cleaning.clean, (_load(run, warehouse, *part) for part in parts))
            for batch in batched_by(zip(parts, results, strict=True), _rows, UNIT_DAYS_PER_WRITE):
                counts.update(_store(run, *zip(*batch, strict=True)))
        with warehouse.write() as transaction:
            counts.update(screen_lab_samples(run, transaction))
        record_days(warehouse, run.stage.name, run.stage.graph, run.days, run.change_id, run.after)
    return {"units": len(starts), **counts}


class _Part(NamedTuple):
    unit_ids: list[str]
    start: pd.Timestamp
    end: pd.Timestamp


def _chunks(run: Run, starts: pd.Series) -> Iterator[tuple[list[str], pd.Timestamp, int]]:
    """Units with about as much to redo go together, so that one late unit does not send the fleet back with it."""
    corrections = read_corrections(run.warehouse)
    lengths = (run.horizon - starts).dt.days + cleaning.LOOKBACK_DAYS
    for _, similar in lengths.groupby(lengths.map(lambda days: int(days).bit_length())):
        for units in unit_chunks(similar.index, similar.max()):
            received_as = origins(run.warehouse, corrections, units)
            sizes = count_readings(run.workspace, received_as, run.horizon - similar.max() * DAY, run.horizon)
            sizes = sizes.groupby(corrections.name_now).sum().reindex(units, fill_value=0)
            for chunk in chunks_by_readings(sizes):
                yield chunk, starts[chunk].min(), sizes[chunk].sum()


def _stretches(run: Run, unit_ids: list[str], start: pd.Timestamp, readings: int) -> list[_Part]:
    """One, unless a single unit has too many readings to hold at once."""
    if readings <= READINGS_PER_CHUNK:
        return [_Part(unit_ids, start, run.horizon)]
    sampled_at, received_as = READINGS.c.sampled_at, origins(run.warehouse, read_corrections(run.warehouse), unit_ids)
    own = sa.select(sampled_at).where(READINGS.c.unit_id.in_(received_as), sampled_at >= run.workspace.start_of(start))
    days = run.workspace.day_of(run.warehouse.read(own.order_by(sampled_at)).sampled_at[::READINGS_PER_CHUNK])[1:]
    firsts = sorted({start, *days[days <= run.horizon]})
    return [_Part(unit_ids, first, end - DAY) for first, end in itertools.pairwise([*firsts, run.horizon + DAY])]


def _rows(cleaned: tuple[_Part, cleaning.Cleaned]) -> int:
    """Never 0, since a part with no day left must still be forgotten."""
    part, result = cleaned
    return max(len(result.days), len(part.unit_ids))


def _store(run: Run, parts: Sequence[_Part], results: Sequence[cleaning.Cleaned]) -> dict[str, int]:
    days = run.checked(CLEANED_DAYS, (each.days for each in results), [NOT_FORESEEN])
    flags = run.checked(READING_FLAGS, (each.flags for each in results), [NOT_FORESEEN, HAS_REASON])
    baselines = run.checked(BASELINE_STARTS, (each.starts for each in results), [NOT_FORESEEN])
    with run.warehouse.write() as transaction:
        for part in parts:
            _forget(transaction, part.unit_ids, part.start)
        transaction.insert_all(REFERENCE_LEVELS, (each.references for each in results))
        return {
            "days": transaction.insert_all(CLEANED_DAYS, days),
            "flags": transaction.insert_all(READING_FLAGS, flags),
            "new baselines": transaction.insert_all(BASELINE_STARTS, baselines),
        }


def _refresh_seen_units(run: Run, transaction: Transaction) -> pd.Series:
    """Bring `seen_units` up to date, and return each unit's first day."""
    changed = changes_since(transaction, run.progress.change_id, ["readings"]).unit_id.dropna()
    before = transaction.read(sa.select(SEEN_UNITS)).set_index("unit_id").first_day
    for chunk in unit_chunks(changed, days=1):
        first = _first_days(run, transaction, chunk)
        transaction.delete(SEEN_UNITS, SEEN_UNITS.c.unit_id.in_(chunk))
        transaction.insert(SEEN_UNITS, first.rename("first_day").reset_index())
        was = before.reindex(chunk).dropna()
        taken_back = was.index[~(first.reindex(was.index) <= was)]  # its first readings, or all of them
        _forget(transaction, list(taken_back), faulty.EARLIEST_CLOCK)
    return transaction.read(sa.select(SEEN_UNITS)).set_index("unit_id").first_day


def _first_days(run: Run, transaction: Transaction, unit_ids: Sequence[str]) -> pd.Series:
    corrections = read_corrections(transaction)
    names = origins(transaction, corrections, unit_ids)
    units, reading, measured = named_units(names), READINGS.c, MEASUREMENTS.c
    own = sa.select(reading.sampled_at).where(reading.unit_id == units.c.unit_id).order_by(reading.sampled_at)
    composite = sa.select(measured.sampled_at).where(
        measured.unit_id == units.c.unit_id, measured.quantity == COMPOSITE_GAS
    )
    firsts = {
        "sound": own.where(reading.sampled_at >= faulty.EARLIEST_CLOCK),
        # A reading with a wrong clock counts from its receipt.
        "received": own.with_only_columns(reading.received_at),
        "composite": composite.where(measured.sampled_at >= faulty.EARLIEST_CLOCK).order_by(measured.sampled_at),
    }
    found = sa.select(units.c.unit_id, *(each.limit(1).scalar_subquery().label(name) for name, each in firsts.items()))
    first = run.workspace.day_of(corrections.renamed(transaction.read(found)).set_index("unit_id").min(axis=1).dropna())
    # A unit's first sample may be one that a person has taken from it, or given to it.
    if resorted := sorted({*corrections.of_samples.unit_id, *corrections.of_samples.to_unit.dropna()} & {*unit_ids}):
        sound = read_corrected(
            run.workspace, transaction, READINGS, resorted, reading.sampled_at >= faulty.EARLIEST_CLOCK
        )
        first = pd.concat([first[~first.index.isin(resorted)], sound.set_index("unit_id").day])
    return first[first.index.isin(unit_ids)].groupby("unit_id").min()


def _readings(run: Run, reader: Reader, unit_ids: list[str], first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    begin, end = run.workspace.start_of(first), run.workspace.start_of(last + DAY)
    sampled_at, received_at = READINGS.c.sampled_at, READINGS.c.received_at
    own = sa.select(*READINGS.c[*READING_COLUMNS, *ppm_columns(), *AUXILIARY_COLUMNS])
    corrections = read_corrections(reader)
    own = own.where(READINGS.c.unit_id.in_(origins(reader, corrections, unit_ids)))
    readings = reader.read(
        sa.union_all(
            own.where(sampled_at >= max(begin, faulty.EARLIEST_CLOCK), sampled_at < end),
            own.where(sampled_at < faulty.EARLIEST_CLOCK, received_at >= begin),
            own.where(
                sampled_at >= end, (received_at < end) | (sampled_at > pd.Timestamp.now("UTC").tz_localize(None))
            ),
        )
    )
    moments, mistimed = readings.sampled_at.copy(), readings[faulty.wrong_clock(readings)]
    if len(mistimed):
        # A reading with a wrong clock belongs with the newest sound one that came with it, or else to its receipt.
        batch = READINGS.c["unit_id", "import_id"]
        newest = sa.select(*batch, sa.func.max(sampled_at).label("newest")).group_by(*batch)
        sound = READINGS.c.unit_id.in_(set(mistimed.unit_id)), sampled_at.between(faulty.EARLIEST_CLOCK, received_at)
        beside = mistimed.merge(reader.read(newest.where(*sound)), how="left")
        moments[mistimed.index] = beside.newest.fillna(beside.received_at).to_numpy()
    readings["day"] = run.workspace.day_of(moments)
    if len(corrections.rows):
        # Two names of one monitor may have brought the same reading.
        readings = corrections.applied(readings).sort_values("import_id")
        readings = readings[~(readings.duplicated(["unit_id", "sampled_at", "source"], keep="last"))]
    return readings[readings.day.between(first, last) & readings.unit_id.isin(unit_ids)]


def _load(run: Run, reader: Reader, unit_ids: list[str], start: pd.Timestamp, end: pd.Timestamp) -> cleaning.Uncleaned:
    readings = _readings(run, reader, unit_ids, start - cleaning.LOOKBACK_DAYS * DAY, end)
    levels, earlier = REFERENCE_LEVELS.c, REFERENCE_LEVELS.alias().c
    asked = named_units(unit_ids).c
    newest = sa.select(sa.func.max(earlier.day)).where(
        earlier.unit_id == asked.unit_id,
        earlier.source == "monitor",
        earlier.day < (start - cleaning.REPLAYED_DAYS * DAY).date(),
    )
    references = sa.select(REFERENCE_LEVELS).where(
        levels.unit_id == asked.unit_id, levels.source == "monitor", levels.day == newest.scalar_subquery()
    )
    seen = reader.read(sa.select(SEEN_UNITS).where(SEEN_UNITS.c.unit_id.in_(unit_ids)))
    events = read_events(reader, unit_ids, end, RESTARTS).merge(seen)
    events = events.loc[events.day >= events.first_day, ["unit_id", "day", "event"]]
    return cleaning.Uncleaned(start, readings, reader.read(references), events)


def _forget(transaction: Transaction, unit_ids: Sequence[str], start: pd.Timestamp) -> None:
    revised = start - cleaning.REVISED_DAYS * DAY
    for day_column, first in [
        (CLEANED_DAYS.c.day, revised),
        (READING_FLAGS.c.day, revised),
        (REFERENCE_LEVELS.c.day, start),
        (BASELINE_STARTS.c.known_on, start),
    ]:
        table = day_column.table
        # Naming the sources lets the key find the days.
        transaction.delete(
            table, table.c.unit_id.in_(unit_ids), table.c.source.in_(["monitor", "lab"]), day_column >= first.date()
        )
