"""Traces in segments, within a limit on the disk."""

import asyncio
import errno
import json
import os
import random
import resource
import signal
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest

import gda
from gda.cycle.events import Entry, Observed, RunStarted, SenseFailed
from gda.runtime import archive
from gda.runtime.records import record
from gda.runtime.segments import read_trace
from gda.runtime.trace import Trace, TraceFile


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def entries(cycles, run="r", dice=None):
    made = [Entry(1, 0.0, None, RunStarted("bot", run, "digest", {}))]
    for _ in range(cycles):
        seq, text = len(made) + 1, "é" * (dice.randrange(400) if dice else 50)
        made.append(Entry(seq, float(seq), None, Observed({"note": text})))
        made.append(Entry(seq + 1, float(seq), seq, SenseFailed("1", "because")))
    return made


def write(cycles, limit=10_000, path="run.jsonl", run="r"):
    with closing(TraceFile(Trace(path, limit))) as sink:
        sink(entries(cycles, run))


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def used():
    return sum(path.stat().st_size for path in Path().glob("run*.jsonl"))


def test_segments_read_as_the_one_trace_that_an_unlimited_run_writes():
    def run(trace):
        asyncio.run(gda.Agent(gda.load("greenhouse")).run(duration=86400, trace=trace))

    run("whole.jsonl")
    run(Trace("run.jsonl", 2 * Path("whole.jsonl").stat().st_size))

    assert list(read_trace("run.jsonl")) == lines("whole.jsonl")
    files = [*(f"run.{n}.jsonl" for n in range(1, len(list(Path().glob("run*"))))), "run.jsonl"]
    assert len(files) >= 5
    for number, (before, file) in enumerate(pairwise(files), 2):
        heading, first, *_ = lines(file)
        wanted = {"event": "segment-started", "name": "greenhouse", "run": "seed0"}
        assert heading.items() >= (wanted | {"segment": number, "previous": before}).items()
        assert heading["seq"] == first["seq"] == lines(before)[-1]["seq"] + 1


@pytest.mark.parametrize("seed", range(10))
def test_through_restarts_the_disk_stays_within_the_limit_and_holds_the_newest(seed):
    dice, written = random.Random(seed), []
    limit = dice.randrange(20_000, 60_000)
    for run in range(12):
        left = entries(dice.choice([0, 3, 20, 200]), str(run), dice)
        written += map(record, left)
        with closing(TraceFile(Trace("run.jsonl", limit))) as sink:
            while left:
                size = 2 * dice.randrange(1, 30) + len(left) % 2
                sink(left[:size])
                del left[:size]
                assert used() <= limit

    earlier = sorted(Path().glob("run.*.jsonl"), key=lambda path: int(path.name.split(".")[1]))
    kept = [line for file in [*earlier, "run.jsonl"] for line in lines(file)]
    kept = [line for line in kept if line["event"] != "segment-started"]
    assert kept == written[-len(kept) :]
    assert used() > 0.75 * limit
    assert all(lines(file)[1]["event"] == "observed" for file in earlier if lines(file)[1:])


def test_the_first_deletion_is_told_and_a_reader_sees_that_the_start_is_gone(caplog):
    write(200)

    (said,) = caplog.messages
    assert "deleting the oldest, from run.1.jsonl on" in said
    first, *rest = read_trace("run.jsonl")
    assert first["event"] == "segment-started"
    assert [event["seq"] for event in rest] == list(range(first["seq"], 402))


def test_only_what_was_set_aside_from_this_path_is_ever_deleted():
    Path("run.1.jsonl").write_text("my notes")
    write(2, path="run.2.jsonl")
    for _ in range(4):
        write(2)
    Path("run.3.jsonl").rename("incident.jsonl")
    with Path("run.4.jsonl").open("a") as file:
        file.write('{"my": "remark"}\n')

    write(500)

    assert not Path("run.5.jsonl").exists()
    assert Path("run.1.jsonl").read_text() == "my notes"
    assert [len(lines(f)) for f in ("run.2.jsonl", "incident.jsonl", "run.4.jsonl")] == [5, 5, 6]


def test_a_trace_written_with_no_limit_or_far_over_this_one_is_kept(caplog):
    write(2, limit=None)
    write(100, limit=10**6)
    write(500)

    assert [len(lines(f"run.{n}.jsonl")) for n in (1, 2)] == [5, 201]
    assert "kept as run.2.jsonl" in caplog.text
    assert not Path("run.3.jsonl").exists()


def test_many_short_runs_leave_a_bounded_number_of_files(monkeypatch):
    monkeypatch.setattr(archive, "MOST_FILES", 3)
    for _ in range(9):
        write(0)

    assert sorted(map(str, Path().glob("run.*.jsonl"))) == [f"run.{n}.jsonl" for n in (6, 7, 8)]


@pytest.mark.parametrize("tail", [b'{"event":"observed","fac', b"\0" * 100_000])
def test_a_trace_cut_off_by_a_crash_is_read_and_then_mended(tail):
    write(2)
    with Path("run.jsonl").open("ab") as file:
        file.write(tail)

    assert len(list(read_trace("run.jsonl"))) == 5
    write(1)
    assert len(lines("run.1.jsonl")) == 5


@pytest.mark.parametrize("left", [b'{"event":"segm', b"\0" * 4096])
def test_a_power_cut_in_the_first_line_does_not_keep_the_agent_from_starting(left):
    Path("run.jsonl").write_bytes(left)
    with pytest.raises(gda.InputError, match="not a trace"):
        write(1)
    assert os.listdir() == ["run.jsonl"]

    Path(".run.jsonl.list").touch()  # As a run leaves it that never got to close it.
    write(1)
    assert len(lines("run.jsonl")) == 3


def test_a_second_writer_is_refused_under_any_name_and_at_any_segment():
    Path("alias.jsonl").symlink_to("run.jsonl")
    with closing(TraceFile(Trace("run.jsonl", 10**5))) as sink:
        for entry in entries(60):
            sink([entry])
            for name in "run.jsonl", "alias.jsonl":
                with pytest.raises(gda.InputError, match="another agent is writing"):
                    TraceFile(name)

    assert [event["seq"] for event in read_trace("alias.jsonl")] == list(range(1, 122))


def test_a_killed_writer_leaves_no_lock_and_a_readable_trace(processes):
    first = processes.gda("run", "greenhouse", "--for", "99999d", "--trace", "run.jsonl").says("do")
    processes.gda("run", "courier", "--trace", "run.jsonl").ends(2).says("another agent")
    first.kill()
    first.wait()

    write(1, limit=10**9)
    events = lines("run.1.jsonl")
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))


def test_a_full_disk_leaves_whole_lines():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, before[1]))
    try:
        with pytest.raises(gda.GdaError, match="cannot write the trace, so the agent stopped"):
            write(50, limit=None)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)

    assert 10 < len(lines("run.jsonl")) < 101


def test_a_trace_that_is_moved_away_is_left_alone_and_the_run_goes_on():
    made = entries(20)
    with closing(TraceFile(Trace("run.jsonl", 30_000))) as sink:
        sink(made[:3])
        Path("run.jsonl").rename("mine.jsonl")
        sink(made[3:])

    assert lines("mine.jsonl") + list(read_trace("run.jsonl"))[1:] == list(map(record, made))


def test_a_stream_is_not_rotated(processes):
    done = processes.gda("run", "courier", "-q", "--json", "--trace", "/dev/stderr").ends(0)

    assert json.loads(done.err.splitlines()[-1])["event"] == "run-ended"


def test_a_path_that_is_written_as_a_folder_does_not_become_a_file():
    with pytest.raises(gda.InputError, match="logs/: this is a folder; name a file"):
        write(1, path="logs/")

    assert not list(Path().iterdir())


def test_the_reader_names_what_is_wrong():
    write(2)
    Path("run.jsonl").write_text(Path("run.jsonl").read_text().replace('"because"', "because"))
    Path("notes.txt").write_text("mine\n")

    for path, said in ("run.jsonl", ":3: "), ("notes.txt", "not a trace"), ("no", "cannot be read"):
        with pytest.raises(gda.InputError, match=said):
            list(read_trace(path))


def test_a_disk_that_is_full_at_the_start_is_not_called_bad_input(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(gda.GdaError, match="No space left") as caught:
        write(1)

    assert not isinstance(caught.value, gda.InputError)
