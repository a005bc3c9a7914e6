"""Early warning, on simulated monitors."""

import numpy as np
import pandas as pd
import pytest

from dga_platform.errors import UserError
from dga_platform.report.pages import unit_file
from dga_platform.series.onset import Watched, find_onsets
from dga_platform.workspace import Workspace
from dga_platform_tests.fleets import DAY, LAST, QUICK, load, monitor, ramp, rows, stepped
from dga_platform_tests.forecasting.panels import LEVELS, panel_of
from dga_platform_tests.running import dga, run_stages

NOISE = np.array([1, 1, 2, 1, 0.2, 3, 20])


def score(ppm, unit_ids=None):
    panel = panel_of(ppm, unit_ids)
    units = np.arange(len(ppm))
    return find_onsets(Watched.of(panel, units, np.full(len(units), 199), 200)).score


def noise(units, seed=0):
    return LEVELS + NOISE * np.random.default_rng(seed).normal(size=(units, 200, 7))


def test_gases_that_rise_together_count_for_more_than_one_alone():
    alone, together = noise(20), noise(20)
    alone[:, -3:, 3] += 4
    together[:, -3:, :4] += [1.2, 2.4, 0.8, 4]
    assert score(together).mean() > 1.05 * score(alone).mean()


def test_each_unit_is_judged_by_its_own_noise():
    ppm = np.stack([LEVELS + scale * (noise(1)[0] - LEVELS) for scale in (0.5, 4)])
    ppm[:, -3:, 3] += 6
    quiet, noisy = score(ppm)
    assert quiet > 5.5 > noisy


def test_what_moves_the_sisters_too_counts_for_less_but_hides_no_large_rise():
    shared = 4 * np.random.default_rng(1).normal(size=200)
    ppm = noise(3)
    ppm[..., 3] += shared
    ppm[0, -2:, 3] += 12
    assert score(ppm, ["T/A", "T/B", "T/C"])[0] > 1.2 * score(ppm)[0]
    ppm[:, -2:, 3] += 60
    assert (score(ppm, ["T/A", "T/B", "T/C"]) > 5.5).all()


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    home = tmp_path_factory.mktemp("onsets")
    (home / "dga.toml").write_text(QUICK)
    with Workspace(home) as workspace:
        early = ramp(monitor("early", 150), 10, c2h4=10, ch4=6, h2=3)
        mixed = ramp(monitor("steady ethane", 150, c2h6=400), 20, c2h4=45)
        load(
            workspace,
            "readings",
            early,
            mixed,
            stepped(monitor("sparking", 150), 3, c2h2=1, h2=4),
            *(monitor(f"calm {n}", 150) for n in range(8)),
        )
        run_stages(workspace, LAST - 12 * DAY, LAST)
        yield workspace


def test_an_early_small_rise_is_watch_with_its_onset_and_rate(fleet):
    found = rows(fleet, "fleet_status", unit_id="early").iloc[0]
    assert (found.status, found.rule, found.onset_gas) == (2, "onset", "c2h4")
    assert found.onset_earliest <= LAST - 9 * DAY <= found.onset_latest and f"about {found.onset_on:%F}" in found.reason
    assert (
        found.rate_ppm_per_day == pytest.approx(1, abs=found.rate_error_ppm_per_day)
        and found.rate_error_ppm_per_day < 0.5
    )
    assert pd.isna(found.fault)  # too little new gas to name it, and the old gas must not
    alarms = rows(fleet, "alarms").query("cause != 'high gas'").set_index("unit_id")
    assert alarms.cause.to_dict() == {"early": "gassing", "sparking": "acetylene", "steady ethane": "gassing"}
    assert alarms.opened_on["early"] <= LAST - 5 * DAY and set(alarms.severity) == {2}


def test_the_terminal_sql_and_report_show_the_same_countdown(fleet, monkeypatch):
    monkeypatch.setenv("DGA_HOME", str(fleet.home))
    found = rows(fleet, "fleet_status", unit_id="steady ethane").iloc[0]
    assert found.upper_gas == "c2h4" and found.days_to_upper_limit == pytest.approx(50 / 2.25, abs=3)
    words = f"{found.days_to_upper_limit:.0f} ({found.days_to_upper_limit_earliest:.0f} or more)"
    pages = [fleet.reports / "index.html", fleet.reports / "units" / unit_file("steady ethane")]
    for shown in (dga("status").stdout, *(page.read_text("utf-8") for page in pages)):
        assert words in shown and f"{found.chance_in_30_days:.0%}" in shown


def test_accuracy_tells_gassing_days_from_calm_ones(fleet):
    accuracy = rows(fleet, "forecast_accuracy")
    assert set(accuracy.unit_id[accuracy.is_gassing]) <= {"early", "sparking", "steady ethane"}
    assert accuracy.query("unit_id == 'steady ethane' and gas == 'c2h4'").is_gassing.all()


def test_one_setting_trades_false_alarms_for_speed(make_workspace):
    statuses = []
    for rate in (0.02, 2):
        workspace = make_workspace(f"[warning]\nfalse_alarms_per_year = {rate}")
        load(workspace, "readings", ramp(monitor("a", 150), 14, c2h4=2.8))
        run_stages(workspace, LAST, until="diagnoses")
        statuses.append(rows(workspace, "diagnoses").status.item())
    assert statuses == [1, 2]


def test_users_can_measure_it_on_their_own_history(fleet, monkeypatch):
    monkeypatch.setenv("DGA_HOME", str(fleet.home))
    printed = dga("evaluate", "warning", "--faults", 8).stdout
    assert all(
        words in printed for words in ("8 simulated faults", "onset rule", "IEEE C57.104", "fixed rate", "CUSUM")
    )
    assert "steady ethane" in printed.partition("Real rises")[2]
    assert (fleet.reports / "evaluation" / "warning.png").stat().st_size > 10_000


def test_too_short_a_history_is_refused(workspace):
    load(workspace, "readings", monitor("a", 60))
    run_stages(workspace, LAST, until="cleaned_days")
    with pytest.raises(UserError, match="133 calm days"):
        dga("evaluate", "warning")
