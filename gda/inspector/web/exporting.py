"""A trace, or a range of it, as one HTML file that needs nothing else."""

from __future__ import annotations

from typing import Any

import orjson

from gda.errors import InputError
from gda.inspector.blocks import Record
from gda.inspector.index import Index
from gda.inspector.web.document import document
from gda.inspector.web.inspection import Inspection
from gda.inspector.web.landmarks import group_of, spread
from gda.knowledge.model import Model

MOST_EVENTS, MOST_BYTES = 20_000, 30_000_000


def export(
    index: Index, first: int = 1, last: int | None = None, model: Model | None = None
) -> bytes:
    inspection = Inspection(index, model)
    records = _records(index, first, last)
    first, last = records[0]["seq"], records[-1]["seq"]
    while inspection.ledger.done < last and inspection.ledger.advance():
        pass
    links: dict[bytes, int] = {}
    chains = {
        str(seq): [
            links.setdefault(orjson.dumps(link), len(links)) for link in inspection.chain(seq)
        ]
        for seq in (record["seq"] for record in records)
    }
    status, stretch = inspection.status(), inspection.stretch(records)
    if len(records) < len(index):
        whole = f"of the trace's {status['first']:,} to {status['last']:,}"
        status["notices"].append(f"This export has events {first:,} to {last:,} {whole}.")
    groups: dict[str, Any] = {group: [] for group in status["overview"]}
    for record in records:
        groups.get(group_of(record) or "", []).append(record["seq"])
    status |= {
        "count": len(records),
        "first": first,
        "last": last,
        "since": records[0]["time"],
        "until": records[-1]["time"],
        "opening": inspection.opening(first, last),
        "overview": {group: spread(seqs, first, last) for group, seqs in groups.items()},
    }
    return document(
        {
            "status": status,
            "stretch": stretch | {"beyond": {group: [] for group in groups}},
            "beliefs": inspection.beliefs(first, last),
            "chains": chains,
            "links": list(map(orjson.Fragment, links)),
        }
    )


def _records(index: Index, first: int, last: int | None) -> list[Record]:
    records, size = list[Record](), 0
    for record in index.select(after=first - 1, before=None if last is None else last + 1):
        size += len(orjson.dumps(record))
        if records and (len(records) == MOST_EVENTS or size > MOST_BYTES):
            raise InputError(
                f"{index.name}: an export holds up to {MOST_EVENTS:,} events and "
                f"{MOST_BYTES // 10**6} MB, and this trace has {len(index):,} events; choose some, "
                f"as in --range {records[0]['seq']}-{records[-1]['seq']}"
            )
        records.append(record)
    if not records:
        end = index.last()
        raise InputError(
            f"{index.name}: no events are in that range"
            + (f"; the trace has {index.heading['seq']} to {end['seq']}" if end else "")
        )
    return records
