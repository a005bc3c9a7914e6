"""Devices on loopback for tests and benchmarks: sound ones in another process, faulty ones in threads."""

import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

# As libiec61850 packs the quality bits.
INVALID, QUESTIONABLE, OUT_OF_RANGE, SUBSTITUTED, TEST = 2, 3, 8, 0x400, 0x800


def analysis(when, **ppm):
    """A SIML node's data objects. A value may be a dict with `value` and further state."""
    seconds = int(pd.Timestamp(when).timestamp())
    stated = {gas: value if isinstance(value, dict) else {"value": value} for gas, value in ppm.items()}
    return {f"{gas.upper()}ppm": {"seconds": seconds} | state for gas, state in stated.items()}


class Monitors:
    def __init__(self, nodes, copies=1):
        program = [sys.executable, Path(__file__).with_name("mms_server.py")]
        self._process = subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.ports = self.show(nodes, copies=copies)

    def show(self, nodes, **more):
        print(json.dumps({"nodes": nodes} | more), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def stop(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._process.communicate()


def hang(connection):
    while connection.recv(1000):
        pass


def babble(connection):
    connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
    hang(connection)


def trickle(connection):
    connection.sendall(b"\x03\x00\xff\xff")
    while True:
        connection.sendall(b"\x00")
        time.sleep(0.05)


def flood(connection):
    while True:
        connection.sendall(b"\x03\x00\xff\xff\x02\xf0\x00" + bytes(0xFFFF - 7))


@contextmanager
def faulty(behave):
    """The port of a device that treats its first caller so."""

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            behave(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


@contextmanager
def switched_off():
    """A port that is held, so that nothing else can be behind it, and that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def listed(name, port, more=""):
    return f'[[devices]]\nname = "{name}"\nhost = "127.0.0.1"\nport = {port}\n{more}\n'
