"""Stand-ins for real devices, written from their manuals. They know nothing of gda's mapping."""

import asyncio
import contextlib
import json

import aiomqtt


class Gadget:
    """`say` and `later` are filled in by whatever connects it."""

    listens = ()
    will = None

    def __init__(self):
        self.commands = []

    def greet(self):
        pass

    def hear(self, topic, text):
        raise NotImplementedError


@contextlib.asynccontextmanager
async def plugged_in(gadget, broker):
    """The gadget on a real broker, once that has taken its greeting."""
    will = aiomqtt.Will(*gadget.will, 1, True) if gadget.will else None
    outbox, loop = asyncio.Queue(), asyncio.get_running_loop()
    gadget.say = lambda topic, text, retain=False: outbox.put_nowait((topic, text, 1, retain))
    gadget.later = loop.call_later

    async def speak():
        while True:
            await client.publish(*await outbox.get())
            outbox.task_done()

    async def listen():
        async for message in client.messages:
            assert not message.retain
            gadget.hear(message.topic.value, message.payload.decode())

    async with aiomqtt.Client("127.0.0.1", broker.port, will=will) as client:
        for topic in gadget.listens:
            await client.subscribe(topic, 1)
        tasks = [asyncio.create_task(speak()), asyncio.create_task(listen())]
        gadget.greet()
        await outbox.join()
        try:
            yield gadget
        finally:
            while [task for task in tasks if task.cancel()]:  # aiomqtt can swallow a cancellation.
                await asyncio.wait(tasks, timeout=0.01)


class Tasmota(Gadget):
    """Commands are under `cmnd`, in any letter case. One with no payload is a question."""

    def __init__(self, name, on=False, watts=0):
        super().__init__()
        self.name, self.on, self.watts = name, on, watts
        self.listens, self.will = [f"cmnd/{name}/#"], (f"tele/{name}/LWT", "Offline")

    def greet(self):
        self.say(f"tele/{self.name}/LWT", "Online", True)

    def measure(self, celsius):
        reading = {"Time": "2027-01-03T10:13:52", "DS18B20": {"Temperature": celsius}}
        self.say(f"tele/{self.name}/SENSOR", json.dumps(reading))

    def hear(self, topic, text):
        command, stat = topic.rpartition("/")[2].upper(), f"stat/{self.name}"
        if command == "POWER":
            if text:
                self.commands.append(text)
                self.on = {"ON": True, "OFF": False, "TOGGLE": not self.on}[text.upper()]
            power = "ON" if self.on else "OFF"
            self.say(f"{stat}/RESULT", json.dumps({"POWER": power}))
            self.say(f"{stat}/POWER", power)
        elif (command, text) == ("STATUS", "10"):
            sensors = {"ENERGY": {"Power": self.watts * self.on, "Voltage": 231}}
            self.say(f"{stat}/STATUS10", json.dumps({"StatusSNS": sensors}))
        else:
            self.say(f"{stat}/RESULT", '{"Command":"Unknown"}')


class Zigbee2mqtt(Gadget):
    """Each device's whole state is one JSON object under its friendly name."""

    listens = ("zigbee2mqtt/#",)
    will = "zigbee2mqtt/bridge/state", '{"state":"offline"}'

    def __init__(self, devices):
        super().__init__()
        self.devices, self.unreachable = devices, set()

    def greet(self):
        self.say("zigbee2mqtt/bridge/state", '{"state":"online"}', True)
        for name in self.devices:
            self.reach(name, name not in self.unreachable)

    def reach(self, name, online):
        (self.unreachable.discard if online else self.unreachable.add)(name)
        state = {"state": "online" if online else "offline"}
        self.say(f"zigbee2mqtt/{name}/availability", json.dumps(state), True)

    def report(self, name, **changes):
        self.devices[name] |= changes
        self.say(f"zigbee2mqtt/{name}", json.dumps(self.devices[name] | {"linkquality": 87}))

    def hear(self, topic, text):
        name, _, verb = topic.removeprefix("zigbee2mqtt/").rpartition("/")
        if verb == "set":
            self.commands.append((name, json.loads(text)))
        if verb in ("set", "get") and name in self.devices.keys() - self.unreachable:
            self.report(name, **(json.loads(text) if verb == "set" else {}))


class Valetudo(Gadget):
    """Bare values, all retained and published when they change, as Homie has it."""

    listens = ("valetudo/robot/+/+/set",)
    will = "valetudo/robot/$state", "lost"

    def __init__(self, seconds=0.05):
        super().__init__()
        self.seconds, self.status, self.cleaned, self._job = seconds, "docked", [], None

    def greet(self):
        self.say("valetudo/robot/$state", "init", True)
        self.say("valetudo/robot/BatteryStateAttribute/level", "100", True)
        self.say("valetudo/robot/AttachmentStateAttribute/dustbin", "true", True)
        self.become(self.status)
        self.say("valetudo/robot/$state", "ready", True)

    def become(self, status, then=None):
        self.status, self._job = status, then
        self.say("valetudo/robot/StatusStateAttribute/status", status, True)
        if then:
            self.later(self.seconds, lambda: self._job is then and then())

    def finish(self):
        self._job()

    def hear(self, topic, text):
        self.commands.append(text)
        if topic.endswith("/MapSegmentationCapability/clean/set"):
            self.become("cleaning", lambda: self._go_home(json.loads(text)["segment_ids"]))
        elif text == "HOME":
            self._go_home([])
        elif text == "STOP":
            self.become("idle")

    def _go_home(self, cleaned):
        self.cleaned += cleaned
        self.become("returning", lambda: self.become("docked"))


class RosRover(Gadget):
    """mqtt_client's primitives: `true` and `false`, and floats with six decimals."""

    listens = "rover/go_to", "rover/halt", "rover/camera/trigger"
    will = "rover/bridge", "offline"

    def __init__(self, seconds=0.05):
        super().__init__()
        self.seconds, self.place, self.goal, self.charge, self.photos = seconds, "dock", None, 1, []

    def greet(self):
        self.say("rover/place", self.place)
        self.say("rover/moving", "true" if self.goal else "false")
        self.say("rover/battery", f"{self.charge:.6f}")
        self.later(0.02, self.greet)

    def hear(self, topic, text):
        self.commands.append((topic, text))
        if topic == "rover/go_to":
            self.place, self.goal = "on the way", [text]
            self.later(self.seconds, self._arrive, self.goal)
        elif topic == "rover/halt":
            self.goal = None
        else:
            self.photos.append(self.place)
            self.say("rover/camera/saved", text)

    def _arrive(self, goal):
        if self.goal is goal:
            self.place, self.goal = goal[0], None
