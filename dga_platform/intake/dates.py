"""Dates and times as people write them. The order of day and month is decided for a whole file."""

import calendar
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dga_platform.errors import UserError
from dga_platform.intake.grid import is_filled, matches
from dga_platform.intake.settings import DateOrder
from dga_platform.intake.words import plain, words

_MONTH_NAMES = [(plain(name), number) for number in range(1, 13) for name in words("months", str(number))]
_SHORTENED = {(name[:length], number) for name, number in _MONTH_NAMES for length in (3, 4, len(name))}
# Without "jui", which starts both juin and juillet.
_MONTHS = {name: number for name, number in _SHORTENED if sum(name == other for other, _ in _SHORTENED) == 1}
_CLOCK = (
    r"(?:(?:t|[\s,_-]*)\s*(?P<half>上午|下午)?\s*(?P<hour>\d{1,2})[:时点.h](?P<minute>\d{2})分?"
    r"(?:[:.]?(?P<second>\d{2}(?:[.,]\d+)?)秒?)?\s*(?P<meridiem>[ap])?\.?m?\.?"
    r"\s*(?P<utc>z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<offset_hours>\d{1,2}):?(?P<offset_minutes>\d{2})?)?)?$"
)
_WEEKDAY = r"^'?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?"
_EITHER_ORDER = r"(?P<first>\d{1,2})(?P<mark>[-/.])\s?(?P<middle>\d{1,2})[-/.]\s?(?P<year>\d{4}|\d{2}\b)"
_LAYOUTS = (
    r"(?P<year>\d{4})\s?[-/.年]\s?(?P<month>\d{1,2}|[a-z]{3,9})\s?[-/.月]\s?(?P<day>\d{1,2})\s?[日号]?",
    _EITHER_ORDER,
    r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?[-/ ]?(?:de )?(?P<month>[a-zа-я]{3,10})\.?,?[-/ ]?(?:del? )?"
    r"(?P<year>\d{4}|\d{2}\b)(?: ?г\.?)?",
    r"(?P<month>[a-z]{3,9})\.?[-/ ](?P<day>\d{1,2})(?:st|nd|rd|th)?,?[-/ ](?P<year>\d{4}|\d{2}\b)",
    r"(?P<year>(?:19|20)\d{2})(?P<month>\d{2})(?P<day>\d{2})",
)
_COMPACT_CLOCK = r"^((?:19|20)\d{6})[t_ ]?(\d{2})(\d{2})(\d{2})?(z|[+-][\d:]+)?$"
# Without CST and IST, each of which names several zones.
_ZONES = {"bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11}
_ZONES |= {"edt": -4, "est": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
_EXCEL_EPOCH_DAYS = 25569
_NO_DATE = r"(?i)^(?:[-–—/]+|#?n/?a|nat|nan|null|none)$"
YEARS = (1900, 2200)
_EARLIEST, _LATEST = (calendar.timegm((year, 1, 1, 0, 0, 0)) for year in YEARS)
# A few dates against the file's order are typing errors. More than this share means the file mixes both orders.
_TYPING_ERRORS = 0.01


class UnsettledDates(UserError):
    """Every date of a file reads both day first and month first."""


@dataclass
class OrderEvidence:
    counts: dict[str, int] = field(default_factory=lambda: {"day-first": 0, "month-first": 0, "either": 0})
    examples: dict[str, str] = field(default_factory=dict)

    def add(self, cells: pa.Array, lines: np.ndarray) -> None:
        if _as_iso(cells) is not None:
            return
        coded = cells.dictionary_encode()
        parts = _extract(_tidy(coded.dictionary), _EITHER_ORDER)
        first, middle = _number(parts["first"]), _number(parts["middle"])
        is_dotted = matches(parts["mark"], r"\.")  # Nobody writes the month first with dots
        kinds = {
            "day-first": (middle <= 12) & (first <= 31) & ((first > 12) | is_dotted),
            "month-first": (first <= 12) & (middle > 12) & (middle <= 31),
            "either": (first <= 12) & (middle <= 12) & (first != middle),
        }
        for kind, holds in kinds.items():
            rows = np.append(holds, False)[coded.indices.fill_null(-1).to_numpy()]
            if rows.any():
                self.counts[kind] += int(rows.sum())
                self.examples.setdefault(kind, f"{cells[int(rows.argmax())].as_py()!r} on line {lines[rows.argmax()]}")

    def order(self) -> DateOrder | None:
        """None if the order makes no difference to this file."""
        day_first, month_first = self.counts["day-first"], self.counts["month-first"]
        option = "--date-order day-first or --date-order month-first (date_order in dga.toml)"
        if min(day_first, month_first) > _TYPING_ERRORS * max(day_first, month_first):
            raise UserError(
                f"it mixes day-first dates ({self.examples['day-first']}) with month-first dates"
                f" ({self.examples['month-first']}); repair it, or choose with {option}"
            )
        if day_first or month_first:
            return "day-first" if day_first > month_first else "month-first"
        if self.counts["either"]:
            raise UnsettledDates(f"no date shows whether {self.examples['either']} has the day first; use {option}")
        return None


@dataclass
class Times:
    values: np.ndarray
    """datetime64[s]: in UTC where `is_utc`, else as the clock on the wall showed it."""
    is_utc: np.ndarray
    is_unreadable: np.ndarray
    is_out_of_range: np.ndarray
    """Unreadable only for its year."""


def read_times(cells: pa.Array, order: DateOrder | None) -> Times:
    if (iso := _as_iso(cells)) is not None:
        seconds, is_utc, is_given = iso, np.zeros(len(cells), bool), is_filled(cells)
    else:
        coded = cells.dictionary_encode()
        codes = coded.indices.fill_null(-1).to_numpy()
        seconds, is_utc = _read_distinct(_tidy(coded.dictionary), order)
        seconds, is_utc = np.append(seconds, np.nan)[codes], np.append(is_utc, False)[codes]
        is_given = np.append(~matches(coded.dictionary, _NO_DATE), False)[codes]
    is_read = (seconds >= _EARLIEST) & (seconds < _LATEST)
    values = np.where(is_read, seconds, 0).round().astype(np.int64).astype("datetime64[s]")
    values[~is_read] = np.datetime64("NaT", "s")
    return Times(values, is_utc, is_given & ~is_read, ~is_read & ~np.isnan(seconds))


def are_written_dates(cells: pa.Array) -> np.ndarray:
    """In either order of day and month. Of bare numbers, only those such as 20240311 count."""
    is_date = np.any([~np.isnat(read_times(cells, order).values) for order in ("day-first", "month-first")], axis=0)
    return is_date & (~matches(cells, r"^\d+(?:[.,]\d+)?$") | matches(cells, r"^\d{8}$"))


def with_clock(dates: pa.Array, clocks: pa.Array) -> pa.Array:
    """Joins a column of dates to a column of times of day."""
    days = pc.replace_substring_regex(dates, r"[ T]\d{1,2}:\d{2}.*$", "")
    times = pc.replace_substring_regex(clocks, r"^\d+[-/.]\w+[-/.]\d+[ T]", "")
    return pc.coalesce(pc.binary_join_element_wise(days, times, " "), dates)


def local_days(times: Times, zone: str) -> np.ndarray:
    wall = pd.DatetimeIndex(times.values).tz_localize("UTC").tz_convert(zone).tz_localize(None).to_numpy()
    return np.where(times.is_utc, wall, times.values).astype("datetime64[D]").astype("datetime64[s]")


def _as_iso(cells: pa.Array) -> np.ndarray | None:
    try:
        pc.cast(cells[:100], pa.timestamp("s"))  # Failing is slow, so fail on a few
        stamps = pc.cast(cells, pa.timestamp("s"))
    except pa.ArrowInvalid:
        return None
    return stamps.cast(pa.int64()).to_numpy(zero_copy_only=False).astype(float)


def _tidy(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_lower(pc.utf8_normalize(texts, "NFKD"))
    texts = pc.replace_substring_regex(texts, r"\p{Mn}", "") if matches(texts, "[^ -~]").any() else texts
    for name, hours in _ZONES.items() if matches(texts, r" [a-z]{2,3}t$").any() else ():
        texts = pc.replace_substring_regex(texts, f" {name}$", f"{hours:+03}")
    return pc.replace_substring_regex(texts, _COMPACT_CLOCK, r"\1 \2:\3\4\5")


def _extract(texts: pa.Array, layout: str) -> dict[str, pa.Array]:
    found = pc.extract_regex(texts, _WEEKDAY + layout + _CLOCK)
    return {part.name: column for part, column in zip(found.type, found.flatten(), strict=True)}


def _number(texts: pa.Array) -> np.ndarray:
    digits = pc.if_else(matches(texts, r"^\d+(?:[.,]\d+)?$"), pc.replace_substring(texts, ",", "."), None)
    return pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False)


def _read_distinct(texts: pa.Array, order: DateOrder | None) -> tuple[np.ndarray, np.ndarray]:
    """Seconds since 1970, and whether they are UTC."""
    count = _number(texts)
    is_serial, is_utc = (count >= 10_000) & (count < 100_000), (count >= 9e8) & (count < 4e12)
    unix_seconds = np.where(count < 1e11, count, count / 1000)
    seconds = np.select([is_serial, is_utc], [(count - _EXCEL_EPOCH_DAYS) * 86400, unix_seconds], np.nan)
    for layout in _LAYOUTS:
        unread = np.isnan(seconds)
        if not unread.any():
            break
        parts = _extract(texts.filter(unread), layout)
        if layout is _EITHER_ORDER:
            day, month = ("middle", "first") if order == "month-first" else ("first", "middle")
            parts |= {"day": parts[day], "month": parts[month]}
        seconds[unread] = _midnight(parts) + _since_midnight(parts)
        is_utc[unread] = matches(parts["utc"], ".") | matches(parts["sign"], ".")
    return seconds, is_utc


def _midnight(parts: dict[str, pa.Array]) -> np.ndarray:
    year, day = _number(parts["year"]), _number(parts["day"])
    year = year + np.select([year < 69, year < 100], [2000, 1900], 0)
    named = pa.array(list(_MONTHS.values()), pa.float64()).take(pc.index_in(parts["month"], pa.array(list(_MONTHS))))
    month = np.fmax(_number(parts["month"]), named.to_numpy(zero_copy_only=False))
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    first, following = (start.astype("datetime64[D]").astype(np.int64) for start in (months, months + 1))
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(exists, (first + day - 1) * 86400, np.nan)


def _since_midnight(parts: dict[str, pa.Array]) -> np.ndarray:
    hour, minute, second, offset_hours, offset_minutes = (
        np.nan_to_num(_number(parts[name])) for name in ("hour", "minute", "second", "offset_hours", "offset_minutes")
    )
    is_morning = matches(parts["meridiem"], "a") | matches(parts["half"], "上午")
    is_afternoon = matches(parts["meridiem"], "p") | matches(parts["half"], "下午")
    hour = hour + 12 * (is_afternoon & (hour < 12)) - 12 * (is_morning & (hour == 12))
    clock = hour * 3600 + minute * 60 + second
    offset = (offset_hours * 3600 + offset_minutes * 60) * np.where(matches(parts["sign"], "-"), -1, 1)
    return np.where((clock <= 86400) & (minute < 60) & (second < 61) & (offset_hours <= 14), clock - offset, np.nan)
