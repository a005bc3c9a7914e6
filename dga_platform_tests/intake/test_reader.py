"""Whole files, as people save them."""

import csv
import io
import zipfile
from contextlib import suppress
from datetime import datetime, time

import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from dga_platform.errors import UserError
from dga_platform.intake import delimited, spool
from dga_platform.intake.samples import read_samples
from dga_platform_tests.intake.helpers import listed, read, write

SHOWN = ("unit_id", "sampled_at", "h2_ppm", "c2h2_ppm")
CLEAN = [("T1", "2024-03-04 10:00:00", 1234.5, 0.5), ("T2", "2024-03-25 00:00:00", 7.0, 0.0)]


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize(
    "content",
    [
        "Oil report\nPrinted: today\n\nunit,date,H2,C2H2\n,,ppm,µL/L\nT1,2024-03-04 10:00,1234.5,.5\n\n"
        "T2,2024-03-25,7,0\nTotal,,1241.5,0.5\n\nND = not detected\n",
        "Lab report\nUnit,,T1,T2\nGas,,2024-03-04 10:00,2024-03-25\nH2,ppm,1234.5,7\nC2H2,ppm,0.5,0\n",
        "sep=;\rTrafo;Datum;Uhrzeit;H2;C2H2\rT1;04.03.2024;10:00;1.234,5;0,5\rT2;25.03.2024;;7;0\r;;;;\r",
        'Asset,Date,Time,H2,C2H2\nT1,3/4/2024,3/4/2024 10:00,"1,234.5",0.5\nT2,3/25/2024,3/25/2024 0:00,7,0',
        "unit,date,H2,C2H2,,Gas,H2\nT1,2024-03-04 10:00,1234.5,0.5,,limit,100\nT2,2024-03-25,7,0,,,\n,,,,,alarm,200\n",
        "设备名称\t取样日期\t乙炔\t氢气\n\t\tC2H2\tH2\nT1\t2024年3月4日 10:00\t0.5\t1234.5\nT2\t2024年3月25日\t0\t7\n",
        "unit,date,Gases,\n,,H2,C2H2\nT1,2024-03-04 10:00,1234.5,0.5\nunit,date,H2,C2H2\nT2,2024-03-25,7,0\n",
        "asset,date,gas,value,unit\nT1,2024-03-04 10:00,H2,1234.5,ppm\nT2,2024-03-25,hydrogen,7,ppm\n"
        "T2,2024-03-25,乙炔,0,ppm\nT1,2024-03-04 10:00,C2H2,500,ppb\n",
        'unit,date,H2,C2H2,note\nT1,2024-03-04 10:00,1234.5,0.5,"two\nlines, ""quoted"""\nT2,2024-03-25,7,0,3" valve\n',
    ],
)
def test_the_same_readings_however_they_are_laid_out(tmp_path, content):
    good, rejected = read(write(tmp_path, content))
    assert (listed(good, *SHOWN), rejected) == (CLEAN, {})


NAMES = {
    "unit_id": ["unit", "Transformer ID", "设备编号"],
    "sampled_at": ["Timestamp", "SAMPLE DATE", "取样时间"],
    "h2_ppm": ["H2", "hydrogen (ppm)", "氢气(μL/L)"],
    "c2h2_ppm": ["c2h2_ppm", " Acetylene ", "乙炔"],
}
PPM = st.integers(0, 9_999_999).map(lambda hundredths: hundredths / 100)
READING = st.tuples(
    st.sampled_from(["T1", "主变 2", 'Bay "7"; east, 2']),
    st.datetimes(datetime(2000, 1, 1), datetime(2030, 1, 1)).map(lambda moment: moment.replace(microsecond=0)),
    PPM,
    st.none() | PPM,
)


@settings(max_examples=80)
@given(st.lists(READING, max_size=6), st.data())
def test_any_way_of_saving_gives_the_same_readings(tmp_path_factory, rows, data):
    def one_of(*choices):
        return data.draw(st.sampled_from(choices))

    rows = [*rows, ("东郊变电站", datetime(2020, 1, 25), 1.5, 2.0)]
    dates, blank = one_of("%F %T", "%d/%m/%Y %T", "%m/%d/%Y %I:%M:%S %p", "%Y年%m月%d日 %T"), one_of("", "-", "-9999")
    grouping, marks = one_of("", ","), str.maketrans(".,", one_of(".,", ",.", ", "))
    order = data.draw(st.permutations(range(4)))
    cells = [[one_of(*names) for names in NAMES.values()]] + [
        [unit, moment.strftime(dates), *(blank if x is None else f"{x:{grouping}.2f}".translate(marks) for x in gases)]
        for unit, moment, *gases in rows
    ]
    text = io.StringIO()
    quoting = one_of(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    writer = csv.writer(text, delimiter=one_of(*",;\t|"), lineterminator=one_of("\n", "\r\n"), quoting=quoting)
    writer.writerows(one_of([], [["DGA export"], []]) + [[row[at] for at in order] for row in cells] + one_of([], [[]]))
    encoding = one_of("utf-8", "utf-8-sig", "utf-16", "gb18030")
    good, rejected = read(write(tmp_path_factory.mktemp("saved"), text.getvalue(), encoding=encoding))
    expected = [(unit, str(moment), h2, c2h2) for unit, moment, h2, c2h2 in sorted(rows, key=lambda row: row[:2])]
    assert (listed(good, *SHOWN), rejected) == (expected, {})


@settings(max_examples=80)
@given(st.text(',;"\n\t <-./:0129eNDé\0', max_size=40), st.integers(0, 60))
def test_damage_never_crashes_the_reader_or_changes_a_distant_row(tmp_path_factory, damage, at):
    rows = "T1,2024-03-04 10:00,1234.5,0.5\nT1,2024-03-05 10:00,1234.5,0.5\n"
    path = write(
        tmp_path_factory.mktemp("damaged"), f"unit,date,H2,C2H2\nT2,2024-03-25,7,0\n{rows[:at]}{damage}{rows[at:]}"
    )
    with suppress(UserError):
        assert CLEAN[1] in listed(read(path)[0], *SHOWN)


def test_below_the_limit_not_measured_and_zero_stay_apart(tmp_path):
    rows = "".join(
        f"2024-01-0{day},5,{cell}\n" for day, cell in enumerate(["<0.5", "ND", "-", "", "-1", "0", "-0.2"], 1)
    )
    good, _ = read(write(tmp_path, f"date,H2,C2H2\n{rows}"))
    missing = (None, None)
    expected = [(0.25, "c2h2<0.5"), (0, "c2h2"), missing, missing, missing, (0, None), (-0.2, None)]
    assert listed(good, "c2h2_ppm", "below_limit") == expected


@pytest.mark.parametrize(
    "header", ["date,A: H2,A: CO,B: H2,B: CO", "date,H2_A,CO_A,H2_B,CO_B", ",A,,B,\ndate,H2,CO,H2,CO"]
)
def test_phases_become_units(tmp_path, header):
    good, _ = read(write(tmp_path, f"{header}\n2024-01-01,1,2,3,4\n2024-01-02,,,5,6\n2024-01-03,,,,\n", "J.csv"))
    assert listed(good, "unit_id", "h2_ppm", "co_ppm") == [("J/A", 1, 2), ("J/B", 3, 4), ("J/B", 5, 6)]


@pytest.mark.parametrize(
    ("ids", "days", "units"), [("AABB", "1212", {"A", "B"}), ("ABCD", "1111", set("ABCD")), ("ABCD", "1234", {"file"})]
)
def test_a_column_called_id_names_units_only_if_it_does_not_name_samples(tmp_path, ids, days, units):
    rows = "".join(f"{name},2024-01-0{day},1\n" for name, day in zip(ids, days, strict=True))
    assert set(read(write(tmp_path, f"ID,date,H2\n{rows}"))[0]["unit_id"]) == units


def test_a_site_can_be_made_part_of_the_units_name(tmp_path):
    path = write(tmp_path, "site,unit,date,H2\nNorth,T1,2024-01-01,1\nSouth,T1,2024-01-01,2\n")
    assert read(path, columns={"site": "unit_prefix"})[0]["unit_id"].tolist() == ["North T1", "South T1"]


def test_bad_rows_are_named_by_their_line(tmp_path):
    content = (
        'unit,date,H2,C2H2,note\nT1,2024-01-01,1,0,"a\nb"\nT1,2024-02-30,1,0,\nT1,2024-01-03,x,0,\n,2024-01-04,1,0,\n'
        'T1,2024-01-05,1,5,0,n\nT1,,1,0,\n"T1,2024-01-06,1,0,\nT1,2024-01-07,2,0,\nT1,2024-01-08,12'
    )
    good, rejected = read(write(tmp_path, content))
    assert good["line"].tolist() == [2, 10]
    assert rejected == {
        4: "date: '2024-02-30' is not a date",
        5: "H2: 'x' is not a number",
        6: "it names no unit",
        7: "the header has 5 cells and this row 6",
        8: "it has no date",
        9: "the header has 5 cells and this row 1",
        11: "the header has 5 cells and this row 3",
    }


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("date,H2\n03/04/2024,1\n05/04/2024,1\n", "'03/04/2024' on line 2.*--date-order"),
        ("date,H2\n13/04/2024,1\n04/14/2024,1\n", "mixes day-first"),
        ("date;H2\n2024-01-01;1,234\n", "'1,234' on line 2.*--decimal"),
        ("date;H2\n2024-01-01;1.234\n", "--decimal"),
        ("date,H2,H2\n2024-01-01,1,2\n", "columns 2 .* and 3 .* both hold h2_ppm"),
        ("when,H2\nMonday,1\n", "no column for sampled_at"),
        ("date,H2,CO\n2024-01-01,1,2\n\ndate,CO,H2\n2024-01-02,2,1\n", "line 4 starts another table"),
        ("which,date,H2\n" + "".join(f"T{n},2024-01-01,{n}\n" for n in range(4)), "which=unit_id"),
        ("site,unit,date,H2\nNorth,T1,2024-01-01,1\nSouth,T1,2024-01-02,2\n", "'T1' is at 'South' and at another"),
        ("a,b\n1,2\n", "no column for a gas"),
        ("\n\n", "empty"),
        ("date,H2\n" + "1" * 300_000, "longer than the limit"),
    ],
    ids=range(12),
)
def test_what_cannot_be_settled_is_refused(tmp_path, content, complaint):
    with pytest.raises(UserError, match=complaint):
        read(write(tmp_path, content))


def test_options_settle_what_the_file_cannot(tmp_path):
    path = write(tmp_path, "Когда;Водород\n03/04/2024;1,234\n", encoding="cp1251")
    columns = {"когда": "sampled_at", "Водород": "h2"}
    good, _ = read(path, date_order="month-first", decimal="comma", encoding="cp1251", columns=columns, unit="X")
    assert listed(good, *SHOWN) == [("X", "2024-03-04 00:00:00", 1.234, None)]


def test_the_last_row_of_a_long_file_settles_its_first(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 100)
    monkeypatch.setattr(delimited, "HEAD_BYTES", 101)
    monkeypatch.setattr(spool, "ROWS_PER_BATCH", 10)
    rows = "".join(f"主变{number % 3};3/4/2024 0:{number:02};1.234\n" for number in range(30))
    good, _ = read(write(tmp_path, f"unit;date;H2\n{rows}Z;3/25/2024;0,5\n"))
    assert len(good) == 31
    assert listed(good, "sampled_at", "h2_ppm", "line")[1] == ("2024-03-04 00:00:00", 1234, 2)


@pytest.mark.parametrize("step", [1, -1])
def test_the_hour_that_comes_twice_is_told_apart_by_the_order_of_rows(tmp_path, step):
    rows = [f"2024-10-27 {clock},{n}\n" for n, clock in enumerate(["01:30", "02:10", "02:50", "02:30", "03:10"])]
    good, _ = read(write(tmp_path, "date,H2\n" + "".join(rows[::step])), time_zone="Europe/Berlin")
    assert good["h2_ppm"].tolist() == [0, 1, 2, 3, 4]
    assert good["sampled_at"].dt.strftime("%R").tolist() == ["23:30", "00:10", "00:50", "01:30", "02:10"]


def test_a_time_that_the_clocks_skipped_is_rejected_but_an_offset_is_believed(tmp_path):
    path = write(tmp_path, "date,H2\n2024-03-31 02:30,1\n2024-03-31 02:30Z,2\n")
    good, rejected = read(path, time_zone="Europe/Berlin")
    assert listed(good, "sampled_at") == [("2024-03-31 02:30:00",)]
    assert "does not exist in Europe/Berlin" in rejected[2]


def test_excel_and_parquet(tmp_path):
    rows = [["unit", "date", "time", "H2", "C2H2"], ["T1", datetime(2024, 3, 4), time(10), 1234.5, "0,5"]]
    later = [rows[0], ["T2", 45376, None, 7, 0]]
    paths = [workbook(tmp_path, About=[["read me"]], March=rows, Later=later), tmp_path / "old.xls", tmp_path / "p"]
    old = xlwt.Workbook()
    sheet = old.add_sheet("DGA")
    for y, row in enumerate([SHOWN, *CLEAN]):
        for x, cell in enumerate(row):
            sheet.write(y + 2, x + 1, cell)
    old.save(paths[1])
    frame = pd.DataFrame(CLEAN, columns=SHOWN).astype({"unit_id": "category", "c2h2_ppm": "float32"})
    frame.assign(sampled_at=pd.to_datetime(frame["sampled_at"], utc=True).dt.tz_convert("Asia/Tokyo")).to_parquet(
        paths[2]
    )
    for path in paths:
        assert listed(read(path)[0], *SHOWN) == CLEAN


def test_merged_cells_and_typed_numbers_beside_decimal_commas(tmp_path):
    path = workbook(tmp_path, S=[["unit", "date", "H2"], [7, "2024-01-01", 1.234], [None, "2024-01-02", "2,5"]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert listed(read(path)[0], "unit_id", "h2_ppm") == [("7", 1.234), ("7", 2.5)]


@pytest.mark.parametrize(("year", "units"), [(2023, {"book/A", "book/B"}), (2024, {"book"})])
def test_sheets_over_the_same_period_are_different_units(tmp_path, year, units):
    one, other = ([["date", "H2"], [f"{each}-01-01", 1], [f"{each}-06-01", 2]] for each in (2023, year))
    assert set(read(workbook(tmp_path, A=one, B=other))[0]["unit_id"]) == units


def test_limits_on_size(tmp_path):
    with pytest.raises(UserError, match="limit of 1 MB"):
        read(write(tmp_path, "date,H2\n" * 200_000), max_file_mb=1)
    path = workbook(tmp_path, S=[["date", "H2"]])
    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(UserError, match="spans more than"):
        read(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(3 << 20))
    with pytest.raises(UserError, match="unpacks to more than"):
        read(path, max_workbook_mb=2)


def test_half_a_workbook_or_parquet_file_is_refused(tmp_path):
    pd.DataFrame(CLEAN, columns=SHOWN).to_parquet(tmp_path / "p")
    for path in (workbook(tmp_path, S=[SHOWN, *CLEAN]), tmp_path / "p"):
        path.write_bytes(path.read_bytes()[:1000])
        with pytest.raises(UserError, match=r"it is not a (workbook|Parquet)"):
            read(path)


def test_samples_keep_the_files_order_and_their_problems(tmp_path):
    content = "sample,date,H2,CH4\nb,3/4/24,1,2\nc,soon,x,y\nd,,,\na,,0,0\nAverage,,0.5,1\n"
    assert listed(read_samples(write(tmp_path, content)), "h2_ppm", "co_ppm", "problem") == [
        (1, None, None),
        (None, None, "H2: 'x' is not a number"),
        (None, None, "no gas was measured"),
        (0, None, None),
    ]


def test_samples_with_a_row_per_gas(tmp_path):
    samples = read_samples(write(tmp_path, "sample,gas,ppm\nb,H2,1\na,H2,3\nb,CH4,<2\na,CH4,4\n"))
    assert listed(samples, "h2_ppm", "ch4_ppm", "below_limit") == [(1, 1, "ch4<2"), (3, 4, None)]
