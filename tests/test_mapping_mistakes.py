"""A mistake in the `mqtt` section is shown where it is."""

import pytest
from switchroom import knowledge

from gda.errors import InputError

HOME = """
objects: {room: [hall, den]}
variables: {lit: {args: [room]}, heat: {value: number}, at: {value: room}, seen: {internal: true}}
actions: {light: {params: {room: room}, effects: [lit $room]}, beep: {}}
"""
LIT = "facts: [{fact: lit $room, topic: a/$room}], "


# A `^` marks where the error points.
@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("^fcts: []", "did you mean 'facts'?"),
        ("facts: [{fact: heat, topic: t, ^pth: a}]", "did you mean 'path'?"),
        ("facts: [{fact: ^haet, topic: t}]", "did you mean 'heat'?"),
        ("facts: [{fact: lit ^hal, topic: t}]", "did you mean 'hall'?"),
        ("facts: [{fact: lit^, topic: t}]", "write 'lit <room>'"),
        ("facts: [{fact: ^seen, topic: t}]", "an internal variable is never reported"),
        ("facts: [{fact: ^lit $room, topic: t}]", "nothing tells which $room it is"),
        ("facts: [{fact: lit $room, topic: a/^$rom}]", "did you mean '$room'?"),
        ("facts: [{fact: lit $room, topic: a/^$room_lamp}]", "write ${room}_lamp"),
        ("facts: [{fact: heat, topic: a/^$state}]", "write $$state"),
        ("facts: [{fact: heat, topic: a/^#}]", "cannot have '#'"),
        ("facts: [{fact: heat, topic: a/b^+}]", "cannot have '+'"),
        ("facts: [{fact: heat, topic: t, path: a^..b}]", "write a path as in"),
        ("facts: [{fact: heat, topic: t, ^above: 3}]", "is for a true/false variable"),
        ("facts: [{fact: at, topic: t, ^scale: 3}]", "needs a variable with 'value: number'"),
        ("facts: [^{fact: lit den, topic: t, hysteresis: 3}]", "goes with 'above' or 'below'"),
        ("facts: [{fact: lit den, topic: t, map: {true: ^OPEN}}]", "device says comes first"),
        ("facts: [{fact: lit den, topic: t, map: {a: on, ^A: off}}]", "listed already"),
        ("facts: [{fact: at, topic: t, map: {1: ^dem}}]", "did you mean 'den'?"),
        ("facts: [{fact: heat, topic: t, get: ^t}]", "would hear itself"),
        ("facts: [{fact: heat, topic: t, scale: ^0}]", "every reading the same"),
        ("facts: [{fact: heat, topic: t, path: ^'{{ value_json.a }}'}]", "write a path as in"),
        ("facts: [{fact: heat, topic: t, path: ^/a/b}]", "write a path as in"),
        ("facts: [{fact: heat, topic: t, ^match: {id: 1}}]", "say with 'path' where"),
        (LIT + "actions: {light: {topic: 'b/^{room}'}}", "write $room"),
        (LIT + "actions: {light: {topic: b}, ^light den: {topic: c}}", "narrower one first"),
        (LIT + "actions: {light: {topic: b, let: {^id: 3}}}", "has a value already"),
        (
            "names: {hall: 1.1, den: 1.10}, actions: {light: {topic: a, reply: {topic: b,"
            " match: ^$room}}}",
            "cannot tell '1.1' from '1.10'",
        ),
        (LIT + "names: {hall: ^den}", "'den' has this name already"),
        (LIT + "names: {^hal: Hall}", "did you mean 'hall'?"),
        (LIT + "names: {^Big Hall: hall}", "write 'hall: Big Hall'"),
        (LIT + "names: {hall: ^a+b}", "goes into a topic"),
        (LIT + "names: {hall: x, den: ^x}", "'hall' has this name already"),
        (LIT + "params: {room: ^rom}", "did you mean 'room'?"),
        (LIT + "availability: a/^$rooom/lwt", "did you mean '$room'?"),
        (LIT + "availability: [{topic: t, ^onlin: up}]", "did you mean 'online'?"),
        (LIT + "online: ^lit den", "needs an 'availability' topic"),
        (LIT + "availability: l/$room, actions: {^beep: {topic: b, reply: c}}", "goes by $room"),
        (LIT + "actions: {^ligt: {topic: b}}", "did you mean 'light'?"),
        (LIT + "actions: {^beep: {topic: b}}", "nothing would show that 'beep' is done"),
        (LIT + "actions: {light: {topic: ^a/$room}}", "would hear itself"),
        (LIT + "actions: {light: {topic: b/^+}}", "cannot have '+'"),
        (LIT + "actions: {light: {topic: b, until: [^lti $room]}}", "did you mean 'lit'?"),
        (LIT + "actions: {light: {topic: b, ^until: [seen]}}", "no device reports anything"),
        (LIT + "actions: {light: {topic: b, let: {n: round ^haet}}}", "did you mean 'heat'?"),
        (LIT + "actions: {light: {topic: b, reply: {^topc: c}}}", "did you mean 'topic'?"),
        (LIT + "actions: {^light: {topic: b, reply: c, confirm: no}}", "it ends at once"),
        (LIT + """actions: {light: {topic: b, payload: '{"a": $room, ^b: 1}'}}""", "not JSON"),
        (LIT + """actions: {light: {topic: b, payload: '{"a": "^$rom"}'}}""", "did you mean"),
        (LIT + "actions: {light: {topic: b, ^payload: {a: $rom}}}", "did you mean '$room'?"),
    ],
)
def test_a_mistake_is_shown_where_it_is(entry, message):
    line = f"mqtt: {{devices: {{lamps: {{{entry}}}}}}}"
    with pytest.raises(InputError) as caught:
        knowledge(HOME, "# deployment\n" + line.replace("^", ""))
    [problem] = caught.value.problems
    assert message in problem.message
    assert (problem.place.line, problem.place.column) == (2, line.index("^") + 1)


@pytest.mark.parametrize(
    ("use", "role"),
    [
        ("rules: {r: {when: [lit den], do: [light hall]}}", "is a rule's 'do'"),
        ("methods: {m: {task: t, steps: [beep], finally: [light den]}}", "may run in a clean-up"),
        ("methods: {m: {task: t, steps: [beep], finally: [{achieve: [lit den]}]}}", "may run in"),
    ],
)
def test_an_abort_or_a_clean_up_has_to_say_whether_it_is_repeatable(use, role):
    section = "mqtt: {devices: {d: {" + LIT + "actions: {light: {topic: b}}}}}"
    with pytest.raises(InputError, match=f"1:{section.index('light') + 1}: 'light' {role}"):
        knowledge(HOME, use, section)
    assert knowledge(HOME.replace("$room]}", "$room], repeatable: false}"), use, section).devices
