"""Where a broker is, and how to log in to it."""

from __future__ import annotations

import os
from urllib.parse import unquote, urlsplit

from gda.errors import InputError

_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Broker:
    """`mqtt://HOST[:PORT]`, or `mqtts://` for TLS verified against the system's certificates.

    The user name and password come from `GDA_MQTT_USERNAME` and `GDA_MQTT_PASSWORD`.
    """

    def __init__(self, url: str) -> None:
        # No message repeats the URL: it may hold a password.
        wrong = InputError("write the broker as mqtt://HOST:PORT, such as mqtt://localhost:1883")
        try:
            parts = urlsplit(url.strip() if "://" in url else f"mqtt://{url.strip()}")
            port = parts.port
        except ValueError:
            raise wrong from None
        if parts.password is not None:
            raise InputError("take the password out of the URL, and set GDA_MQTT_PASSWORD instead")
        if parts.scheme not in _PORTS or not parts.hostname or parts.path.strip("/") or port == 0:
            raise wrong
        self.host = parts.hostname
        self.port = port or _PORTS[parts.scheme]
        self.tls = parts.scheme == "mqtts"
        self.username = unquote(parts.username or "") or os.environ.get("GDA_MQTT_USERNAME")

    @property
    def password(self) -> str | None:
        return os.environ.get("GDA_MQTT_PASSWORD")

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"
