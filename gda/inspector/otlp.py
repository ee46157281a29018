"""Sends a run's spans to an OTLP endpoint, or writes them as OTLP JSON Lines."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

import orjson

from gda.errors import GdaError, InputError, extra
from gda.inspector.index import Index

with extra("otel", "exporting spans"):
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, SpanProcessor, TracerProvider
    from opentelemetry.sdk.trace.export import SpanExportResult
    from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped]

from gda.inspector.spans import Spans

_BATCH = 1000
"""Spans and their events in one request."""
_LIMITS = SpanLimits(max_events=1000)

Send = Callable[[Sequence[ReadableSpan]], None]


class _Batches(SpanProcessor):
    """The SDK's own would drop spans that come this fast, and tell nobody of a failure."""

    def __init__(self, send: Send) -> None:
        self._send, self._spans, self._size, self.sent = send, list[ReadableSpan](), 0, 0

    def on_end(self, span: ReadableSpan) -> None:
        self._spans.append(span)
        self._size += 1 + len(span.events)
        if self._size >= _BATCH:
            self.flush()

    def flush(self) -> None:
        if self._spans:
            self._send(self._spans)
        self._spans, self._size, self.sent = [], 0, self.sent + len(self._spans)


def export(index: Index, target: str) -> int:
    """Returns the number of spans."""
    with ExitStack() as stack:
        send = _endpoint(target, stack) if "://" in target else _file(target, stack)
        resource = Resource.create({"service.name": str(index.heading.get("name", "gda"))})
        provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, span_limits=_LIMITS)
        provider.add_span_processor(batches := _Batches(send))
        Spans(index, provider).emit()
        batches.flush()
    return batches.sent


def _endpoint(target: str, stack: ExitStack) -> Send:
    try:
        url = urlsplit(target)
        is_http = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_http = False
    if not is_http:
        raise InputError("--otel takes a file, or an OTLP/HTTP address such as http://HOST:4318")
    exporter = OTLPSpanExporter(url._replace(path=url.path.rstrip("/") or "/v1/traces").geturl())
    stack.callback(exporter.shutdown)

    def send(spans: Sequence[ReadableSpan]) -> None:
        if exporter.export(spans) is not SpanExportResult.SUCCESS:
            raise GdaError(f"{url.netloc.rpartition('@')[2]} did not take the spans")

    return send


def _file(target: str, stack: ExitStack) -> Send:
    path = Path(target)
    try:
        if os.path.isfile(path):
            with path.open("rb") as old:
                if old.read(16) not in (b"", b'{"resourceSpans"'):
                    raise InputError(f"{target}: this file holds something other than spans")
        file = stack.enter_context(path.open("wb"))
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror}") from None
    return lambda spans: _write(file, spans)


def _write(file: BinaryIO, spans: Sequence[ReadableSpan]) -> None:
    request: dict[str, Any] = MessageToDict(encode_spans(spans), use_integers_for_enums=True)
    for span in request["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        # OTLP's JSON has ids in hexadecimal, where Protobuf's has Base64.
        for part in (span, *span.get("links", ())):
            for key in part.keys() & {"traceId", "spanId", "parentSpanId"}:
                part[key] = base64.b64decode(part[key]).hex()
    file.write(orjson.dumps(request, option=orjson.OPT_APPEND_NEWLINE))
