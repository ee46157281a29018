"""The virtual vehicle of npm's vda-5050-lib, and a record of all that is on its topics."""

import json
import shutil
import subprocess
from pathlib import Path

import paho.mqtt.client as mqtt
from processes import until

EXAMPLE = Path(__file__).parents[1] / "examples" / "vda5050"
PREFIX = "uagv/v2/example/agv-1/"
FAST = {
    "timeLapse": 20,
    "tickRate": 100,
    "publishStateInterval": 50,
    "fullBatteryChargeTime": 0.004,
}


class VirtualVehicle:
    def __init__(self, broker):
        self._node = shutil.which("node")
        if self._node is None:
            raise RuntimeError("Node.js is not installed; `make test` installs it")
        if not (EXAMPLE / "node_modules" / "vda-5050-lib").is_dir():
            raise RuntimeError(
                f"vda-5050-lib is missing; run `make test`, or `npm ci` in {EXAMPLE}"
            )
        self._broker, self._process = broker, None
        self.heard = []
        """Each message's last topic level and payload, in the broker's order."""
        subscribed = []
        self._client = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.on_message = lambda _, __, message: self.heard.append(
            (message.topic.rpartition("/")[2], json.loads(message.payload))
        )
        client.connect("127.0.0.1", broker.port)
        client.subscribe(PREFIX + "#")
        client.loop_start()
        until(lambda: subscribed)

    def start(self, **options):
        known = len(self.states)
        script = EXAMPLE / "virtual-vehicle.js"
        self._process = subprocess.Popen(
            [self._node, script, self._broker.url, json.dumps(FAST | options)]
        )
        until(lambda: len(self.states) > known or self._process.poll() is not None)
        assert self._process.poll() is None
        return self

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def publish(self, topic, message):
        self._client.publish(topic, json.dumps(message), 1).wait_for_publish(30)

    def all(self, leaf):
        return [message for heard, message in list(self.heard) if heard == leaf]

    @property
    def states(self):
        return self.all("state")

    @property
    def instant_actions(self):
        return [a["actionType"] for m in self.all("instantActions") for a in m["actions"]]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._client.disconnect()
        self._client.loop_stop()
