"""Cuts what a broker sends into packets, and opens those that carry a message."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

Receiver: TypeAlias = Callable[[str, bytes | None, bool], None]
"""Takes a topic, a payload (`None` if it was too large), and whether it was retained."""

_PUBLISH = 3
_HEADER = 2**17
"""Room for the longest topic, and as much again for properties."""


class Framing:
    """paho takes ten times as long over a message, and holds one of any size in memory."""

    def __init__(
        self,
        limit: int,
        has_properties: bool,
        receive: Receiver,
        write: Callable[[bytes], object],
        other: Callable[[bytes], None],
    ) -> None:
        self._limit, self._has_properties = limit, has_properties
        self._receive, self._write, self._other = receive, write, other
        self._begun = bytearray()
        self._needed = 0
        self._skipping = 0

    def feed(self, data: bytes) -> None:
        """Raises `ValueError` for what is not MQTT."""
        if self._skipping:
            data, self._skipping = data[self._skipping :], max(self._skipping - len(data), 0)
        if self._begun:
            self._begun += data
            if len(self._begun) < self._needed:
                return
            data, self._begun = bytes(self._begun), bytearray()
        at, size, self._needed = 0, len(data), 0
        while at + 1 < size:
            length, start = data[at + 1], at + 2
            if length > 127:
                length, start = _number(data, at + 1)
                if length < 0:
                    break
            end, is_message = start + length, data[at] >> 4 == _PUBLISH
            if length > _HEADER and not is_message:
                raise ValueError("too long for its kind")
            needed = end if length <= self._limit + _HEADER else start + _HEADER
            if needed > size:
                self._needed = needed - at
                break
            if is_message:
                self._open(data, data[at], start, end)
            else:
                self._other(data[at:end])
            at = end
        if at < size:
            self._begun += data[at:]
        elif at > size:
            self._skipping = at - size

    def _open(self, data: bytes, flags: int, start: int, end: int) -> None:
        at = start + 2 + int.from_bytes(data[start : start + 2])
        topic = data[start + 2 : at].decode(errors="replace")
        number = data[at : at + 2] if flags & 6 else b""
        at += len(number)
        if self._has_properties:
            length, at = _number(data, at)
            at += length if length >= 0 else end
        if at > end:
            raise ValueError("a message is shorter than its header")
        self._receive(topic, data[at:end] if end - at <= self._limit else None, flags & 1 == 1)
        if number:  # Nothing is subscribed to above QoS 1.
            self._write(b"\x40\x02" + number)


def _number(data: bytes, at: int) -> tuple[int, int]:
    """A variable-length integer and where it ends; -1 if it is not all there yet."""
    value = shift = 0
    for byte in data[at : at + 4]:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return value, at + shift // 7
    if shift == 28:
        raise ValueError("a length of more than four bytes")
    return -1, at
