"""The product's programs, as real processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


@contextmanager
def started(program, *arguments, **options):
    """Ended on leaving, with all that it started."""
    process = subprocess.Popen([BIN / program, *map(str, arguments)], start_new_session=True, text=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def finished(*words):
    return subprocess.run([BIN / "dga", *map(str, words)], capture_output=True, text=True)


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.25)
    return answer
