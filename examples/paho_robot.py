"""A courier robot that needs only paho-mqtt: python paho_robot.py PORT [SURPRISE]

SURPRISE is one of: blocked, slip, drain, flat, jam.
"""

import json
import sys
import threading
import time

import paho.mqtt.client as mqtt

port, surprises = int(sys.argv[1]), set(sys.argv[2:])
world = {"position": "dock", "battery": 100, "at sample store": True, "carrying sample": False}
results = {}  # By command id: an id runs once, and its final status never changes.
boot = str(time.time())  # So the agent can tell "never arrived" from "forgotten in a restart".
lock = threading.Lock()


def send(leaf, payload, retain=False):
    client.publish(f"gda/courier/{leaf}", json.dumps(payload | {"boot": boot}), 1, retain)


def once(surprise):
    return surprise in surprises and not surprises.remove(surprise)


def perform(action, args):
    """Your hardware goes here. Returns a status and the facts that changed."""
    if action == "drive" and args[1] == "hall" and once("blocked"):
        return "failed", {"blocked hall": True}
    if action == "drive":
        facts = {"position": args[1], "battery": world["battery"] - 5}
        if world["carrying sample"] and once("slip"):
            facts |= {"carrying sample": False, f"at sample {args[0]}": True}
        return "succeeded", facts
    if action == "pick" and once("jam"):
        return "failed", {}
    if action in ("pick", "drop"):
        facts = {f"carrying {args[0]}": action == "pick", f"at {' '.join(args)}": action == "drop"}
        if once("drain") or once("flat"):
            facts["battery"] = 3 if "flat" in sys.argv else 25
        return "succeeded", facts
    return "succeeded", {"battery": 100} if action == "charge" else {f"reported {args[0]}": True}


def finish(command):
    with lock:
        if results[command["id"]]["status"] == "running":
            status, facts = perform(command["action"], command["args"])
            world.update(facts)
            results[command["id"]].update(status=status, facts=facts)
            send("result", results[command["id"]])


def on_message(client, userdata, message):
    leaf, request = message.topic.rpartition("/")[2], json.loads(message.payload)
    with lock:
        if leaf == "sense":  # What it leaves out, such as the map, the agent goes on believing.
            facts = {key: world[key] for key in request["variables"] or world if key in world}
            return send("result", {"id": request["id"], "status": "succeeded", "facts": facts})
        result = results.setdefault(request["id"], {"id": request["id"], "status": None})
        if leaf == "command" and not result["status"]:
            result["status"] = "running" if time.time() < request["expires"] else "failed"
            threading.Timer(0.2, finish, [request]).start()
        elif leaf == "cancel" and result["status"] == "running":
            result["status"] = "cancelled"
        result["status"] = result["status"] or "unknown"
        return send("result", result)


def on_connect(client, userdata, flags, reason, properties):
    for leaf in "command", "sense", "cancel", "query":
        client.subscribe(f"gda/courier/{leaf}", qos=1)
    send("robot", {"status": "online"}, retain=True)


client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
client.on_connect, client.on_message = on_connect, on_message
client.will_set("gda/courier/robot", json.dumps({"status": "offline"}), qos=1, retain=True)
client.connect("127.0.0.1", port)
client.loop_forever()
