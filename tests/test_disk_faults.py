"""A disk that fills up, and a journal that is not as it was left."""

import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from random import Random

import pytest
from ordeal import missions, schedules
from ordeal.faults import Faults
from ordeal.journals import full_disk

import gda
from gda.runtime.journal import Journal


def test_whenever_the_disk_fills_it_starts_nothing_closes_the_valve_and_says_why():
    whole = schedules.stage(missions.VALVES, Faults())
    whole.play()
    closed = set()
    for write in range(1, whole.writes + 1):
        stage = schedules.stage(missions.VALVES, Faults(full_at=write, downtimes=(100,)))

        # An agent that did not end with "cannot write the journal" would be a violation.
        assert stage.play().violations == []
        assert stage.record.faults["full disks"] == 1
        assert all(map(missions.VALVES.is_urgent, stage.record.unwritable))
        done = [d.step for d in stage.record.deeds if d.outcome == "succeeded" and d.ended < 100]
        for opener, closer in missions.VALVES.owes.items():
            assert opener not in done or closer in done
        closed |= stage.record.unwritable

    assert closed == {"close a", "close b", "pump-off", "rinse"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sets another process's limits")
def test_gda_run_on_a_full_disk_closes_the_valve_and_ends_with_one_clear_line(
    processes, broker, tmp_path
):
    (tmp_path / "bed.yaml").write_text(
        "variables: {flowing: {}}\n"
        "actions: {open: {effects: [flowing]}, close: {effects: [not flowing]}}\n"
        "methods: {soak: {task: water, steps: [open, {wait: 1h}], finally: [close]}}\n"
        "goals: {watering: {task: water}}\n"
    )
    robot = processes.gda("sim", "bed.yaml", "--broker", broker.url, "--speed", 100)
    # Its output goes to a pipe, which no limit on files touches.
    command = [sys.executable, "-m", "gda", "run", "bed.yaml", "--broker", broker.url]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as agent:
        try:
            next(line for line in agent.stderr if "wait  " in line)
            resource.prlimit(agent.pid, resource.RLIMIT_FSIZE, (100, 100))
            order = processes.gda("goal", "add", "more", "--task", "open", "--broker", broker.url)
            last = agent.stderr.read().splitlines()[-1]
            assert agent.wait(30) == 1
        finally:
            agent.kill()

    assert ".sqlite: cannot write the journal, so the agent stopped" in last
    assert "cannot store it" in order.ends(2).out
    assert robot.err.count("'action': 'open'") == robot.err.count("'action': 'close'") == 1


@pytest.mark.parametrize("is_first_write", [False, True])
def test_a_snapshot_that_finds_no_room_leaves_a_sound_journal_and_its_halt(
    tmp_path, is_first_write
):
    rows = {"run": {"finished": False}, "mode": {"halts": {}}}
    with closing(Journal(tmp_path, "rover", "here")) as journal:
        journal.write(rows)
    with closing(Journal(tmp_path, "rover", "here")) as journal:
        if not is_first_write:
            journal.write(rows)
        with full_disk():
            with pytest.raises(gda.GdaError, match="cannot write the journal"):
                journal.write(rows) if is_first_write else journal.compact()
            journal.note_halt()

    with closing(Journal(tmp_path, "rover", "here")) as journal:
        assert list(journal.take_stored()["mode"]["halts"]) == ["the journal"]


@pytest.fixture
def crashed(tmp_path):
    """What an agent left when it was killed, with commits still in SQLite's log, and its rows."""
    dice, rows = Random(0), {"run": {"finished": False}}
    with closing(Journal(tmp_path / "live", "rover", "here")) as journal:
        journal.write(rows)
        for number in range(150):
            rows |= (changes := {f"fact {number % 40}": dice.randbytes(40).hex()})
            journal.write(changes)
        shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    return tmp_path / "crashed", rows


def truncated(data, dice):
    return data[: dice.choice([0, dice.randrange(len(data))])]


def overwritten(data, dice):
    start, size = dice.choice([0, dice.randrange(len(data))]), dice.choice([16, 512, 4096])
    return data[:start] + dice.choice([bytes, dice.randbytes])(size) + data[start + size :]


def flipped(data, dice):
    at = dice.randrange(min(len(data), dice.choice([128, 4300, len(data), len(data)])))
    return data[:at] + bytes([data[at] ^ 1 << dice.randrange(8)]) + data[at + 1 :]


@pytest.mark.parametrize("damage", [truncated, overwritten, flipped])
def test_a_damaged_journal_is_read_exactly_as_it_was_or_refused(crashed, tmp_path, damage):
    (folder, rows), refused = crashed, 0
    for seed in range(100):
        dice, copy = Random(seed), shutil.copytree(folder, tmp_path / "copy")
        file = dice.choice(sorted(copy.iterdir()))
        file.write_bytes(damage(file.read_bytes(), dice))
        try:
            with closing(Journal(copy, "rover", "here")) as journal:
                assert journal.take_stored() == rows, (seed, file.name)
        except gda.InputError as error:
            assert str(error).startswith(str(copy)) and "--fresh" in str(error)
            refused += 1
        shutil.rmtree(copy)

    assert refused >= 10


def from_the_future(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_text("goals: none\n" * 500), "the journal is damaged"),
        (from_the_future, "the journal is in format 99, which needs a newer gda"),
    ],
    ids=["overwritten", "newer"],
)
def test_gda_run_refuses_such_a_journal_and_leaves_it_as_it_is(
    processes, broker, tmp_path, damage, cause
):
    with closing(Journal(tmp_path / "gda", "courier", f"localhost_{broker.port}")) as journal:
        journal.write({"run": {"finished": False}})
    damage(journal.path)
    left = journal.path.read_bytes()

    env = os.environ | {"XDG_STATE_HOME": str(tmp_path)}
    run = processes.gda("run", "courier", "--broker", broker.url, env=env).ends(2)

    [line] = run.err.splitlines()
    assert f"{journal.path}: {cause}" in line
    assert journal.path.read_bytes() == left
