"""A throw-away PostgreSQL cluster on loopback, from the installed binaries."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg2


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def binaries():
    """The folder that holds initdb, which Debian keeps off the PATH; None without PostgreSQL."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Cluster:
    def __init__(self, parent=None, admin="dga", passwords=False):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="dga-postgres-", dir=parent)), free_port()
        # PostgreSQL refuses to run as root.
        self.owner = "postgres" if os.geteuid() == 0 else None
        if self.owner:
            shutil.chown(self.folder, self.owner)
        over_tcp = "--auth-host=scram-sha-256" if passwords else "--auth-host=trust"
        self._run("initdb", "-D", "data", "-U", admin, "--auth-local=trust", over_tcp, "-E", "UTF8", "--no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "-D", "data", "-o", options, "-l", "log", "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database, user="dga"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"dga_{uuid.uuid4().hex}"
        with closing(psycopg2.connect(self.url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        subprocess.run(
            [binaries() / program, *arguments], cwd=self.folder, user=self.owner, check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def pgbouncer(cluster, pooling, program):
    """The URL of a new database behind it."""
    port, database = free_port(), cluster.new_database().rpartition("/")[2]
    (cluster.folder / "users.txt").write_text('"dga" ""')
    (cluster.folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = trust\nauth_file = users.txt\npool_mode = {pooling}\n"
    )
    url = f"postgresql://dga@127.0.0.1:{port}/{database}"
    with subprocess.Popen([program, "pgbouncer.ini"], cwd=cluster.folder, user=cluster.owner) as process:
        try:
            while process.poll() is None:
                with suppress(psycopg2.OperationalError), closing(psycopg2.connect(url)):
                    break
                time.sleep(0.05)
            yield url
        finally:
            process.kill()
