"""Workbooks and Parquet files, whose cells have types and formats."""

import zipfile
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dga_platform.errors import UserError
from dga_platform.intake.sheet_xml import as_shown
from dga_platform.pipeline.inputs.imports import import_file
from dga_platform_tests.intake.helpers import listed, read


def workbook(folder, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_no_decimal_mark_changes_a_typed_number(tmp_path):
    columns = {"date": ["2024-01-01"], "H2": [1.125], "CO": [Decimal("1.250")], "CO2": pa.array([1.001], pa.float32())}
    pq.write_table(pa.table(columns | {"CH4": ["1.250"]}), tmp_path / "p")
    upright = [["date", "H2", "CO", "CO2", "CH4"], ["2024-01-01", 1.125, 1.25, 1.001, "1.250"]]
    for rows in (None, upright, list(zip(*upright, strict=True))):
        good, _ = read(workbook(tmp_path, rows) if rows else tmp_path / "p", decimal="comma")
        assert listed(good, "h2_ppm", "co_ppm", "co2_ppm", "ch4_ppm") == [(1.125, 1.25, 1.001, 1250)]


def test_a_typed_number_says_nothing_of_the_decimal_mark_of_text(tmp_path):
    with pytest.raises(UserError, match="'1,250' on line 2"):
        read(workbook(tmp_path, [["date", "H2", "CO"], ["2024-01-01", 1.5, "1,250"]]))


@pytest.mark.parametrize(
    ("stored", "code", "shown"),
    [
        ("0.021", "0.0%", "2.1%"),
        ("2.1", '0.0"%"', None),
        ("1", '"<"0.0', "<1"),
        ("1.125", r"\<0.000", "<1.1250"),
        ("0.3", '[<1]"<1.0";0.0', "<1.0"),
        ("4", '[<1]"<1.0";0.0', None),
        ("0", '0.0;-0.0;"<0.5"', "<0.5"),
        ("7", "[Red][>5]0.0;0.0", None),
    ],
)
def test_formats_that_change_a_numbers_meaning(stored, code, shown):
    assert as_shown(stored, code) == shown


def test_formats_formulas_and_hidden_rows(workspace, tmp_path):
    def change(sheet):
        sheet["B2"].number_format, sheet["C2"].number_format, sheet["B4"].number_format = '"<"0.0', "0.0%", "0%"
        sheet.row_dimensions[2].hidden = True
        sheet.parent.create_sheet("Old").sheet_state = "hidden"

    rows = [["date", "C2H2", "O2 (%)"], ["2024-01-01", 1, 0.021], ["2024-01-02", "=B2*2", 2], ["2024-01-03", 0.5, 2]]
    path = workbook(tmp_path, rows, change)
    good, rejected = read(path)
    assert listed(good, "c2h2_ppm", "below_limit", "o2_ppm") == [(0.5, "c2h2<1", 21_000)]
    assert "formula with no saved value" in rejected[3]
    assert "'50%' is in per cent" in rejected[4]
    notes = import_file(workspace, "readings", path).notes
    assert {"sheet 'Sheet': 1 hidden rows are read too", "sheet 'Old' skipped: it is hidden"} <= set(notes)


def test_a_sheet_of_something_else_raises_no_question(workspace, tmp_path):
    def change(sheet):
        legend = sheet.parent.create_sheet("Legend")
        for row in (["Fault type", "Fault type"], ["D1", "D2"]):
            legend.append(row)

    path = workbook(tmp_path, [["H2", "CH4", "C2H6", "C2H4", "C2H2", "Fault"], [1, 2, 3, 4, 5, "D1"]], change)
    assert import_file(workspace, "cases", path).counts["added"] == 1


def test_csv_lines_in_one_column_and_a_zip_archive_are_called_so(tmp_path):
    with pytest.raises(UserError, match="line of CSV in one cell"):
        read(workbook(tmp_path, [["date;H2;CH4"], ["2024-01-01;1;2"]]))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "date,H2\n")
    with pytest.raises(UserError, match="zip archive"):
        read(tmp_path / "a.zip")


def test_one_huge_text_many_times_over_is_refused(tmp_path):
    note = pa.DictionaryArray.from_arrays([0] * 100, ["x" * 30_000])
    pq.write_table(pa.table({"date": ["2024-01-01"] * 100, "H2": [1] * 100, "note": note}), tmp_path / "p")
    with pytest.raises(UserError, match="limit of 1 MB"):
        read(tmp_path / "p", max_file_mb=1)
    with pytest.raises(UserError, match="limit"):
        read(workbook(tmp_path, [["date", "H2", "note"]] + [["2024-01-01", 1, "x" * 30_000]] * 100), max_workbook_mb=1)
