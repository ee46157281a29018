"""A broker's TLS settings as a context that checks the certificate and the host's name."""

from __future__ import annotations

import ssl
from functools import lru_cache
from pathlib import Path

from pydantic import SecretBytes

from gda.errors import InputError
from gda.runtime.broker import Broker

_LARGEST = 4 * 2**20


def context(broker: Broker) -> ssl.SSLContext:
    """One for all agents with the same files. A renewed file counts from the next connection."""
    files = {"CA": broker.ca, "CERT": broker.cert, "KEY": broker.key}
    stamps = tuple(_stamp(path, name) for name, path in files.items() if path)
    return _load(broker.ca, broker.cert, broker.key, broker.key_password, stamps)


def _stamp(path: Path, name: str) -> tuple[int, int]:
    if "-----BEGIN" in str(path):  # No message may repeat a private key.
        raise InputError(f"GDA_MQTT_{name} takes the path of a file, not what is in it")
    try:
        if not (name == "CA" and path.is_dir()):
            path.open("rb").close()
        status = path.stat()
    except OSError as error:
        raise InputError(f"cannot read {path} (GDA_MQTT_{name}): {error.strerror}") from None
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=16)
def _load(
    ca: Path | None, cert: Path | None, key: Path | None, password: SecretBytes | None, _: object
) -> ssl.SSLContext:
    made = _trusting(ca)
    made.minimum_version = ssl.TLSVersion.TLSv1_2
    if key and not cert:
        raise InputError("GDA_MQTT_KEY needs its certificate: set GDA_MQTT_CERT too")
    if cert:
        _identify(made, cert, key, password)
    return made


def _trusting(ca: Path | None) -> ssl.SSLContext:
    """With a CA of the user's own, the system's are not trusted."""
    if ca is None or ca.is_dir():
        return ssl.create_default_context(capath=ca)
    with ca.open("rb") as file:
        data = file.read(_LARGEST)
    try:
        if data:
            pem = b"-----BEGIN" in data
            return ssl.create_default_context(
                cadata=data.decode("ascii", "ignore") if pem else data
            )
    except ssl.SSLError:
        pass
    raise InputError(f"{ca} (GDA_MQTT_CA) holds no certificate")


def _identify(
    made: ssl.SSLContext, cert: Path, key: Path | None, password: SecretBytes | None
) -> None:
    locked = False

    def unlock() -> bytes:
        """Without this, OpenSSL would ask at the terminal."""
        nonlocal locked
        locked = True
        return password.get_secret_value() if password else b""

    try:
        return made.load_cert_chain(cert, key, unlock)
    except (OSError, ValueError) as error:
        reason = getattr(error, "reason", None)
    if reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED", "KEY_TYPE_MISMATCH"):
        raise InputError(f"the key in {key or cert} is not that of the certificate in {cert}")
    if locked and password:
        raise InputError(f"GDA_MQTT_KEY_PASSWORD does not open the key in {key or cert}")
    if locked:
        raise InputError(f"the key in {key or cert} is encrypted: set GDA_MQTT_KEY_PASSWORD")
    if key is None:
        raise InputError(f"{cert} holds no PEM certificate with its key: set GDA_MQTT_KEY too")
    raise InputError(f"{cert} (GDA_MQTT_CERT) must be a PEM certificate, and {key} its PEM key")
