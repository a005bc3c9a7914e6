"""What one source, monitor or lab, says about each unit and day."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_platform.gases import FAULT_GASES, GASES
from dga_platform.monitoring import wording
from dga_platform.monitoring.evidence import standards_verdicts
from dga_platform.monitoring.status import IS_FAULT_GAS, ROUTINE, Judgement, judge
from dga_platform.monitoring.trends import IS_ACETYLENE, Trends
from dga_platform.standards.indicators import TAP_CHANGER_GAS
from dga_platform.standards.limits import limits_for
from dga_platform.standards.settings import LimitSettings

# Most monitors measure oxygen but not nitrogen. Oil in service rarely holds less than this.
LEAST_NITROGEN_PPM = 20_000


class SourceVerdict(NamedTuple):
    rows: pd.DataFrame
    judged: Judgement
    diagnoses: pd.DataFrame
    gases: pd.DataFrame
    methods: pd.DataFrame


def source_verdict(
    rows: pd.DataFrame, trends: Trends, samples: tuple[np.ndarray, np.ndarray], overrides: LimitSettings, source: str
) -> SourceVerdict:
    """`rows` has a day, a unit, its registry entry, o2_ppm and n2_ppm for each row of `trends`."""
    is_monitor, measured_ratio = source == "monitor", rows.o2_ppm / rows.n2_ppm.where(rows.n2_ppm > 0)
    # IEEE's own verdict takes its strict columns unless the ratio was measured; ours uses what else is known.
    likely_ratio = measured_ratio.fillna(rows.o2_ppm / LEAST_NITROGEN_PPM).fillna(
        rows.preservation.map({"sealed": 0.0})
    )
    limits = limits_for(rows.assign(o2_n2=likely_ratio), overrides)
    shares_oil = (rows.tap_changer == "communicating").to_numpy(bool)
    judged = judge(trends, limits, rows.is_mineral.to_numpy(bool), shares_oil, is_monitor=is_monitor)
    strict = limits_for(rows.assign(o2_n2=measured_ratio), overrides)
    methods = standards_verdicts(rows, samples, trends, judged, strict, is_monitor=is_monitor)

    status, leading, every = judged.overall, judged.leading_gas, np.arange(len(rows))
    abnormal = np.flatnonzero(status > ROUTINE).tolist()
    passed = [
        wording.limit_passed(
            judged, limits, row, leading[row], is_monitor=is_monitor, shares_tap_changer_oil=shares_oil[row]
        )
        for row in abnormal
    ]
    # Carbon oxides count half: they age paper over years, and the other gases can end a transformer in days.
    weight = np.where(IS_FAULT_GAS, 1, 0.5 * (judged.status > ROUTINE))
    diagnoses = rows[["day", "unit_id", "is_mineral"]].assign(
        source=source,
        status=status,
        reason=pd.array(
            [wording.reason(judged, row, leading[row]) if status[row] > 0 else "" for row in every.tolist()], "str"
        ),
        gas=np.where(status > ROUTINE, np.array(GASES)[leading], None),
        gassing=np.fmax.reduce(judged.gassing * weight, axis=1),
        severity=np.fmax.reduce(judged.severity * weight, axis=1),
        is_unconfirmed=judged.is_unconfirmed[every, leading],
        sampled_on=rows.day - pd.to_timedelta(trends.age_days, "D"),
        fault_gas_is_over=(judged.status[:, IS_FAULT_GAS] > ROUTINE).any(axis=1),
    )
    diagnoses = diagnoses.join(pd.DataFrame(passed, abnormal, ["value_ppm", "limit_ppm", "standard"]))
    leak = (methods.c2h2_h2[methods.basis == "total"] == TAP_CHANGER_GAS).to_numpy() & (status > ROUTINE)
    diagnoses.loc[leak, "reason"] += " Acetylene is over twice the hydrogen, so it may come from the tap changer."
    if not is_monitor:
        diagnoses["reason"] += " From the lab sample of " + diagnoses.sampled_on.dt.strftime("%F") + "."

    # Acetylene within a monitor's wander must not name a discharge.
    total = np.where(IS_ACETYLENE & is_monitor & (judged.status == ROUTINE), 0, judged.level)
    for basis, values in {"total": total, "increment": judged.increment}.items():
        diagnoses[[f"{basis}_{gas}" for gas in FAULT_GASES]] = values[:, IS_FAULT_GAS]
    return SourceVerdict(
        rows, judged, diagnoses, _by_gas(rows, judged).assign(source=source), methods.assign(source=source)
    )


def _by_gas(rows: pd.DataFrame, judged: Judgement) -> pd.DataFrame:
    has_rise = ~np.isnan(judged.rise)
    columns = {
        "status": judged.status,
        "ppm": judged.level,
        "watch_ppm": judged.watch,
        "act_ppm": judged.act,
        "rise_ppm": judged.rise,
        "rise_days": np.where(has_rise, judged.rise_days, np.nan),
        "rise_limit_ppm": np.where(has_rise, judged.rise_limit, np.nan),
    }
    row, gas = np.nonzero(~np.isnan(judged.level))
    return rows.iloc[row][["day", "unit_id"]].assign(
        gas=np.array(GASES)[gas], **{name: values[row, gas].round(3) for name, values in columns.items()}
    )
