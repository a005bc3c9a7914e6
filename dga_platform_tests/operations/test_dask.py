import os
import signal
import subprocess
import threading
from contextlib import ExitStack

import pytest
from distributed import Client

from dga_platform.errors import UserError
from dga_platform.pipeline import parallel
from dga_platform.pipeline.transformers import series_reads
from dga_platform_tests.fleets import DAY, LAST, QUICK, assert_same, load_simulation, results
from dga_platform_tests.operations.processes import started, wait_until
from dga_platform_tests.postgres import free_port
from dga_platform_tests.running import run_stages


@pytest.mark.thorough
def test_two_workers_with_one_killed_give_the_local_results(make_workspace, monkeypatch, tmp_path):
    local = make_workspace(QUICK)
    load_simulation(local, units=10)
    run_stages(local, LAST - 2 * DAY, LAST)

    port = free_port()
    address, quiet = f"tcp://127.0.0.1:{port}", {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    on_loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    spread = make_workspace(f'dask_scheduler = "{address}"\n{QUICK}')
    load_simulation(spread, units=10)
    monkeypatch.setattr(series_reads, "UNIT_DAYS_PER_CHUNK", 700)
    with ExitStack() as stack:
        stack.enter_context(started("dask", "scheduler", "--port", port, *on_loopback, **quiet))
        worker = ["dask", "worker", address, "--nthreads", 1, "--no-nanny", *on_loopback]
        workers = [stack.enter_context(started(*worker, "--name", name, **quiet)) for name in range(2)]
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        victim = next(at for at, info in client.scheduler_info()["workers"].items() if str(info["name"]) == "0")

        def kill_while_it_works():
            wait_until(lambda: client.processing()[victim])
            os.kill(workers[0].pid, signal.SIGKILL)

        killer = threading.Thread(target=kill_while_it_works)
        killer.start()
        run_stages(spread, LAST - 2 * DAY, LAST)
        killer.join()
        assert workers[0].wait(5) == -9 and len(client.nthreads()) == 1
    assert_same(results(spread), results(local))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.2)
    with pytest.raises(UserError, match="no Dask scheduler"):
        list(parallel.parallel_map(abs, [1], f"tcp://127.0.0.1:{free_port()}"))
