"""Which facts and units there are, and a state with what has been heard of them."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product

from gda.knowledge.evidence import negation, support
from gda.knowledge.formulas import Condition
from gda.knowledge.state import MEMBER, State
from gda.knowledge.values import Args, Fact, Value, words
from gda.runtime.devices.device import Port
from gda.runtime.mapping.cells import Cell, Gate, Unit
from gda.runtime.mapping.wiring import Family, Head


class Census:
    def __init__(self, families: list[Family], port: Port) -> None:
        self.beliefs, self._variables = port.beliefs, port.model.vocabulary.variables
        self.heads: dict[str, list[tuple[Family, Head]]] = {}
        for family in families:
            for head in filter(None, [family.online, *[source.head for source in family.sources]]):
                self.heads.setdefault(head.name, []).append((family, head))
        self.cells: dict[Fact, Cell] = {}
        self.units: dict[tuple[Family, Args], Unit] = {}
        self.gates: dict[tuple[Family, int, str], Gate] = {}
        self.changed: dict[Cell, None] = {}
        """The cells whose values `state` lacks."""
        self.state = port.beliefs.copy()
        """The beliefs, but with mapped facts as last heard: the agent's own lag, or are guesses."""
        self.turnover = port.beliefs.turnover
        self.arrivals: dict[str, None] = {}
        self._bookmark = port.beliefs.bookmark()
        self._uncommitted: list[Fact] = []

    def cell(self, fact: Fact) -> Cell | None:
        """A fact belongs to the first device that maps it."""
        if fact in self.cells:
            return self.cells[fact]
        for family, head in self.heads.get(fact[0], ()):
            if (binding := head.bind(fact[1:], self.state)) is not None:
                unit = self.unit(family, binding)
                return self.cells.get(fact) or self._add(fact, unit)
        return None

    def with_mirror(self, fact: Fact) -> list[Cell]:
        mirror = (fact[0], *fact[:0:-1]) if self._variables[fact[0]].symmetric else fact
        return list(filter(None, map(self.cell, dict.fromkeys([fact, mirror]))))

    def all_cells(self) -> list[Cell]:
        for _, head in [pair for pairs in self.heads.values() for pair in pairs]:
            self._spread(head, {})
        return list(self.cells.values())

    def take_newcomers(self) -> list[Cell]:
        """The cells of the objects that the agent has learnt of since this was last asked."""
        self.catch_up()
        names, self.arrivals = self.arrivals, {}
        return [
            cell
            for _, head in [pair for pairs in self.heads.values() for pair in pairs]
            for param, type_ in head.types.items()
            for name in names
            if self.state.is_a(name, type_)
            for cell in self._spread(head, {param: name})
        ]

    def unit(self, family: Family, binding: Mapping[str, Value]) -> Unit:
        args = tuple(binding[name] for name in family.params)
        unit = self.units.get((family, args))
        if unit is None:
            texts = family.names.spell(binding)
            topics = [entry.heard.topic.fill(texts) for entry in family.availability]
            gates = [self.gate(family, i, topic) for i, topic in enumerate(topics)]
            title = words("", args).strip() or family.name
            unit = self.units[family, args] = Unit(family, title, gates)
            unit.is_offline = any(gate.online is False for gate in gates)
            for gate in gates:
                gate.units.append(unit)
            if family.online:
                unit.presence = self._add(family.online.fact(binding), unit)
                unit.presence.is_own, unit.presence.value = True, False if unit.is_offline else None
                unit.cells.clear()
        return unit

    def gate(self, family: Family, i: int, topic: str) -> Gate:
        return self.gates.setdefault((family, i, topic), Gate())

    def catch_up(self) -> State:
        beliefs, state = self.beliefs, self.state
        moved = [*self._bookmark.was, *self._uncommitted]
        self._bookmark.was.clear()
        self._uncommitted = [fact for fact, _, _ in beliefs.trail]
        state.update(beliefs.read(f for f in moved + self._uncommitted if f not in self.cells))
        state.update({cell.fact: cell.value for cell in self.changed})
        self.changed.clear()
        if self.turnover != beliefs.turnover:
            self.turnover = beliefs.turnover
            self.arrivals |= {f[1]: None for f in moved + self._uncommitted if f[0][0] == MEMBER}
            if any(new is None and fact[0][0] == MEMBER for fact, _, new in state.trail):
                self._drop_forgotten()
        state.commit()
        return state

    def judge(self, condition: Condition, args: Args) -> tuple[bool | None, list[Cell]]:
        """Whether it holds, if that is known, and the cells that say so."""
        cells = list(filter(None, map(self.cell, support(condition, self.catch_up(), args))))
        state = self.catch_up() if self.changed else self.state
        if condition.holds(state, args):
            return True, cells
        return False if negation(condition).holds(state, args) else None, cells

    def _spread(self, head: Head, given: Mapping[str, str]) -> list[Cell]:
        choices = [
            [given[p]] if p in given else self.state.members(t) for p, t in head.types.items()
        ]
        bindings = (dict(zip(head.types, args, strict=True)) for args in product(*choices))
        return list(filter(None, map(self.cell, map(head.fact, bindings))))

    def _add(self, fact: Fact, unit: Unit) -> Cell:
        cell = self.cells[fact] = Cell(fact, " ".join(fact), unit, self._variables[fact[0]].max_age)
        for source in reversed(unit.family.sources):
            binding = (
                source.head.bind(fact[1:], self.state) if source.head.name == fact[0] else None
            )
            if binding is not None and source.get:
                cell.get = source.get.fill(unit.family.names.spell(binding))
            if binding is not None and source.lasts:
                cell.is_own, cell.value = True, None if unit.is_offline else False
        unit.cells.append(cell)
        self.changed[cell] = None
        return cell

    def _drop_forgotten(self) -> None:
        state = self.state
        for fact in [fact for fact in self.cells if not state.has_objects_of(fact)]:
            cell = self.cells.pop(fact)
            state.set(fact, self.beliefs.get(fact))
            if cell in cell.unit.cells:
                cell.unit.cells.remove(cell)
        left: set[Gate] = set()
        for family, args in list(self.units):
            if not state.has_objects_of(("", *args)):
                unit = self.units.pop((family, args))
                for gate in unit.gates:
                    gate.units.remove(unit)
                    left.add(gate)
        self.gates = {key: g for key, g in self.gates.items() if g.units or g not in left}
