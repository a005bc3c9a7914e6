"""What, on one day, would open an alarm or keep one open."""

import numpy as np
import pandas as pd

from dga_platform.monitoring.status import ACT, IS_ETHANE, IS_FAULT_GAS, ROUTINE, WATCH, Judgement
from dga_platform.monitoring.trends import IS_ACETYLENE
from dga_platform.monitoring.wording import finding

ACETYLENE, GASSING, HIGH_GAS, CARBON_OXIDES = "acetylene", "gassing", "high gas", "carbon oxides"
NO_DATA = "no data"
HOLDING = 0
# Hysteresis: an open alarm holds until a level, or a rise, is under this share of its limit.
LEVEL_HOLDS, RISE_HOLDS = 0.8, 0.6
MONITOR_CAUSES = {
    "silent": "monitor silent",
    "unreachable": "monitor silent",
    "clock": "monitor clock",
    **dict.fromkeys(["dead", "stuck", "invalid", "noisy"], "monitor fault"),
}
COLUMNS = ["day", "unit_id", "cause", "severity", "excess", "message"]


def gas_conditions(rows: pd.DataFrame, judged: Judgement) -> pd.DataFrame:
    """`rows` has the day and unit of each row of `judged`."""
    gassing, severity = np.nan_to_num(judged.gassing), np.nan_to_num(judged.severity)
    # One unconfirmed reading is worth an alarm only if it is acetylene.
    rising = (gassing > 1) & (judged.status > ROUTINE) & (~judged.is_unconfirmed | IS_ACETYLENE)
    rising &= ~(judged.is_slow | IS_ETHANE) | (judged.status == ACT)
    high = (severity > 1) & (~judged.is_unconfirmed | IS_ACETYLENE)
    still_rising, still_high = (gassing > RISE_HOLDS) & ~judged.is_slow, severity > LEVEL_HOLDS
    others = IS_FAULT_GAS & ~IS_ACETYLENE
    # An arc makes hydrogen and hydrocarbons too; they belong to its alarm unless they far outgrow it.
    arcing = (rising & IS_ACETYLENE).any(axis=1, keepdims=True)
    explained = arcing & (gassing < 2 * gassing[:, IS_ACETYLENE])
    causes = {
        ACETYLENE: (IS_ACETYLENE & (rising | high), IS_ACETYLENE & (still_rising | still_high), severity),
        GASSING: (others & rising & ~explained, others & (rising | still_rising), severity),
        HIGH_GAS: (others & high & ~rising, others & still_high, severity),
        CARBON_OXIDES: (
            ~IS_FAULT_GAS & (rising | high),
            ~IS_FAULT_GAS & (judged.level > LEVEL_HOLDS * judged.watch),
            severity,
        ),
    }
    found = []
    for cause, (opens, holds, excess) in causes.items():
        at = np.flatnonzero((opens | holds).any(axis=1))
        excess = np.where(np.isnan(judged.act), gassing, excess)[at]
        gas = np.lexsort((np.fmax(excess, gassing[at] * rising[at]), np.where(opens, judged.status, 0)[at]))[:, -1]
        opened = opens[at, gas]
        found.append(
            rows.iloc[at][["day", "unit_id"]].assign(
                cause=cause,
                severity=np.where(opened, judged.status[at, gas], HOLDING).astype(int),
                excess=np.where(opens[at], excess, 0).max(axis=1),
                message=[
                    finding(judged, row, each) if on else None
                    for row, each, on in zip(at.tolist(), gas, opened, strict=True)
                ],
            )
        )
    return pd.concat(found)


def monitor_conditions(states: pd.DataFrame, blind: pd.DataFrame) -> pd.DataFrame:
    """For monitors in trouble, and for the `blind` rows, whose gas alarms no reading can clear."""
    faults = states.assign(cause=states.state.map(MONITOR_CAUSES), severity=WATCH, excess=1.0).dropna(subset="cause")
    faults["message"] = faults.state + ": " + faults.reason
    return pd.concat([faults[COLUMNS], blind[["day", "unit_id"]].assign(cause=NO_DATA, severity=HOLDING, excess=0.0)])
