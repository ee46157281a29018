"""The journal as a file: whose it is, how large it grows, and that a released one still opens."""

import asyncio
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path
from random import Random

import orjson
import pytest

import gda
from gda.runtime.journal import Journal, default_folder, place_of

RUN = {"run": {"finished": False}}
STORED = Path(__file__).parent / "stored"


def opened(folder, name="rover", place="here", **options):
    return closing(Journal(folder, name, place, **options))


def test_it_reads_back_the_merged_changes_however_often_it_is_compacted(tmp_path):
    random, rows = Random(1), dict(RUN)
    for _ in range(20):
        with opened(tmp_path) as journal:
            stored = journal.take_stored()
            assert not stored or list(stored.items()) == list(rows.items())
            journal.write(rows)
            for _ in range(random.randrange(30)):
                key, row = f"k {random.randrange(9)}", random.choice([None, 0, [1.0, "é"]])
                journal.write({key: row})
                rows.pop(key, None)
                rows |= {} if row is None else {key: row}
                if random.random() < 0.1:
                    journal.compact()
    assert stored


def test_it_stops_growing_however_many_orders_come_and_go(durable, tmp_path, monkeypatch):
    for module in "agenda", "orders":
        monkeypatch.setattr(f"gda.cycle.{module}.REMEMBERED", 50)
    world = gda.define(
        types={"box": "object"},
        variables={"sent": {"args": ["box"]}},
        actions={"send": {"params": {"b": "box"}, "effects": ["sent $b"]}},
    )
    bench, counts = durable(world).connect(), []
    bench.journal._db.execute("PRAGMA synchronous = OFF")
    for n in range(600):
        box = f"b{n}"
        bench.tell("goal", name=box, id=n, achieve=f"sent {box}", objects={"box": [box]})
        bench.tell(
            "result",
            id=bench.sent[-1][1]["id"],
            status="succeeded",
            facts={f"sent {box}": True},
            forget=[box],
        )
        if bench.journal.is_long:
            bench.keeper.catch_up(bench.time)
            counts.append(len(bench.journal._read()[0]))

    assert counts[-1] == counts[-2] < 110
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1.5e6


def test_readings_alone_are_written_every_few_seconds_and_not_each_time(durable):
    bench = durable(gda.define(variables={"heat": {"value": "number"}})).connect()
    writes, write = [], bench.journal.write
    bench.journal.write = lambda rows: (writes.append(rows), write(rows))

    for tenth in range(115):
        bench.wait(0.1)
        bench.observe({"heat": tenth})

    assert len(writes) == 2
    assert bench.restart().believes("heat") > 100


def test_a_second_agent_on_the_same_state_is_refused_even_with_fresh(tmp_path):
    with opened(tmp_path) as first:
        for fresh in False, True:
            with pytest.raises(gda.InputError, match="another agent is running on this state"):
                Journal(tmp_path, "rover", "here", fresh)
        first.write(RUN)

    with opened(tmp_path) as second:
        assert second.take_stored() == RUN


def test_another_broker_or_name_starts_empty_and_is_told_of_the_unfinished_run(tmp_path):
    with opened(tmp_path, place="barn_1883") as barn:
        barn.write(RUN)
    with opened(tmp_path, place="shed_1883") as shed:
        shed.write({"run": {"finished": True}})

    with opened(tmp_path) as moved, opened(tmp_path, "other", "barn_1883") as other:
        assert moved.take_stored() == other.take_stored() == {}
        assert (moved.elsewhere(), other.elsewhere()) == (["barn_1883"], [])


def test_loopback_is_one_place_however_it_is_spelt():
    urls = "localhost", "mqtt://127.0.0.1:1883", "mqtt://[::1]", "mqtt://LOCALHOST"

    assert len({place_of(gda.Broker(url)) for url in urls}) == 1
    assert place_of(gda.Broker("localhost:1884")) != place_of(gda.Broker("localhost"))


@pytest.mark.parametrize("name", ["../up", "ロボ" * 100, "a*b[c"])
def test_a_name_stays_part_of_one_file_name(tmp_path, name):
    with opened(tmp_path / "state", name) as journal:
        assert journal.path.parent == tmp_path / "state"
        assert journal.path.stat().st_mode & 0o077 == 0


def test_commits_that_sqlite_would_silently_drop_are_missed(tmp_path):
    with opened(tmp_path / "live") as journal:
        journal.write(RUN)
        journal.write({"flights": ["dose"]})
        shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    [log] = (tmp_path / "crashed").glob("*-wal")
    log.write_bytes(log.read_bytes()[:-100])

    for _ in range(2):
        with pytest.raises(gda.InputError, match="its latest commits are missing"):
            Journal(tmp_path / "crashed", "rover", "here")


def test_fresh_sets_a_journal_that_cannot_be_read_aside(tmp_path):
    (tmp_path / "rover@here.sqlite").write_text("my notes " * 100)

    with opened(tmp_path, fresh=True) as journal:
        journal.write(RUN)

    assert (tmp_path / "rover@here.sqlite.unread").read_text() == "my notes " * 100


@pytest.mark.parametrize(
    ("folder", "why"), [("file", "it is not a folder"), ("~no-such-user/state", "home directory")]
)
def test_a_folder_that_cannot_be_had_is_named_with_the_cause(tmp_path, monkeypatch, folder, why):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()

    with pytest.raises(gda.GdaError, match=f"^{folder}: cannot keep .*{why}; .* --no-state"):
        Journal(folder, "rover", "here")


def test_a_row_that_is_no_json_fails_as_a_full_disk_does(tmp_path):
    with opened(tmp_path) as journal, pytest.raises(gda.GdaError, match="cannot write the journal"):
        journal.write(RUN | {"reason": "no file \udc80"})


def test_a_commit_stands_though_its_tally_cannot_be_written(tmp_path):
    with opened(tmp_path) as journal:
        journal._tally.close()
        journal._tally = journal.path.with_suffix(".tally").open("rb", buffering=0)
        journal.write(RUN)

    with opened(tmp_path) as journal:
        assert journal.take_stored() == RUN


def test_only_a_run_on_a_broker_keeps_a_journal_unasked(broker):
    agent = gda.Agent(gda.load("courier"))

    asyncio.run(agent.run())
    asyncio.run(agent.run(gda.Broker(broker.url), duration=0.01, state=False))
    assert not default_folder().exists()
    asyncio.run(agent.run(gda.Broker(broker.url), duration=0.01))

    assert (default_folder() / f"courier@localhost_{broker.port}.sqlite").exists()


def test_a_simulated_world_starts_anew_and_so_does_its_agent(tmp_path):
    agent = gda.Agent(gda.load("courier"))
    asyncio.run(agent.run(state=tmp_path, duration=3))

    again = asyncio.run(agent.run(state=tmp_path))

    assert again == asyncio.run(agent.run())


def test_a_journal_in_format_1_resumes_in_mid_method(durable, tmp_path):
    """The file is as an agent left it. It is never to be changed: later formats migrate it."""
    with closing(sqlite3.connect(tmp_path / "a@b.sqlite")) as db, db:
        db.execute("PRAGMA application_id = 1734631713")
        db.execute("PRAGMA user_version = 1")
        db.execute("CREATE TABLE commits (number INTEGER PRIMARY KEY, changes BLOB, crc INTEGER)")
        for n, line in enumerate((STORED / "journal-1.jsonl").read_bytes().splitlines(), 1):
            db.execute("INSERT INTO commits VALUES (?, ?, ?)", (n, line, zlib.crc32(line, n)))
            last = orjson.loads(line)["time"][0]

    bench = durable(gda.load(STORED / "journal-1.yaml"), start=last + 60).connect({"open b2": True})
    bench.tell("control", request="resume")
    bench.answer()
    bench.wait(240)
    while bench.cycle.health()["actions"]:
        bench.finish({"open b2": False})

    assert not bench.events("run-resumed")[0]["changed"]
    assert bench.actions == ["close-valve b2", "note b2", "note b1"]
    assert bench.believes("notes") == 3
    assert bench.last("goal-status") == {"name": "log", "status": "achieved", "id": 2}
