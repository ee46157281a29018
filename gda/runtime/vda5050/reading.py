"""Checks the `vda5050` section against the model."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from gda.errors import suggest
from gda.knowledge.document import Route
from gda.knowledge.formulas import Condition
from gda.knowledge.lines import LineReader
from gda.knowledge.model import Model
from gda.knowledge.syntax import BOOLEAN, NUMBER, Params
from gda.knowledge.vocabulary import Variable
from gda.runtime.devices.device import DeviceKind
from gda.runtime.vda5050.getters import Getters
from gda.runtime.vda5050.profile import MODES, Coordinates, Profile, Recipe
from gda.runtime.vda5050.schema import NodesSpec, VehicleActionSpec, VehicleSpec
from gda.runtime.vda5050.vehicle import Vehicle

_HERE = "vda5050"
_NAME = "the name of an object"
_VALUES = {"node": _NAME, "mode": _NAME, "battery": NUMBER, "reach": NUMBER}
_BLOCKING = ("HARD", "SOFT", "NONE")


def read_device(spec: VehicleSpec, document: Mapping[str, Any], model: Model) -> DeviceKind:
    return partial(Vehicle, _Section(spec, document, model).profile())


class _Section:
    def __init__(self, spec: VehicleSpec, document: Mapping[str, Any], model: Model) -> None:
        self._spec, self._model = spec, model
        self._reader = LineReader.over(model, model.initial, document)
        self._getters = Getters(self._reader)
        self._taken: set[str] = set()

    def profile(self) -> Profile:
        spec = self._spec
        self._check_topic()
        version = self._version()
        reported = {
            part: self._reported(name, part, (_HERE, "state", part))
            for part, name in spec.state
            if isinstance(name, str)
        }
        for kind, name in spec.state.errors.items():
            self._reported(name, "errors", (_HERE, "state", "errors", kind))
        seen = sorted(self._taken)
        for i, name in enumerate(spec.assume):
            self._variable(name, (_HERE, "assume", i))
        node_type = self._model.vocabulary.variables[spec.state.node].value
        coordinates = self._coordinates(spec.nodes, node_type) if spec.nodes else None
        recipes = {name: self._recipe(name, a, node_type, seen) for name, a in spec.actions.items()}
        self._check_way_on()
        return Profile(spec, version, node_type, coordinates, recipes, reported, self._modes())

    def _check_topic(self) -> None:
        for key in "manufacturer", "serial", "interface":
            text, barred = getattr(self._spec, key), "" if key == "interface" else "/"
            if not text or len(text) > 200:
                raise self._reader.error((_HERE, key), "this must have 1 to 200 characters")
            if found := re.search(rf"[{barred}+#\x00-\x1f\x7f-\x9f]|^\$", text):
                message = f"{found[0]!r} cannot be in this part of a topic"
                raise self._reader.error((_HERE, key), message)

    def _check_way_on(self) -> None:
        """Without `between`, the node is unknown after a cancelled drive."""
        spec, node = self._spec, self._spec.state.node
        drives = [self._model.actions[name] for name, how in spec.actions.items() if how.to]
        is_stranded = drives and all(node in drive.pre.reads for drive in drives)
        if is_stranded and spec.nodes and not spec.state.between:
            message = (
                f"after a cancelled drive '{node}' is unknown, and every action that drives "
                "needs it; add a variable for 'between' here, or an action that does not"
            )
            raise self._reader.error((_HERE, "state"), message, key=True)

    def _version(self) -> str | None:
        text = self._spec.version
        if text is None:
            return None
        if not (found := re.fullmatch(r"[vV]?(2\.[01])(\.\d+)?", text.strip())):
            raise self._reader.error(
                (_HERE, "version"), f"gda speaks 2.0.0 and 2.1.0, not '{text}'"
            )
        return found[1] + (found[2] or ".0")

    def _variable(self, name: str, route: Route) -> Variable:
        variables = self._model.vocabulary.variables
        if name not in variables:
            hint = suggest(name, variables) or "; declare it under variables"
            raise self._reader.error(route, f"no variable is called '{name}'{hint}")
        if name in self._taken:
            raise self._reader.error(route, f"'{name}' has its value from another line already")
        if variables[name].internal:
            raise self._reader.error(route, f"'{name}' is internal, so no robot reports it")
        self._taken.add(name)
        return variables[name]

    def _reported(self, name: str, part: str, route: Route) -> str:
        variable, wanted = self._variable(name, route), _VALUES.get(part, BOOLEAN)
        value = variable.value if variable.value in (BOOLEAN, NUMBER) else _NAME
        if value != wanted or len(variable.params) != (part == "loads"):
            holds = {BOOLEAN: "true or false", NUMBER: "a number"}.get(wanted, wanted)
            args = "one argument" if part == "loads" else "no arguments"
            message = (
                f"'{name}' does not fit: '{part}' needs a variable with {args} that is {holds}"
            )
            raise self._reader.error(route, message)
        return name

    def _modes(self) -> dict[str, str]:
        if (name := self._spec.state.mode) is None:
            return {}
        type_ = self._model.vocabulary.variables[name].value
        modes = {member.upper(): member for member in self._model.initial.members(type_)}
        if lacking := ", ".join(mode.lower() for mode in MODES if mode not in modes):
            raise self._reader.error((_HERE, "state", "mode"), f"add {lacking} to objects: {type_}")
        return modes

    def _coordinates(self, spec: NodesSpec, node_type: str) -> Coordinates:
        getters, initial = self._getters, self._model.initial
        params, route = (("node", node_type),), (_HERE, "nodes")
        x, y = (getters.number(getattr(spec, key), (*route, key), params) for key in "xy")
        for key, getter in ("x", x), ("y", y):
            for node in initial.members(node_type):
                if getter(initial, (node,)) is None:
                    raise self._reader.error(
                        (*route, key), f"nothing gives this a value for {node}"
                    )
        theta = getters.number(spec.theta, (*route, "theta"), params) if spec.theta else None
        map_ = getters.text(spec.map, (*route, "map"), params) if spec.map else None
        return Coordinates(x, y, theta, map_, spec.tolerance, spec.stray)

    def _recipe(
        self, name: str, spec: VehicleActionSpec, node_type: str, seen: Collection[str]
    ) -> Recipe:
        getters, actions, route = self._getters, self._model.actions, (_HERE, "actions", name)
        if name not in actions:
            message = f"no action is called '{name}'{suggest(name, actions)}"
            raise self._reader.error(route, message, key=True)
        params, speed = actions[name].params, spec.max_speed
        blocking = (spec.blocking or ("NONE" if spec.instant else "HARD")).upper()
        if blocking not in _BLOCKING:
            message = f"there is no blocking type '{spec.blocking}'{suggest(blocking, _BLOCKING)}"
            raise self._reader.error((*route, "blocking"), message)
        return Recipe(
            spec,
            getters.name(spec.to, (*route, "to"), params, node_type) if spec.to else None,
            getters.number(speed, (*route, "max_speed"), params) if speed else None,
            {key: getters.value((*route, "parameters", key), params) for key in spec.parameters},
            blocking,
            self._condition(spec.while_, (*route, "while"), params, seen),
            self._condition(spec.until, (*route, "until"), params, seen),
        )

    def _condition(
        self, lines: list[str], route: Route, params: Params, seen: Collection[str]
    ) -> Condition | None:
        """It is judged by the vehicle's own word, which no deadband or prediction blurs."""
        if not lines:
            return None
        reader = self._reader
        parts = reader.conditions(lines, route, reader.scope(params))
        condition = Condition(reader.vocabulary, params, parts)
        if not condition.reads.issubset(seen):
            message = f"this can use only what 'state' gives, with no quantifier: {', '.join(seen)}"
            raise reader.error((*route, 0), message)
        return condition
