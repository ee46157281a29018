"""Serves the page and one trace, on loopback, to whoever has the secret in its address."""

from __future__ import annotations

import hmac
import re
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

import orjson

from gda.errors import InputError
from gda.inspector.web.desk import Desk
from gda.inspector.web.document import document, policy

# Any port will do, so that a tunnel may have another. Only the name can be turned against us.
_LOCAL = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.I)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@contextmanager
def serve(desk: Desk, port: int = 0) -> Iterator[str]:
    """Gives the address. Other users of the machine can reach loopback, but cannot guess that."""
    try:
        server = _Server(desk, port)
    except OSError as error:
        message = f"cannot listen on port {port}: {error.strerror}; choose another with --port"
        raise InputError(message) from None
    with server, desk.working():
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{server.secret}/"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    def __init__(self, desk: Desk, port: int) -> None:
        self.desk, self.secret = desk, secrets.token_urlsafe(18)
        super().__init__(("127.0.0.1", port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    """With no other `do_` method, all but GET is refused."""

    server: _Server
    timeout = 30
    server_version, sys_version = "gda", ""

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        secret, slash, question = path.removeprefix("/").partition("/")
        hosts = self.headers.get_all("Host", [])
        if len(hosts) != 1 or not _LOCAL.fullmatch(hosts[0]):
            self._send(HTTPStatus.FORBIDDEN, b"The inspector answers only to localhost.")
        elif not (hmac.compare_digest(secret.encode(), self.server.secret.encode()) and slash):
            self._send(HTTPStatus.FORBIDDEN, b"Use the whole address that gda inspect printed.")
        elif not question:
            self._send(HTTPStatus.OK, document(), "text/html")
        else:
            self._answer(question, dict(parse_qsl(query)))

    def _answer(self, question: str, query: dict[str, str]) -> None:
        numbers = {k: int(v) for k, v in query.items() if re.fullmatch(r"[1-9][0-9]{0,15}", v)}
        try:
            answer = self.server.desk.answer(question, numbers)
        except InputError as error:
            self._send(HTTPStatus.UNPROCESSABLE_ENTITY, str(error).encode(errors="replace"))
        else:
            if answer is None:
                self._send(HTTPStatus.NOT_FOUND, b"There is no such thing here.")
            else:
                self._send(HTTPStatus.OK, orjson.dumps(answer), "application/json")

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "text/plain") -> None:
        self.send_response(status)
        own = {
            "Content-Type": f"{kind}; charset=utf-8",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": f"{policy(served=True)}; frame-ancestors 'none'",
        }
        for name, value in (own | _HEADERS).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A log would have the secret in it."""
