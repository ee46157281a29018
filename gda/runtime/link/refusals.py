"""Why a broker could not be used, and what to do about it."""

from __future__ import annotations

import os
import socket
import ssl

from gda.runtime.broker import Broker

_WRONG_NAME = (62, 64)
_WRONG_TIME = (9, 10)
"""OpenSSL's codes for why a certificate did not pass."""
_WRONG_LOGIN = (0x86, 0x87)
WRONG_VERSION = 0x84


class Refusal(Exception):
    """`lasting` if it is the settings that are wrong, and not just that the broker is away."""

    def __init__(self, reason: str, lasting: bool = False, older: bool = False) -> None:
        super().__init__(reason)
        self.lasting = lasting
        self.older = older
        """An older version of MQTT may fare better."""


def on_connecting(broker: Broker, error: Exception) -> Refusal:
    """The socket could not be opened, or the TLS handshake failed."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return Refusal(_distrust(broker, error), lasting=True)
    if alerted := _alert(broker, error):
        return alerted
    if broker.tls and (
        isinstance(error, ssl.SSLError | ConnectionResetError) or "handshake" in str(error)
    ):
        return Refusal("it did not answer in TLS; if this is a plain port, write mqtt://")
    if isinstance(error, socket.gaierror | UnicodeError):
        return Refusal(f"no host is called '{broker.host}'")
    if isinstance(error, OSError) and error.errno:
        return Refusal(os.strerror(error.errno).lower())
    return Refusal(str(error))


def on_hanging_up(broker: Broker, error: Exception | None) -> Refusal:
    """The broker closed the connection before it had answered in MQTT."""
    if alerted := _alert(broker, error):
        return alerted
    if broker.tls:
        return Refusal(
            f"it hung up after the TLS handshake; perhaps {_certificate(broker)}", older=True
        )
    return Refusal("it did not answer in MQTT; if this is a TLS port, write mqtts://", older=True)


def on_answer(broker: Broker, code: int, words: str) -> Refusal:
    """The broker said no."""
    if code not in _WRONG_LOGIN:
        return Refusal(f"it answered '{words.lower()}'", True, older=code == WRONG_VERSION)
    if broker.username is None:
        return Refusal("it wants a login: set GDA_MQTT_USERNAME and GDA_MQTT_PASSWORD", True)
    if not broker.password:
        return Refusal(f"it wants a password for '{broker.username}': set GDA_MQTT_PASSWORD", True)
    return Refusal(f"it refused the user '{broker.username}' with this password", True)


def who(broker: Broker) -> str:
    return f"'{broker.username}'" if broker.username else "this client"


def _distrust(broker: Broker, error: ssl.SSLCertVerificationError) -> str:
    if error.verify_code in _WRONG_NAME:
        return f"its certificate is not for '{broker.host}'; use the name that it was issued for"
    if error.verify_code in _WRONG_TIME:
        return f"its {error.verify_message}; renew it, or set this machine's clock"
    if broker.ca:
        return f"its certificate is not signed by the CA in {broker.ca} ({error.verify_message})"
    return (
        f"its certificate is not signed by a CA that this system trusts ({error.verify_message}); "
        "set GDA_MQTT_CA to your CA's certificate"
    )


def _alert(broker: Broker, error: Exception | None) -> Refusal | None:
    """Under TLS 1.3 the verdict on a client's certificate comes only after the handshake."""
    alert = (getattr(error, "reason", None) or "").partition("_ALERT_")[2]
    words = alert.replace("_", " ").lower()
    if "CERTIFICATE" in alert or alert in ("UNKNOWN_CA", "HANDSHAKE_FAILURE", "DECRYPT_ERROR"):
        return Refusal(f"{_certificate(broker)} ({words})", lasting=True)
    return Refusal(f"it ended the TLS handshake ({words})", lasting=True) if alert else None


def _certificate(broker: Broker) -> str:
    if broker.cert:
        return f"it does not accept the client certificate in {broker.cert}"
    return "it wants a client certificate, from GDA_MQTT_CERT and GDA_MQTT_KEY"
