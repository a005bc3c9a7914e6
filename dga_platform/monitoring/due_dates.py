"""When the next lab sample is due. A date stands still once it is set, until a sample or a graver finding moves it."""

from typing import Any, NamedTuple

import pandas as pd

from dga_platform.monitoring.conditions import RISE_HOLDS
from dga_platform.monitoring.rules import ACT, ROUTINE, RULES, of_rule
from dga_platform.monitoring.settings import SamplingSettings
from dga_platform.monitoring.wording import what_clears
from dga_platform.units import transformer_of

DAY = pd.Timedelta(days=1)
# Starts the last sentence of an act's reason.
AT_ACT_SINCE = " At act since "


class Request(NamedTuple):
    """A sample that a monitor's finding asked for, as it stood on `day`."""

    day: pd.Timestamp
    resample_by: pd.Timestamp
    resample_rule: str
    act_since: pd.Timestamp


def may_have_request(verdicts: pd.DataFrame) -> pd.Series:
    """A request lasts while a rule asks for it or the gas is still rising. Any other day ends it."""
    asks = of_rule(verdicts.finding, "sample_within").notna()
    return (verdicts.source == "monitor") & (verdicts.status > ROUTINE) & (asks | (verdicts.gassing > RISE_HOLDS))


def follow_requests(verdicts: pd.DataFrame, requests: dict[str, Request], sampling: SamplingSettings) -> pd.DataFrame:
    """The request of each verdict that has one. `requests` has each unit's newest, and is brought up to date."""
    found = {}
    for unit in verdicts[may_have_request(verdicts)].sort_values("day").itertuples():
        before = requests.get(unit.unit_id)
        if request := _request(unit, before if before and before.day == unit.day - DAY else None, sampling):
            found[unit.Index] = requests[unit.unit_id] = request
    return pd.DataFrame(found.values(), list(found), Request._fields)


TESTS_FOR_FAMILY = {
    "partial discharge": "Test for partial discharge and for moisture.",
    "discharge": "Test the insulation, the turns ratio and the tap changer.",
    "thermal": "Check the load, the cooling, the winding resistance and the core's earthing.",
}


def with_due_dates(verdicts: pd.DataFrame, requests: dict[str, Request], sampling: SamplingSettings) -> pd.DataFrame:
    """Adds `resample_by`, `resample_rule`, `act_since` and `action`, and to an act's reason what would clear it."""
    usual = _by_interval(verdicts, sampling)
    asked = follow_requests(verdicts, requests, sampling).reindex(verdicts.index)
    resample_by = pd.to_datetime(asked.resample_by).fillna(usual)
    act_since = pd.to_datetime(asked.act_since).fillna(verdicts.act_since).where(verdicts.status == ACT)
    asks = " Take a lab sample by " + resample_by.dt.strftime("%F") + "."
    asks = asks.mask(resample_by == verdicts.day, " Take a lab sample today.")
    asks = asks.mask(
        resample_by < verdicts.day, " A lab sample is overdue since " + resample_by.dt.strftime("%F") + "."
    )
    acts = verdicts[verdicts.status == ACT]
    clearing = [
        f"{AT_ACT_SINCE}{day:%F}; cleared by {what_clears(gas, source)}."
        for day, gas, source in zip(act_since[acts.index], acts.gas, acts.source, strict=True)
    ]
    return verdicts.assign(
        resample_by=resample_by,
        resample_rule=asked.resample_rule,
        act_since=act_since,
        action=of_rule(verdicts.rule, "action").astype("str") + _inspection(verdicts) + asks,
        reason=verdicts.reason + pd.Series(clearing, acts.index, "str").reindex(verdicts.index, fill_value=""),
    )


def _inspection(verdicts: pd.DataFrame) -> pd.Series:
    """At act, by the fault's family, which is surer than the fault."""
    advice = verdicts.family.map(TESTS_FOR_FAMILY).where((verdicts.status == ACT) & verdicts.family_probability.notna())
    return (" " + advice.astype("str")).fillna("")


def _days_between(sampling: SamplingSettings, rule: str, unit_id: str) -> int:
    """A unit's own interval, or else its transformer's, can only bring a sample forward."""
    by_rule = sampling.days_between_samples(RULES[rule])
    return min(by_rule, sampling.units.get(unit_id) or sampling.units.get(transformer_of(unit_id), by_rule))


def _by_interval(verdicts: pd.DataFrame, sampling: SamplingSettings) -> pd.Series:
    """The rule's interval after the last sample. Nothing but a sample puts a date off."""

    def interval(rules: pd.Series | str) -> pd.Series:
        pairs = zip(pd.Series(rules, verdicts.index).tolist(), verdicts.unit_id.tolist(), strict=True)
        return pd.Series([_days_between(sampling, *pair) for pair in pairs], verdicts.index, int) * DAY

    def sooner(due: pd.Series, other: pd.Series, where: pd.Series) -> pd.Series:
        return due.mask(where & (other < due), other)

    # A sample that lacks the gas does not answer a finding, and a held one keeps its date until a sample is taken.
    answered = verdicts.is_held & (verdicts.last_lab_on > verdicts.sampled_on)
    by_finding = (verdicts.source == "lab") & (verdicts.status > ROUTINE) & ~answered
    sampled_on = verdicts.sampled_on.where(by_finding, verdicts.last_lab_on).fillna(verdicts.watched_from)
    due = sampled_on + interval(verdicts.finding.where(by_finding, verdicts.rule))

    out, resample = RULES["monitor out"], interval("suspect sample")
    is_out, went_out = verdicts.rule == out.name, verdicts.last_trusted_on + out.sample_within * DAY
    due = due.mask(is_out & (went_out > due), went_out)
    due = sooner(due, sampled_on + interval("routine"), is_out)
    due = sooner(due, verdicts.last_lab_on + resample, verdicts.has_suspect_sample)
    return sooner(due, verdicts.treated_on + resample, verdicts.status.isna() & (verdicts.treated_on > sampled_on))


def _request(unit: Any, before: Request | None, sampling: SamplingSettings) -> Request | None:
    rule = RULES[unit.finding]
    act_since = pd.NaT if unit.status < ACT else before.act_since if before and pd.notna(before.act_since) else unit.day
    if rule.sample_within is not None:
        due = unit.day + rule.sample_within * DAY
        if before is None:
            return Request(unit.day, due, rule.name, act_since)
        if rule.sample_within < (RULES[before.resample_rule].sample_within or 0):
            return Request(unit.day, min(due, before.resample_by), rule.name, act_since)
    if before and unit.last_lab_on == unit.day:
        due = unit.day + _days_between(sampling, unit.rule, unit.unit_id) * DAY
        return Request(unit.day, due, before.resample_rule, act_since)
    return before and before._replace(day=unit.day, act_since=act_since)
