"""Fetch and carry in pyrobosim, with a poor gripper and a locked door: python fetch.py [SEED]"""

import asyncio
import sys
from pathlib import Path

import gda

HERE = Path(__file__).parent

robot = gda.PyrobosimRobot(HERE / "world.yaml", seed=int(sys.argv[1]) if sys.argv[1:] else 0)
agent = gda.Agent(robot.knowledge(HERE / "mission.yaml"))
result = asyncio.run(agent.run(robot, story=sys.stderr))

for item in robot.world.objects:
    print(f"{item.name} is on {item.parent.name}")
sys.exit(not result.ok)
