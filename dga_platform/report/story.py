"""One unit's whole story, for its page and for `dga unit`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dga_platform.gases import GASES
from dga_platform.report.content import UnitRecords
from dga_platform.report.oil import oil_in_words
from dga_platform.report.samples import as_reported
from dga_platform.report.timeline import timeline
from dga_platform.report.values import Row, by_unit
from dga_platform.report.verdict import verdict_in_words

RATE_COLUMNS = (
    "last_rate_ppm_per_year", "last_rate_error_ppm_per_year", "rate_ppm_per_year", "rate_error_ppm_per_year",
    "produced_ppm",
)  # fmt: skip
LEVEL_COLUMNS = ("status", "rule", "ppm", "watch_ppm", "act_ppm", "rise_ppm", "rise_days", "rise_limit_ppm")


@dataclass(frozen=True)
class Story:
    """Only `unit` has the day and the rank, so the rest stays the same while nothing happens."""

    unit: Row
    alarms: list[Row]
    gases: list[Row]
    rates: list[Row]
    methods: list[Row]
    samples: list[Row]
    oil: list[Row]
    gassing_events: list[Row]
    maintenance: list[Row]
    timeline: list[Row]


def stories(units: Iterable[Row], alarms: dict[str, list[Row]], found: UnitRecords) -> Iterator[Story]:
    samples, suspects, rates, gassing, gases, methods, events, journal = map(
        by_unit,
        (
            *(found.samples, found.suspects, found.rates, found.gassing_events),
            *(found.gases, found.methods.drop(columns="day"), found.events, found.journal),
        ),
    )
    oil, corrections = by_unit(found.oil), by_unit(found.corrections)
    for unit in units:
        name = unit["unit_id"]
        reported = as_reported(samples[name], suspects[name])
        yield Story(
            unit=unit | verdict_in_words(unit, gases[name], methods[name], reported),
            alarms=alarms[name],
            gases=_gas_by_gas(gases[name], LEVEL_COLUMNS),
            rates=_gas_by_gas(rates[name], ("day", *RATE_COLUMNS)),
            methods=methods[name],
            samples=reported,
            oil=oil_in_words(oil[name]),
            gassing_events=gassing[name],
            maintenance=events[name],
            timeline=timeline(unit, journal[name], events[name], gassing[name], suspects[name], corrections[name]),
        )


def _gas_by_gas(rows: list[Row], columns: tuple[str, ...]) -> list[Row]:
    in_order = sorted(rows, key=lambda row: GASES.index(row["gas"]))
    return [{name: row[name] for name in ("gas", *columns)} for row in in_order]
