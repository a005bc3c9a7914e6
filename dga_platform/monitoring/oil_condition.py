"""Each oil test with its grade, and each unit's oil and paper by its newest results. None of it sets the gas status."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dga_platform.equipment import KINDS
from dga_platform.events import REPLACED, TREATMENTS
from dga_platform.fluids import AS_MINERAL
from dga_platform.monitoring.rules import WATCH
from dga_platform.quantities import OIL_TEMPERATURE, OIL_TESTS
from dga_platform.standards import oil
from dga_platform.standards.limits import overrides_of
from dga_platform.standards.settings import LimitSettings
from dga_platform.standards.trends import YEAR_DAYS

KEY = ["unit_id", "day"]
# `life` counts the times that another transformer has taken the unit's name.
SERIES = ["unit_id", "life", "quantity"]
OIL, PAPER = "oil", "oil paper"
TREND_RESULTS, TREND_LEAST_DAYS = 5, 180
# A trend has a direction once it has moved the result by this share.
TREND_SHARE = 0.15
# However near zero a result is, it counts as no more than this many times past its limit.
MOST_EXCESS = 10
WHEN_POOR = {
    "breakdown": "Confirm with a new sample, then filter and dry the oil.",
    "water": "Confirm with a new sample, look for a leak or a spent breather, and dry the oil.",
    "acidity": "Reclaim or change the oil.",
    "interfacial tension": "Check for sludge, and reclaim or change the oil.",
    "dissipation": "Look for contamination, and reclaim or change the oil.",
    "inhibitor": "Top up the inhibitor, or reclaim the oil.",
    "furfural": "The paper is severely aged: limit the load, and plan for replacement.",
}
WHEN_FAIR, WHEN_GOOD = "Test more often, and compare with the other tests.", "Keep to the usual tests."
WHEN_UNGRADED = "Follow the trend."


@dataclass(frozen=True)
class OilRecord:
    results: pd.DataFrame  # a lab's: unit_id, day, quantity, value
    events: pd.DataFrame  # unit_id, day, event


def graded_results(record: OilRecord, units: pd.DataFrame, settings: LimitSettings) -> pd.DataFrame:
    """Rows of `oil_results`. Each rests on nothing later than its own day. `units` has the registry, by unit_id."""
    tests = _one_a_day(record.results).join(units[["kv", "kind", "fluid"]], on="unit_id", how="inner")
    tests = tests.assign(
        life=_count_so_far(tests, record.events, [REPLACED]), treatments=_count_so_far(tests, record.events, TREATMENTS)
    )
    tests = _with_limits(tests, settings)
    is_mineral, is_furfural = tests.fluid.isin(AS_MINERAL), tests.quantity == "furfural"
    judged = tests.value.mask(is_furfural, np.fmax(tests.value, _before_treatments(tests)))
    paper = oil.polymerisation(judged.where(is_furfural & is_mineral))
    saturation = 100 * tests.value / oil.water_saturation_ppm(tests.oil_temperature_c)
    excess = (tests.poor_limit / judged).where(tests.higher_is_better, judged / tests.poor_limit)
    tests = tests.assign(
        grade=oil.grade(judged, tests.good_limit, tests.poor_limit, tests.higher_is_better),
        excess=excess.clip(upper=MOST_EXCESS),
        saturation_percent=saturation.where((tests.quantity == "water") & is_mineral).round(1),
        dp_low=paper.min(axis=1),
        dp_high=paper.max(axis=1),
    )
    has_grade = tests.grade.notna()
    notes = {
        "The standards' limits hold for mineral oil only.": ~is_mineral & ~has_grade,
        "The voltage class is not known, so fair spans all classes.": has_grade & tests.kv.isna() & ~is_furfural,
        "Graded as the standard's own method.": has_grade & (tests.quantity == "breakdown"),
        "No result shows that this oil is inhibited.": is_mineral & ~has_grade & (tests.quantity == "inhibitor"),
        "Graded by the result before the oil was treated.": judged > tests.value,
        "Optimistic for upgraded paper, or after a treatment.": tests.dp_low.notna(),
    }
    note = [" ".join(np.array(list(notes))[row]) or None for row in np.column_stack(list(notes.values()))]
    return tests.assign(note=pd.array(note, "str"))


def _one_a_day(results: pd.DataFrame) -> pd.DataFrame:
    """The worst of a day's results, beside the oil's temperature at sampling. In order of day."""
    is_temperature = results.quantity == OIL_TEMPERATURE
    temperature = results[is_temperature].groupby(KEY).value.min().rename("oil_temperature_c")
    tests = results[results.quantity.isin(OIL_TESTS)].groupby([*KEY, "quantity"]).value.agg(["min", "max"])
    tests = tests.reset_index().join(temperature, on=KEY).sort_values(["day", "unit_id", "quantity"], ignore_index=True)
    for column, fact in (("property", "oil_property"), ("unit", "unit"), ("method", "method")):
        tests[column] = tests.quantity.map({name: getattr(each, fact) or None for name, each in OIL_TESTS.items()})
    higher_is_better = tests.property.isin(oil.HIGHER_IS_BETTER)
    return tests.assign(higher_is_better=higher_is_better, value=tests["min"].where(higher_is_better, tests["max"]))


def _count_so_far(rows: pd.DataFrame, events: pd.DataFrame, kinds: tuple[str, ...] | list[str]) -> np.ndarray:
    """`rows` are in order of day."""
    own = events[events.event.isin(kinds)].sort_values("day")
    counted = own[KEY].assign(so_far=own.groupby("unit_id").cumcount() + 1)
    return pd.merge_asof(rows[KEY], counted, on="day", by="unit_id").so_far.fillna(0).to_numpy(int)


def _before_treatments(tests: pd.DataFrame) -> pd.Series:
    """The highest result that a treatment has since washed out. New oil does not make old paper young."""
    earlier = tests.groupby(SERIES)[["value", "treatments"]].shift()
    washed_out = earlier.value.where(earlier.treatments < tests.treatments, 0)
    return washed_out.groupby([tests[name] for name in SERIES]).cummax()


def _with_limits(tests: pd.DataFrame, settings: LimitSettings) -> pd.DataFrame:
    inhibitor = tests.value.where(tests.quantity == "inhibitor", 0)
    # The highest result so far stands for the original content.
    original = inhibitor.groupby([tests.unit_id, tests.life]).cummax()
    tests = tests.assign(is_inhibited=original >= oil.LEAST_INHIBITOR)
    cases = tests[["unit_id", "kind", "fluid", "kv", "quantity", "is_inhibited", "higher_is_better"]].drop_duplicates()
    limits = [_limits_of(case, settings) for case in cases.itertuples()]
    cases = cases.join(pd.DataFrame(limits, cases.index, ["standard", "good_limit", "poor_limit"]))
    tests = tests.merge(cases.astype({"good_limit": float, "poor_limit": float}), how="left").set_axis(tests.index)
    of_original = original.where((tests.quantity == "inhibitor") & (tests.standard == oil.IEC), 1)
    return tests.assign(good_limit=tests.good_limit * of_original, poor_limit=tests.poor_limit * of_original)


def _limits_of(case: pd.Series, settings: LimitSettings) -> tuple[str | None, float, float]:
    scopes = overrides_of(case.unit_id, case.kind, case.fluid, settings)
    is_mineral = case.fluid in AS_MINERAL
    # The workspace's own limits are for mineral oil, as the standards' are.
    for scope in reversed(scopes if is_mineral else scopes[1:]):
        if own := scope.oil.get(case.quantity):
            return "dga.toml", own.good, own.poor
    if not is_mineral or (case.quantity == "inhibitor" and not case.is_inhibited):
        return None, np.nan, np.nan
    standard = next((scope.oil_standard for scope in reversed(scopes) if scope.oil_standard), oil.IEC)
    test = oil.INHIBITED_TENSION if case.quantity == "interfacial_tension" and case.is_inhibited else case.quantity
    # A tap changer's oil sees only a part of the winding's voltage.
    kv = 0 if KINDS[case.kind].is_tap_changer else case.kv
    return oil.standard_limits(test, kv, standard, case.higher_is_better)


def newest_results(graded: pd.DataFrame, asked: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """For each asked unit and `day`, each property's newest result; of several methods on one day, the worst."""
    badness = graded.grade.map({grade: place for place, grade in enumerate(oil.GRADES)}).fillna(-1)
    results = graded.assign(sampled_on=graded.day, badness=badness).sort_values(["day", "badness", "excess"])
    asked = asked[KEY].sort_values("day")
    wanted = asked.assign(life=_count_so_far(asked, events, [REPLACED]))
    wanted = wanted.merge(results[["unit_id", "life", "property"]].drop_duplicates()).sort_values("day")
    newest = pd.merge_asof(wanted, results, on="day", by=["unit_id", "life", "property"])
    return newest.dropna(subset="sampled_on").sort_values([*KEY, "property"], ignore_index=True)


def oil_condition(graded: pd.DataFrame, asked: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """Rows of `oil_condition`, for units asked on one day."""
    newest = newest_results(graded, asked, events).join(_trends(graded), on=SERIES)
    treated = _count_so_far(newest, events, TREATMENTS) > newest.treatments
    by_grade = newest.grade.map({oil.GOOD: WHEN_GOOD, oil.FAIR: WHEN_FAIR}).fillna(WHEN_UNGRADED)
    action = by_grade.mask(newest.grade == oil.POOR, newest.property.map(WHEN_POOR).fillna(WHEN_FAIR))
    is_due = treated & (newest.property != "furfural")
    return newest.assign(action=action.mask(is_due, "The oil has been treated since: test it again."))


def _trends(graded: pd.DataFrame) -> pd.DataFrame:
    """By SERIES: the least-squares slope through the newest results of one method since the last treatment."""
    recent = graded[graded.treatments == graded.groupby(SERIES).treatments.transform("max")]
    recent = recent.groupby(SERIES).tail(TREND_RESULTS)
    recent = recent.assign(years=(recent.day - recent.day.min()).dt.days / YEAR_DAYS)
    centred = recent[["years", "value"]] - recent.groupby(SERIES)[["years", "value"]].transform("mean")
    own = recent.assign(
        product=centred.years * centred.value, square=centred.years**2, previous=recent.groupby(SERIES).value.shift()
    ).groupby(SERIES)
    years = own.years.max() - own.years.min()
    slope = (own["product"].sum() / own.square.sum()).where(years * YEAR_DAYS >= TREND_LEAST_DAYS)
    has_moved = (slope * years).abs() > TREND_SHARE * own.value.mean()
    trend = np.select([~has_moved, (slope > 0) == own.higher_is_better.first()], ["steady", "improving"], "worsening")
    return pd.DataFrame(
        {
            "previous_value": own.previous.last(),
            "change_per_year": slope.round(6),
            "trend": pd.Series(trend, slope.index, "str").where(slope.notna()),
        }
    )


def oil_alarms(record: OilRecord, units: pd.DataFrame, asked: pd.DataFrame, settings: LimitSettings) -> pd.DataFrame:
    """Rows of `alarm_conditions`. Only a better result closes one: neither time nor a treatment does."""
    if record.results.empty:
        return pd.DataFrame()
    graded = graded_results(record, units, settings)
    graded = graded[(graded.grade == oil.POOR).groupby([graded.unit_id, graded.property]).transform("any").astype(bool)]
    graded = graded.assign(message=pd.array([_in_words(test) for test in graded.itertuples()], "str"))
    newest = newest_results(graded, asked, record.events)
    poor = newest[newest.grade == oil.POOR]
    # Excesses add up, so that a further test turning poor makes the alarm worse.
    found = poor.assign(cause=np.where(poor.property == "furfural", PAPER, OIL)).groupby([*KEY, "cause"])
    return found.agg({"excess": "sum", "message": "; ".join}).reset_index().assign(severity=WATCH, lingers_days=0)


def _in_words(test: pd.Series) -> str:
    quantity = OIL_TESTS[test.quantity]
    said = f"{quantity.title} was {test.value:.3g} {quantity.unit} on {test.day:%F}"
    paper = "" if pd.isna(test.dp_low) else f", which puts the paper's DP at {test.dp_low:.0f} to {test.dp_high:.0f}"
    return f"{said}, and is poor by {test.standard} (limit {test.poor_limit:.3g}){paper}"
