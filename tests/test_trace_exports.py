"""A trace as OpenTelemetry spans, and as Mermaid."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from test_lifecycle import storm

import gda
from gda.cli.main import main
from gda.cycle.goals import LIFECYCLE
from gda.inspector import diagrams, history, otlp
from gda.inspector.sources import TraceIndex
from gda.inspector.spans import Spans

SCENARIO = """surprises:
  - {during: drive dock hall, set: [blocked hall]}
  - {during: pick, fail: the gripper jammed}
"""


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    (folder / "day.yaml").write_text(SCENARIO)
    options = ["--scenario", str(folder / "day.yaml"), "--trace", str(folder / "run.jsonl")]
    assert CliRunner().invoke(main, ["run", "courier", *options]).exit_code == 0
    return folder / "run.jsonl"


def why(*arguments):
    return CliRunner().invoke(main, ["why", *map(str, arguments)], catch_exceptions=False)


def spans_of(path):
    memory, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(memory))
    Spans(TraceIndex(path), provider).emit()
    return memory.get_finished_spans()


def test_actions_lie_under_their_goals_and_goals_under_the_run(trace):
    spans, events = spans_of(trace), list(gda.read_trace(trace))
    by_id, named = {s.context.span_id: s for s in spans}, {s.name: s for s in spans}
    run = named["run courier"]
    ends = {e["id"]: e for e in events if e["event"] == "action-ended"}
    commands = [e for e in events if e["event"] == "action-dispatched"]
    assert len(spans) == 1 + 2 + len(commands)
    for command in commands:
        (span,) = (s for s in spans if s.attributes.get("gda.id") == command["id"])
        goal, end = by_id[span.parent.span_id], ends[command["id"]]
        assert (goal.name, by_id[goal.parent.span_id]) == (f"goal {command['goal']}", run)
        times = [(t - run.start_time) / 1e9 for t in (span.start_time, span.end_time)]
        assert times == pytest.approx([command["time"], end["time"]], abs=1e-5)
        assert span.attributes["gda.status"] == end["status"]
    jammed, again = (s for s in spans if s.name == "action pick")
    assert (jammed.status.is_ok, jammed.status.description) == (False, "the gripper jammed")
    assert [link.context for link in again.links] == [jammed.context]
    deliver, tell = named["goal deliver-sample"], named["goal tell-the-operator hall"]
    assert [link.context for link in tell.links] == [deliver.context]
    assert tell.attributes["gda.why"][0] == "observed blocked hall is true"
    assert {"discrepancy-detected", "explained", "goal-suspended"} <= {
        e.name for e in deliver.events
    }


def test_what_had_not_ended_is_exported_too(trace, tmp_path):
    (path := tmp_path / "run.jsonl").write_text("".join(trace.read_text().splitlines(True)[:10]))
    statuses = {span.name: span.attributes.get("gda.status") for span in spans_of(path)}
    assert statuses == {
        "run courier": None,
        "goal deliver-sample": "unfinished",
        "action drive": "unfinished",
    }


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                names.extend(span.name for scope in resource.scope_spans for span in scope.spans)
            self.send_response(200 if self.path == "/v1/traces" else 404)
            self.end_headers()

        def log_message(self, *_):
            pass

    names = []
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", names
        server.shutdown()


def test_an_endpoint_gets_every_span_or_the_command_fails(trace, receiver, monkeypatch):
    monkeypatch.setattr(otlp, "_BATCH", 3)
    address, names = receiver
    assert why(trace, "--otel", address).stderr == "exported 11 spans\n"
    assert names == [span.name for span in spans_of(trace)]
    refused = why(trace, "--otel", f"{address}/elsewhere")
    assert (refused.exit_code, "did not take the spans" in refused.stderr) == (1, True)
    assert why(trace, "--otel", address.replace("http", "grpc")).exit_code == 2


def test_a_file_gets_otlp_json_and_no_other_file_is_overwritten(trace, tmp_path):
    for _ in range(2):
        assert why(trace, "--otel", tmp_path / "spans.jsonl").exit_code == 0
    (request,) = map(json.loads, (tmp_path / "spans.jsonl").read_text().splitlines())
    spans = request["resourceSpans"][0]["scopeSpans"][0]["spans"]
    ids = {span["spanId"] for span in spans}
    assert len(ids) == 11
    for span in spans:
        assert re.fullmatch("[0-9a-f]{32} [0-9a-f]{16}", f"{span['traceId']} {span['spanId']}")
        assert {link["spanId"] for link in span.get("links", ())} <= ids
    assert {span.get("parentSpanId") for span in spans} - ids == {None}
    before = trace.read_bytes()
    assert (why(trace, "--otel", trace).exit_code, trace.read_bytes()) == (2, before)


def test_a_plan_is_drawn_with_each_step_under_its_task(trace):
    drawn = why(trace, "--mermaid", "plan", "--until", 0, "--goal", "deliver-sample").stdout
    nodes = dict(re.findall(r'(n\d+)\(?\["(.*)"\]', drawn))
    above = {
        nodes[child]: nodes[parent] for parent, child in re.findall(r"(n\d+) --> (n\d+)", drawn)
    }
    assert above["(2) drive hall store"].startswith("achieve position = store")
    assert above["(3) pick sample store"] == "achieve at sample lab (fetch-and-deliver)"


def test_the_moves_that_goals_made_are_drawn(trace):
    assert {
        how.event.kind: new for (_, new), how in LIFECYCLE.items()
    }.items() <= history.STATUS.items()
    assert {"[*] --> waiting: 2", "active --> suspended: 1", "active --> achieved: 2"} <= {
        line.strip() for line in why(trace, "--mermaid", "lifecycle").stdout.splitlines()
    }
    one = why(trace, "--mermaid", "lifecycle", "--goal", "deliver-sample").stdout
    assert "active --> suspended: (3) at 0.0s, tell-the-operator hall comes first" in one


@pytest.mark.parametrize(
    "name",
    [
        'a"] --> b["',
        "<img src=x onerror=y>",
        "%%{init: {}}%%",
        "`**a**`",
        "a;b#35;",
        "x direction LR",
        "- _a_",
    ],
)
def test_a_name_in_a_diagram_is_only_text(name):
    escaped = diagrams.label(name)
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), escaped) == name
    assert re.fullmatch(r"(?!-|.*direction )([a-zA-Z0-9 =-]|#\d+;)+", escaped)


def test_a_huge_plan_is_cut_to_what_mermaid_will_draw():
    drawn = diagrams.tree([(0, "task"), *[(1, "<" * 200)] * 1000])
    assert len(drawn) < 50_000
    assert drawn.endswith(f'more["and {1000 - drawn.count("-->")} more"]')


def test_operators_requests_and_all_that_follows_from_them_are_exported(tmp_path):
    events = storm(1).trace
    (path := tmp_path / "run.jsonl").write_text("".join(json.dumps(e) + "\n" for e in events))
    spanned = [e for e in events if e["event"] in ("goal-raised", "action-dispatched")]
    assert why(path, "--otel", tmp_path / "spans").stderr == f"exported {len(spanned) + 1} spans\n"
