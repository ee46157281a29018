"""Where a broker is, and how to log in to it."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pydantic import SecretBytes

from gda.errors import InputError

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_LONGEST = 65_535
"""The bytes that MQTT allows a name or a password."""


class Broker:
    """`mqtt://HOST[:PORT]`, or `mqtts://` for TLS, which always checks the certificate.

    A keyword that is left out comes from the environment: `ca` from `GDA_MQTT_CA`, and so on.
    """

    tls, host, port = False, "", 0

    def __init__(
        self,
        url: str,
        *,
        username: str | None = None,
        password: str | None = None,
        ca: str | Path | None = None,
        cert: str | Path | None = None,
        key: str | Path | None = None,
        key_password: str | None = None,
        client_id: str | None = None,
    ) -> None:
        # Some tracebacks show local variables, so none holds a bare secret when an error is raised.
        address, given = _split(url), (_hide(password), _hide(key_password))
        has_scheme = "://" in url
        del url, password, key_password
        if isinstance(address, str):
            raise InputError(address)
        self.tls, self.host, self.port, user = address
        self.username = _name(username or user, "USERNAME")
        self.client_id = _name(client_id, "CLIENT_ID")
        self.password = given[0] or _secret("PASSWORD")
        self.key_password = given[1] or _secret("KEY_PASSWORD")
        self.ca, self.cert, self.key = _path(ca, "CA"), _path(cert, "CERT"), _path(key, "KEY")
        if not self.tls and (self.ca or self.cert or self.key):
            raise InputError(
                "certificates are set, but only mqtts:// is encrypted: write the broker as "
                "mqtts://HOST:PORT, or unset GDA_MQTT_CA, GDA_MQTT_CERT and GDA_MQTT_KEY"
            )
        if self.password and not has_scheme:
            raise InputError(
                "write the broker as mqtts://HOST:PORT, or as mqtt://HOST:PORT "
                "to send the password in the clear"
            )
        if len(self.password or b"") > _LONGEST:
            raise InputError(f"the password is longer than the {_LONGEST:,} bytes that MQTT allows")

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __repr__(self) -> str:
        return f"Broker('mqtt{'s' * self.tls}://{self}')"


def _split(url: str) -> tuple[bool, str, int, str] | str:
    """TLS, host, port and user, or what is wrong. That never repeats the URL."""
    wrong = (
        "write the broker as mqtt://HOST:PORT or mqtts://HOST:PORT, such as mqtt://localhost:1883"
    )
    scheme, _, rest = url.strip().partition("://") if "://" in url else ("mqtt", "", url.strip())
    if ":" in rest.rpartition("@")[0]:
        return "take the password out of the URL, and set GDA_MQTT_PASSWORD instead"
    try:
        parts = urlsplit(f"{scheme}://{rest}")
        port = parts.port
    except ValueError:
        return wrong
    more = parts.path.strip("/") or parts.query or parts.fragment
    if parts.scheme not in _PORTS or not parts.hostname or more or port == 0:
        return wrong
    user = unquote(parts.username or "")
    return parts.scheme == "mqtts", parts.hostname, port or _PORTS[parts.scheme], user


def _setting(name: str) -> str:
    return os.environ.get(f"GDA_MQTT_{name}", "").strip()


def _name(given: str | None, name: str) -> str | None:
    text = given or _setting(name)
    if not text.isprintable() or len(text.encode()) > _LONGEST - 100:
        raise InputError(f"GDA_MQTT_{name} must be one line of text")
    return text or None


def _path(given: str | Path | None, name: str) -> Path | None:
    path = given or _setting(name)
    return Path(os.path.abspath(os.path.expanduser(path))) if path else None


def _hide(text: str | None) -> SecretBytes | None:
    return SecretBytes(text.encode(errors="surrogateescape")) if text else None


def _secret(name: str) -> SecretBytes | None:
    """From its variable, or from the file that another names, as secret stores hand them over."""
    # A line's end is what an editor or a CRLF file adds. Spaces may be meant.
    secret = _hide(os.environ.get(f"GDA_MQTT_{name}", "").rstrip("\r\n"))
    path = _path(None, f"{name}_FILE")
    if path is None:
        return secret
    if secret:
        raise InputError(f"set GDA_MQTT_{name} or GDA_MQTT_{name}_FILE, but not both")
    try:
        with path.open("rb") as file:
            return SecretBytes(
                file.read(2 * _LONGEST).removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")
            )
    except OSError as error:
        why = error.strerror
    # It does not repeat the path, which may be the password in the wrong variable.
    raise InputError(f"cannot read the file that GDA_MQTT_{name}_FILE names: {why}")
