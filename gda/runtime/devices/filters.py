"""MQTT's topic filters."""

from collections.abc import Iterable


def covers(wide: str, narrow: str) -> bool:
    """Whether a filter takes in a topic, or all that another filter does."""
    if narrow.startswith("$") and wide.startswith(("+", "#")):
        return False
    outer, inner = wide.split("/"), narrow.split("/")
    if outer[-1] == "#":
        outer = outer[:-1]
        inner = inner[: len(outer)]
    return len(outer) == len(inner) and all(
        a == b or (a == "+" and b != "#") for a, b in zip(outer, inner, strict=True)
    )


def fewest(filters: Iterable[str]) -> list[str]:
    """Without those that another covers: a broker may send a message once for each that it fits."""
    distinct = list(dict.fromkeys(filters))
    wild = [wide for wide in distinct if "+" in wide or "#" in wide]
    return [f for f in distinct if not any(wide != f and covers(wide, f) for wide in wild)]
