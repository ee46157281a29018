"""What a subclass of `gda.Robot` can count on."""

import asyncio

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
