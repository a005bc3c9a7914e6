"""Raw readings into flags, baselines and daily values. Every result carries the day on which it became known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_platform.gases import GAS_NAMES, GASES, ppm_columns
from dga_platform.series import faulty
from dga_platform.series.baselines import DETECTED, STEADY_DAYS, track_baselines
from dga_platform.series.daily import AUXILIARY_COLUMNS, daily_versions
from dga_platform.series.days import day_numbers, numbered_days
from dga_platform.series.spikes import RETURN_DAYS, SMALLEST_JUMP_PPM, WINDOW_DAYS, find_jumps

# New readings can revise this many days before them, whose own verdicts rest on the days before those.
REVISED_DAYS = RETURN_DAYS
REPLAYED_DAYS = REVISED_DAYS + WINDOW_DAYS
FROZEN_DAYS = 2 * faulty.FROZEN_REPEATS
LOOKBACK_DAYS = REPLAYED_DAYS + STEADY_DAYS + FROZEN_DAYS


@dataclass(frozen=True)
class Uncleaned:
    """What is needed to clean some units from the day `start` on."""

    start: pd.Timestamp
    readings: pd.DataFrame  # from LOOKBACK_DAYS earlier, with the `day` that each counts on
    references: pd.DataFrame  # each series' last row of `Cleaned.references` before the replayed days
    events: pd.DataFrame  # logged maintenance


@dataclass(frozen=True)
class Cleaned:
    """`flags` and `days` from REVISED_DAYS before the start; `references` and `starts` as known from the start."""

    flags: pd.DataFrame
    days: pd.DataFrame
    references: pd.DataFrame
    starts: pd.DataFrame


def clean(work: Uncleaned) -> Cleaned:
    by_source = [_clean_source(work, source) for source in ("monitor", "lab")]
    flags, days, references, starts = (pd.concat(parts, ignore_index=True) for parts in zip(*by_source, strict=True))
    revised = work.start - pd.Timedelta(days=REVISED_DAYS)
    return Cleaned(
        flags[flags.day >= revised],
        days[days.day >= revised],
        references[references.day >= work.start],
        starts[starts.known_on >= work.start],
    )


def _clean_source(work: Uncleaned, source: str) -> tuple[pd.DataFrame, ...]:
    received = work.readings[work.readings.source == source].sort_values(["unit_id", "sampled_at"])
    mistimed = faulty.wrong_clock(received)
    flags = [_flags(received, mistimed[:, None], "clock", "the time stamp is before 1980, or after its receipt")]
    readings = received[~mistimed].reset_index(drop=True)
    unit, unit_ids = pd.factorize(readings.unit_id)
    day, ppm = day_numbers(readings.day), readings[ppm_columns()].to_numpy(float, copy=True)

    def exclude(values: np.ndarray, flag: str, reason: str | pd.Series) -> None:
        values = values & ~np.isnan(ppm)
        flags.append(_flags(readings, values, flag, reason))
        ppm[values] = np.nan

    exclude(readings.quality.notna().to_numpy()[:, None], "quality", "the device marked it " + readings.quality)
    exclude(faulty.impossible(ppm), "sentinel", "a negative or impossible value stands for no result")
    censored = readings.below_limit.notna().to_numpy()
    exclude((faulty.no_result(ppm) & ~censored)[:, None], "sentinel", "zero in every gas stands for no result")
    # "<5" says nothing of how much there is, so it must not pass a limit of 2.
    undetected = readings.below_limit[censored].str.replace("<[^|]*", "", regex=True).str.get_dummies()
    ppm[censored] *= ~undetected.reindex(columns=GASES, fill_value=0).to_numpy(bool)
    is_monitor = source == "monitor"
    if is_monitor:
        stuck = faulty.frozen(unit, readings.sampled_at.to_numpy(), ppm)
        exclude(stuck[:, None], "stuck", "every gas has repeated exactly for a day or more")

    logged = work.events[is_monitor | (work.events.event != "recalibration")]
    numbered = pd.DataFrame({"unit": unit_ids.get_indexer(logged.unit_id), "day": day_numbers(logged.day)})
    before = work.references[work.references.source == source].set_index("unit_id").reindex(unit_ids)
    before = before.assign(**{name: day_numbers(before[name], float) for name in ("day", "low_since")})
    first_day = int(day_numbers(work.start)) - REPLAYED_DAYS
    air = faulty.reads_air(ppm) & is_monitor
    baselines = track_baselines(
        unit, day, ppm, air, before, numbered[numbered.unit >= 0], first_day, is_monitor=is_monitor
    )
    exclude(baselines.dead & air[:, None], "dead", "no hydrogen or carbon monoxide: the monitor reads air, not oil")
    exclude(baselines.dead, "dead", "carbon monoxide collapsed while carbon dioxide held, which degassing does not do")

    spike_known_on, jumped = np.full(ppm.shape, np.inf), np.zeros(ppm.shape, dtype=bool)
    if is_monitor:
        flags += _find_spikes(readings, unit, day, ppm, spike_known_on, jumped)
    auxiliary = readings[AUXILIARY_COLUMNS].to_numpy(float, copy=True)
    auxiliary[faulty.impossible(auxiliary) | np.isnan(ppm).all(axis=1)[:, None]] = np.nan
    days = daily_versions(unit, day, ppm, auxiliary, spike_known_on, jumped)

    def named(frame: pd.DataFrame) -> pd.DataFrame:
        dates = frame.columns.intersection(["day", "known_on", "superseded_on", "low_since"])
        frame = frame.assign(**{name: numbered_days(frame[name].to_numpy(float)) for name in dates})
        return frame.assign(unit_id=unit_ids[frame.unit.to_numpy(int)], source=source).drop(columns="unit")

    maintenance = logged[["unit_id", "day"]].assign(
        source=source, cause=logged.event, known_on=logged.day, reason="logged"
    )
    starts = pd.concat([named(baselines.starts).assign(cause=DETECTED), maintenance])
    return pd.concat(flags), named(days), named(baselines.references), starts


def _find_spikes(
    readings: pd.DataFrame, unit: np.ndarray, day: np.ndarray, ppm: np.ndarray, known_on: np.ndarray, jumped: np.ndarray
) -> list[pd.DataFrame]:
    """Fill `known_on` with the day on which each spike showed itself, and `jumped` with each new jump."""
    level = np.full(ppm.shape, np.nan)
    for gas, smallest in enumerate(SMALLEST_JUMP_PPM):
        jumps = find_jumps(unit, day, ppm[:, gas], smallest)
        level[jumps.row, gas], jumped[jumps.row, gas] = jumps.level, jumps.is_first
        known_on[jumps.row, gas] = np.where(jumps.returned_at >= 0, day[jumps.returned_at], np.inf)
    # A reading has one spike flag, from the day on which its first gas came back; that is all that counts.
    first_known = known_on.min(axis=1, initial=np.inf, keepdims=True)
    known_on[known_on > first_known] = np.inf

    def moves(which: np.ndarray, ending: str) -> pd.Series:
        rows = np.flatnonzero(which.any(axis=1))
        words = [
            ", ".join(
                f"{GAS_NAMES[GASES[g]]} {level[row, g]:.4g} to {ppm[row, g]:.4g}" for g in np.flatnonzero(which[row])
            )
            for row in rows
        ]
        return pd.Series([f"{each} ppm, {ending}" for each in words], rows, dtype="str")

    spiked = np.isfinite(known_on)
    spikes = _flags(readings, spiked, "spike", moves(spiked, "and back again"))
    jumps = _flags(readings, jumped, "jump", moves(jumped, "unconfirmed until the next reading"))
    return [jumps.assign(is_excluded=False), spikes.assign(known_on=numbered_days(first_known[spiked.any(axis=1), 0]))]


def _flags(readings: pd.DataFrame, values: np.ndarray, flag: str, reason: str | pd.Series) -> pd.DataFrame:
    rows = values.any(axis=1)
    gases = ["|".join(np.array(GASES)[which]) for which in np.broadcast_to(values, (len(readings), len(GASES)))[rows]]
    flagged = readings.loc[rows, ["unit_id", "sampled_at", "source", "day"]]
    words = reason if isinstance(reason, str) else reason.reindex(flagged.index)
    return flagged.assign(flag=flag, gases=gases, is_excluded=True, known_on=flagged.day, reason=words)
