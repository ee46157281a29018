"""A VDA 5050 vehicle on virtual time, wired to the device, with the test or a cycle as agent."""

import json
import math
from datetime import UTC, datetime

from bench import Bench
from virtual_vehicle import EXAMPLE, PREFIX

import gda
from gda.cycle.events import Connected
from gda.runtime.devices.device import Port
from gda.runtime.devices.switchboard import Switchboard

STEP = 0.25


class Forklift:
    """It drives 1 m a second, takes 2 s over an action, and knows a copy only of its last order."""

    def __init__(self, send, now, version="2.1.0"):
        self._send, self._now, self.version = send, now, version
        self.x = self.y = 0.0
        self.charge, self.charging, self.loads = 100.0, False, []
        self.mode, self.estop, self.paused = "AUTOMATIC", "NONE", False
        self.stops_anywhere = self.lists_requests = True
        self.done = []
        """The type, load and place of each action that took effect."""
        self.orders = []
        """The id of each order that it took on."""
        self.restart("A1")

    def restart(self, last=""):
        self.header, self.order, self.last, self.nodes = 0, "", last, []
        self.actions, self.errors, self._told = {}, [], self._now()

    def state(self):
        self.header += 1
        return {
            "headerId": self.header,
            "timestamp": datetime.fromtimestamp(self._now(), UTC).isoformat(),
            "version": self.version,
            "manufacturer": "example",
            "serialNumber": "agv-1",
            "orderId": self.order,
            "orderUpdateId": 0,
            "lastNodeId": self.last,
            "lastNodeSequenceId": 0,
            "nodeStates": [
                {key: node[key] for key in ("nodeId", "sequenceId", "released")}
                for node in self.nodes
            ],
            "edgeStates": [],
            "driving": bool(self.nodes) and not self._is_held,
            "paused": self.paused,
            "operatingMode": self.mode,
            "agvPosition": {"x": self.x, "y": self.y, "theta": 0, "mapId": "hall"}
            | {"positionInitialized": True},
            "loads": [{"loadId": name} for name in self.loads],
            "actionStates": [
                {"actionId": id_, "actionStatus": action["status"]}
                for id_, action in self.actions.items()
            ],
            "batteryState": {"batteryCharge": self.charge, "charging": self.charging},
            "errors": list(self.errors),
            "safetyState": {"eStop": self.estop, "fieldViolation": False},
        }

    def tell(self):
        self._told = self._now()
        self._send("state", self.state())

    def complain(self, kind, level="WARNING", **about):
        references = [{"referenceKey": k, "referenceValue": str(v)} for k, v in about.items()]
        self.errors.append({"errorType": kind, "errorLevel": level, "errorReferences": references})
        self.tell()

    def take(self, leaf, message):
        if leaf == "instantActions":
            self._take_instant(*message["actions"])
        elif message["orderId"] == self.order:
            self.tell()
        elif self._is_busy or self.charging or self.mode != "AUTOMATIC":
            self.complain("orderError", orderId=message["orderId"])
        elif self._distance(message["nodes"][0]) > 0.25:
            self.complain("noRouteError", orderId=message["orderId"])
        else:
            self.order, self.nodes, self.actions = message["orderId"], message["nodes"], {}
            self.orders.append(self.order)
            self.errors = [error for error in self.errors if error["errorLevel"] == "FATAL"]
            for action in self.nodes[-1]["actions"]:
                self.actions[action["actionId"]] = action | {"status": "WAITING", "left": 2}
            self.tell()

    def _take_instant(self, action):
        kind, id_ = action["actionType"], action["actionId"]
        if kind == "cancelOrder" and not self._is_busy:
            self.complain("noOrderToCancel", actionId=id_)
            return
        if kind == "cancelOrder":
            self.nodes = [] if self.stops_anywhere else self.nodes[:1]
            for other in self._live():
                other["status"] = "FAILED"
        if kind != "stateRequest" or self.lists_requests:
            slow = kind not in ("stateRequest", "cancelOrder", "stopCharging")
            self.actions[id_] = action | {"status": "RUNNING", "left": 2 * slow, "instant": True}
            self._work(0)
        self.tell()

    def advance(self):
        before = self.last, len(self.nodes), len(self._live()), self.charging, self.charge // 10
        if self.nodes and not self._is_held:
            self._drive()
        self._work(0 if self._is_held else STEP)
        if self.charging:
            self.charge = min(100.0, self.charge + 5 * STEP)
        after = self.last, len(self.nodes), len(self._live()), self.charging, self.charge // 10
        if before != after or self._now() - self._told >= 30:
            self.tell()

    def _drive(self):
        node, far = self.nodes[0], self._distance(self.nodes[0])
        share = min(1, STEP / far) if far else 0
        if share:
            self.x += share * (node["nodePosition"]["x"] - self.x)
            self.y += share * (node["nodePosition"]["y"] - self.y)
            self.charge -= 0.02 * share * far
        if far <= STEP:
            self.last, self.nodes = node["nodeId"], self.nodes[1:]

    def _work(self, seconds):
        for action in self._live():
            if self.nodes and (action["actionType"] == "cancelOrder" or "instant" not in action):
                continue
            action["left"] -= seconds
            action["status"] = "RUNNING" if action["left"] > 0 else "FINISHED"
            if action["left"] <= 0:
                self._finish(action)

    def _finish(self, action):
        kind, given = (
            action["actionType"],
            {p["key"]: p["value"] for p in action["actionParameters"]},
        )
        if kind not in ("stateRequest", "cancelOrder"):
            self.done.append((kind, given.get("loadId"), (round(self.x, 3), round(self.y, 3))))
        if kind in ("pick", "drop"):
            self.loads = [given["loadId"]] * (kind == "pick")
        if kind.endswith("Charging"):
            self.charging = kind == "startCharging"

    def _live(self):
        return [a for a in self.actions.values() if a["status"] not in ("FINISHED", "FAILED")]

    @property
    def _is_busy(self):
        return bool(self.nodes) or any("instant" not in action for action in self._live())

    @property
    def _is_held(self):
        return (
            self.paused
            or self.estop != "NONE"
            or any(e["errorLevel"] == "FATAL" for e in self.errors)
        )

    def _distance(self, node):
        spot = node.get("nodePosition")
        return math.dist((spot["x"], spot["y"]), (self.x, self.y)) if spot else 0


def warehouse(*files, **sections):
    return gda.load("warehouse", EXAMPLE / "vehicle.yaml", *files, **sections)


class Depot:
    """`network` takes a message's last topic level and its payload, and gives each copy's delay."""

    def __init__(self, knowledge, version="2.1.0", cycle=False):
        self.knowledge, self.time = knowledge, 1_800_000_000.0
        self.network = lambda leaf, message: [0]
        self.sent, self.told, self.ignored, self._flying = [], [], [], []
        self.forklift = Forklift(self._post, lambda: self.time, version)
        self.bench = Bench(knowledge, self.time) if cycle else None
        self.beliefs = self.bench.cycle.beliefs.state if cycle else knowledge.model.initial.copy()
        self._to_agent, self._handled, self._ids = [], 0, 0
        self.restart_agent()
        if cycle:
            self.bench.feed(Connected())

    def restart_agent(self):
        def publish(topic, payload, qos):
            assert topic.startswith(PREFIX) and qos == 0
            self.sent.append((leaf := topic.removeprefix(PREFIX), json.loads(payload)))
            self._post(leaf, json.loads(payload))

        def now():
            return self.time

        port = Port(
            self.knowledge.model,
            self.beliefs,
            publish,
            lambda *sent: self._to_agent.append(sent),
            lambda topic, why: self.ignored.append(why),
            now,
            now,
        )
        self.board = Switchboard(self.knowledge.devices, port)
        self.board.connected()
        self.time += STEP

    def _post(self, leaf, message):
        self._flying += [(self.time + late, leaf, message) for late in self.network(leaf, message)]

    def lose(self, *leaves, times=math.inf):
        left = iter(range(min(times, 10**9)))
        self.network = lambda leaf, _: [] if leaf in leaves and next(left, -1) >= 0 else [0]

    def hear(self, leaf, message, retained=False):
        payload = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.board.receive(PREFIX + leaf, payload, retained)
        self.settle()

    def connection(self, state, retained=False, **more):
        self.hear("connection", {"headerId": 0, "connectionState": state} | more, retained)

    def ask(self, leaf, id_=None, step=None, **more):
        """Play the agent. Returns the request's id."""
        self._ids += 1
        request = {"id": id_ or f"run-{self._ids}", **more}
        if step:
            request["action"], *request["args"] = step.split()
        self.board.request(leaf, request)
        self.settle()
        return request["id"]

    def do(self, step, seconds=0):
        id_ = self.ask("command", step=step)
        self.wait(seconds)
        return id_

    def sense(self, *keys):
        return self.result(self.ask("sense", variables=list(keys)))

    def result(self, id_):
        """Its one final result, or `None` while it has none."""
        final = [p for _, p in self.told if p.get("id") == id_ and p["status"] != "running"]
        assert all(result == final[0] for result in final)
        return final[0] if final else None

    def outcome(self, id_):
        result = self.result(id_)
        return result and result["status"] + ", uncertain" * result.get("uncertain", False)

    def wait(self, seconds):
        for _ in range(round(seconds / STEP)):
            self.time += STEP
            self.forklift.advance()
            if self.bench:
                self.bench.wait(STEP)
            self.settle()

    def settle(self):
        for _ in range(1000):
            if self._to_agent:
                self._give_agent(*self._to_agent.pop(0))
            elif self.bench and self._handled < len(self.bench.sent):
                leaf, payload = self.bench.sent[self._handled]
                self._handled += 1
                if leaf in ("command", "sense", "cancel", "query"):
                    self.board.request(leaf, payload)
            elif due := next((flying for flying in self._flying if flying[0] <= self.time), None):
                self._flying.remove(due)
                if due[1] == "state":
                    self.board.receive(PREFIX + "state", json.dumps(due[2]).encode(), False)
                else:
                    self.forklift.take(*due[1:])
            elif self.board.due() <= self.time:
                self.board.tick()
            else:
                return
        raise AssertionError("the messages never end")

    def _give_agent(self, leaf, payload):
        self.told.append((leaf, payload))
        if self.bench:
            self.bench.tell(leaf, **payload)
            self.bench.wait(0)
            return
        for key, value in payload.get("facts", {}).items():
            self.beliefs.set(tuple(key.split()), value + 0.0 if type(value) is int else value)

    def all(self, leaf):
        return [message for sent, message in self.sent if sent == leaf]

    @property
    def routes(self):
        return [[node["nodeId"] for node in order["nodes"]] for order in self.all("order")]

    @property
    def instant_actions(self):
        kinds = [message["actions"][0]["actionType"] for message in self.all("instantActions")]
        return [kind for kind in kinds if kind != "stateRequest"]

    def believes(self, key):
        return self.beliefs.get(tuple(key.split()))
