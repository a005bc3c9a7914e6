"""The meter page's batches: their alarms, survival curves and mixes of faults, and the failures to expect."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dga_platform.meters.batch_alarms import SUBJECT_PREFIX, finding
from dga_platform.meters.factors import DAYS_PER_YEAR
from dga_platform.meters.lives import UNNAMED
from dga_platform.report.values import records

Row = dict[str, Any]
COLOURS = 8
# A shorter silence may be a holiday.
NOTEWORTHY_SILENCE = pd.Timedelta(days=7)
# A curve's axis goes down at least this far, so that a sound batch looks flat.
SMALLEST_DROP = 0.05


@dataclass(frozen=True)
class BatchFindings:
    """The warehouse's rows for one day. `faults` counts failures by batch and fault, and `alarms` are those open."""

    in_service: int
    window_days: int
    expected_failures: pd.DataFrame
    forecasts: pd.DataFrame
    survival: pd.DataFrame
    replacements: pd.DataFrame
    suspect_batches: pd.DataFrame
    faults: pd.DataFrame
    alarms: pd.DataFrame


def batch_content(findings: BatchFindings, standouts: pd.DataFrame) -> dict[str, Any]:
    """`standouts` are the network's, the clearest first. A fault named by the day's own test goes before them."""
    alarms = findings.alarms.assign(batch=findings.alarms.unit_id.str.removeprefix(SUBJECT_PREFIX))
    suspects = findings.suspect_batches[findings.suspect_batches.batch.isin(alarms.batch)]
    alarming = suspects.dropna(subset="fault_type").set_index("batch").fault_type
    named = standouts.drop_duplicates("name").set_index("name").fault.to_dict() | alarming.to_dict()
    coloured, mixes = _mixes(findings.faults, alarming)
    curves = _grouped(findings.survival.sort_values("age_days"), "batch")
    worst = findings.expected_failures.dropna(subset="batch")
    worst = worst.assign(has_alarm=worst.batch.isin(alarms.batch), fault=worst.batch.map(named))
    batches = {
        row["batch"]: row | {"curve": _curve(curves[row["batch"]]), "mix": mixes[row["batch"]]}
        for row in records(worst.sort_values(["has_alarm", "relative_rate", "batch"], ascending=[False, False, True]))
    }
    words = {row.batch: finding(row) for row in suspects.itertuples()}
    open_alarms = {row["batch"]: row | {"finding": words.get(row["batch"], row["message"])} for row in records(alarms)}
    forecasts = findings.forecasts.sort_values(
        ["horizon_days", "expected_failures", "name"], ascending=[True, False, True]
    )
    stopped = forecasts[forecasts.day - forecasts.reported_through > NOTEWORTHY_SILENCE]
    return {
        "in_service": findings.in_service,
        "window_days": findings.window_days,
        "alarms": [row | open_alarms[name] for name, row in batches.items() if name in open_alarms],
        "batches": list(batches.values()),
        "reports_stopped_on": next(iter(stopped.reported_through), None),
        "coloured": coloured,
        "fleet": records(forecasts[forecasts.scope == "fleet"]),
        "spares": {
            scope: _grouped(forecasts[forecasts.scope == scope], "name").items()
            for scope in ("supply_office", "fault_type")
        },
        "replacements": records(findings.replacements.sort_values("rank")),
    }


def _mixes(faults: pd.DataFrame, alarming: pd.Series) -> tuple[list[str], dict[str, list[Row]]]:
    """The faults with a colour of their own, which are those in alarms and the commonest, and each batch's counts."""
    faults = faults.fillna({"fault_type": UNNAMED})
    commonest = faults.groupby("fault_type").failures.sum().sort_values(ascending=False, kind="stable").index
    coloured = list(dict.fromkeys([*sorted(alarming), *commonest.drop(UNNAMED, errors="ignore")]))[:COLOURS]
    faults = faults.assign(colour=pd.Index(coloured).get_indexer(faults.fault_type) + 1)
    return coloured, _grouped(faults.sort_values(["failures", "fault_type"], ascending=[False, True]), "batch")


def _curve(points: list[Row]) -> Row | None:
    """Lines in a box of 100 by 100."""
    if not points:
        return None
    last = points[-1]
    days = last["age_days"]
    drop = max(SMALLEST_DROP, 1 - last["surviving"], 1 - (last["others_surviving"] or 1))

    def line(share: str) -> str:
        return "0,0 " + " ".join(
            f"{100 * at['age_days'] / days:.0f},{100 * (1 - at[share]) / drop:.0f}" for at in points
        )

    return last | {
        "own": line("surviving"),
        "others": "" if last["others_surviving"] is None else line("others_surviving"),
        "age": f"{days} days" if days < DAYS_PER_YEAR else f"{days / DAYS_PER_YEAR:.1f} years",
    }


def _grouped(frame: pd.DataFrame, key: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in records(frame):
        groups[row[key]].append(row)
    return groups
