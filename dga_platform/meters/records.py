"""From the rows of any number of files to one record per meter and period in service."""

import numpy as np
import pandas as pd

from dga_platform.meters.factors import CATEGORY, DESCRIPTIONS, FAULT, STORAGE

DATES = ("verified_on", "installed_on", "failed_on", "removed_on", "reported_on")
FAILURE = ("failed_on", CATEGORY, FAULT)
FIELDS = (*DESCRIPTIONS, "verification_result", *DATES, CATEGORY, FAULT)
BATCH_FIELDS = (*(name for name in DESCRIPTIONS if name != "batch"), "verified_on")
BUILT_IN = ("manufacturer", "batch", "specification", "communication")
KEY = ["meter_id", "installation"]
FAILED_VERIFICATION = ("fail", "failed", "rejected", "unqualified", "不合格")
# What exports write for a blank. "None" can be a real communication mode, but not a real fault.
BLANKS = ("-", "--", "?", "n/a", "null", "nan", "unknown", "未知")
NO_FAULT = (*BLANKS, "none", "无")
ALWAYS = pd.Timestamp("1900-01-01")


def merge(rows: pd.DataFrame, batches: pd.DataFrame) -> pd.DataFrame:
    """Join rows, oldest first, by meter. Each field takes its newest value: a blank never erases one.

    `batches`, indexed by batch, fills the fields that a meter's own rows leave blank.
    """
    rows = without_placeholders(rows[["meter_id", *FIELDS]].reset_index(drop=True))
    repeated = rows.meter_id.duplicated(keep=False)
    meters = rows[~repeated].assign(installation=1)
    if repeated.any():
        several = rows[repeated]
        joined = several.assign(installation=_installations(several)).groupby(KEY, as_index=False).last()
        joined[list(BUILT_IN)] = joined.groupby("meter_id")[list(BUILT_IN)].ffill()
        meters = pd.concat([meters, joined], ignore_index=True)
    if len(batches):
        meters = meters.fillna(batches.reindex(meters.batch).set_axis(meters.index))
    return meters.assign(
        storage_time=STORAGE.between(meters.verified_on, meters.installed_on),
        in_service_from=_in_service_from(meters),
        problem=_problems(meters),
    ).sort_values(KEY, ignore_index=True)


def without_placeholders(rows: pd.DataFrame) -> pd.DataFrame:
    words = dict.fromkeys(DESCRIPTIONS, BLANKS) | dict.fromkeys((CATEGORY, FAULT), NO_FAULT)
    return rows.assign(
        **{name: rows[name].mask(rows[name].str.lower().isin(words[name])) for name in words if name in rows}
    )


def differences(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """For each row of either frame and each column of `after`, whether the two differ. Blanks are equal."""
    old, new = before[after.columns].align(after, axis=0)
    return (old != new) & (old.notna() | new.notna())


def changed_meters(before: pd.DataFrame, after: pd.DataFrame) -> pd.Index:
    """The meters that two sets of merged records disagree on, or that only one has."""
    if before.empty:
        return pd.Index(after.meter_id.unique())
    differs = differences(before.set_index(KEY), after.set_index(KEY)).any(axis=1)
    return differs.index[differs].unique("meter_id")


def first_day_changed(before: pd.DataFrame, after: pd.DataFrame) -> pd.Timestamp:
    """The first day for which two versions of some merged meters differ; NaT if there is none."""
    if before.empty:
        return after[["in_service_from", "failed_on"]].min().min()
    old, new = before.set_index(KEY)[after.columns.drop(KEY)].align(after.set_index(KEY), axis=0)
    differs = differences(old, new)
    service = differs[[*DESCRIPTIONS, "storage_time", "installed_on", "in_service_from"]].any(axis=1)
    days = [each.in_service_from[service] for each in (old, new)]
    days += [each.failed_on[differs.any(axis=1)] for each in (old, new)]
    days += [each.removed_on[differs.removed_on] for each in (old, new)]
    return pd.concat(days).min()


def _installations(rows: pd.DataFrame) -> pd.Series:
    """Number each row's period in service. One begins when a meter that failed or was removed is installed again."""
    ended_on = rows.failed_on.fillna(rows.removed_on)
    dated = rows.assign(ended_on=ended_on, at=rows.installed_on.fillna(ended_on), installs=rows.installed_on.notna())
    dated = dated.sort_values(["meter_id", "at", "installs"], kind="stable")
    earlier = dated.groupby("meter_id")[["installed_on", "ended_on"]].ffill().groupby(dated.meter_id).shift()
    again = earlier.ended_on.between(earlier.installed_on, dated.installed_on) & (
        dated.installed_on > earlier.installed_on
    )
    return 1 + again.groupby(dated.meter_id).cumsum()


def _in_service_from(meters: pd.DataFrame) -> pd.Series:
    """With no installation date, a meter is taken to be in service once verified, or always if it is described."""
    described = meters[list(DESCRIPTIONS)].notna().any(axis=1) | meters.failed_on.isna()
    assumed = meters.verified_on.mask(meters.verified_on.isna() & described, ALWAYS)
    rejected = meters.verification_result.str.casefold().isin(FAILED_VERIFICATION)
    start = meters.installed_on.fillna(assumed.mask(rejected))
    return start.mask(_undated_fault(meters) | (meters.failed_on < start) | (meters.removed_on < start))


def _undated_fault(meters: pd.DataFrame) -> pd.Series:
    return meters.failed_on.isna() & (meters[FAULT].notna() | meters[CATEGORY].notna())


def _problems(meters: pd.DataFrame) -> pd.Series:
    """The first thing wrong with each record."""
    failed = meters.failed_on.notna()
    problems = {
        "impossible: failed before it was installed": meters.failed_on < meters.installed_on,
        "impossible: installed before it was verified": meters.installed_on < meters.verified_on,
        "impossible: failed before it was verified": meters.failed_on < meters.verified_on,
        "impossible: removed before it was installed": meters.removed_on < meters.installed_on,
        "impossible: failed after it was removed": meters.removed_on < meters.failed_on,
        "incomplete: a fault with no failed_on": _undated_fault(meters),
        **{f"incomplete: no {name}": failed & meters[name].isna() for name in (FAULT, CATEGORY)},
        **{f"incomplete: no {name}": meters[name].isna() for name in ("installed_on", "verified_on", *DESCRIPTIONS)},
    }
    first = np.select(list(problems.values()), range(len(problems)), default=-1)
    return pd.Series(pd.Categorical.from_codes(first, pd.Index(problems)), meters.index).astype("str")
