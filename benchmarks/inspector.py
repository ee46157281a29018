"""How soon the inspector opens a million events, its memory, and how soon it shows any of them."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import psutil
from long_trace import long_trace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import chromium, drawn

EVENTS, JUMPS = 1_000_000, 20
MOST_SECONDS, MOST_MB = 3, 500


def jumps(page, numbers):
    """Milliseconds from each selection until the views have been drawn and laid out."""
    script = """async (seq) => {
      const [began, main] = [performance.now(), document.querySelector("main")];
      Object.assign(document.querySelector("#number"), { value: seq }).onchange();
      while (main.ariaBusy === "true") await new Promise((done) => setTimeout(done));
      main.getBoundingClientRect();
      return performance.now() - began;
    }"""
    taken = [page.evaluate(script, seq) for seq in numbers]
    return f"{statistics.median(taken):.0f} / {max(taken):.0f} ms"


def peak_mb(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def tab_mb():
    tabs = [
        p for p in psutil.Process().children(True) if "--type=renderer" in " ".join(p.cmdline())
    ]
    return max(peak_mb(tab.pid) for tab in tabs)


def cpu_seconds():
    """Of gda, the browser and its driver together. Other work on the machine changes it little."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(True))


def measure(browser, trace):
    page, random = browser.new_page(viewport={"width": 1440, "height": 900}), Random(0)
    page.set_default_timeout(600_000)
    command = [sys.executable, "-m", "gda", "inspect", trace]
    began, spent = time.perf_counter(), cpu_seconds()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            page.goto(server.stdout.readline().decode())
            drawn(page).wait_for_selector("#beliefs .fact")
            opened, spent = time.perf_counter() - began, cpu_seconds() - spent
            early = jumps(page, [EVENTS, *random.sample(range(1, EVENTS), 4), EVENTS])
            page.wait_for_selector("#beliefs .fact")
            believed = time.perf_counter() - began
            far = jumps(page, random.sample(range(1, EVENTS), JUMPS))
            near = jumps(page, range(EVENTS // 2, EVENTS // 2 + JUMPS))
            memory, tab = peak_mb(server.pid), tab_mb()
        finally:
            server.terminate()
    page.close()
    cells = [f"{opened:.2f} s", f"{spent:.2f} s", f"{memory:.0f} MB", f"{tab:.0f} MB"]
    cells += [f"{believed:.0f} s", early, far, near]
    print("|", " | ".join([trace.stem, *cells]), "|", flush=True)
    return opened < MOST_SECONDS and memory + tab < MOST_MB


def main():
    print("| World | Opens | Its CPU | gda | Tab | All beliefs | Jump meanwhile | Jump | Step |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        worlds = sys.argv[1:] or ["warehouse", "ranger"]
        traces = [long_trace(Path(folder, f"{world}.jsonl"), EVENTS, world) for world in worlds]
        with chromium() as browser:
            met = [measure(browser, trace) for trace in traces]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
