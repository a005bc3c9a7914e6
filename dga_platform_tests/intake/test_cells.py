"""Single headers, numbers and dates."""

from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_platform.intake.cases import fault_of
from dga_platform.intake.dates import read_times
from dga_platform.intake.names import gas_header
from dga_platform.intake.numerals import read_numbers


@pytest.mark.parametrize(
    ("header", "gas", "scale", "part"),
    [
        ("h2_ppm", "h2", 1, ""),
        ("C₂H₂ [µL/L]", "c2h2", 1, ""),
        ("ETHENE", "c2h4", None, ""),
        ("Acetyline", "c2h2", None, ""),
        ("Ethane", "c2h6", None, ""),
        ("Carbon-dioxide, ppm", "co2", 1, ""),
        ("CO      Carbomonoxide", "co", None, ""),
        ("一氧化碳（μL/L）", "co", 1, ""),
        ("氢气含量", "h2", None, ""),
        ("A相乙炔", "c2h2", None, "A 相"),
        ("O2 (%)", "o2", 1e4, ""),
        ("C2H2 (ppb)", "c2h2", 1e-3, ""),
        ("RED PHASE: Water (ppm)", "h2o", 1, "RED PHASE"),
    ],
)
def test_gas_headers(header, gas, scale, part):
    found = gas_header(header)
    assert (found.gas, found.scale, found.part) == (gas, scale, part)


@pytest.mark.parametrize(
    "header",
    ["CH4/H2", "H2 (ppm/day)", "H2 (ppm/d)", "H2 limit", "Alarm: H2", "CH4 %", "Water (%RS)", "Methanol", "Cost"],
)
def test_what_is_not_a_concentration_is_not_read_as_one(header):
    assert gas_header(header) is None


@pytest.mark.parametrize(
    ("text", "mark", "value", "is_below"),
    [
        ("1,234.5", ".", 1234.5, False),
        ("1,234", ".", 1234, False),
        ("1,234", ",", 1.234, False),
        ("1.234", ",", 1234, False),
        ("1\u00a0234,5", ",", 1234.5, False),
        ("1'234.5", ".", 1234.5, False),
        ("12,5", ".", 12.5, False),
        ("１２．５", ".", 12.5, False),
        ("1.5E+02", ".", 150, False),
        ("12 ppm", ".", 12, False),
        ("< 0,5", ",", 0.5, True),
        ("n.d.", ".", 0, True),
        ("未检出", ".", 0, True),
        (">5000", ".", 5000, False),
        ("—", ".", np.nan, False),
        ("#N/A", ".", np.nan, False),
    ],
)
def test_numbers(text, mark, value, is_below):
    read = read_numbers(pa.array([text]), mark)
    np.testing.assert_equal((read.values[0], read.is_below_limit[0], read.is_unreadable[0]), (value, is_below, False))


@pytest.mark.parametrize("text", ["inf", "1e999", "12..5", "1,23,4", "about 5", "#DIV/0!", "####", "5-10", "12 5", "<"])
def test_unreadable_numbers(text):
    assert read_numbers(pa.array([text]), ".").is_unreadable[0]


@pytest.mark.parametrize(
    ("text", "expected", "is_utc"),
    [
        ("2024-03-04", "2024-03-04T00:00:00", False),
        ("2024-03-04T05:06:07.6Z", "2024-03-04T05:06:08", True),
        ("2024-03-04 05:06+05:30", "2024-03-03T23:36:00", True),
        ("2024-03-04 05:06:00 -0800", "2024-03-04T13:06:00", True),
        ("2024-03-04 05:06 CET", "2024-03-04T04:06:00", True),
        ("2024/3/4 5:06", "2024-03-04T05:06:00", False),
        ("2024年3月4日 5时06分", "2024-03-04T05:06:00", False),
        ("2024/3/4 下午 5:06:07", "2024-03-04T17:06:07", False),
        ("4/3/24 12:06 AM", "2024-03-04T00:06:00", False),
        ("04.03.2024 24:00", "2024-03-05T00:00:00", False),
        ("4-Mar-98", "1998-03-04T00:00:00", False),
        ("Monday, March 4th, 2024 5:06 pm", "2024-03-04T17:06:00", False),
        ("20240304", "2024-03-04T00:00:00", False),
        ("20240304050607", "2024-03-04T05:06:07", False),
        ("45355.25", "2024-03-04T06:00:00", False),
        ("1709528767", "2024-03-04T05:06:07", True),
        ("1709528767000", "2024-03-04T05:06:07", True),
    ],
)
def test_dates(text, expected, is_utc):
    times = read_times(pa.array([text]), "day-first")
    assert (str(times.values[0]), times.is_utc[0]) == (expected, is_utc)


@pytest.mark.parametrize("text", ["30/02/2024", "03/25/2024", "2024-13-01", "2024-03-04 25:00", "2024", "0001-01-01"])
def test_unreadable_dates(text):
    assert read_times(pa.array([text]), "day-first").is_unreadable[0]


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2068, 1, 1)),
    st.sampled_from(["%m/%d/%Y %I:%M:%S %p", "%m-%d-%y %T", "%d %B %Y %T", "%b %d, %Y %T", "%Y.%m.%d %T"]),
)
def test_any_time_reads_back(moment, layout):
    moment = moment.replace(microsecond=0)
    assert read_times(pa.array([moment.strftime(layout)]), "month-first").values[0] == np.datetime64(moment)


@pytest.mark.parametrize(
    ("label", "fault"),
    [
        ("d2", "D2"),
        ("Discharges of low energy", "D1"),
        ("Thermal fault < 300 °C", "T1"),
        ("Thermal fault > 700°C", "T3"),
        ("Thermal fault <700 C", "T1/T2"),
        ("T2 / T1", "T1/T2"),
        ("D2 (arcing)", "D2"),
        ("髙溫过热", "T3"),
        ("中低温过热", "T1/T2"),
        ("T4", None),
        ("3", None),
        ("D1 (arcing)", None),
        ("not normal", None),
        ("N/A", None),
        ("?", None),
    ],
)
def test_labels(label, fault):
    assert fault_of(label) == fault
