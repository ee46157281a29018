"""More arrives than an agent can take: what it keeps, what it sheds, and what it says."""

import asyncio
import json
import random

import pytest
from mosquitto import Mosquitto
from peers import SENTRY, Peer, Running, asynchronous, soon

import gda
from gda.cycle.events import MessageIgnored, MessagesShed, StopRequested
from gda.runtime.link import inbox as limits
from gda.runtime.link import shedding
from gda.runtime.link.culling import MOST, MOST_BYTES
from gda.runtime.link.framing import Framing
from gda.runtime.link.inbox import Inbox
from gda.runtime.link.thinning import Waiting, thin
from gda.runtime.protocol import MAX_PAYLOAD, Wire
from gda.runtime.transport import Message, Transport


def observe(facts, **more):
    return Message("observe", {"facts": facts, **more})


def thinned(messages):
    return [waiting.delivery for waiting in thin([Waiting(message, 1) for message in messages])]


def values(messages, key):
    facts = [
        m.payload.get("facts", {})
        for m in messages
        if isinstance(m, Message) and type(m.payload) is dict
    ]
    return [told[key] for told in facts if key in told]


def test_a_rising_number_comes_down_to_its_first_and_last():
    assert values(thinned(observe({"level": n}) for n in range(500)), "level") == [0, 499]


@pytest.mark.parametrize("seq", [lambda n: None, lambda n: n, lambda n: n * 0.01])
def test_brief_presses_and_a_spike_outlast_the_flood_around_them(seq):
    flood = [
        observe(
            {"level": 99 if n == 77 else n % 5, "button": n in (100, 300), "lit": n % 2 == 0},
            seq=seq(n),
        )
        for n in range(500)
    ]
    left = thinned(flood)

    assert values(left, "button").count(True) == 2
    assert max(values(left, "level")) == 99
    assert left[-1] == flood[-1]
    assert len(left) < 20


@pytest.mark.parametrize("seq", [lambda n: None, lambda n: n])
def test_each_of_many_brief_alarms_outlasts_a_flood(seq):
    readings = []
    for zone in range(400):
        readings += [{f"alarm z{zone}": True}, {f"alarm z{zone}": False}]
        readings += [{"level": n, "lit": n % 2 == 0} for n in range(4)]
    left = thinned(observe(facts, seq=seq(n)) for n, facts in enumerate(readings))

    assert all(values(left, f"alarm z{zone}") == [True, False] for zone in range(400))
    assert len(left) < len(readings) * 0.6


def test_many_facts_that_change_together_crowd_out_no_spike():
    doors = [observe({f"door d{n}": is_open for n in range(2000)}) for is_open in (True, False)]
    levels = [observe({"level": level}) for level in (1, 99, 1, 1)]

    assert 99 in values(thinned([doors[0], *doors, *levels]), "level")


def test_a_rare_word_among_chatter_is_kept():
    words = ["fault" if n == 250 else "ab"[n % 2] for n in range(500)]

    assert "fault" in values(thinned(observe({"state": word}) for word in words), "state")


WORLD = """
name: yard
objects: {zone: [a, b]}
variables:
  level: {value: number}
  alarm: {args: [zone]}
  open: {args: [zone, zone], symmetric: true}
actions: {wait: {}}
"""


def random_traffic(dice):
    boot, seq, numbered = 0, 0, dice.choice([0, 0.5, 1, 1])
    keys = ["alarm a", "alarm  a", "alarm c", "open a b", "open b a", "open a c"]
    for _ in range(80):
        facts = {key: dice.random() < 0.5 for key in dice.sample(keys, dice.randint(0, 2))}
        if dice.random() < 0.7:
            facts["level"] = dice.choice([*[dice.random()] * 30, "high", None, float("nan"), [1]])
        payload = {"facts": facts}
        seq += dice.choice([1] * 20 + [0, 3, -4])
        if dice.random() < 0.02:
            boot, seq = boot + 1, 0
        if dice.random() < numbered:
            payload |= {"seq": seq, "boot": boot}
        rare = [{"objects": {"zone": ["c"]}}, {"forget": ["c"]}, {"old": True}, {"time": "now"}]
        payload |= dice.choice(rare) if dice.random() < 0.1 else {}
        if dice.random() < 0.04:
            yield Message("result", {"id": "x", "status": "failed"})
        yield Message("observe", payload)


def beliefs_along(agent, messages):
    """What the real cycle believes as each result comes, and in the end."""
    cycle, wire, seen = agent.cycle(), Wire(Transport()), []
    facts = [("level",), *[("alarm", z) for z in "ac"], *[("open", "a", z) for z in "bc"]]
    for message in [*messages, Message("result", {})]:
        if message.leaf == "result":
            seen.append([cycle.beliefs.state.get(fact) for fact in facts])
        cycle.step(wire.read(message), 0.0)
    return seen


def test_a_thinned_backlog_leaves_the_same_beliefs_at_every_result(tmp_path):
    (tmp_path / "yard.yaml").write_text(WORLD)
    agent, saved = gda.Agent(gda.load(tmp_path / "yard.yaml")), 0
    for seed in range(100):
        traffic = list(random_traffic(random.Random(seed)))
        fewer = [*thinned(thinned(traffic[:40]) + traffic[40:70]), *traffic[70:]]
        saved += len(traffic) - len(fewer)

        assert beliefs_along(agent, fewer) == beliefs_along(agent, traffic), seed
    assert saved > 500


class Box(Inbox):
    def __init__(self):
        self.refused = []
        super().__init__(lambda *goal: self.refused.append(goal), lambda: None)

    def fill(self, messages, size=50):
        most = 0
        for message in messages:
            self.append(message, size)
            most = max(most, len(self))
        return most

    def empty(self):
        return [self.popleft() for _ in iter(self.__len__, 0)]


@asynchronous
async def test_a_burst_short_of_a_flood_is_left_as_it_is_until_it_has_waited_long(monkeypatch):
    burst, box = [observe({"button": n % 2 == 0}) for n in range(limits.FLOOD - 1)], Box()
    monkeypatch.setattr(limits, "LAG", 1000)
    box.fill(burst)
    box.review()
    assert box.empty() == burst

    monkeypatch.setattr(limits, "LAG", -1)
    box.fill(burst)
    box.review()
    assert len(box) < 20


FLOODS = {
    "readings": lambda n: observe({"level": n}),
    "late readings": lambda n: observe({"level": n}, seq=-n),
    "objects": lambda n: observe({"level": n}, objects={"zone": [f"z{n}"]}),
    "strange results": lambda n: Message("result", {"id": f"r{n}", "status": "failed"}),
    "progress": lambda n: Message("result", {"id": "ours", "status": "running", "facts": {"n": n}}),
    "controls": lambda n: Message("control", {"request": "resume"}),
    "arrivals": lambda n: Message("robot", {"status": "online"}),
    "wrong shapes": lambda n: Message("observe", [n]),
    "rubbish": lambda n: MessageIgnored("observe", "not JSON"),
    "goals": lambda n: Message("goal", {"name": f"g{n}", "id": n}),
}


@pytest.mark.parametrize("kind", FLOODS)
@asynchronous
async def test_any_flood_is_bounded_and_accounted_for_and_spares_what_matters(kind):
    box, count = Box(), 3 * MOST
    box.asked.append("ours")
    result, pause = (
        Message("result", {"id": "ours", "status": "succeeded"}),
        Message("control", {"request": "pause"}),
    )
    flood = [FLOODS[kind](n) for n in range(count)]
    flood[9000:9000] = [observe({"alarm a": True}), pause, result]

    assert box.fill(flood) <= MOST
    box.append(StopRequested())
    left = box.empty()

    assert len(left) + sum(box.shedding.totals.values()) == count + 4
    assert result in left[:MOST]
    assert pause in left
    assert left.index(StopRequested()) <= limits.BACKLOG + 1
    assert values(left, "alarm a") == [True] or kind == "late readings"
    assert box.shedding.totals["lost"] or kind != "late readings"


@asynchronous
async def test_large_messages_are_bounded_by_their_size():
    box, size = Box(), 2**20

    assert box.fill([FLOODS["objects"](n) for n in range(200)], size) <= MOST_BYTES / size
    box.fill([FLOODS["goals"](n) for n in range(200)], size)
    assert len(box.refused) == 200 - limits.MOST_GOAL_BYTES / size


@asynchronous
async def test_goals_keep_their_order_hold_up_no_alarm_and_are_not_both_taken_and_refused():
    box, goals = Box(), [FLOODS["goals"](n) for n in range(3000)]
    box.fill([*goals, goals[5], goals[1500], alarm := observe({"alarm a": True})])
    left = box.empty()

    assert left.index(alarm) <= limits.BACKLOG + 1
    left.remove(alarm)
    assert left == goals[: limits.BACKLOG + limits.MOST_GOALS]
    assert box.refused == [(f"g{n}", n) for n in range(len(left), 3000)]


@asynchronous
async def test_a_long_flood_is_told_seldom_and_in_full(monkeypatch):
    monkeypatch.setattr(shedding, "_EVERY", 0)
    told = []
    account = shedding.Shedding(told.append)
    for _ in range(80):
        account.count("coalesced", 10)
        await asyncio.sleep(0)
    await soon(lambda: not account.flooded)

    assert sum(event.coalesced for event in told) == 800
    assert len(told) < 16
    assert [event.over for event in told].index(True) == len(told) - 1
    assert isinstance(told[0], MessagesShed)


def packet(topic, payload, number=None, properties=b""):
    body = len(topic.encode()).to_bytes(2) + topic.encode() + (number or b"") + properties + payload
    head, length = bytes([0x32 if number else 0x30]), len(body)
    while length > 127:
        head, length = head + bytes([length & 127 | 128]), length >> 7
    return head + bytes([length]) + body


def test_messages_come_out_whole_wherever_the_stream_is_cut():
    for seed in range(40):
        dice, got, written, others = random.Random(seed), [], [], []
        properties = dice.choice([b"", b"\x00", b"\x02\x01\x01"])
        sizes = dice.choices([0, 1, 120, 130, 17_000, 20_000, 20_001, 400_000], k=12)
        sent = [(f"é/{n}", dice.randbytes(size)) for n, size in enumerate(sizes)]
        stream = b"".join(packet(*one, b"\x01\x02", properties) + b"\xd0\x00" for one in sent)
        framing = Framing(
            20_000,
            bool(properties),
            lambda *m, got=got: got.append(m),
            written.append,
            others.append,
        )
        while stream:
            cut = dice.choice([1, 1, 2, 3, 100, 40_000])
            framing.feed(stream[:cut])
            stream = stream[cut:]

        assert got == [
            (topic, data if len(data) <= 20_000 else None, False) for topic, data in sent
        ]
        assert (written, others) == ([b"\x40\x02\x01\x02"] * 12, [b"\xd0\x00"] * 12)


async def pour(broker, messages):
    """Publishes faster than any client library could, and returns when the broker has it all."""
    reader, writer = await asyncio.open_connection("127.0.0.1", broker.port)
    writer.write(b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x3c\x00\x00")
    writer.write(
        b"".join(
            packet(t, p if isinstance(p, bytes) else json.dumps(p).encode()) for t, p in messages
        )
    )
    writer.write(b"\xc0\x00")
    await reader.readexactly(6)
    writer.close()


@pytest.fixture
def roomy(tmp_path, monkeypatch):
    """A broker that drops nothing itself, so that the agent's account can be checked."""
    monkeypatch.setattr(shedding, "_EVERY", 0.1)
    with Mosquitto(tmp_path, "allow_anonymous true\nmax_queued_messages 0") as broker:
        yield broker


OBSERVE = "gda/sentry/observe"


@asynchronous
async def test_in_a_flood_a_brief_press_is_answered_and_a_timeout_fires(tmp_path, roomy):
    world = SENTRY.replace("light: {", "light: {timeout: 200ms, ")
    async with Peer(roomy, robot=True) as robot, Running(tmp_path, roomy, world) as run:
        run.agent.add_goal("day", achieve="lit")
        await soon(lambda: robot.on("command"))
        count = 0
        while not robot.on("cancel"):
            await pour(roomy, [(OBSERVE, {"facts": {"level": count + n}}) for n in range(5000)])
            count += 5000
        flood = [{"facts": {"level": n, "button": n == 7777}} for n in range(20_000)]
        await pour(roomy, [(OBSERVE, message) for message in flood])
        await soon(lambda: "greet" in [command["action"] for command in robot.on("command")])
        await soon(lambda: run.events("observed")[-1]["facts"].get("level") == 19_999)

    coalesced = sum(event["coalesced"] for event in run.events("messages-shed"))
    assert 10_000 < coalesced <= count + 20_000 - len(run.events("observed"))


@asynchronous
async def test_a_result_that_went_missing_in_a_flood_is_asked_for(tmp_path, roomy):
    async with Peer(roomy, robot=True) as robot, Running(tmp_path, roomy) as run:
        run.agent.add_goal("day", achieve="lit")
        [command] = await soon(lambda: robot.on("command"))
        robot.results[command["id"]], robot.facts = "succeeded", {"lit": True}
        await pour(
            roomy,
            [("gda/sentry/result", {"id": f"r{n}", "status": "failed"}) for n in range(20_000)],
        )

        await soon(lambda: "achieved" in [told["status"] for told in robot.on("goal-status")])
        await soon(lambda: robot.on("agent")[-1]["link"]["shed"]["ignored"])
        assert len(robot.on("command")) == 1


@asynchronous
async def test_every_goal_of_a_flood_is_answered_once(tmp_path, roomy, monkeypatch):
    monkeypatch.setattr(limits, "MOST_GOALS", 50)
    async with Peer(roomy) as operator, Running(tmp_path, roomy) as run:
        await run.sees("connected")
        goals = [{"name": f"g{n}", "id": n, "achieve": "lit"} for n in range(1500)]
        await pour(roomy, [("gda/sentry/goal", goal) for goal in goals])
        await soon(lambda: len(operator.on("goal-status")) >= len(goals))
        answers = operator.on("goal-status")

    refused = [told for told in answers if told["status"] == "refused"]
    assert sorted(told["id"] for told in answers) == list(range(1500))
    assert "send it again later" in refused[0]["reason"]
    assert len(refused) == sum(event["refused"] for event in run.events("messages-shed"))


@asynchronous
async def test_a_payload_over_the_limit_costs_only_itself(tmp_path, roomy):
    async with Running(tmp_path, roomy) as run:
        await run.sees("connected")
        largest = json.dumps({"facts": {"level": 1}}).encode().ljust(MAX_PAYLOAD)
        await pour(
            roomy, [(OBSERVE, largest + b" "), (OBSERVE, largest + largest), (OBSERVE, largest)]
        )
        await run.sees("observed")

    assert [e["reason"] for e in run.events("message-ignored")] == [
        "larger than the limit of 16 MB"
    ] * 2
    assert not run.events("disconnected")


GAUGES = """
mqtt:
  devices:
    panel:
      facts:
        - {fact: level, topic: panel/level}
        - {fact: button, topic: panel/button}
      actions:
        greet: {topic: panel/speak, payload: hello, reply: {topic: panel/spoke}}
"""


@asynchronous
async def test_a_devices_flood_is_thinned_too(tmp_path, roomy):
    async with Peer(roomy, robot=True), Running(tmp_path, roomy, SENTRY + GAUGES) as run:
        await run.sees("connected")
        await pour(roomy, [("panel/level", 0), ("panel/button", False)])
        await run.sees("sensed")
        flood = [("panel/level", n) for n in range(20_000)]
        flood[9000:9000] = [("panel/button", True), ("panel/button", False)]
        await pour(roomy, [*flood, *[("panel/level", b"\xff")] * 2000, ("panel/level", -1)])
        await run.sees("action-dispatched", action="greet")
        await run.sees("observed", facts={"level": -1})

    assert sum(event["coalesced"] for event in run.events("messages-shed")) > 10_000
    assert len(run.trace) < 10_000
