"""What a subclass of `gda.Robot` can count on."""

import asyncio

import numpy as np
import pytest
from mosquitto import Mosquitto

import gda
from gda.runtime.functions import FunctionEnd
from gda.runtime.transport import Message

BELL = {"actions": {"ring": {}}, "goals": {"call": {"task": "ring"}}, "agent": {"retries": 0}}


class Bell(gda.Robot):
    def __init__(self):
        super().__init__()
        self.log = []
        self.action(self.ring)

    async def open(self, model):
        self.log.append("open")

    async def ring(self):
        self.log.append("ring")
        raise gda.ActionFailed("no clapper")

    async def close(self):
        self.log.append("close")


def test_a_robot_is_opened_and_closed_around_a_run_and_fails_in_its_own_words():
    result = asyncio.run(gda.Agent(gda.define(**BELL)).run(bell := Bell()))

    assert bell.log == ["open", "ring", "close"]
    assert (
        result.reasons["call"].endswith(": no clapper") and "Failed" not in result.reasons["call"]
    )


def test_a_served_robot_is_closed_when_the_broker_refuses_it(tmp_path):
    with Mosquitto(tmp_path, "allow_anonymous false") as broker, pytest.raises(gda.BrokerError):
        asyncio.run(gda.serve(bell := Bell(), gda.define(**BELL), broker.url))

    assert bell.log == ["open", "close"]


@pytest.mark.parametrize("served", [False, True])
def test_numpys_values_are_facts_and_what_json_cannot_carry_costs_only_itself(
    served, tmp_path, request
):
    numbers = {name: {"value": "number"} for name in ("count", "range", "odd", "note")}
    knowledge = gda.define(
        variables={"near": {}, **numbers},
        actions={"look": {"effects": ["near"]}},
        goals={"find": {"achieve": ["near"]}},
        agent={"backoff": "1ms"},
    )
    robot, events, files = gda.Robot(), [], ["caf\udce9"]

    @robot.action
    async def look():
        if files:
            raise gda.ActionFailed(f"no {files.pop()}")
        robot.observe({"count": np.int64(3), "note": "\udce9"})
        return {"near": np.float32(0.2) < 0.3, "range": np.array([1.5]), "odd": object()}

    async def run():
        options = {"trace": tmp_path / "run.jsonl", "on_event": events.append}
        if not served:
            return await gda.Agent(knowledge).run(robot, **options)
        broker = gda.Broker(request.getfixturevalue("broker").url)
        async with asyncio.timeout(30), asyncio.TaskGroup() as group:
            server = group.create_task(gda.serve(robot, knowledge, broker))
            result = await gda.Agent(knowledge).run(broker, state=False, **options)
            server.cancel()
        return result

    assert asyncio.run(run()).achieved == ["find"]
    told = {key: value for event in events for key, value in event.get("facts", {}).items()}
    assert (told["near"], told["count"], told["range"]) == (True, 3, 1.5)
    assert {e["key"] for e in events if e["event"] == "fact-dropped"} == {"odd", "note"}
    assert any(event.get("reason") == r"no caf\udce9" for event in events)


def test_after_a_restart_it_cannot_rule_out_that_a_function_ran():
    sent, bell = [], Bell()
    end = FunctionEnd(bell, gda.define(**BELL).model, lambda _, result: sent.append(result), float)
    end.handle(Message("query", {"id": "old-1", "action": "ring", "args": []}))
    end.handle(Message("query", {"id": "lost-2"}))

    assert [(r["status"], r.get("uncertain")) for r in sent] == [
        ("unknown", True),
        ("unknown", None),
    ]
    assert not bell.log
