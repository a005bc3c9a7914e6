"""`dga poll` on 200 simulated devices on loopback, of which 20 accept the connection and then hang.

python benchmarks/polling.py    # needs pyiec61850-ng, which serves the devices from a process of its own
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from dga_platform_tests.intake.monitors import Monitors, analysis, faulty, hang, listed

SOUND, HANGING, PER_PROCESS = 180, 20, 60


def main() -> None:
    node = analysis("2024-05-06 07:00", h2=12, ch4=5, c2h6=4, c2h4=2, c2h2=0, co=300, co2=2500, o2=900, n2=50_000)
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ports = [stack.enter_context(faulty(hang)) for _ in range(HANGING)]
        for _ in range(SOUND // PER_PROCESS):
            ports += stack.enter_context(Monitors({"SIML1": node}, PER_PROCESS)).ports
        (home / "dga.toml").write_text("".join(listed(f"T{number}", port) for number, port in enumerate(ports)))
        environment = os.environ | {"DGA_HOME": str(home), "DGA_DATABASE_URL": ""}
        started = time.perf_counter()
        said = subprocess.check_output([Path(sys.executable).with_name("dga"), "poll"], env=environment, text=True)
        seconds = time.perf_counter() - started
    print(f"{'devices':>8} {'answered':>9} {'timed out':>10} {'seconds':>8}")
    print(f"{len(ports):8} {said.count(' sampled '):9} {said.count('no answer'):10} {seconds:8.1f}")


if __name__ == "__main__":
    main()
