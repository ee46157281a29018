"""The robot's end of the native protocol, for the robots that gda itself provides."""

from __future__ import annotations

from collections.abc import Callable

from pydantic import BaseModel, ConfigDict, ValidationError

from gda.errors import WordingError, suggest
from gda.knowledge.model import Action, Model
from gda.knowledge.syntax import NUMBER
from gda.knowledge.values import Args, Json
from gda.knowledge.vocabulary import usage
from gda.runtime.transport import Message

_REMEMBERED = 1000


class _Request(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: str
    action: str | None = None
    args: list[str | float] | None = None
    expires: float | None = None
    variables: list[str] | None = None


class RobotEnd:
    """Runs each id once, repeats results, and answers queries and cancels in every phase."""

    def __init__(
        self, model: Model, send: Callable[[str, dict[str, Json]], None], clock: Callable[[], float]
    ) -> None:
        self.model, self._send, self._clock = model, send, clock
        self._results: dict[str, dict[str, Json]] = {}

    def start(self, id_: str, action: Action, args: Args) -> None:
        """Begin the action, and call `conclude` when it ends."""
        raise NotImplementedError

    def stop(self, id_: str) -> None:
        """Stop a running action, and call `conclude` when it has stopped."""
        raise NotImplementedError

    def sense(self, id_: str, keys: list[str]) -> None:
        """Read the facts, and call `answer` with them."""
        raise NotImplementedError

    def recall(self, id_: str, action: Action, args: Args, cancel: bool) -> None:
        """The agent has restarted, and asks after an action that it sent before, or cancels it.

        A robot that may have started it can `adopt` it, or conclude it as `uncertain`.
        """
        self.conclude(id_, "unknown")

    def adopt(self, id_: str) -> None:
        """Count the action as running from now on."""
        self._results[id_] = {"id": id_, "status": "running"}

    def knows(self, id_: str) -> bool:
        return id_ in self._results

    def handle(self, message: Message) -> None:
        try:
            request = _Request.model_validate(message.payload)
        except ValidationError:
            return
        id_, known = request.id, self._results.get(request.id)
        if message.leaf == "sense":
            self.sense(id_, request.variables or [])
        elif known and known["status"] == "running" and message.leaf == "cancel":
            self.stop(id_)
        elif known:
            self._send("result", known)
        elif message.leaf != "command" and request.action is None:
            # Not `cancelled`: it may have run the id before a restart. Being final, it never will.
            self.conclude(id_, "unknown")
        elif request.expires is not None and request.expires < self._clock():
            self.conclude(id_, "failed", "the command had expired")
        else:
            try:
                action, args = self._read(request)
            except WordingError as error:
                self.conclude(id_, "failed", str(error))
                return
            if message.leaf == "command":
                self.adopt(id_)
                self.start(id_, action, args)
            else:
                self.recall(id_, action, args, message.leaf == "cancel")

    def conclude(self, id_: str, status: str, reason: str | None = None, **news: Json) -> None:
        """`news` is what a message may bring: `facts`, `objects`, `forget` and `uncertain`."""
        result: dict[str, Json] = {"id": id_, "status": status, **news}
        if reason:
            result["reason"] = reason
        self._results.pop(id_, None)
        self._results[id_] = result
        if len(self._results) > _REMEMBERED:
            oldest = next(key for key, kept in self._results.items() if kept["status"] != "running")
            del self._results[oldest]
        self._send("result", result)

    def answer(self, id_: str, **news: Json) -> None:
        self._send("result", {"id": id_, "status": "succeeded", **news})

    def tell(self, **news: Json) -> None:
        if news:
            self._send("observe", news)

    def _read(self, request: _Request) -> tuple[Action, Args]:
        name, args = request.action or "", request.args or []
        action = self.model.actions.get(name)
        if action is None:
            raise WordingError(f"no action is called '{name}'{suggest(name, self.model.actions)}")
        if [isinstance(arg, float) for arg in args] != [t == NUMBER for _, t in action.params]:
            raise WordingError(f"wrong arguments: {usage(name, action.params)}")
        return action, tuple(args)
