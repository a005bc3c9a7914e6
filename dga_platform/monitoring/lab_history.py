"""Each unit's lab samples as they were known on a day, and what came before each sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.events import TREATMENTS
from dga_platform.gases import ppm_columns
from dga_platform.series.days import day_numbers

KEY = ["unit_id", "day"]
MOST_EARLIER_SAMPLES = 24


@dataclass(frozen=True)
class LabRecord:
    """Rows of the tables of the same meaning."""

    samples: pd.DataFrame
    suspects: pd.DataFrame
    starts: pd.DataFrame  # the lab's baseline starts


class Earlier(NamedTuple):
    """[samples, earlier samples, columns]: the trusted values before each sample in its baseline, newest first."""

    values: np.ndarray
    days_before: np.ndarray
    row: np.ndarray  # where each stands among the samples; -1 for none


class LabHistories:
    """`samples` holds one history for each unit and state of knowledge, in order of `history` and day.

    Later days can flag a sample, bear it out, or bring a treatment or a review. Days between share a history.
    """

    def __init__(self, record: LabRecord, reviews: pd.DataFrame, asked: pd.DataFrame) -> None:
        """`asked` has units and days, in order of day. `self.asked` adds the `history` of each."""
        suspects = record.suspects
        dated = [(suspects, "known_on"), (suspects, "lifted_on"), (record.starts, "known_on"), (reviews, "day")]
        changes = pd.concat(rows[["unit_id"]].assign(day=rows[name], changed_on=rows[name]) for rows, name in dated)
        asked = pd.merge_asof(asked[KEY], changes.dropna().sort_values("day"), on="day", by="unit_id")
        self.asked = asked[KEY].assign(history=asked.groupby(["unit_id", "changed_on"], dropna=False).ngroup())
        histories = self.asked.drop_duplicates("history", keep="last").rename(columns={"day": "until"})

        def known(rows: pd.DataFrame, known_on: str) -> pd.DataFrame:
            rows = histories.merge(rows, on="unit_id")
            return rows[rows[known_on] <= rows.until]

        samples, starts, flags = (
            known(record.samples, "day"),
            known(record.starts, "known_on"),
            known(suspects, "known_on"),
        )
        flags = flags[~(flags.lifted_on <= flags.until)].sort_values(["known_on", "flag"])
        doubt = flags.groupby(["history", "day"]).reason.last().rename("doubt")
        samples = samples.join(doubt, on=["history", "day"]).sort_values("day")
        is_logged = starts.cause.isin(TREATMENTS)
        for name, rows in (("treated_on", starts[is_logged]), ("lost_gas_on", starts[~is_logged])):
            rows = rows[["history", "day"]].assign(**{name: rows.day}).sort_values("day")
            samples = pd.merge_asof(samples, rows, on="day", by="history")
        self.samples = samples.sort_values(["history", "day"], ignore_index=True).assign(
            is_suspect=lambda rows: rows.doubt.notna(),
            baseline_from=lambda rows: rows[["treated_on", "lost_gas_on"]].max(axis=1),
            present_baseline_from=lambda rows: _looked_up(starts.groupby("history").day.max(), rows.history),
            reviewed_through=lambda rows: _looked_up(
                known(reviews, "day").groupby("history").through.max(), rows.history
            ),
        )
        self.ppm = self.samples[ppm_columns()].to_numpy(float)
        self.day = day_numbers(self.samples.day)
        self.is_trusted = ~self.samples.is_suspect.to_numpy(bool)
        self.baseline = self.samples.groupby(["history", "baseline_from"], dropna=False, sort=False).ngroup().to_numpy()

    @cached_property
    def earlier_gases(self) -> Earlier:
        return self.earlier(self.ppm, MOST_EARLIER_SAMPLES)

    def earlier(self, values: np.ndarray, most: int) -> Earlier:
        """Of values[samples, columns]. There is always room for two earlier samples."""
        rows, columns = np.arange(len(values))[:, None], np.arange(values.shape[1])
        newest = np.maximum.accumulate(np.where(self.is_trusted[:, None] & ~np.isnan(values), rows, -1), axis=0)
        previous = np.where(rows > 0, np.roll(newest, 1, axis=0), -1)
        previous[self.baseline[previous] != self.baseline[:, None]] = -1
        steps = [previous]
        while len(steps) < 2 or (len(steps) < most and (previous[steps[-1], columns][steps[-1] >= 0] >= 0).any()):
            steps.append(np.where(steps[-1] >= 0, previous[steps[-1], columns], -1))
        row = np.stack(steps, axis=1)
        days_before = self.day[:, None, None] - self.day[row]
        return Earlier(np.where(row >= 0, values[row, columns], np.nan), np.where(row >= 0, days_before, np.nan), row)


def _looked_up(by_history: pd.Series, history: pd.Series) -> np.ndarray:
    return by_history.reindex(history).to_numpy("datetime64[us]")
