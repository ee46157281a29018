"""An agent and its robot in one Python program: python async_robot.py"""

import asyncio
import sys

import gda

knowledge = gda.define(
    name="kettle",
    variables={"full": {}, "temperature": {"value": "number"}, "tea": {}},
    actions={
        "fill": {"effects": ["full", "temperature = 15 +- 10"]},
        "boil": {"pre": ["full"], "effects": ["temperature = 98 +- 2"], "timeout": "5min"},
        "pour": {"pre": ["full", "temperature >= 90"], "effects": ["tea", "not full"]},
    },
    goals={"make-tea": {"achieve": ["tea"]}},
)
robot = gda.Robot()


@robot.action
async def fill():
    await asyncio.sleep(0.1)
    return {"full": True, "temperature": 12}


@robot.action
async def boil():
    await asyncio.sleep(0.1)
    return {"temperature": 99}


@robot.action
async def pour():
    return {"tea": True, "full": False}


result = asyncio.run(gda.Agent(knowledge).run(robot, story=sys.stderr))
print(result.achieved)
