"""Child processes with their output in files, all ended when the test is."""

import json
import subprocess
import sys
import time


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


class Process(subprocess.Popen):
    def __init__(self, arguments, folder, number, **options):
        self._out, self._err = folder / f"{number}.out", folder / f"{number}.err"
        with self._out.open("w") as out, self._err.open("w") as err:
            command = [sys.executable, *map(str, arguments)]
            super().__init__(command, stdout=out, stderr=err, cwd=folder, **options)

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    @property
    def result(self):
        return json.loads(self.out.splitlines()[-1])

    def says(self, text):
        until(lambda: text in self.err or self.poll() is not None)
        assert text in self.err
        return self

    def ends(self, status):
        assert self.wait(60) == status, self.out + self.err
        assert "Traceback" not in self.err
        return self


class Processes:
    def __init__(self, folder):
        self.folder, self._all = folder, []

    def python(self, *arguments, **options):
        self._all.append(Process(arguments, self.folder, len(self._all), **options))
        return self._all[-1]

    def gda(self, *arguments, **options):
        return self.python("-m", "gda", *arguments, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._all:
            process.kill()
            process.wait()
