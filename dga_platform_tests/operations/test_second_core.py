"""The helper process, which gives a run a second core."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from dga_platform import process
from dga_platform.errors import UserError
from dga_platform.pipeline.transformers import series_reads
from dga_platform.process import in_helper, second_core, shared_map
from dga_platform_tests.fleets import DAY, LAST, QUICK, assert_same, load_simulation, results
from dga_platform_tests.operations.processes import wait_until
from dga_platform_tests.running import run_stages


@pytest.fixture
def helper(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with second_core():
        yield in_helper(os.getpid)
    assert process._helper is None


def slowly(number):
    if number < 0:
        raise UserError("below zero")
    time.sleep(0.05)
    return number, os.getpid()


def test_both_processes_work_and_results_keep_their_order_with_few_items_in_hand(helper):
    read = []
    answers = shared_map(slowly, (read.append(number) or number for number in range(20)))
    first = next(answers)
    assert len(read) == process.ITEMS_IN_HAND
    numbers, workers = zip(first, *answers, strict=True)
    assert list(numbers) == read == list(range(20)) and set(workers) == {helper, os.getpid()}


@pytest.mark.parametrize("bad", range(3))
def test_an_error_is_the_same_wherever_it_arose(helper, bad):
    with pytest.raises(UserError, match="below zero"):
        list(shared_map(slowly, [-1 if at == bad else at for at in range(3)]))
    assert in_helper(os.getpid) == helper


def test_a_killed_helper_loses_no_work(helper, caplog):
    def numbers():
        yield from range(4)
        os.kill(helper, signal.SIGKILL)
        yield from range(4, 8)

    assert [number for number, _ in shared_map(slowly, numbers())] == list(range(8))
    assert in_helper(os.getpid) == os.getpid() and "going on with one core" in caplog.text


def test_the_helper_does_not_outlive_a_killed_run():
    code = """
import os
from dga_platform.process import in_helper, second_core
os.cpu_count = lambda: 2
with second_core():
    print(in_helper(os.getpid), flush=True)
    input()
"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        helper = psutil.Process(int(run.stdout.readline()))
        run.kill()
    wait_until(lambda: not helper.is_running() or helper.status() == psutil.STATUS_ZOMBIE, 20)


def test_two_cores_give_the_tables_and_pages_of_one(make_workspace, monkeypatch, request):
    def run():
        workspace = make_workspace(QUICK)
        load_simulation(workspace, units=10)
        run_stages(workspace, LAST - DAY, LAST)
        return results(workspace), {path.name: path.read_text() for path in workspace.reports.glob("units/*")}

    tables, pages = run()
    request.getfixturevalue("helper")
    monkeypatch.setattr(series_reads, "UNIT_DAYS_PER_CHUNK", 700)
    shared_tables, shared_pages = run()
    assert_same(shared_tables, tables)
    assert shared_pages == pages and len(pages) == 10
