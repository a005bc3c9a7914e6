import os
import subprocess
import sys

import pandas as pd
import pytest
import sqlalchemy as sa

from dga_platform.meters.factors import RUNNING
from dga_platform.meters.network import Network
from dga_platform.meters.profiles import top_faults
from dga_platform.pipeline.gate import BrokenStage
from dga_platform.pipeline.inputs import meter_import
from dga_platform.simulation.meters import simulate_meters
from dga_platform.warehouse.registry import load_model
from dga_platform.warehouse.tables import meter_lives
from dga_platform.warehouse.tables import meters as tables
from dga_platform.warehouse.tables.intake import REJECTED_ROWS
from dga_platform.warehouse.tables.operations import CHANGES, MODELS
from dga_platform_tests.running import dga, run_stages

DAY, ONE = pd.Timestamp("2025-05-20"), pd.Timedelta(days=1)
FAILURE = ["failed_on", "fault_category", "fault_type"]
FLEET = simulate_meters(3_000, DAY + 30 * ONE, yearly_rate=0.06)


def run(workspace, first=DAY, last=None, until=None):
    return run_stages(workspace, first, last, graph="meters", until=until)


def read(workspace, table, day=None):
    query = sa.select(*(each for each in table.c if each.name != "revision"))
    rows = workspace.warehouse.read(query.where(table.c.day == day.date()) if day else query)
    return rows.sort_values(list(rows.columns), ignore_index=True)


def serving(fleet, day):
    return fleet[(fleet.installed_on <= day) & ~(fleet.failed_on <= day)]


@pytest.mark.mainly("postgresql")
def test_from_file_to_predictions_and_through_a_later_failure(any_workspace, load):
    workspace, fleet = any_workspace, FLEET.assign(manufacturer="<script>x</script>" + FLEET.manufacturer)
    load(fleet)
    run(workspace, DAY - ONE, DAY)
    said = read(workspace, tables.METER_PREDICTIONS, DAY)
    assert said.groupby("meter_id").size().to_dict() == dict.fromkeys(serving(fleet, DAY).meter_id, 6)
    assert "lightning" not in set(said.fault)

    network = Network.from_bytes(load_model(workspace.warehouse, "meter_network").content)
    meters = serving(read(workspace, tables.METERS), DAY).set_index("meter_id")
    direct = top_faults(network, meters.assign(running_time=RUNNING.between(meters.installed_on, DAY)))
    for (level, rank), rows in said.groupby(["level", "rank"]):
        assert list(rows.fault) == list(direct[f"{level}_{rank}"])
        assert list(rows.probability) == pytest.approx(list(direct[f"{level}_{rank}_probability"]))
    assert len(read(workspace, tables.METER_PROBABILITIES)) == sum(table.size for table in network.tables.values())
    page = (workspace.reports / "meters.html").read_text()
    assert "&lt;script&gt;x" in page and "<script>x" not in page and "<svg" in page
    assert (workspace.reports / "meter_network.bif").read_text().startswith("network meter_faults")

    failing = serving(fleet, DAY).head(1).assign(failed_on=DAY, fault_category="clock", fault_type="clock drift")
    new = failing.assign(meter_id="new", batch="never seen", installed_on=DAY, **dict.fromkeys(FAILURE))
    load(pd.concat([failing, new]), "later.csv")
    done = run(workspace)
    assert (done["meter_predictions"]["profiles scored"], done["meter_probabilities"]["rows written"]) == (1, 0)
    assert list(read(workspace, MODELS).name) == ["meter_hazard", "meter_network"]
    before, after = (set(read(workspace, tables.METER_PREDICTIONS, day).meter_id) for day in (DAY - ONE, DAY))
    assert failing.meter_id.item() in before - after and "new" in after - before
    assert (read(workspace, tables.METER_RECORDS).meter_id == failing.meter_id.item()).sum() == 2


def test_a_day_is_the_same_in_a_backfill_and_without_later_data(make_workspace, load):
    day, published = pd.Timestamp("2025-04-02"), []
    known = FLEET[FLEET.installed_on <= day].copy()
    known.loc[known.failed_on > day, FAILURE] = None
    for fleet, first, last in (
        (FLEET, day - 3 * ONE, day + 20 * ONE),
        (known.sample(frac=1, random_state=0), day, day),
    ):
        workspace = make_workspace()
        load(fleet)
        run(workspace, first, last)
        published.append(
            [
                read(workspace, each, day)
                for each in (
                    tables.METER_PREDICTIONS,
                    meter_lives.METER_EXPECTED_FAILURES,
                    meter_lives.METER_FAILURE_FORECASTS,
                )
            ]
        )
    for backfilled, live in zip(*published, strict=True):
        assert len(live)
        pd.testing.assert_frame_equal(backfilled, live, check_exact=True)


def test_every_meter_keeps_its_predictions_as_it_ages_through_a_month(workspace, load):
    load(FLEET)
    run(workspace, until="meter_predictions")
    for day in map(pd.Timestamp, ("2025-05-01", "2025-05-31")):
        assert run(workspace, day, until="meter_predictions")["meter_predictions"] == {"profiles scored": 0}
        assert len(read(workspace, tables.METER_PREDICTIONS, day)) == 6 * len(serving(FLEET, day))


def test_separate_tables_in_any_order_equal_the_joined_file(make_workspace, database_url, load):
    fleet = FLEET.dropna(subset="batch")[:400]
    joined = make_workspace()
    load(fleet)
    separate = make_workspace(url=database_url)
    of_batch = ["manufacturer", "specification", "communication"]
    faults = fleet[["meter_id", *FAILURE]].dropna(subset="failed_on")
    load(faults.set_axis(["表号", "故障时间", "一级故障", "二级故障"], axis=1), "faults.csv")
    load(fleet.drop(columns=[*FAILURE, *of_batch]), "verification.csv")
    without_batches = read(separate, tables.METERS)
    load(fleet[["batch", *of_batch]].drop_duplicates().rename(columns={"batch": "Lot No"}), "batches.csv")
    pd.testing.assert_frame_equal(read(separate, tables.METERS), read(joined, tables.METERS))
    dga("import", "--undo", "batches.csv")
    pd.testing.assert_frame_equal(read(separate, tables.METERS), without_batches)


def test_undo_keeps_what_later_files_said_and_a_repeat_changes_nothing(workspace, load):
    load(FLEET[:20], "first.csv")
    changes = len(read(workspace, CHANGES))
    assert "10 already known" in load(FLEET[10:20], "second.csv")
    assert len(read(workspace, CHANGES)) == changes
    dga("import", "--undo", "first.csv")
    assert list(read(workspace, tables.METERS).meter_id) == list(FLEET.meter_id[10:20])


def test_rows_and_files_without_a_meter_are_refused(workspace, load):
    load(FLEET[:3].assign(meter_id=["a", None, "c"]))
    assert list(read(workspace, REJECTED_ROWS).reason) == ["no meter_id"]
    with pytest.raises(Exception, match="none of its 3 rows can be read"):
        load(FLEET[:3].assign(meter_id=None))
    with pytest.raises(Exception, match="no meter_id column"):
        load(FLEET[:3].rename(columns={"meter_id": "Zähler"}))


def test_no_failures_give_no_predictions_and_a_few_give_the_fleets_shares(workspace, load):
    (workspace.inbox / "meters").mkdir(parents=True)
    FLEET[FLEET.failed_on.isna()][:50].to_csv(workspace.inbox / "meters" / "a.csv", index=False)
    os.utime(workspace.inbox / "meters" / "a.csv", (0, 0))
    assert run(workspace)["meter_records"]["meters"] == 50
    assert read(workspace, tables.METER_PREDICTIONS).empty
    assert "No predictions" in (workspace.reports / "meters.html").read_text()

    load(FLEET[(FLEET.failed_on <= DAY) & (FLEET.fault_type == "dead port")][:3])
    run(workspace)
    assert list(read(workspace, MODELS).name) == ["meter_fault_shares", "meter_hazard"]
    assert set(read(workspace, tables.METER_PREDICTIONS).fault) == {"dead port", "communication"}


def test_an_earlier_day_run_after_a_late_failure_leaves_the_newest_day_whole(workspace, load):
    load(FLEET)
    run(workspace)
    late = {"failed_on": "2025-03-01", "fault_category": "clock", "fault_type": "clock drift"}
    load(serving(FLEET, DAY).nsmallest(1, "installed_on").assign(**late), "late.csv")
    (workspace.reports / "meter_network.bif").unlink()
    run(workspace, DAY - ONE)
    assert read(workspace, tables.METER_NETWORK_DAYS).model.nunique() == 2
    assert len(read(workspace, tables.METER_PREDICTIONS, DAY)) == 6 * (len(serving(FLEET, DAY)) - 1)


def test_changing_the_excluded_faults_retrains_and_drops_the_old_profiles(workspace, load):
    load(FLEET)
    run(workspace, until="meter_predictions")
    assert "flat clock battery" in set(read(workspace, tables.METER_PREDICTIONS).fault)
    meters = workspace.settings.meters.model_copy(update={"excluded_faults": ("Clock",)})
    workspace.settings = workspace.settings.model_copy(update={"meters": meters})
    run(workspace, until="meter_predictions")
    assert "flat clock battery" not in set(read(workspace, tables.METER_PREDICTIONS).fault)
    assert read(workspace, tables.METER_PROFILES).model.nunique() == 1


def test_broken_predictions_are_not_published(workspace, load, monkeypatch):
    def doubled(network, profiles):
        return top_faults(network, profiles).assign(type_1_probability=2.0)

    monkeypatch.setattr("dga_platform.pipeline.meters.predictions.top_faults", doubled)
    load(FLEET)
    with pytest.raises(BrokenStage):
        run(workspace, until="meter_predictions")
    assert read(workspace, tables.METER_PREDICTIONS).empty


def test_an_ordinary_day_loads_no_learning_library(workspace, load):
    load(FLEET)
    run(workspace)
    script = (
        "import sys; from dga_platform.workspace import Workspace; from dga_platform_tests.running import run_stages;"
        f"run_stages(Workspace.from_environment(), '{DAY + ONE:%F}', graph='meters');"
        "print(sorted({'pgmpy', 'torch', 'xgboost', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_evaluate_compares_four_methods_and_runs_both_backtests(workspace, load, monkeypatch):
    with pytest.raises(Exception, match="needs 200 meter failures"):
        dga("evaluate", "meters")
    load(FLEET)
    monkeypatch.setattr("dga_platform.meters.backtests.QUARTERS", 2)
    faults, forecasts, alarms, planted = dga("evaluate", "meters").stdout.split("\n\n")
    assert "last quarter" in forecasts and "published" in forecasts and "stood out" in alarms
    assert planted.count("True") == 4
    rows = [line.split() for line in faults.splitlines()[2:]]
    losses = {(row[0], row[1]): float(row[-1]) for row in rows}
    assert len(losses) == 8
    assert losses["type", "K2"] < losses["type", "commonest"]


def test_a_meter_repeated_far_apart_in_a_first_file_is_joined(workspace):
    serving, failed = (
        FLEET[FLEET.failed_on.notna()][:5].assign(**dict.fromkeys(FAILURE)),
        FLEET[FLEET.failed_on.notna()][:5],
    )
    with pytest.MonkeyPatch.context() as patch, workspace.warehouse.write() as transaction:
        patch.setattr(meter_import, "ROWS_AT_ONCE", 5)
        counts = meter_import.load(transaction, 1, [serving, failed], print)
    assert (counts["added"], counts["corrected"], read(workspace, tables.METERS).failed_on.count()) == (5, 5, 5)
