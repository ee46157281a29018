"""The index against `read_trace` and plain filters over a list."""

import asyncio
import gzip
import json
import random
from collections import Counter

import pytest

import gda
from gda.errors import InputError
from gda.inspector import blocks, files
from gda.inspector.sources import LiveIndex, TraceIndex


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    path = tmp_path_factory.mktemp("index") / "run.jsonl"
    asyncio.run(gda.Agent(gda.load("courier")).run(trace=path))
    return path.read_bytes(), list(gda.read_trace(path))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 700)
    monkeypatch.setattr(blocks, "BLOCK", 700)


def opened(folder, data):
    (folder / "run.jsonl").write_bytes(data)
    return TraceIndex(folder / "run.jsonl")


@pytest.mark.parametrize(("size", "many"), [(700, 1000), (10**6, 1000), (10**6, 0)])
def test_every_query_gives_what_a_filter_over_all_events_gives(
    recorded, tmp_path, monkeypatch, size, many
):
    monkeypatch.setattr(files, "BLOCK", size)
    monkeypatch.setattr(blocks, "_MANY", many)
    data, events = recorded
    index, choose = opened(tmp_path, data), random.Random(1).choice
    assert index.counts() == Counter(e["event"] for e in events)
    assert index.places("sensed").tolist() == [
        n for n, e in enumerate(events) if e["event"] == "sensed"
    ]
    assert [index.get(n) for n in range(len(events) + 2)] == [None, *events, None]
    for event in events:
        assert list(index.effects(event)) == [e for e in events if e["cause"] == event["seq"]]
    found = 0
    for _ in range(250):
        kinds = choose([(), ("sensed",), ("action-ended", "plan-found", "discrepancy-detected")])
        goal, text = choose([None, None, "deliver-sample", "deliver"]), choose([None, "hall"])
        after, before = choose([None, *range(30)]), choose([None, *range(15, 60)])
        since, until = choose([None, -1, 0, 1, 1.5]), choose([None, 0, 1, 2.5, 99])
        step = choose([1, -1])
        expected = [
            e
            for e in events
            if (not kinds or e["event"] in kinds)
            and (not goal or goal == e.get("goal") or goal in e.get("goals", []))
            and (not text or text in json.dumps(e))
            and (after is None or e["seq"] > after)
            and (before is None or e["seq"] < before)
            and (since is None or e["time"] >= since)
            and (until is None or e["time"] <= until)
        ]
        bounds = dict(after=after, before=before, since=since, until=until, backward=step < 0)  # noqa: C408
        assert list(index.select(*kinds, goal=goal, text=text, **bounds)) == expected[::step]
        found += bool(expected)
    assert found > 60


def dumped(events, **style):
    return "".join(json.dumps(e, **style) + "\n" for e in events).encode()


@pytest.mark.parametrize(
    "saved",
    [
        lambda data, events: b"\xef\xbb\xbf" + data,
        lambda data, events: data.replace(b"\n", b"\r\n"),
        lambda data, events: b"\n" + data.replace(b"\n", b"\n  \n"),
        lambda data, events: data.rstrip(),
        lambda data, events: dumped(events),
        lambda data, events: dumped(events, sort_keys=True, separators=(",", ":")),
        lambda data, events: dumped(events, indent=2),
        lambda data, events: dumped(events, indent=2).replace(b"\n", b"\r\n"),
    ],
)
def test_a_trace_reads_the_same_however_it_was_saved(recorded, tmp_path, saved):
    index = opened(tmp_path, saved(*recorded))
    assert (list(index.select()), index.notes) == (recorded[1], [])
    assert index.last("explained", having={"explanation": "room-blocked"})["args"] == ["hall"]


def test_a_name_is_found_though_its_letters_were_escaped(recorded, tmp_path):
    index = opened(tmp_path, recorded[0].replace(b"deliver-sample", rb"d\u00e9liver"))
    assert index.last("goal-achieved", goal="déliver")


def test_a_trace_cut_within_a_line_opens_up_to_there_and_says_so(recorded, tmp_path):
    data, events = recorded
    index = opened(tmp_path, data[:-20])
    assert list(index.select()) == events[:-1]
    assert index.notes == [f"line {len(events)} is cut off, so the trace is read up to there"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: b"", "is empty"),
        (lambda d: b"name: courier\n", "is not a trace"),
        (lambda d: b'{"a": 1}\n', "is not a trace"),
        (lambda d: d.replace(b"\n", b"\r"), "end in CR alone"),
        (gzip.compress, "is compressed"),
        (lambda d: d[:50], "cut off within its first line"),
        (lambda d: d.decode().encode("utf-16"), "UTF-16"),
        (lambda d: d.replace(b'"format":', b'"format":9', 1), "has format 9.*upgrade gda"),
        (lambda d: d.replace(b'"seq":12,', b'"seq":12'), "run.jsonl:12: this line is damaged"),
        (lambda d: d.replace(b'{"event":"explained', b"oops"), "jsonl:12: this line is damaged"),
    ],
)
def test_what_is_no_trace_is_refused_with_the_cause(recorded, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        list(opened(tmp_path, change(recorded[0])).select())


def test_a_growing_file_is_followed_through_half_written_lines(recorded, tmp_path):
    data, events = recorded
    start = data.index(b"\n") + 1
    index = opened(tmp_path, data[:start])
    with (tmp_path / "run.jsonl").open("ab", buffering=0) as file:
        for offset in range(start, len(data), 37):
            file.write(data[offset : offset + 37])
            known = len(index)
            assert index.refresh() == (len(index) > known)
    assert (list(index.select()), index.notes, index.refresh()) == (events, [], False)


def test_segments_read_as_one_run_even_if_they_come_later(tmp_path):
    path = tmp_path / "run.jsonl"
    asyncio.run(gda.Agent(gda.load("warehouse")).run(trace=gda.Trace(path, limit=800_000)))
    events = list(gda.read_trace(path))
    assert list(TraceIndex(path).select()) == events
    first = tmp_path / "run.1.jsonl"
    path.rename(tmp_path / "newest")
    first.rename(path)
    index = TraceIndex(path)
    path.rename(first)
    assert not index.refresh()
    (tmp_path / "newest").rename(path)
    assert index.refresh()
    assert (list(index.select()), index.runs) == (events, 1)
    first.unlink()
    assert "are no longer there" in TraceIndex(path).notes[0]
    asyncio.run(gda.Agent(gda.load("courier")).run(trace=path))
    assert index.refresh()
    assert (list(index.select()), index.runs) == (list(gda.read_trace(path)), 2)


def test_live_events_may_be_lost_repeated_or_of_a_new_run(recorded):
    events, index = recorded[1], LiveIndex("live")
    for event in [*events[4:9], events[8], {"seq": "x"}, [], *events[11:]]:
        index.add([event])
    assert list(index.select()) == events[4:9] + events[11:]
    assert (index.get(10), index.get(12)) == (None, events[11])
    assert index.notes[1] == f"2 of the events from 5 to {len(events)} are missing"
    index.add(events[1:3])
    assert (list(index.select()), index.runs) == (events[1:3], 2)


def test_live_events_stay_within_their_limit():
    index = LiveIndex("live", limit=2000)
    for seq in range(1, 300):
        index.add([{"event": "time-passed", "seq": seq, "time": seq, "cause": None}])
    kept = [e["seq"] for e in index.select()]
    assert kept == list(range(kept[0], 300))
    assert 15 < len(kept) < 40
