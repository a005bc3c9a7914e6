"""The meters' lives as they were known on a day. Days are numbered, and a meter serves its first and last day whole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dga_platform.meters.reporting import Reporting, reporting_by
from dga_platform.series.days import day_numbers

NEVER = 1_000_000
# No real value has this name, since it is read as a blank.
UNNAMED = "unknown"
NO_FAILURE = -1


@dataclass(frozen=True)
class Lives:
    """Arrays have an entry per group of like meters. `batch`, `office` and `fault` are places in lists of names."""

    today: int
    batches: pd.DataFrame  # manufacturer and batch; meters with no batch are grouped by manufacturer
    offices: pd.Index
    faults: pd.Index
    batch: np.ndarray
    office: np.ndarray
    fault: np.ndarray
    meters: np.ndarray
    started: np.ndarray
    ended: np.ndarray
    reporting: Reporting

    @cached_property
    def failed(self) -> np.ndarray:
        return np.flatnonzero(self.fault != NO_FAILURE)

    @cached_property
    def serving(self) -> np.ndarray:
        return self.meters * (self.ended == NEVER)

    @cached_property
    def in_service(self) -> np.ndarray:
        return self.per_batch(self.serving).astype(int)

    @cached_property
    def maker(self) -> np.ndarray:
        """A number for each batch's manufacturer."""
        return pd.factorize(self.batches.manufacturer.fillna(UNNAMED))[0]

    def per_batch(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.batch, values, len(self.batches))


class Register:
    """Takes rows of like `meters`: their `manufacturer`, `batch`, `supply_office`, `started_on` and `ended_on`, whether
    the end `is_failure`, and if so its `fault_type` and the day that it was `reported_on`, if known."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.meters, self.is_failure = rows.meters.to_numpy(float), rows.is_failure.to_numpy(bool)
        self.started, self.ended, self.reported = (
            np.nan_to_num(day_numbers(rows[name], float), nan=NEVER).astype(int)
            for name in ("started_on", "ended_on", "reported_on")
        )
        self.known = np.where(self.reported == NEVER, self.ended, np.maximum(self.ended, self.reported))
        self.office, self.offices = pd.factorize(rows.supply_office.fillna(UNNAMED), sort=True)
        self.fault, self.faults = pd.factorize(rows.fault_type.fillna(UNNAMED), sort=True)
        by_delivery = rows.groupby(["batch", "manufacturer"], dropna=False)
        self.delivery, self.deliveries = by_delivery.ngroup().to_numpy(), by_delivery.size().index.to_frame(index=False)

    def on(self, day: pd.Timestamp) -> Lives | None:
        """None before the first failure is known. Nothing later leaves a trace, even in the lists of names."""
        today = int(day_numbers(day))
        begun = self.started <= today
        over = self.known[begun] <= today
        failed = over & self.is_failure[begun]
        if not failed.any():
            return None
        meters, ended = self.meters[begun], np.where(over, self.ended[begun], NEVER)
        batch, batches = self._batches(self.delivery[begun], meters)
        office, offices = _in_use(self.office[begun], self.offices)
        fault, reported = np.full(len(meters), NO_FAILURE), self.reported[begun][failed]
        fault[failed], faults = _in_use(self.fault[begun][failed], self.faults)
        each = meters[failed].astype(int)
        reporting = reporting_by(
            today, ended[failed].repeat(each), np.where(reported == NEVER, np.nan, reported).repeat(each)
        )
        return Lives(
            today, batches, offices, faults, batch, office, fault, meters, self.started[begun], ended, reporting
        )

    def _batches(self, delivery: np.ndarray, meters: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
        """A batch whose records disagree on the manufacturer is one batch, of the commonest."""
        sized = self.deliveries.assign(size=np.bincount(delivery, meters, len(self.deliveries))).query("size > 0")
        maker_if_unnamed = sized.manufacturer.where(sized.batch.isna())
        place = sized.groupby([sized.batch, maker_if_unnamed], dropna=False).ngroup()
        commonest_first = sized.sort_values("size", ascending=False, kind="stable")
        batches = commonest_first.groupby(place)[["manufacturer", "batch"]].first()
        return place.reindex(self.deliveries.index, fill_value=0).to_numpy()[delivery], batches


def _in_use(places: np.ndarray, names: pd.Index) -> tuple[np.ndarray, pd.Index]:
    used = np.bincount(places, minlength=len(names)) > 0
    return (used.cumsum() - 1)[places], names[used]


def tally(shape: tuple[int, ...], places: tuple[np.ndarray, ...], weights: np.ndarray) -> np.ndarray:
    """The weights, added up in an array of that shape."""
    return np.bincount(np.ravel_multi_index(places, shape), weights, int(np.prod(shape))).reshape(shape)
