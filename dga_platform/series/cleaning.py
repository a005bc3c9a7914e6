"""Raw readings into flags, baselines and daily values. Every result carries the day on which it became known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_platform.events import TREATMENTS
from dga_platform.gases import GAS_NAMES, GASES, ppm_columns
from dga_platform.series import faulty
from dga_platform.series.baselines import DETECTED, STEADY_DAYS, track_baselines
from dga_platform.series.daily import AUXILIARY_COLUMNS, daily_versions
from dga_platform.series.days import day_numbers, numbered_days
from dga_platform.series.spikes import RETURN_DAYS, SMALLEST_JUMP_PPM, WINDOW_DAYS, find_jumps

# New readings can revise this many days before them, whose own verdicts rest on the days before those.
REVISED_DAYS = RETURN_DAYS
REPLAYED_DAYS = REVISED_DAYS + WINDOW_DAYS
FROZEN_DAYS = int((faulty.CHANNEL_FROZEN_FOR + faulty.FROZEN_LONGEST_STEP) / np.timedelta64(1, "D"))
LOOKBACK_DAYS = REPLAYED_DAYS + STEADY_DAYS + FROZEN_DAYS


@dataclass(frozen=True)
class Uncleaned:
    """What is needed to clean some units from the day `start` on."""

    start: pd.Timestamp
    readings: pd.DataFrame  # from LOOKBACK_DAYS earlier, with the `day` that each counts on
    references: pd.DataFrame  # each monitor's last row of `Cleaned.references` before the replayed days
    events: pd.DataFrame  # logged work that starts a baseline


@dataclass(frozen=True)
class Cleaned:
    """`flags` and `days` from REVISED_DAYS before the start; `references` and `starts` as known from the start."""

    flags: pd.DataFrame
    days: pd.DataFrame
    references: pd.DataFrame
    starts: pd.DataFrame


def clean(work: Uncleaned) -> Cleaned:
    monitor, lab = (work.readings[work.readings.source == source] for source in ("monitor", "lab"))
    monitor_flags, monitor_days, references, detected = _clean_monitors(work, monitor)
    lab_flags, lab_days = _clean_lab(lab)
    flags, days = pd.concat([monitor_flags, lab_flags]), pd.concat([monitor_days, lab_days])
    starts = pd.concat([detected, _logged_starts(work.events)], ignore_index=True)
    revised = work.start - pd.Timedelta(days=REVISED_DAYS)
    return Cleaned(
        flags[flags.day >= revised],
        days[days.day >= revised],
        references[references.day >= work.start],
        starts[starts.known_on >= work.start],
    )


class Sifted:
    """Readings in order of unit and time. `ppm` has the values still believed, `flags` why others are not."""

    def __init__(self, received: pd.DataFrame) -> None:
        """Sets aside what is wrong on its face."""
        received = received.sort_values(["unit_id", "sampled_at"])
        mistimed = faulty.wrong_clock(received)
        self.flags = [
            _flags(received, mistimed[:, None], "clock", "the time stamp is before 1980, or after its receipt")
        ]
        self.readings = readings = received[~mistimed].reset_index(drop=True)
        self.unit, self.unit_ids = pd.factorize(readings.unit_id)
        self.day, self.ppm = day_numbers(readings.day), readings[ppm_columns()].to_numpy(float, copy=True)

        self.exclude(
            readings.quality.notna().to_numpy()[:, None], "quality", "the device marked it " + readings.quality
        )
        self.exclude(faulty.impossible(self.ppm), "sentinel", "a negative or impossible value stands for no result")
        censored = readings.below_limit.notna().to_numpy()
        no_result = faulty.no_result(self.ppm) & ~censored
        self.exclude(no_result[:, None], "sentinel", "zero in every gas stands for no result")
        # "<5" says nothing of how much there is, so it must not pass a limit of 2.
        undetected = readings.below_limit[censored].str.replace("<[^|]*", "", regex=True).str.get_dummies()
        self.ppm[censored] *= ~undetected.reindex(columns=GASES, fill_value=0).to_numpy(bool)

    def exclude(self, values: np.ndarray, flag: str, reason: str | pd.Series) -> None:
        values = values & ~np.isnan(self.ppm)
        self.flags.append(_flags(self.readings, values, flag, reason))
        self.ppm[values] = np.nan

    def all_flags(self) -> pd.DataFrame:
        """A reading has each flag once, for all the gases concerned."""
        flags = pd.concat(self.flags, ignore_index=True)
        key = ["unit_id", "sampled_at", "flag"]
        repeated = flags[flags.duplicated(key, keep=False)]
        if len(repeated):
            flags.loc[repeated.index, "gases"] = repeated.groupby(key).gases.transform("|".join)
        return flags.drop_duplicates(key)

    def named(self, frame: pd.DataFrame, source: str) -> pd.DataFrame:
        """With units and days in place of their numbers."""
        dates = frame.columns.intersection(["day", "known_on", "superseded_on", "low_since"])
        frame = frame.assign(**{name: numbered_days(frame[name].to_numpy(float)) for name in dates})
        return frame.assign(unit_id=self.unit_ids[frame.unit.to_numpy(int)], source=source).drop(columns="unit")

    def days(self, spike_known_on: np.ndarray, jumped: np.ndarray) -> pd.DataFrame:
        auxiliary = self.readings[AUXILIARY_COLUMNS].to_numpy(float, copy=True)
        auxiliary[faulty.impossible(auxiliary) | np.isnan(self.ppm).all(axis=1)[:, None]] = np.nan
        return daily_versions(self.unit, self.day, self.ppm, auxiliary, spike_known_on, jumped)


def _clean_lab(received: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Doubts that need a sample's history, or other units', are raised in `suspects`."""
    lab = Sifted(received)
    days = lab.days(np.full(lab.ppm.shape, np.inf), np.zeros(lab.ppm.shape, dtype=bool))
    return lab.all_flags(), lab.named(days, "lab")


def _clean_monitors(work: Uncleaned, received: pd.DataFrame) -> tuple[pd.DataFrame, ...]:
    sifted = Sifted(received)
    readings, unit, day, ppm = sifted.readings, sifted.unit, sifted.day, sifted.ppm
    time = readings.sampled_at.to_numpy()
    stuck, stuck_channels = faulty.frozen(unit, time, ppm), faulty.frozen_channels(unit, time, ppm)
    sifted.exclude(stuck[:, None], "stuck", "every gas has repeated exactly for a day or more")
    sifted.exclude(stuck_channels, "stuck", "this gas has repeated exactly for a week or more")

    logged = pd.DataFrame(
        {"unit": sifted.unit_ids.get_indexer(work.events.unit_id), "day": day_numbers(work.events.day)}
    )
    before = work.references.set_index("unit_id").reindex(sifted.unit_ids)
    before = before.assign(**{name: day_numbers(before[name], float) for name in ("day", "low_since")})
    first_day = int(day_numbers(work.start)) - REPLAYED_DAYS
    air = faulty.reads_air(ppm)
    baselines = track_baselines(unit, day, ppm, air, before, logged[logged.unit >= 0], first_day)
    for lost, reason in [
        (baselines.dead & air[:, None], "no hydrogen or carbon monoxide: the monitor reads air, not oil"),
        (baselines.dead, "carbon monoxide collapsed while carbon dioxide held, which degassing does not do"),
        (baselines.dead_channels, "this gas fell to nothing on its own, which gas in oil does not do"),
    ]:
        sifted.exclude(lost, "dead", reason)

    spike_known_on, jumped = np.full(ppm.shape, np.inf), np.zeros(ppm.shape, dtype=bool)
    sifted.flags += _find_spikes(readings, unit, day, ppm, spike_known_on, jumped)
    found = sifted.days(spike_known_on, jumped), baselines.references, baselines.starts.assign(cause=DETECTED)
    return sifted.all_flags(), *(sifted.named(frame, "monitor") for frame in found)


def _logged_starts(events: pd.DataFrame) -> pd.DataFrame:
    starts = events[["unit_id", "day"]].assign(cause=events.event, known_on=events.day, reason="logged")
    return pd.concat([starts.assign(source="monitor"), starts[starts.cause.isin(TREATMENTS)].assign(source="lab")])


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
