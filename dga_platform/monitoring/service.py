"""A unit's life: when it is retired, and when another transformer has taken its place."""

import pandas as pd

from dga_platform.events import LIFE_EVENTS, REPLACED, RETIRED
from dga_platform.standards.trends import YEAR_DAYS
from dga_platform.units import transformer_of

KEY = ["unit_id", "day"]


def with_transformers_events(events: pd.DataFrame, unit_ids: pd.Series) -> pd.DataFrame:
    """These units' own events, and their transformers' retirements, returns and replacements."""
    parts = pd.DataFrame({"part": unit_ids, "unit_id": unit_ids.map(transformer_of).astype("str")})
    inherited = events[events.event.isin(LIFE_EVENTS)].merge(parts[parts.part != parts.unit_id])
    inherited = inherited.drop(columns="unit_id").rename(columns={"part": "unit_id"})
    return pd.concat([events[events.unit_id.isin(unit_ids)], inherited], ignore_index=True).drop_duplicates(
        [*KEY, "event"]
    )


def retired_on(asked: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    """For each unit and day, the day since which it is out of service. A return or a replacement ends that."""
    life = events[events.event.isin(LIFE_EVENTS)]
    life = life.assign(since=life.day.where(life.event == RETIRED)).sort_values(["day", "since"])
    return _newest(asked, life)


def replaced_on(asked: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    replaced = events[events.event == REPLACED]
    return _newest(asked, replaced.assign(since=replaced.day).sort_values("day"))


def age_years(cases: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    """For units on days, with their `commissioned_on`. A replacement counts as new."""
    since = replaced_on(cases, events).where(lambda day: ~(day < cases.commissioned_on)).fillna(cases.commissioned_on)
    return (cases.day - since).dt.days / YEAR_DAYS


def _newest(asked: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    if events.empty or asked.empty:
        return pd.Series(pd.NaT, asked.index, "datetime64[us]")
    in_order = asked[KEY].sort_values("day", kind="stable")
    found = pd.merge_asof(in_order, events[[*KEY, "since"]], on="day", by="unit_id")
    return found.since.set_axis(in_order.index).reindex(asked.index)
