"""Only evidence clears a fault. Which findings stand on a day, however long ago they were made.

Rows get `is_held` (a finding of act that nothing has cleared) or `is_lapsed` (a lesser one that nothing has replaced:
it sets no status, but keeps its alarm open).
"""

import numpy as np
import pandas as pd

from dga_platform.monitoring.interruptions import DOUBTFUL_DAYS
from dga_platform.monitoring.rules import ACT, ROUTINE, of_rule

KEY = ["day", "unit_id"]
LAB_VALID_DAYS = 548
# Gas is gone when it is under its upper limit and under this share of what was found.
GONE_SHARE = 0.5
# A monitor outweighs a lab finding once it has measured the gas on so many days, and shows it routine so long after.
OUTWEIGHING_DAYS_MEASURED, OUTWEIGHS_AFTER_DAYS = 30, 90


def clears(sample: pd.DataFrame) -> pd.Series:
    """Whether a lab sample's evidence clears the finding in its columns `found_on`, `found_ppm` and `grown_on`."""
    gone_under = np.fmin(sample.upper_ppm, GONE_SHARE * sample.found_ppm)
    is_gone = sample.ppm <= gone_under
    was_gone = (sample.previous_ppm <= gone_under) & (sample.previous_on > sample.found_on)
    too_soon = (sample.lost_gas_on > sample.found_on) & (
        (sample.sampled_on - sample.lost_gas_on).dt.days < DOUBTFUL_DAYS
    )
    was_treated = sample.treated_on > sample.found_on
    has_settled = sample.settled_since.notna() & ~(sample.settled_since < sample.grown_on)
    is_evidence = ~sample.is_suspect & (sample.status < ACT) & (sample.sampled_on > sample.found_on)
    return is_evidence & (is_gone & (was_treated | was_gone & ~too_soon) | has_settled)


def lab_findings(judged: pd.DataFrame, asked: pd.DataFrame) -> pd.DataFrame:
    """The findings that stand for each asked unit, day and `history`. `judged` has every sample's gases."""
    judged = judged.sort_values(["history", "gas", "day"], ignore_index=True)
    series, row = judged.groupby(["history", "gas"]).ngroup(), judged.index.to_series()

    def latest(values: pd.Series, where: pd.Series) -> pd.Series:
        return values.where(where).groupby(series).ffill()

    is_act = judged.status == ACT
    found = latest(row, is_act)
    is_cleared = clears(
        judged.assign(
            found_on=latest(judged.day, is_act),
            found_ppm=latest(judged.ppm, is_act),
            grown_on=latest(judged.day, is_act & (of_rule(judged.finding, "compares") == "rise")),
        )
    )
    standing = found.where(~is_cleared.groupby(found.fillna(-1)).cummax())
    began = is_act & standing.groupby(series).shift().isna()
    judged["act_since"] = latest(judged.day, began).where(is_act)
    pointers = judged[["history", "gas", "day"]].assign(
        newest=row, trusted=latest(row, ~judged.is_suspect), act=standing
    )

    wanted = asked.merge(pointers[["history", "gas"]].drop_duplicates()).sort_values("day")
    wanted = pd.merge_asof(wanted, pointers.sort_values("day"), on="day", by=["history", "gas"])
    picks = wanted.melt(["day", "newest"], ["act", "trusted"], "role", "row")
    picks = pd.concat([picks, wanted[["day", "newest"]].assign(role="newest", row=wanted.newest)])
    picks = picks.dropna(subset="row").drop_duplicates(["day", "row"], ignore_index=True)
    findings = judged.iloc[picks.row.astype(int)].reset_index(drop=True).assign(day=picks.day)

    is_recent = (findings.day - findings.sampled_on).dt.days <= LAB_VALID_DAYS
    is_current = is_recent & ~(findings.sampled_on < findings.present_baseline_from)
    is_held = (picks.role == "act") & ~(is_current & (picks.row == picks.newest))
    findings = findings.assign(is_held=is_held, is_lapsed=~is_current & ~is_held)
    is_abnormal = findings.status > ROUTINE
    # A trusted sample's finding of act may since have given way to a suspect one's, which then stands for both.
    is_replaced = (findings.status == ACT) & (picks.role != "act")
    return findings[~is_replaced & (is_abnormal | ~findings.is_suspect & is_current)]


def monitor_holds(
    judged: pd.DataFrame, interruptions: pd.DataFrame, days: pd.DatetimeIndex, lab: pd.DataFrame, asked: pd.DataFrame
) -> pd.DataFrame:
    """The findings from before each interruption that stand on `days`.

    `judged` has the gases of the days before interruptions; `lab` and `asked` are as for `lab_findings`.
    """
    findings = judged[judged.status > ROUTINE].rename(columns={"day": "found_on"}).merge(interruptions)
    # What rests on one reading is settled by the next.
    ended_on = findings.ended_on.mask(of_rule(findings.finding, "compares") == "jump", findings.resumed_on)
    findings = findings.assign(ended_on=ended_on).merge(pd.DataFrame({"day": days}), how="cross")
    findings = findings[(findings.day > findings.found_on) & ~(findings.day >= findings.ended_on)]

    sought = findings[[*KEY, "gas", "found_on"]].assign(found_ppm=findings.ppm, grown_on=findings.found_on)
    samples = sought.reset_index().merge(asked).merge(lab.drop(columns=KEY), on=["history", "gas"])
    findings = findings.drop(samples["index"][clears(samples) & (samples.sampled_on <= samples.day)])
    return findings.assign(is_held=findings.status == ACT, is_lapsed=findings.status < ACT)


def still_standing(findings: pd.DataFrame, monitor: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    """Without the older findings that a repair or a person has cleared, or that a monitor has long contradicted.

    `monitor` has the monitors' judged gases of any days.
    """
    older = findings[(findings.is_held | findings.is_lapsed | findings.by_lab) & (findings.status > ROUTINE)]
    older = (
        older[[*KEY, "gas", "sampled_on", "by_lab", "status", "is_held", "is_lapsed"]].reset_index().sort_values("day")
    )
    through = pd.merge_asof(older, reviews.sort_values("day"), on="day", by="unit_id").through.to_numpy()
    is_reviewed = (older.is_held | older.is_lapsed) & (older.sampled_on <= through)

    shown = monitor[monitor.sampled_on == monitor.day].sort_values("day")
    calm_on = shown.day.where((shown.status == ROUTINE) & (shown.days_measured >= OUTWEIGHING_DAYS_MEASURED))
    calm_on = pd.merge_asof(
        older, shown[[*KEY, "gas"]].assign(calm_on=calm_on), on="day", by=["unit_id", "gas"]
    ).calm_on
    is_outweighed = (
        older.by_lab & (older.status == ACT) & ((calm_on.to_numpy() - older.sampled_on).dt.days >= OUTWEIGHS_AFTER_DAYS)
    )
    return findings.drop(older["index"][is_reviewed | is_outweighed])
