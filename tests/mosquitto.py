"""A private Mosquitto on a free loopback port, for the tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import time

_PATH = os.pathsep.join(
    [os.environ.get("PATH", ""), "/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"]
)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Mosquitto:
    def __init__(self, folder, settings="allow_anonymous true", nodelay=True):
        self.program = shutil.which("mosquitto", path=_PATH)
        if self.program is None:
            raise RuntimeError("Mosquitto is not installed; `make test` installs it")
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / "mosquitto.conf"
        # Started by root it would change to a user that cannot read the folder.
        user = "user root\n" if os.geteuid() == 0 else ""
        prompt = "set_tcp_nodelay true\n" * nodelay
        self._config.write_text(f"{user}{prompt}listener {self.port} 127.0.0.1\n{settings}\n")

    def start(self):
        self._process = subprocess.Popen(
            [self.program, "-c", self._config],
            cwd=self._config.parent,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 10
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.01)
        raise RuntimeError("Mosquitto did not start")

    def stop(self, *_):
        self._process.kill()
        self._process.wait()

    __enter__, __exit__ = start, stop
