"""What the benchmarks beside bare aiomqtt share: a broker, a real disk, and two processes."""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import aiomqtt
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from mosquitto import Mosquitto

BLOCKS, WARM_UP = 30, 2
PATIENCE = 600
"""Seconds after which a row has hung."""
_UNBOUNDED = "allow_anonymous true\nmax_queued_messages 0"
"""The broker drops nothing, so both sides get every message."""


def connect(port):
    nodelay = (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return aiomqtt.Client("127.0.0.1", port, socket_options=[nodelay])


@contextmanager
def bench():
    """A folder for journals and traces, and a broker. /tmp is often memory, and /var/tmp not."""
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as folder,
        Mosquitto(Path(folder), _UNBOUNDED) as broker,
    ):
        yield Path(folder), broker


def describe_disk():
    mounts = psutil.disk_partitions(all=True)
    above = [m for m in mounts if Path("/var/tmp").resolve().is_relative_to(m.mountpoint)]
    kind = max(reversed(above), key=lambda mount: len(mount.mountpoint)).fstype
    if kind in ("tmpfs", "ramfs"):
        sys.exit("/var/tmp is in memory here, and the journal must be on a disk")
    times = []
    with tempfile.TemporaryFile(dir="/var/tmp", buffering=0) as file:
        for _ in range(100):
            start = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            times.append(time.perf_counter() - start)
    median = statistics.median(times) * 1e3
    return f"Journals are on {kind}, where a page is appended and synced in {median:.2f} ms.\n"


@contextmanager
def python(folder, *arguments):
    """Another process. What it says is shown only if something goes wrong."""
    with tempfile.TemporaryFile("w+", dir=folder) as said:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=said)
        try:
            yield process
        except BaseException:
            said.seek(0)
            print(said.read()[-3000:], file=sys.stderr)
            raise
        finally:
            if process.poll() is None:
                process.kill()
                process.wait()


def gda(folder, broker, *arguments):
    """The command as a service runs it: with its journal, its trace and its story on."""
    kept = "--state", folder / "state", "--trace", folder / "trace"
    return python(folder, "-m", "gda", *arguments, "--broker", broker.url, *kept)


def shown(estimate):
    return f"{estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"
