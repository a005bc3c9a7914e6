"""Files with headers that nobody listed: read rightly, or refused with the column's name."""

import tomllib

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from dga_platform.errors import UserError
from dga_platform.intake import delimited
from dga_platform.intake.cases import fault_of
from dga_platform.intake.names import gas_header
from dga_platform.intake.words import words
from dga_platform.pipeline.inputs.imports import undo_import
from dga_platform.pipeline.inputs.raw import take_in
from dga_platform.warehouse.tables.intake import (
    EVENTS,
    FAULT_CASES,
    IMPORTS,
    INBOX_FILES,
    READINGS,
    REJECTED_ROWS,
    UNITS,
)
from dga_platform.warehouse.tables.meters import METER_RECORDS
from dga_platform_tests.intake.helpers import counts, listed, load, read, stored, write
from dga_platform_tests.running import dga

CLEAN = {
    "Transformer": ["KX-4", "KX-4", "KX-4", "MB-7", "MB-7", "MB-7"],
    "Date": ["2022-02-21", "2023-03-02", "2024-03-11", "2022-01-25", "2023-01-17", "2024-02-05"],
    "Hydrogen": [12, 14, 15, 33, 40, 310],
    "Methane": [8, 8, 9, 10, 12, 95],
    "Ethane": [4, 5, 5, 5, 6, 20],
    "Ethylene": [3, 4, 4, 7, 9, 140],
    "Acetylene": [0, 0, 0, 0, 2, 160],
    "CO": [200, 210, 215, 300, 320, 350],
    "CO2": [1800, 1900, 1950, 2500, 2600, 2700],
}
HARMLESS = {
    "Sample No": ["S-101", "S-205", "S-310", "S-102", "S-204", "S-309"],
    "Comment": ["", "resample after the outage", "ok", "", "leak", "call the site today"],
    "Fluid": ["Mineral"] * 3 + ["Natural ester"] * 3,
    "Laboratory": ["Acme", "Borel", "Acme", "Acme", "Borel", "Borel"],
    "BDV IEC 60156 (kV)": [66, 60, 44, 70, 63, 35],
    "Acidity (mgKOH/g)": [0.02, 0.03, 0.03, 0.1, 0.12, 0.2],
    "2-FAL (ppm)": [0.05, 0.06, 0.1, 1, 1.2, 2],
    "Methanol": [1, 2, 2, 3, 4, 5],
    "Oil temp": [40, 41, 40, 55, 52, 55],
    "Next sample due": ["2023-02-21", "2024-03-02", "2025-03-11", "2023-01-25", "2024-01-17", "2024-03-05"],
}
SHOWN = ("unit_id", "sampled_at", "h2_ppm", "ch4_ppm", "c2h6_ppm", "c2h4_ppm", "c2h2_ppm", "co_ppm", "co2_ppm")
EXPECTED = [(unit, f"{day} 00:00:00", *gases) for unit, day, *gases in zip(*CLEAN.values(), strict=True)]


def as_csv(columns):
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)])


def renamed(**names):
    return {names.get(name, name): cells for name, cells in CLEAN.items()}


@st.composite
def other_header(draw, name):
    at, letter = draw(st.integers(0, len(name) - 1)), draw(st.sampled_from("aehinty"))
    slips = [name[:at] + name[at + 1 :], name[:at] + letter + name[at:], name[:at] + letter + name[at + 1 :]]
    return draw(st.sampled_from([*slips, name + "2"]) | st.text("bfgjkqvwxz", min_size=4, max_size=8))


@settings(max_examples=150)
@given(st.data())
def test_a_file_with_its_columns_changed_gives_the_same_readings_or_names_the_column(tmp_path_factory, data):
    changed = data.draw(st.lists(st.sampled_from(list(CLEAN)), max_size=2, unique=True))
    names = {name: data.draw(other_header(name)) for name in changed}
    # A slip that spells another gas, as Ethane for Methane, is a different file.
    names = {old: new for old, new in names.items() if not gas_header(new) or gas_header(new).is_respelt}
    assume(len(set(names.values())) == len(names))
    added = data.draw(st.lists(st.sampled_from(list(HARMLESS)), max_size=4, unique=True))
    columns = renamed(**names) | {name: HARMLESS[name] for name in added}
    columns = {name: columns[name] for name in data.draw(st.permutations(list(columns)))}
    try:
        good, rejected = read(write(tmp_path_factory.mktemp("changed"), as_csv(columns)))
    except UserError as error:
        assert any(repr(name) in str(error) for name in names.values())
    else:
        assert (listed(good, *SHOWN), rejected) == (EXPECTED, {})


@pytest.mark.parametrize("kept", [list(CLEAN), list(CLEAN)[:6], list(CLEAN)[:3], list(CLEAN)[1:]])
def test_columns_about_oil_and_samples_are_harmless_whatever_else_is_missing(tmp_path, kept):
    columns = {name: CLEAN[name] for name in kept} | HARMLESS
    assert len(read(write(tmp_path, as_csv(columns)))[0]) == 6


@pytest.mark.parametrize(
    "header",
    [
        "Transformador,Fecha de toma,Hidrógeno,Metano,Etano,Etileno,Acetileno,Monóxido de carbono,Dioxido de Carbono",
        "Equipamento,Data da coleta,Hidrogênio,Metano,Etano,Etileno,Acetileno,Monóxido de carbono,Gás carbônico",
        "Transformateur,Date de prélèvement,Hydrogène,Méthane,Éthane,Éthylène,Acétylène,CO,Dioxyde de carbone (ppm)",
        "Betriebsmittel,Probenahme,Wasserstoff,Methan,Ethan,Ethen,Ethin,Kohlenmonoxid,Kohlendioxid",
        "Трансформатор,Дата отбора,Водород,СН4,Этан,Этилен (мкл/л),С2Н2,Оксид углерода,СО2",
        "Nama Trafo,Tanggal,Hidrogen,Metana,Etana,Etilena,Asetilena,Karbon Monoksida,Karbon Dioksida",
        "equipnum,Näytepäivä,H2,CH4,C2 H6,Etylene,Acethylene,Carbon Monoxyde,CO2",
    ],
)
def test_headers_in_other_languages_and_spellings(tmp_path, header):
    good, _ = read(write(tmp_path, as_csv(dict(zip(header.split(","), CLEAN.values(), strict=True)))))
    assert listed(good, *SHOWN) == EXPECTED


def test_each_word_for_a_gas_is_read_as_that_gas():
    for gas in ("h2", "ch4", "c2h6", "c2h4", "c2h2", "co", "co2", "o2", "n2", "h2o"):
        assert {(gas_header(word).gas, gas_header(word).part) for word in words("gases", gas)} == {(gas, "")}


@pytest.mark.parametrize("header", ["H22", "C2H45", "CH43", "Metanol", "Mthane", "Ethine", "Method", "Acetylfuran"])
def test_what_is_only_like_a_gas_is_not_one(header):
    assert gas_header(header) is None


@pytest.mark.parametrize(
    "day", ["11 de marzo de 2024", "11 März 2024", "11-mars-24", "11 марта 2024 г.", "11 Maret 2024"]
)
def test_the_one_column_of_dates_is_the_date_and_the_one_of_times_its_clock(tmp_path, day):
    good, _ = read(write(tmp_path, f"Pvm;Klo;H2;Baujahr\n{day};08:30;5;2001-01-01\n"))
    assert listed(good, "sampled_at") == [("2024-03-11 08:30:00",)]


TWO = "T1,{0},2023-04-18,30\nT1,{1},2023-05-22,900\nT1,{0},2024-04-16,32\nT1,{1},2024-05-16,950\n"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (as_csv(renamed(Transformer="Placa")), "'Placa=unit_id'"),
        (as_csv(renamed(Transformer="Nro") | {"Nro": [7, 7, 7, 9, 9, 9]}), "'Nro=unit_id'"),
        (as_csv(renamed(Transformer="Placa") | {"Placa": ["A1", "", "", "B2", "", ""]}), "'Placa=unit_id'"),
        ("Placa,date,H2\n884213,2024-01-01,1\n120055,2024-02-01,90\n", "'Placa=unit_id'"),
        ("unit,kV,date,H2\nT1,66/11,2023-01-01,1\nT1,220/66,2024-01-01,1\n", "'kV=unit_suffix'"),
        ("unit,Serial no,date,H2\nT1,A1,2023-01-01,1\nT1,B2,2024-01-01,1\n", "'Serial no' is both 'A1' and 'B2'"),
        ("unit,Sample point,date,H2\nT1,Bottom,2023-01-01,1\nT1,OLTC,2024-01-01,1\n", "name compartments"),
        ("unit,Osa,date,H2\n" + TWO.format("x", "y"), "gas levels change with it"),
        ("unit,Osa,date,H2\nT1,x,2023-01-01,1\nT1,x,2024-01-01,2\nT1,y,2024-01-01,3\n", "for the same time"),
        ("unit,MVA,date,H2\n" + TWO.format(20, 100), "'MVA' is both"),
        ("unit,Tension,date,H2\n" + TWO.format(66000, 220000), "'Tension' is both"),
        (as_csv(renamed(Transformer="Sampled equipment")), "'Sampled equipment=unit_id'"),
        (as_csv(renamed(Transformer="Sample name")), "'Sample name=unit_id'"),
        (as_csv(renamed(Transformer="Matricola") | {"Matricola": [7, 7, 7, 9, 9, 9]}), "'Matricola=unit_id'"),
        (as_csv(renamed(Acetylene="Sample C2H2x")), "'Sample C2H2x=c2h2'"),
        (as_csv(renamed(Acetylene="C2H24")), "'C2H24=c2h2'"),
        (as_csv(renamed(Acetylene="C2H2 max")), "'C2H2 max=c2h2'"),
        (as_csv(renamed(Acetylene="")), "'column 7=c2h2'"),
        ("a,b,H2\n2024-01-01,2024-01-09,1\n", "'a' and 'b' all hold dates"),
        ("T1,2024-01-01,1,2\nT1,2024-01-02,1,2\n", "no header"),
        ('[{"date": "2024-01-01", "H2": 1}]', "it is JSON"),
        ("<html><table></table></html>", "web page"),
        ("remark\n" * 120 + "date,H2\n2024-01-01,1\n", "header is on line 121"),
    ],
    ids=range(23),
)
def test_a_refusal_names_the_cause(tmp_path, content, complaint):
    with pytest.raises(UserError, match=complaint):
        read(write(tmp_path, content))


def test_a_monitors_own_codes_and_a_rating_spelt_two_ways_split_nothing(tmp_path):
    rows = "".join(f"2024-01-{day:02} 06:00,{10 + day % 3},{'AB'[day % 2]},{day % 4}\n" for day in range(1, 29))
    assert len(read(write(tmp_path, f"time,H2,Modus,Kanal\n{rows}"))[0]) == 28
    assert len(read(write(tmp_path, "unit,kV,date,H2\n" + TWO.format("66/11", "66 kV")))[0]) == 4


@pytest.mark.parametrize(
    ("header", "cells", "columns", "units"),
    [
        ("kV", ("66/11", "220/66"), {"kV": "unit_suffix"}, {"T1 66-11", "T1 220-66"}),
        ("kV", ("66/11", "220/66"), {"kV": "ignore"}, {"T1"}),
        ("apprtype,tank", ("TRN,MAIN", "BSH,H1"), {}, {"T1", "T1/BSH H1"}),
        ("apprtype", ("XFMR", "ZZZ"), {}, {"T1", "T1/ZZZ"}),
        ("Compartment", ("Main", "OLTC"), {}, {"T1/Main", "T1/OLTC"}),
        ("Phase,Compartment", ("A,Main", "A,OLTC"), {}, {"T1/A", "T1/A/OLTC"}),
        ("x,y", ("a,b", "a,c"), {"x": "unit_prefix", "y": "unit_prefix"}, {"a b T1", "a c T1"}),
    ],
)
def test_what_tells_equipment_apart_joins_its_name(tmp_path, header, cells, columns, units):
    good, _ = read(write(tmp_path, f"unit,{header},date,H2\n" + TWO.format(*cells)), columns=columns)
    assert set(good["unit_id"]) == units


def test_a_mapped_column_keeps_its_measure(tmp_path):
    good, _ = read(write(tmp_path, "date,Vety (ppb)\n2024-01-01,1500\n"), columns={"Vety (ppb)": "h2"})
    assert listed(good, "h2_ppm") == [(1.5,)]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Łódź T1", "Gdańsk", "Białystok"]),
        ("cp1252", ["Peñón T1", "Córdoba"]),
        ("cp1252", ["Orléans", "Sète"]),
        ("cp1251", ["Северная Т1", "Южная Т2"]),
        ("big5", ["台北變電所一號", "高雄變壓器"]),
        ("shift_jis", ["東京変電所1号", "大阪の変圧器"]),
    ],
)
def test_any_encoding_is_read_and_named(workspace, encoding, names):
    rows = "".join(f"{name},2024-01-0{day},5,3,1\n" for day, name in enumerate(names, 1))
    said = dga("import", "readings", write(workspace.home, f"unit,date,H2,CH4,C2H2\n{rows}", encoding=encoding)).stdout
    assert {name for (name,) in stored(workspace, READINGS, "unit_id")} == set(names)
    assert "text read as" in said


def test_an_encoding_that_shows_late_is_still_found(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 20)
    good, _ = read(write(tmp_path, "unit,date,H2\nA,2024-01-01,1\nB,2024-01-01,1\nŁódź,2024-01-01,1\n"))
    assert good["unit_id"].tolist() == ["A", "B", "Łódź"]


CASES = "H2,CH4,C2H6,C2H4,C2H2,{}\n1,2,3,4,5,{}\n2,2,3,4,5,{}\n3,2,3,4,5,{}\n"


@pytest.mark.parametrize(
    "cells",
    [
        ("Actual,,Key,Fault type", "3,,1,PD", "3,,3,D2", "1,,,"),
        ("Actual,Key,Fault type", "3,1,PD", "3,3,D2", "1,,"),
        ("Class,Fault type", "D2,Flashover at a lead", "D2,arcing", "PD,corona"),
        ("Befund,Where", "D2,lead", "D2,lead", "PD,oil"),
        ("Actual fault,Diagnosis", "D2,D1", "D2,D2", "PD,T1"),
    ],
)
def test_the_labels_are_the_column_of_codes_that_fills_every_row(workspace, cells):
    load(workspace, CASES.format(*cells), kind="cases", labels={"1": "PD", "3": "D2"})
    assert sorted(stored(workspace, FAULT_CASES, "h2_ppm", "fault")) == [(1, "D2"), (2, "D2"), (3, "PD")]


def test_a_legend_is_not_the_labels_even_with_no_rival(workspace):
    with pytest.raises(UserError, match=r"no column for fault among .*'Y'"):
        load(workspace, CASES.format("Y,Key,Fault type", "3,1,PD", "3,2,D1", "1,3,D2"), kind="cases")


def test_merged_thermal_classes_in_any_wording():
    labels = ["Low/Middle-temperature overheating", "Thermal fault (medium & high temp)", "low oil temperature"]
    assert [fault_of(label) for label in labels] == ["T1/T2", "T2/T3", None]


def test_two_equally_named_columns_of_labels_are_asked_about(workspace):
    with pytest.raises(UserError, match="'column 7=ignore'"):
        load(workspace, CASES.format("Fault,Fault", "D1,Arching", "T1,Hot", "PD,PD"), kind="cases")


def test_names_like_gases_do_not_turn_a_table_on_its_side(workspace):
    load(workspace, "unit,date,H2\nCO-T1,2024-01-01,5\nN2-T1,2024-01-01,6\n")
    load(workspace, "unit_id,kv\nH2,400\nCO,132\n", kind="units")
    assert stored(workspace, READINGS, "unit_id", "h2_ppm") == [("CO-T1", 5), ("N2-T1", 6)]
    assert stored(workspace, UNITS, "unit_id") == [("CO",), ("H2",)]


@pytest.mark.parametrize(("cells", "categories"), [(("HOME", "SHOP"), {None}), (("", "Display"), {None, "Display"})])
def test_a_meters_category_is_a_faults_only_if_it_comes_with_faults(workspace, cells, categories):
    content = "meter_id,batch,Category,failed_on\nM1,b,{},\nM2,b,{},2024-01-01\n".format(*cells)
    load(workspace, content, kind="meters")
    assert {each for (each,) in stored(workspace, METER_RECORDS, "fault_category")} == categories


def test_follow_up_samples_in_a_labs_file_are_the_labs_and_a_monitors_run_is_not(workspace):
    rows = [f"A,2024-01-0{day},1\n" for day in (1, 2, 4)] + [f"M,2024-01-{day:02},1\n" for day in range(1, 26)]
    rows += [f"{unit},{year}-05-01,1\n" for unit in "BC" for year in (2022, 2023)]
    load(workspace, "unit,date,H2\n" + "".join(rows))
    assert dict(stored(workspace, READINGS, "unit_id", "source")) == {
        "A": "lab",
        "B": "lab",
        "C": "lab",
        "M": "monitor",
    }


def test_rows_of_one_file_never_replace_each_other_in_silence(workspace):
    rows = [f"T1,2024-01-0{day},{day}\n" for day in range(1, 6)]
    summary = load(workspace, "unit,date,H2\n" + "".join(rows) + "T1,2024-01-02,9\n")
    assert "1 rows are replaced by a later row with other values: line 3" in summary.notes
    with pytest.raises(UserError, match="many rows would replace each other, such as line 2"):
        load(workspace, "unit,date,H2\n" + "".join(rows) + "".join(rows).replace("\n", "0\n"))
    with pytest.raises(UserError, match="'T1' is described on line 2 and otherwise"):
        load(workspace, "unit,site\nT1,North\nT1,South\n", kind="units")
    assert counts(load(workspace, "unit,bay\nT1,N\nT1,S\n", kind="units", columns={"bay": "unit_prefix"}))[0] == 2


def test_a_file_with_no_readable_row_is_refused_each_time_and_its_rows_are_kept_once(make_workspace):
    workspace = make_workspace("[intake]\nsettle_seconds = 0\n")
    path = write(workspace.inbox, "date,H2\n1889-01-01,1\n2024-01-01,see report\n", "readings/a.csv")
    take_in(workspace)
    assert "none of its 2 rows" in stored(workspace, INBOX_FILES, "problem")[0][0]
    with pytest.raises(UserError, match="'1889-01-01' is not between the years 1900 and 2200"):
        dga("import", "readings", path)
    assert stored(workspace, REJECTED_ROWS, "line") == [(2,), (3,)]
    assert len(stored(workspace, IMPORTS, "file")) == 1


def test_a_mapping_is_remembered_for_the_header_in_the_inbox_too_until_undone(make_workspace, database_url):
    workspace = make_workspace("[intake]\nsettle_seconds = 0\n", database_url)
    content = as_csv(renamed(Transformer="Placa"))
    write(workspace.inbox, content.replace("KX", "AA"), "readings/waiting.csv")
    assert not take_in(workspace)
    load(workspace, content, dry_run=True, columns={"Placa": "unit_id"})
    assert not take_in(workspace)
    first = load(workspace, content, columns={"Placa": "unit_id"})
    assert take_in(workspace)["added"] == 3
    assert {name for (name,) in stored(workspace, READINGS, "unit_id")} == {"AA-4", "KX-4", "MB-7"}
    with pytest.raises(UserError, match="Placa"):
        load(workspace, as_csv(renamed(Transformer="Placa", Date="Day")))
    undo_import(workspace, str(first.import_id))
    with pytest.raises(UserError, match="Placa"):
        load(workspace, content)


def test_a_dry_runs_mapping_can_be_pasted(make_workspace):
    content = 'Placa,Pvm,Klo,A: H2 (ppb),B: H2,"Say ""x"""\nK1,2024-01-01,08:00,1000,2,x\n'
    first = make_workspace()
    said = dga("import", "readings", "--dry-run", "--column", "Placa=unit_id", write(first.home, content)).stdout
    pasted = said[said.index("# To keep") : said.index("Dry run")]
    assert tomllib.loads(pasted)["intake"]["files"]["file.csv"]["columns"]["Pvm"] == "sampled_at"
    second = make_workspace(pasted)
    load(second, content)
    expected = [("K1/A", "2024-01-01 08:00:00", 1), ("K1/B", "2024-01-01 08:00:00", 2)]
    assert stored(second, READINGS, "unit_id", "sampled_at", "h2_ppm") == expected


def test_an_event_applies_to_each_phase_or_says_that_it_matches_no_unit(workspace):
    load(workspace, "unit,compartment,date,H2\n" + "".join(f"T1,{part},2024-01-01,1\n" for part in ("A", "B", "OLTC")))
    summary = load(workspace, "unit,date,event\nT1,2024-02-01,degassing\nSN9,2024-02-01,repair\n", kind="events")
    assert stored(workspace, EVENTS, "unit_id") == [("SN9",), ("T1/A",), ("T1/B",)]
    assert any(note.startswith("SN9: matches no unit") for note in summary.notes)
    summary = load(workspace, "serial number,kv\nT1,400\nSN9,132\n", kind="units")
    assert any(note.startswith("SN9: matches no unit") for note in summary.notes)


@pytest.mark.parametrize(
    "content", ["H2,CH4,Qx\n5,2,160\n", "sample,gas,ppm\na,H2,5\na,CH4,2\na,Qx,160\n"], ids=["columns", "rows"]
)
def test_diagnose_gives_no_routine_status_beside_numbers_that_it_did_not_read(workspace, content):
    first = dga("diagnose", write(workspace.home, content)).stdout.splitlines()[1]
    assert "may be in what was not read: Qx" in first
    assert ",1," not in first
    assert ",1," in dga("diagnose", write(workspace.home, "H2,CH4,Oil temp\n5,2,60\n")).stdout


def test_diagnose_says_what_it_did_not_read(workspace, caplog):
    dga("diagnose", write(workspace.home, "H2,CH4,Oil temp\n5,2,60\n"))
    assert "columns not read: Oil temp" in caplog.text
