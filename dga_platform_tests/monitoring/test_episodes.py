import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from dga_platform.monitoring.alarms import alarm_updates
from dga_platform.monitoring.conditions import COLUMNS

DAYS = pd.date_range("2024-01-01", periods=120)
NONE_OPEN = pd.DataFrame(columns=["unit_id", "cause", "opened_on", "severity", "excess", "rose_on"])


def conditions(*spells, lingers=21):
    """Each spell is a cause, its days, its severity and its excess."""
    found = [
        (DAYS[day], "a", cause, severity, excess, "", lingers, pd.NaT)
        for cause, days, severity, excess in spells
        for day in days
    ]
    return pd.DataFrame(found, columns=COLUMNS).drop_duplicates(["day", "cause"])


def history(*spells, lingers=21):
    updates = alarm_updates(DAYS, conditions(*spells, lingers=lingers), NONE_OPEN)
    return [(row.cause, DAYS.get_loc(row.day), row.change) for row in updates.itertuples()]


def test_an_alarm_closes_three_weeks_after_it_last_held_and_can_open_again():
    assert history(("gassing", [3], 2, 1), ("gassing", range(4, 10), 0, 0), ("gassing", [50], 2, 1)) == [
        ("gassing", 3, "opened"),
        ("gassing", 30, "closed"),
        ("gassing", 50, "opened"),
        ("gassing", 71, "closed"),
    ]


def test_worsening_is_a_higher_severity_or_half_as_much_again():
    spells = [
        ("gassing", [day], severity, excess)
        for day, severity, excess in [(0, 2, 1), (1, 2, 1.4), (2, 3, 1.4), (3, 2, 1.4), (4, 3, 2), (5, 3, 2.2)]
    ]
    assert history(*spells)[:-1] == [("gassing", 0, "opened"), ("gassing", 2, "worsened"), ("gassing", 5, "worsened")]


def test_the_high_level_that_a_rise_leaves_is_the_same_alarm_until_it_rises_again():
    spells = ("gassing", [*range(10), 100], 3, 2), ("high gas", range(10, 120), 2, 2)
    assert history(*spells) == [("gassing", 0, "opened"), ("gassing", 30, "eased"), ("gassing", 100, "worsened")]


def test_a_rise_on_a_level_that_was_already_high_is_a_new_alarm():
    assert history(("high gas", range(120), 2, 2), ("gassing", [40], 3, 2)) == [
        ("high gas", 0, "opened"),
        ("gassing", 40, "opened"),
        ("gassing", 61, "closed"),
    ]


def test_a_labs_alarm_eases_and_closes_with_its_rule():
    spells = ("acetylene", range(5), 3, 4), ("acetylene", range(5, 9), 2, 3)
    assert history(*spells, lingers=0) == [
        ("acetylene", 0, "opened"),
        ("acetylene", 5, "eased"),
        ("acetylene", 9, "closed"),
    ]


def test_a_review_closes_a_gas_alarm_at_once_but_not_the_monitors():
    spells = ("gassing", range(5), 3, 2), ("monitor silent", range(5), 2, 1), ("reviewed", [5], 0, 0)
    assert history(*spells)[2:] == [("gassing", 5, "closed"), ("monitor silent", 25, "closed")]


def test_a_high_level_at_act_is_not_hidden_behind_a_rise_at_watch():
    updates = alarm_updates(DAYS, conditions(("acetylene", [0], 2, 1), ("high gas", [0], 3, 2)), NONE_OPEN)
    assert updates.severity[updates.change == "opened"].tolist() == [2, 3]


spell = st.tuples(
    st.sampled_from(["acetylene", "gassing", "high gas", "monitor silent"]),
    st.builds(lambda start, days: range(start, min(start + days, 120)), st.integers(0, 119), st.integers(1, 40)),
    st.sampled_from([0, 2, 3]),
    st.sampled_from([1.0, 1.2, 2.0, 4.0]),
)


@given(st.lists(spell, min_size=1, max_size=6), st.integers(1, 119))
def test_episodes_are_the_same_however_the_days_are_split(spells, split):
    found = conditions(*spells)
    before = alarm_updates(DAYS[:split], found[found.day < DAYS[split]], NONE_OPEN)
    episodes = before.groupby(["unit_id", "cause", "opened_on"]).filter(lambda each: "closed" not in set(each.change))
    still_open = episodes.groupby(["unit_id", "cause", "opened_on"], as_index=False).agg(
        severity=("severity", "last"), excess=("excess", "max"), rose_on=("rose_on", "max")
    )
    after = alarm_updates(
        DAYS[split:], found[found.day >= DAYS[split] - pd.Timedelta(days=30)], still_open, DAYS[split - 1]
    )
    key = ["cause", "opened_on", "day", "change"]
    assert (
        before[key].values.tolist() + after[key].values.tolist()
        == alarm_updates(DAYS, found, NONE_OPEN)[key].values.tolist()
    )
