"""An operator who sends each request again until it is answered."""

from collections import deque
from itertools import count

RESENDS_AFTER = 2.0
ENDED = ("achieved", "failed", "dropped", "refused")


class Operator:
    """One who `nags` goes on until the goal has ended. One who does not would let it get lost."""

    def __init__(self, mission, timeline, record, send, nags=False, speed=1):
        self._timeline, self._record, self._send, self._nags = timeline, record, send, nags
        self._open, self._controls, self._numbers = {}, deque(), count(1)
        self.listing, self.accepted = None, set()
        for time, leaf, payload in mission.orders:
            timeline.at(time / speed, self.ask, leaf, payload)

    def look(self):
        self._send("goal", {"list": True})

    def ask(self, leaf, payload):
        request = {"id": f"request {next(self._numbers)}", **payload}
        if leaf == "control":
            # A `resume` that overtook its `pause` would be the operator's own mistake.
            self._controls.append(request)
            if len(self._controls) > 1:
                return
        self._begin(leaf, request)

    def hear(self, leaf, payload):
        if leaf == "goals":
            self.listing = payload
        elif payload.get("status") == "accepted":
            self.accepted.add(payload["name"])
        _, request = self._open.get(payload.get("id"), (None, None))
        if request is None:
            return
        if leaf == "mode":
            if request["request"] == "resume" and "still applies" in payload.get("reason", ""):
                return
            self._controls.popleft()
            if self._controls:
                self._begin("control", self._controls[0])
        elif payload["status"] == "refused" and "stopping" in payload["reason"]:
            # A refusal is final for its id, so this takes a new one.
            again = {key: value for key, value in request.items() if key != "id"}
            self._timeline.after(RESENDS_AFTER, self.ask, "goal", again)
        elif self._nags and payload["status"] not in (*ENDED, "maintained"):
            return
        del self._open[request["id"]]

    def _begin(self, leaf, request):
        if request.get("request") == "resume":
            self._record.resumes[request["id"]] = self._timeline.time
        self._open[request["id"]] = leaf, request
        self._insist(request["id"])

    def _insist(self, id_):
        if id_ in self._open:
            self._send(*self._open[id_])
            self._timeline.after(RESENDS_AFTER, self._insist, id_)
