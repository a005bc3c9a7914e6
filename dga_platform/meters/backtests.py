"""The forecasts and the bad-batch test, replayed on earlier days of the records."""

import numpy as np
import pandas as pd

from dga_platform.meters.bad_batches import suspects
from dga_platform.meters.candidates import CANDIDATES, HORIZON_DAYS, LOOK_BACK_PERIODS, chances
from dga_platform.meters.hazard import HALF_A_FAILURE, cut_off_for, train_hazard
from dga_platform.meters.lives import UNNAMED, Register
from dga_platform.meters.outlook import FLEET, WHOLE_FLEET, outlook
from dga_platform.meters.peers import Peers
from dga_platform.meters.periods import in_periods

DAY = pd.Timedelta(days=1)
QUARTERS = 14
PUBLISHED = "published"
REPLAYED_WEEKS, PLANTINGS = 52, 4
PLANTED, PLANTED_METERS, PLANTED_DAYS = "planted batch", 400, 80


def replay_forecasts(rows: pd.DataFrame, last_day: pd.Timestamp) -> pd.DataFrame:
    """What the blend and each candidate said on each recent quarter's last day, and what came."""
    register, said = Register(rows), []
    failures = rows[rows.is_failure].assign(**{FLEET: WHOLE_FLEET})
    for day in pd.date_range(end=last_day - int(HORIZON_DAYS[0]) * DAY, periods=QUARTERS, freq="QE"):
        earlier, lives = register.on(cut_off_for(day)), register.on(day)
        if earlier is None or lives is None or not lives.in_service.any():
            continue
        model, periods = train_hazard(earlier)[0], in_periods(lives, LOOK_BACK_PERIODS)[0]
        totals = np.einsum("kch,c->kh", chances(periods, model.curve), periods.serving[:, 0])
        rivals = pd.DataFrame(
            totals, pd.Index(list(CANDIDATES), name="method"), pd.Index(HORIZON_DAYS, name="horizon_days")
        )
        rivals = rivals.stack().reset_index(name="expected_failures").assign(scope=FLEET, name=WHOLE_FLEET)
        every = pd.concat([outlook(lives, model).forecasts.assign(method=PUBLISHED), rivals])
        for (days, scope), part in every.groupby(["horizon_days", "scope"]):
            if (end := day + days * DAY) <= last_day:
                came = failures[(failures.started_on <= day) & failures.ended_on.between(day + DAY, end)]
                counts = came.meters.groupby(came[scope].fillna(UNNAMED)).sum()
                said.append(part.assign(day=day, came=counts.reindex(part.name, fill_value=0).to_numpy()))
    return pd.concat(said, ignore_index=True) if said else pd.DataFrame()


def forecast_scores(said: pd.DataFrame) -> pd.DataFrame:
    error = np.log((said.expected_failures + HALF_A_FAILURE) / (said.came + HALF_A_FAILURE)).abs()
    held = said.came.between(said.p10_failures, said.p90_failures).astype(float).where(said.method == PUBLISHED)
    scored = said.assign(error=error, held=held).groupby(["horizon_days", "scope", "method"], as_index=False)
    return scored.agg(quarters=("day", "nunique"), log_error=("error", "mean"), in_range=("held", "mean"))


def replay_alarms(rows: pd.DataFrame, last_day: pd.Timestamp) -> pd.DataFrame:
    """The first finding against each batch that stood out in weekly tests over the last year."""
    register = Register(rows)
    found = [_standing_out(register, day) for day in pd.date_range(end=last_day, periods=REPLAYED_WEEKS, freq="7D")]
    return pd.concat(found).drop_duplicates("batch")


def plant_bad_batches(rows: pd.DataFrame, last_day: pd.Timestamp) -> pd.DataFrame:
    """Add a new batch of which a fifth fail in 80 days, in one common way, and count the days until it is flagged."""
    common = rows.fault_type[rows.is_failure].value_counts().index.tolist() or [None]
    results = []
    for number in range(PLANTINGS):
        start, fault = last_day - (number + 1) * PLANTED_DAYS * DAY, common[number % len(common)]
        days = pd.date_range(start + DAY, periods=PLANTED_DAYS)
        failing = np.random.default_rng(number).choice(days, PLANTED_METERS // 5)
        batch = pd.DataFrame({"ended_on": failing, "is_failure": True, "fault_type": fault}).reindex(
            range(PLANTED_METERS)
        )
        batch = batch.assign(batch=PLANTED, started_on=start, meters=1, is_failure=batch.ended_on.notna())
        register = Register(pd.concat([rows, batch], ignore_index=True))
        findings = (_standing_out(register, day).query("batch == @PLANTED") for day in days)
        first = next((found.iloc[0] for found in findings if len(found)), None)
        flagged = (np.nan, False) if first is None else ((first.day - start).days, first.fault_type == fault)
        results.append((start, fault, *flagged))
    return pd.DataFrame(results, columns=["installed_on", "fault", "days_to_flag", "fault_named"])


def backtests_as_text(rows: pd.DataFrame, today: pd.Timestamp) -> str:
    last_day = rows.ended_on[rows.is_failure & (rows.ended_on <= today)].max()
    said, alarms, planted = (each(rows, last_day) for each in (replay_forecasts, replay_alarms, plant_bad_batches))
    lines = ["Expected failures: there are too few quarters of records for a backtest."]
    if len(said):
        shown = {"log_error": "{:.3f}".format, "in_range": "{:.0%}".format}
        lines = [
            f"Expected failures, from each quarter's last day, {said.day.min():%F} to {said.day.max():%F}.",
            forecast_scores(said).to_string(index=False, formatters=shown, na_rep=""),
        ]
    lines += ["", f"Bad batches, tested weekly in the year to {last_day:%F}: {len(alarms)} stood out."]
    if len(alarms):
        listed = alarms[["day", "batch", "window_days", "failures", "expected", "fault_type"]]
        lines.append(listed.to_string(index=False, float_format="{:.1f}".format, na_rep=""))
    lines += [
        "",
        f"A simulated batch of {PLANTED_METERS}, a fifth of which fail in {PLANTED_DAYS} days, added to the records:",
    ]
    return "\n".join([*lines, planted.to_string(index=False, float_format="{:.0f}".format, na_rep="never")])


def _standing_out(register: Register, day: pd.Timestamp) -> pd.DataFrame:
    lives = register.on(day)
    return suspects(Peers(lives)).query("stands_out").assign(day=day) if lives else pd.DataFrame(columns=["batch"])
