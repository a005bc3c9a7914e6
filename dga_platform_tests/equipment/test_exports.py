"""A lab's one export."""

import io

import pandas as pd

from dga_platform.pipeline.inputs.imports import import_file, undo_import
from dga_platform_tests.fleets import rows
from dga_platform_tests.running import dga

HEADER = "Unit,Date,Fluid,Laboratory,Sample no,Comments,H2,C2H2,BDV (kV),Acidity,furfural\n"


def imported(workspace, text, name="export.csv"):
    (workspace.home / name).write_text(text)
    return import_file(workspace, "readings", workspace.home / name)


def values(workspace):
    return rows(workspace, "measurements").set_index("quantity").value.to_dict()


def test_a_bad_oil_cell_costs_no_gas_and_a_furan_needs_its_unit(workspace):
    summary = imported(workspace, HEADER + "T1,2024-03-01,FR3,North,S1,=cloudy,900,300,900,<0.02,120\n")
    assert (summary.counts["added"], summary.counts["rejected"], values(workspace)) == (1, 0, {"acidity": 0.01})
    said = "\n".join(summary.notes)
    assert "'900' is not a number from 1 to 150 kV" in said
    assert "--column 'furfural=furfural ppb'" in said
    assert rows(workspace, "units").fluid.item() == "natural ester"
    details = rows(workspace, "sample_details").iloc[0]
    assert tuple(details[["lab", "sample_number", "comment"]]) == ("North", "S1", "=cloudy")


def test_oil_tests_in_a_file_of_their_own_join_the_sample_and_are_undone_alone(any_workspace):
    imported(any_workspace, "unit,date,H2,Fluid\nT1,2024-03-01,20,Silicone\n")
    for name, kv in (("oil.csv", 45), ("mended.csv", 54)):
        assert imported(any_workspace, f"unit,date,d877\nT1,2024-03-01,{kv}\n", name).counts["corrected"] == 1
    undo_import(any_workspace, "mended.csv")
    assert (values(any_workspace), rows(any_workspace, "readings").h2_ppm.item()) == ({"breakdown_d877": 45}, 20)
    for name in ("oil.csv", "export.csv"):
        undo_import(any_workspace, name)
    assert not any(len(rows(any_workspace, name)) for name in ("measurements", "readings", "units"))


def test_diagnose_judges_each_sample_by_its_compartment_and_fluid(workspace):
    (workspace.home / "samples.csv").write_text(
        "Compartment,Fluid,H2,CH4,C2H6,C2H4,C2H2\nOLTC,,2500,600,150,1200,6000\nOLTC,,3500,9000,4000,22000,1500\n"
        "Bushing,,6500,320,90,3,0\nMain,FR3,30,5,200,5,0\n,Silicone,700,90,10,90,300\nOCB,,10,5,5,5,0\n"
    )
    said = pd.read_csv(io.StringIO(dga("diagnose", workspace.home / "samples.csv").stdout))
    assert (said.status.tolist(), said.fault.tolist()) == ([1, 3, 3, 1, 3, 1], ["N", "T3", "PD", "N", "D2", "N"])
    assert "judged as a tank" in said.evidence[5]


def test_a_row_per_test(workspace):
    lines = ["unit,date,parameter,result,uom", "H2,20,ppm", "2-FAL,1500,ppb", "IFT,31,mN/m"]
    summary = imported(workspace, "\nT1,2024-03-01,".join(lines))
    assert (summary.rejections, values(workspace)) == ([], {"furfural": 1.5, "interfacial_tension": 31})
    assert rows(workspace, "readings").h2_ppm.tolist() == [20]


def test_each_phase_keeps_its_own_temperature_and_shares_the_load(workspace):
    imported(workspace, "time,A: H2,A: Oil temp,B: H2,B: Oil temp,Load (%)\n2024-03-01 10:00,5,-1,6,50,70\n", "T.csv")
    found = rows(workspace, "measurements")[["unit_id", "value"]].to_numpy().tolist()
    assert found == [["T/A", 70], ["T/A", -1], ["T/B", 70], ["T/B", 50]]
