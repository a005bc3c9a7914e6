"""What people tell the platform, and taking it back."""

import pandas as pd
import pytest

from dga_platform.errors import UserError
from dga_platform_tests.equipment.test_fleet import open_alarms, run_verdicts
from dga_platform_tests.fleets import DAY, LAST, lab, load, monitor, rows, stepped
from dga_platform_tests.running import dga

SAMPLED = f"{LAST - 10 * DAY:%F}"


def statuses(workspace, first=LAST):
    run_verdicts(workspace, first, LAST)
    return rows(workspace, "fleet_status").set_index("unit_id").status.fillna(0).to_dict()


def undo(said):
    dga("import", "--undo", said.output.split("--undo ")[1].split("`")[0])


def test_a_retired_transformer_leaves_with_its_compartments_and_alarms(workspace):
    load(workspace, "readings", stepped(monitor("T/A", 30), 8, c2h2=60), lab("T/OLTC", [10]))
    said = dga("equipment", "retire", "T", "--on", f"{LAST:%F}", "-m", "scrapped")
    assert statuses(workspace, LAST - DAY) == {}
    assert rows(workspace, "alarms").closed_on.tolist() == [LAST]
    undo(said)
    assert statuses(workspace) == {"T/A": 3, "T/OLTC": 1}


def test_a_replacement_inherits_no_fault_and_excuses_none(workspace):
    load(workspace, "readings", lab("old", [300], c2h2=90), lab("new", [300, 10], c2h2=[90, 40]))
    for name in ("old", "new"):
        dga("equipment", "replace", name, "--on", SAMPLED)
    assert statuses(workspace) == {"old": 0, "new": 3}


@pytest.mark.mainly("postgresql")
def test_a_rename_keeps_history_registry_and_events_and_follows_later_files(any_workspace):
    workspace = any_workspace
    load(workspace, "readings", monitor("T/A", 20), lab("T/OLTC", [10]))
    load(workspace, "units", pd.DataFrame({"unit_id": ["T"], "site": "North"}))
    assert statuses(workspace) == {"T/A": 1, "T/OLTC": 1}
    said = dga("equipment", "rename", "T", "U", "-m", "moved", "--by", "operations")
    assert statuses(workspace) == {"U/A": 1, "U/OLTC": 1}
    assert set(rows(workspace, "compartments").site) == {"North"}
    load(workspace, "readings", lab("T/A", [1], c2h2=70))
    assert statuses(workspace)["U/A"] == 3
    assert set(rows(workspace, "readings").unit_id) == {"T/A", "T/OLTC"}
    undo(said)
    assert statuses(workspace) == {"T/A": 3, "T/OLTC": 1}
    assert set(rows(workspace, "cleaned_days").unit_id) == {"T/A", "T/OLTC"}
    assert "operations" in dga("corrections").output


def test_merged_names_make_one_history(workspace):
    load(workspace, "readings", lab("TR-1", [400, 200], c2h4=40), lab("TR1", [10], c2h4=140))
    dga("equipment", "merge", "TR-1", "TR1", "-m", "one unit")
    assert statuses(workspace) == {"TR1": 3}
    assert rows(workspace, "fleet_status").rule.item() == "much gas made"


def test_a_sample_is_excluded_reassigned_and_restored(workspace):
    load(workspace, "readings", lab("A", [200, 10], c2h2=[0, 80]), lab("B", [200, 10]))
    raw = rows(workspace, "readings")
    said = dga("sample", "exclude", "A", SAMPLED, "-m", "dirty syringe")
    assert (statuses(workspace), open_alarms(workspace, "A")) == ({"A": 1, "B": 1}, {})
    undo(said)
    assert statuses(workspace) == {"A": 3, "B": 1}
    for one, other in ("AB", "BA"):
        dga("sample", "reassign", one, SAMPLED, "--to", other, "-m", "swapped")
    assert statuses(workspace) == {"A": 1, "B": 3}
    pd.testing.assert_frame_equal(rows(workspace, "readings"), raw)


def test_mistakes_are_refused_with_their_cause(workspace):
    load(workspace, "readings", lab("A", [10]), lab("B", [10]))
    dga("equipment", "rename", "B", "C", "-m", "why")
    for words, cause in [
        (["equipment", "retire", "X"], "no unit 'X'"),
        (["equipment", "retire", "A", "--on", "2999-01-01"], "future"),
        (["equipment", "rename", "A", "C"], "already a unit"),
        (["equipment", "rename", "A", "B"], "former name"),
        (["equipment", "merge", "A", "X"], "to merge into"),
        (["sample", "exclude", "A", "2020-01-01"], "no such lab sample"),
        (["sample", "reassign", "A", SAMPLED, "--to", "X"], "no unit 'X'"),
    ]:
        with pytest.raises(UserError, match=cause):
            dga(*words, "-m", "why")
    assert len(rows(workspace, "corrections")) == 1


def test_a_finding_is_a_case_until_it_is_taken_back(workspace):
    load(workspace, "readings", lab("A", [30, 5], c2h2=[80, 0]), lab("A/OLTC", [30]))
    said = dga("record", "A", "inspection", "--on", SAMPLED, "--finding", "arcing")
    assert rows(workspace, "fault_cases")[["fault", "c2h2_ppm"]].to_numpy().tolist() == [["D2", 80]]
    assert "no labelled case" in dga("record", "A/OLTC", "inspection", "--on", SAMPLED, "--finding", "T3").output
    undo(said)
    assert rows(workspace, "fault_cases").empty
