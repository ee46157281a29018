"""Reads an entry under a device's `actions`."""

from __future__ import annotations

from collections.abc import Set

from gda.knowledge.evidence import negation
from gda.knowledge.formulas import Amount, Condition
from gda.knowledge.parser import Parser
from gda.knowledge.syntax import NUMBER
from gda.knowledge.words import require_name
from gda.runtime.mapping.entries import EntryReader
from gda.runtime.mapping.schema import CommandSpec
from gda.runtime.mapping.wiring import Command


def read_command(reader: EntryReader, key: str, spec: CommandSpec, mapped: Set[str]) -> Command:
    """`mapped` has the variables that some device reports."""
    lines, route = reader.lines, (*reader.route, "actions", key)
    vocabulary, text = lines.vocabulary, key
    if key in lines.actions:
        text = " ".join([key, *[f"${name}" for name, _ in lines.actions[key].params]])
    with lines.at(*route, key=True):
        head = reader.head(text, route, {n: a.params for n, a in lines.actions.items()}, "action")
    action, types, let = lines.actions[head.name], dict(head.types), {}
    earlier = [list(c.head.types.values()) for c in reader.family.commands if c.action is action]
    if [type_ for _, type_ in action.params] in earlier:
        message = "an earlier entry takes all that this one would; put the narrower one first"
        raise lines.error(route, message, key=True)
    for given, line in spec.let.items():
        with lines.at(*route, "let", given, key=True):
            name = require_name(given.removeprefix("$"))
        if name in types or name == "id":
            raise lines.error((*route, "let", given), f"${name} has a value already", key=True)
        params, rounds = tuple(types.items()), line.startswith(("round ", "round("))
        line = line.replace("round", "     ", rounds)  # Blanks keep the columns of mistakes.
        node = lines.line(line, (*route, "let", given), lines.scope(params), Parser.number)
        let[name], types[name] = (Amount(vocabulary, params, node), rounds), NUMBER
    params = tuple(types.items())

    def condition(texts: list[str], *place: str) -> Condition | None:
        if not texts:
            return None
        read = Condition(
            vocabulary, params, lines.conditions(texts, (*route, *place), lines.scope(params))
        )
        if read.reads.isdisjoint(mapped):
            message = "no device reports anything in this condition; map it under 'facts'"
            raise lines.error((*route, *place), message)
        return read

    shows = any(e.op == "=" and e.target.name in mapped for e in action.effects.parts)
    if spec.confirm and not (spec.reply or spec.until or spec.busy or shows):
        message = f"nothing would show that '{head.name}' is done, since it sets no mapped fact"
        advice = "give it a 'reply' or an 'until', or 'confirm: false'"
        raise lines.error(route, f"{message}; {advice}", key=True)
    holes = {"id": "", **types}
    busy, until = condition(spec.busy, "busy"), condition(spec.until, "until")
    idle = negation(busy) if busy else None
    return Command(
        action,
        head,
        let,
        reader.outgoing(spec, route, holes),
        int(action.repeatable is True) if spec.qos is None else spec.qos,
        spec.confirm,
        reader.incoming(spec.reply, (*route, "reply"), holes) if spec.reply else None,
        reader.incoming(spec.failure, (*route, "failure"), holes) if spec.failure else None,
        until or (None if spec.reply else idle),
        busy,
        condition(spec.fails, "fails"),
        reader.outgoing(spec.cancel, (*route, "cancel"), holes) if spec.cancel else None,
        (condition(spec.cancel.until, "cancel", "until") or idle) if spec.cancel else None,
    )
