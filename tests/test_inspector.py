"""What the inspector's page is told, who may ask, and the command's refusals."""

import asyncio
import json
from http.client import HTTPConnection
from itertools import product
from random import Random
from urllib.parse import urlsplit

import psutil
import pytest
from click.testing import CliRunner

import gda
from gda.cli.inspect import inspect
from gda.errors import InputError
from gda.inspector.sources import LiveIndex, TraceIndex
from gda.inspector.web import exporting, layout, ledger, live
from gda.inspector.web.desk import Desk
from gda.inspector.web.geography import chart, geography
from gda.inspector.web.inspection import Inspection
from gda.inspector.web.server import serve
from gda.knowledge.values import to_json
from gda.runtime.broker import Broker


def record(world, path):
    agent, cycles = gda.Agent(gda.load(world)), []
    make = agent.cycle
    agent.cycle = lambda: cycles.append(make()) or cycles[-1]
    asyncio.run(agent.run(trace=path))
    return cycles[-1].beliefs.state


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    record("courier", path := tmp_path_factory.mktemp("trace") / "run.jsonl")
    return path


def held(facts):
    """An object's rank gives only an order, so its number is of no account."""
    return {k: k[0] == ":" or v for k, v in facts.items() if v is not False and v is not None}


def believed(inspection, first, last):
    facts = {}
    for _, key, *value in inspection.beliefs(first, last)["changes"]:
        facts.update({key: value[0]}) if value else facts.pop(key)
    return facts


@pytest.mark.parametrize("world", ["mudworld", "warehouse"])
def test_beliefs_are_the_agents_own_wherever_a_stretch_begins(world, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "_PAGE", 40)
    state = record(world, path := tmp_path / "run.jsonl")
    index = TraceIndex(path)
    inspection, last = Inspection(index), len(index)
    for first in 1, 41, last // 2, last:
        facts = believed(inspection, first, last)
        assert held(facts) == held({" ".join(f): to_json(v) for f, v in state.values.items()})
        assert all(state.has_objects_of(tuple(key.split())) for key in facts)
        senses = list(index.select("sensed", before=first))
        assert inspection.beliefs(first, last)["sensed"][0] == len(senses)


def test_beliefs_start_from_a_checkpoint_once_the_first_segments_are_deleted(tmp_path):
    state = record("mudworld", gda.Trace(path := tmp_path / "run.jsonl", limit=500_000))
    (tmp_path / "run.1.jsonl").unlink()
    inspection = Inspection(TraceIndex(path))
    status = inspection.status()
    assert status["first"] > 1
    assert not inspection.beliefs(status["first"], status["last"])["partial"]
    facts = believed(inspection, status["first"], status["last"])
    assert held(facts) == held({" ".join(f): to_json(v) for f, v in state.values.items()})


def test_without_the_knowledge_beliefs_are_what_was_reported(trace, tmp_path):
    (tail := tmp_path / "tail.jsonl").write_text("".join(trace.read_text().splitlines(True)[32:]))
    inspection = Inspection(TraceIndex(tail))
    assert believed(inspection, 33, 37) == {
        "position": "store",
        "battery": 89.09,
        "at sample store": False,
        "carrying sample": True,
    }
    assert "only what the robot has reported" in inspection.status()["notices"][-1]


@pytest.mark.parametrize(
    ("world", "size", "marks"),
    [
        ("marsworld", (10, 10), []),
        ("mudworld", (6, 6), ["mud"]),
        ("ranger", (7, 7), ["mapped", "calling", "deer"]),
        ("warehouse", (20, 15), ["rack", "bay", "charger", "blocked"]),
    ],
)
def test_a_grid_is_found_from_the_model(world, size, marks):
    model = gda.load(world).model
    facts = {" ".join(fact): to_json(value) for fact, value in model.initial.values.items()}
    found = chart(geography(model), facts)
    cells = {name: (x, y) for name, x, y in found["places"]}
    assert found["isGrid"] and found["position"] == "position" and found["marks"] == marks
    assert tuple(1 + max(axis) for axis in zip(*cells.values(), strict=True)) == size
    ways = [key.split()[1:] for key in facts if key.startswith(found["links"] + " ")]
    assert {abs(complex(*cells[a]) - complex(*cells[b])) for a, b in ways} == {1}


def test_places_may_have_coordinates_alone_and_kinds_of_their_own():
    model = gda.load("survey").model
    facts = {" ".join(fact): to_json(value) for fact, value in model.initial.values.items()}
    found = chart(geography(model), facts)
    assert (found["isGrid"], found["marks"], found["things"]) == (False, ["surveyed"], ["site"])


def test_a_world_without_places_has_no_map():
    assert geography(gda.load("arsonist").model) is None


@pytest.mark.parametrize(("width", "height"), [(3, 3), (12, 2), (9, 7), (40, 30)])
def test_a_shuffled_grid_is_laid_out_as_it_was(width, height):
    cells = list(product(range(width), range(height)))
    Random(0).shuffle(cells)
    number = {cell: n for n, cell in enumerate(cells)}
    ends = [(n, number.get(to)) for (x, y), n in number.items() for to in ((x + 1, y), (x, y + 1))]
    points = layout.arrange(len(cells), [(a, b) for a, b in ends if b is not None])
    for cell, point in zip(cells, points, strict=True):
        assert abs(point - points[number[0, 0]]) == pytest.approx(abs(complex(*cell)))


@pytest.fixture
def ask(trace):
    with serve(Desk(TraceIndex(trace))) as address:
        url = urlsplit(address)

        def ask(path, method="GET", secret=url.path, **headers):
            connection = HTTPConnection(url.hostname, url.port)
            connection.request(method, secret + path, headers=headers)
            with connection.getresponse() as response:
                response.body = response.read()
            connection.close()
            return response

        ask.port = url.port
        yield ask


def test_the_server_is_on_loopback_and_needs_its_name_and_its_secret(ask):
    sockets = psutil.Process().net_connections()
    assert {each.laddr.ip for each in sockets if each.laddr.port == ask.port} == {"127.0.0.1"}
    assert json.loads(ask("status", Host="localhost:9000").body)["name"] == "courier"
    for path in "", "status":
        refused = [ask(path, Host=host) for host in ("evil.test", "localhost.evil.test", "")]
        refused += [ask(path, secret=secret) for secret in ("/", "/guess/", "//")]
        assert {(r.status, b"courier" in r.body) for r in refused} == {(403, False)}


def test_the_server_gives_only_the_page_and_the_trace(ask):
    policy = ask("").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert {ask("status", method).status for method in ("POST", "PUT", "DELETE")} == {501}
    others = "../run.jsonl", "page/main.js", "chain", "chain?seq=-1", "beliefs?first=9&last=2"
    assert {ask(path).status for path in others} == {404}
    assert json.loads(ask("chain?seq=99999").body) == []
    assert json.loads(ask("stretch?seq=99999").body)["events"][-1]["kind"] == "run-ended"


def test_a_malformed_event_ends_the_beliefs_and_says_where(trace, tmp_path):
    text = trace.read_text().replace('"facts":{"position":"yard",', '"facts":7,"was":{')
    (tmp_path / "bad.jsonl").write_text(text)
    inspection = Inspection(TraceIndex(tmp_path / "bad.jsonl"))
    assert inspection.beliefs(1, 59)["until"] == 30
    assert "past event 30" in inspection.status()["notices"][0]


def run(*arguments):
    return CliRunner().invoke(inspect, list(map(str, arguments)), catch_exceptions=False)


def test_a_newer_format_is_refused_by_name(trace, tmp_path):
    (newer := tmp_path / "newer.jsonl").write_text(
        trace.read_text().replace('},"format":1', '},"format":7')
    )
    with pytest.raises(InputError, match=r"newer\.jsonl: this trace has format 7"):
        run(newer)


def test_too_large_an_export_is_refused_with_a_range_that_works(trace, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "MOST_EVENTS", 20)
    page = tmp_path / "page.html"
    with pytest.raises(InputError, match=r"--range 1-20$"):
        run(trace, "--export", page)
    assert not page.exists()
    for part in "1-20", "45-":
        assert run(trace, "--export", page, "--range", part).stdout == f"{page}\n"
    with pytest.raises(InputError, match="the trace has 1 to 59"):
        run(trace, "--export", page, "--range", "70-80")


def test_an_export_replaces_nothing_but_an_export(trace):
    before = trace.read_bytes()
    with pytest.raises(InputError, match="no earlier export"):
        run(trace, "--export", trace)
    assert trace.read_bytes() == before


def test_an_agent_that_publishes_no_trace_is_said_to(broker, monkeypatch):
    monkeypatch.setattr(live, "_PATIENCE", 0)

    async def watch():
        agent, index = gda.Agent(gda.load("courier")), LiveIndex("courier")
        listener = live.Listener(Broker(broker.url), index, desk := Desk(index))
        said = asyncio.Queue()
        await listener.open()
        following = asyncio.create_task(listener.follow(said.put_nowait))
        assert "knows nothing of the agent 'courier'" in await said.get()
        running = asyncio.create_task(agent.run(Broker(broker.url), state=False))
        assert "start it with --publish-trace" in await said.get()
        assert "has published no events" in desk.answer("status", {})["notices"][0]
        agent.stop()
        await running
        assert "is offline" in await said.get()
        following.cancel()
        await listener.close()

    asyncio.run(watch())


@pytest.mark.parametrize(
    ("spoilt", "said"),
    [('"x":', "lacks its field 'args'"), ('"args":5,"x":', "is damaged: args")],
)
def test_an_event_out_of_shape_is_named_in_an_export_and_on_the_page(trace, tmp_path, spoilt, said):
    (path := tmp_path / "run.jsonl").write_text(trace.read_text().replace('"args":', spoilt))
    seq = next(e["seq"] for e in gda.read_trace(trace) if "args" in e)
    with pytest.raises(InputError, match=f"event {seq} {said}"):
        run(path, "--export", tmp_path / "page.html")
    with pytest.raises(InputError, match=f"event {seq} {said}"):
        Desk(TraceIndex(path)).answer("stretch", {"seq": 1})
