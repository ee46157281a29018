"""Reads a network's file, and the `diagnosis` section that ties it to a model."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gda.errors import WordingError, suggest
from gda.inference.diagnosis import Diagnosis
from gda.inference.effort import Effort, TooHard
from gda.inference.nodes import (
    Findings,
    Node,
    States,
    node_called,
    read_cause,
    read_findings,
    state_called,
)
from gda.inference.schema import CauseSpec, ComponentSpec, DiagnosisSpec, NetworkSpec, cause_name
from gda.knowledge.document import Route, parse_document
from gda.knowledge.formulas import Condition, Effects
from gda.knowledge.includes import read_named
from gda.knowledge.lines import LineReader
from gda.knowledge.missions import read_closed
from gda.knowledge.model import Model
from gda.knowledge.specs import validate
from gda.knowledge.syntax import NUMBER, Params
from gda.knowledge.vocabulary import require_member, usage
from gda.knowledge.words import require_name

if TYPE_CHECKING:
    from gda.inference.influence import Decision
    from gda.inference.network import Network

SECTION = "diagnosis"


def is_bif(path: Path) -> bool:
    return path.suffix.lower() == ".bif"


def read_diagnosis(spec: DiagnosisSpec, document: Mapping[str, Any], model: Model) -> Diagnosis:
    return _Reader(spec, document, model).diagnosis()


def _read_file(path: Path, text: str) -> dict[str, Node]:
    from gda.inference.bif import read_bif
    from gda.inference.tables import read_nodes

    if is_bif(path):
        return read_bif(text, str(path))
    document = parse_document(text, str(path))
    return read_nodes(validate(NetworkSpec, document).nodes, document, ("nodes",), {})


class _Reader:
    def __init__(self, spec: DiagnosisSpec, document: Mapping[str, Any], model: Model) -> None:
        self._spec, self._model, self._document = spec, model, document
        self._lines = LineReader.over(model, model.initial, document)
        self._states: States = {}
        self._beliefs: dict[str, Effects] = {}
        self._text = ""

    def diagnosis(self) -> Diagnosis:
        spec, lines = self._spec, self._lines
        network = self._network() if spec.nodes or spec.network else None
        self._check_names()
        causes = {name: self._cause(name, cause) for name, cause in spec.causes.items()}
        components = {name: self._component(name, part) for name, part in spec.components.items()}
        ties = {self._node("evidence", word): self._tie(word) for word in spec.evidence}
        read = [*components.values(), *[c for states in ties.values() for c in states.values()]]
        return Diagnosis(
            spec,
            spec.method or ("posterior" if network else "consistency"),
            network,
            causes,
            ties,
            {self._node("failures", word): self._failure(word) for word in spec.failures},
            {self._node("costs", word): cost for word, cost in spec.costs.items()},
            {name: self._decision(name) for name in spec.decisions},
            components,
            read_closed(lines, spec.laws, (SECTION, "laws"), "forall"),
            self._beliefs,
            self._unseen(),
            tuple(
                read_closed(lines, [text], (SECTION, "when", i), "exists")
                for i, text in enumerate(spec.when)
            ),
            self._dearest(read),
            self._text,
        )

    def _network(self) -> Network:
        from gda.inference.network import Network
        from gda.inference.tables import read_nodes

        spec, given = self._spec, {}
        if spec.network:
            route = SECTION, "network"
            path, self._text = read_named(self._document, route, spec.network, key=False)
            given = _read_file(path, self._text)
        nodes = read_nodes(spec.nodes, self._document, (SECTION, "nodes"), given)
        network = Network(nodes, Effort(spec.engine, spec.memory, spec.budget))
        # Compiling takes a temporary file and some time, so it is not left to the cycle.
        if spec.engine == "circuit" and isinstance(refusal := network.queries.circuit, TooHard):
            raise self._lines.error((SECTION, "engine"), refusal.reason)
        self._states = network.states
        return network

    def _check_names(self) -> None:
        """A rule answers a cause by its name, so that may not be one of the model's."""
        spec, model = self._spec, self._model
        named = [(name, self._cause_route(name)) for name in spec.causes]
        named += [(name, (SECTION, "components", name)) for name in spec.components]
        for decision, options in spec.decisions.items():
            named += [(name, (SECTION, "decisions", decision, name)) for name in options]
        for name, route in named:
            with self._lines.at(*route, key=True):
                if require_name(name) in model.events:
                    raise WordingError(f"'{name}' is an event already; choose another name")
                if name in model.explanations:
                    raise WordingError(f"'{name}' is an explanation already; choose another name")

    def _cause_route(self, name: str) -> Route:
        written = self._document[SECTION]["causes"]
        step = [*map(cause_name, written)].index(name) if isinstance(written, list) else name
        return SECTION, "causes", step

    def _node(self, section: str, word: str) -> str:
        with self._lines.at(SECTION, section, word, key=True):
            return node_called(word, self._states)

    def _cause(self, name: str, spec: CauseSpec) -> Findings:
        route = self._cause_route(name)
        with self._lines.at(*route, "means"):
            findings = read_cause(spec.means or name, self._states)
        self._believe(name, spec.believe, route, ())
        return findings

    def _component(self, name: str, spec: ComponentSpec) -> Condition:
        lines, route = self._lines, (SECTION, "components", name)
        params = lines.params(spec.params, (*route, "params"), numbers=False)
        written = self._document[SECTION]["components"][name]
        own = (*route, "behaviour") if isinstance(written, dict) else route
        parts = lines.conditions(spec.behaviour, own, lines.scope(params))
        self._believe(name, spec.believe, route, params)
        self._check_rules(name, params)
        return Condition(lines.vocabulary, params, parts)

    def _check_rules(self, name: str, params: Params) -> None:
        """A rule gets the objects by position, and with another type there it would never fire."""
        lineage = self._model.vocabulary.lineage
        for key, rule in self._model.rules.items():
            answers = rule.explanation and rule.explanation.name == name
            for (_, own), (_, given) in zip(
                rule.when.params, params if answers else (), strict=False
            ):
                if own == NUMBER or not (own in lineage(given) or given in lineage(own)):
                    types = ", ".join(type_ for _, type_ in params)
                    said = f"a rule gets the objects of '{name}' as its first params"
                    raise self._lines.error(("rules", key), f"{said}; start with: {types}", True)

    def _believe(self, name: str, texts: list[str], route: Route, params: Params) -> None:
        if effects := self._lines.effects(texts, (*route, "believe"), self._lines.scope(params)):
            self._beliefs[name] = Effects(self._lines.vocabulary, params, effects)

    def _tie(self, word: str) -> dict[int, Condition]:
        node, ties = self._node("evidence", word), {}
        by_state = isinstance(self._document[SECTION]["evidence"][word], dict)
        for state, texts in self._spec.evidence[word].items():
            route = (SECTION, "evidence", word, *[state] * by_state)
            with self._lines.at(*route, key=True):
                if not (by_state or len(self._states[node]) == 2) or not texts:
                    first = self._states[node][0]
                    raise WordingError(f"give a condition for each state, as in {{{first}: ...}}")
                index = state_called(state if by_state else True, node, self._states)
            ties[index] = read_closed(self._lines, texts, route, "exists")
        return ties

    def _failure(self, word: str) -> list[list[str]]:
        node, actions = self._node("failures", word), self._model.actions
        with self._lines.at(SECTION, "failures", word, key=True):
            state_called(True, node, self._states)
        starts = [text.split() or [""] for text in self._spec.failures[word]]
        for i, (name, *args) in enumerate(starts):
            with self._lines.at(SECTION, "failures", word, i):
                if name not in actions:
                    raise WordingError(f"no action is called '{name}'{suggest(name, actions)}")
                if len(args) > len(params := actions[name].params):
                    raise WordingError(f"too many arguments: {usage(name, params)}")
                for arg, (_, type_) in zip(args, params, strict=False):
                    require_member(self._model.initial, arg, type_)
        return starts

    def _decision(self, name: str) -> Decision:
        options = self._spec.decisions[name]
        if len(options) < 2:
            raise self._lines.error((SECTION, "decisions", name), "give at least two options", True)
        decision: dict[str, list[tuple[Findings, float]]] = {option: [] for option in options}
        for option, utilities in options.items():
            for line, utility in (utilities or {}).items():
                with self._lines.at(SECTION, "decisions", name, option, line, key=True):
                    findings = {} if line.lower() == "always" else read_findings(line, self._states)
                decision[option].append((findings, utility))
        return decision

    def _dearest(self, conditions: list[Condition]) -> float:
        model, vocabulary = self._model, self._model.vocabulary
        names = {name for c in conditions for name in c.reads if name in vocabulary.variables}
        facts = [f for name in names for f in islice(vocabulary.facts_of(name, model.initial), 100)]
        costs = [model.sensing_cost(fact, model.initial) for fact in facts]
        return max([0.0, *costs, *self._spec.costs.values()])

    def _unseen(self) -> frozenset[str]:
        variables = self._model.vocabulary.variables.values()
        inferred = {name for effects in self._beliefs.values() for name in effects.writes}
        return frozenset(
            v.name
            for v in variables
            if (v.hidden and not v.sense) or (v.internal and v.name in inferred)
        )
