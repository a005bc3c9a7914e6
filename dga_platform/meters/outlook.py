"""The failures to expect among the meters in service, with 80% ranges, by batch, supply office and fault type."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import nbinom

from dga_platform.meters.candidates import HORIZON_DAYS, LASTING, LOOK_BACK_PERIODS
from dga_platform.meters.factors import RUNNING
from dga_platform.meters.hazard import HazardModel
from dga_platform.meters.lives import UNNAMED, Lives, tally
from dga_platform.meters.periods import PERIOD_DAYS, in_periods
from dga_platform.meters.shrinkage import batch_levels, prior_failures, relative_risk
from dga_platform.series.days import numbered_days

FLEET, BATCH, OFFICE, FAULT = "fleet", "batch", "supply_office", "fault_type"
WHOLE_FLEET = "all"
RANGE = {"p10_failures": 0.1, "p90_failures": 0.9}
LOOK_BACK_DAYS = LOOK_BACK_PERIODS * PERIOD_DAYS
# The fleet's mix of faults counts as so many failures at each age.
MIX_PRIOR_FAILURES = 10


@dataclass(frozen=True)
class Outlook:
    forecasts: pd.DataFrame  # a row per scope, name and horizon
    batches: pd.DataFrame  # the same for 90 days, by the lives' batches
    chances: np.ndarray  # [entry of the lives, horizon]


def outlook(lives: Lives, model: HazardModel) -> Outlook:
    periods, cohort = in_periods(lives, LOOK_BACK_PERIODS)
    by_cohort = model.chances(periods)[cohort]
    office_level, office_doubt = _office_levels(lives, by_cohort[:, 0])
    frames, chances = [], []
    for horizon, days in enumerate(HORIZON_DAYS):
        chance = _shared_out(lives, by_cohort[:, horizon], office_level[lives.office])
        expected = chance * lives.serving
        by_batch = lives.per_batch(expected)
        by_office = tally((len(lives.batches), len(lives.offices)), (lives.batch, lives.office), expected)
        by_fault, fault_doubt = _by_fault(lives, expected, days)
        fleet, batch = model.fleet_spread[horizon], model.batch_spread[horizon]
        whole = lives.in_service.sum()
        batches = _counts(lives.batches.batch.fillna(UNNAMED), lives.in_service, by_batch, batch)
        if horizon == 0:
            first_batches = batches
        named = batches.groupby("name", as_index=False)[["in_service", "expected_failures"]].sum()
        scopes = {
            FLEET: _counts([WHOLE_FLEET], whole, by_batch.sum(keepdims=True), fleet),
            BATCH: _counts(named.name, named.in_service.to_numpy(), named.expected_failures.to_numpy(), batch),
            OFFICE: _counts(
                lives.offices,
                np.bincount(lives.office, lives.serving),
                by_office.sum(axis=0),
                fleet + (batch - fleet) * _concentration(by_office) + office_doubt,
            ),
            FAULT: _counts(
                lives.faults,
                whole,
                by_fault.sum(axis=0),
                fleet + (batch - fleet) * _concentration(by_fault) + fault_doubt,
            ),
        }
        frames += [rows.assign(scope=scope, horizon_days=days) for scope, rows in scopes.items()]
        chances.append(chance)
    forecasts = pd.concat(frames).query("in_service > 0").reset_index(drop=True)
    return Outlook(
        forecasts, first_batches.drop(columns="name"), np.maximum.accumulate(np.column_stack(chances), axis=1)
    )


def riskiest(lives: Lives, ahead: Outlook, meters: int) -> pd.DataFrame:
    """The groups in service with the highest chance in 90 days: enough for so many meters, and any that tie."""
    chances = ahead.chances.round(6)
    serving = np.flatnonzero(lives.serving)
    order = serving[np.argsort(-chances[serving, 0])]
    last = order[min(int(lives.serving[order].cumsum().searchsorted(meters)), len(order) - 1)]
    chosen = order[chances[order, 0] >= chances[last, 0]]
    offices = lives.offices[lives.office[chosen]]
    return lives.batches.iloc[lives.batch[chosen]].assign(
        supply_office=offices.where(offices != UNNAMED),
        in_service_from=numbered_days(lives.started[chosen]),
        chance_in_90_days=chances[chosen, 0],
        chance_in_a_year=chances[chosen, 1],
    )


def _counts(names: object, in_service: np.ndarray, expected: np.ndarray, spread: np.ndarray | float) -> pd.DataFrame:
    """The range is a negative binomial's. It can hold more than 80%, since counts are whole."""
    counts = pd.DataFrame({"name": names, "in_service": in_service, "expected_failures": expected.round(6)})
    ends = {name: nbinom.ppf(share, 1 / spread, 1 / (1 + expected * spread)) for name, share in RANGE.items()}
    whole = {name: np.minimum(np.nan_to_num(end), in_service).clip(0).astype(int) for name, end in ends.items()}
    return counts.assign(**whole).astype({"in_service": int})


def _concentration(by_batch: np.ndarray) -> np.ndarray:
    """1 for a column that one batch makes up, and near 0 where the errors of many cancel."""
    return (by_batch**2).sum(axis=0) / (by_batch.sum(axis=0) ** 2).clip(1e-300)


def _shared_out(lives: Lives, chance: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Shift the chance towards the offices with a higher level, keeping each batch's total."""
    plain, tilted = (lives.per_batch(each * lives.serving) for each in (chance, chance * level))
    return (chance * level * (plain / tilted.clip(1e-300))[lives.batch]).clip(max=1)


def _office_levels(lives: Lives, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each office's failures against its share of the same batches' failures, and the variance of that level."""
    since = max(lives.reporting.last_day - LOOK_BACK_DAYS, lives.reporting.first_day)
    days = (np.minimum(lives.ended, lives.reporting.last_day) + 1 - np.maximum(lives.started, since)).clip(0)
    failures = np.zeros(len(days))
    failures[lives.failed] = (lives.meters * (days > 0))[lives.failed]
    at_risk = lives.meters * days * chance
    due = at_risk * (lives.per_batch(failures) / lives.per_batch(at_risk).clip(1e-300))[lives.batch]
    seen, due = (np.bincount(lives.office, each) for each in (failures, due))
    return relative_risk(seen, due), 1 / (seen + prior_failures(seen, due))


def _by_fault(lives: Lives, expected: np.ndarray, horizon_days: int) -> tuple[np.ndarray, np.ndarray]:
    """[batch, fault]: the fleet's mix at the ages to come, tilted by the batch's own. And each share's variance."""
    failed, shape = lives.failed, (len(lives.batches), len(RUNNING.labels), len(lives.faults))
    ago = (lives.reporting.last_day - lives.ended[failed]) / PERIOD_DAYS
    weights = lives.meters[failed] * 0.5 ** (ago / (LASTING / 2))
    batch, band, fault = (
        lives.batch[failed],
        RUNNING.place_of(lives.ended[failed] - lives.started[failed]),
        lives.fault[failed],
    )
    by_age = tally(shape[1:], (band, fault), weights)
    mix = by_age + MIX_PRIOR_FAILURES * by_age.sum(axis=0) / by_age.sum()
    mix /= mix.sum(axis=1, keepdims=True)
    seen, due = tally(shape[::2], (batch, fault), weights), tally(shape[:2], (batch, band), weights) @ mix
    tilt = np.column_stack([batch_levels(*each, lives.maker) for each in zip(seen.T, due.T, strict=True)])
    midway = RUNNING.place_of(lives.today + horizon_days // 2 - lives.started)
    coming = tally(shape[:2], (lives.batch, midway), expected)
    shares = coming @ mix * tilt
    shares /= shares.sum(axis=1, keepdims=True).clip(1e-300)
    return shares * coming.sum(axis=1, keepdims=True), 1 / (seen.sum(axis=0) + 1)
