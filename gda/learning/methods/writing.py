"""Methods as a knowledge file has them, and from there into the model."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

from gda.knowledge.lines import LineReader
from gda.knowledge.methods import read_learned
from gda.knowledge.model import Method, Model
from gda.knowledge.schema import MethodSpec
from gda.knowledge.specs import validate
from gda.knowledge.syntax import NUMBER, Const, Node, fresh, render, substitute
from gda.knowledge.values import Json
from gda.knowledge.words import is_name
from gda.learning.methods.drafts import GOAL, Atom, Draft, variables
from gda.learning.methods.orders import Pair
from gda.learning.methods.tasks import effects_of

_COMPARISONS = {"=": "", "!=": "not", "<": "below", "<=": "at-most", ">": "above", ">=": "at-least"}


def compiled(model: Model, name: str, spec: Json) -> Method:
    """It raises `InputError` if the model lacks something that the method mentions."""
    reader = LineReader.over(model, model.initial, {})
    return read_learned(reader, name, validate(MethodSpec, spec), ("methods", name))


def of_draft(draft: Draft, model: Model) -> tuple[str, Json]:
    # Of types that are not kinds of each other, the steps check the others.
    lineage = model.vocabulary.lineage
    types = [max(sorted(own), key=lambda t: len(lineage(t)), default="") for own in draft.types]
    atoms = (*draft.frame, *draft.hints)
    names = _names(atoms, [t or n for t, n in zip(types, draft.names, strict=True)])
    lines = {atom: _line(atom, names) for atom in atoms}
    is_goal = draft.head[0].startswith(GOAL)
    spec: dict[str, Json] = {"achieves" if is_goal else "task": lines[draft.head]}
    spec["params"] = {name: type_ for name, type_ in zip(names, types, strict=True) if type_}
    spec["pre"] = [lines[atom] for atom in draft.pre]
    spec["steps"] = [
        {"achieve": lines[step]} if step[0].startswith(GOAL) else lines[step]
        for step in draft.steps
    ]
    if not is_goal:
        annotation = model.annotations[gist(draft.head[0])]
        given = lines[draft.head].split()[1:]
        binding = dict(zip(annotation.pre.names, given, strict=True))
        spec["ensures"] = _effects(annotation, binding, names)
    last = [step for step in draft.steps if step != draft.head][-1]
    return f"{gist(draft.head[0])}-by-{gist(last[0])}", _learned(spec)


def of_pair(pair: Pair) -> tuple[str, Json]:
    names = _names(pair, ["xyz"[i % 3] for i in variables(pair)])
    lines = [_line(atom, names) for atom in pair]
    spec = {"achieves": lines, "steps": [{"achieve": line} for line in lines]}
    return f"{gist(pair[0][0])}-before-{gist(pair[1][0])}", _learned(spec)


def of_task(annotation: Method) -> list[tuple[str, Json]]:
    """Nothing is to be done if its effects hold; and a goal that asks for them can use it."""
    names, task = annotation.pre.names, annotation.task
    call, params = " ".join([f"{task}", *[f"${n}" for n in names]]), dict(annotation.pre.params)
    effects = _effects(annotation, {}, ())
    found = [(f"{task}-done", _learned({"task": call, "params": params, "pre": effects}))]
    if any(part.literal for part in effects_of(annotation).split):
        serves = {"achieves": effects, "params": params, "steps": [call]}
        found.append((f"{task}-as-goal", _learned(serves)))
    return found


def _effects(annotation: Method, given: dict[str, str], taken: Container[str]) -> list[str]:
    terms: dict[str, Node] = {name: Const(text) for name, text in given.items()}
    return [render(substitute(part, terms, taken), {}) for part in effects_of(annotation).parts]


def _learned(spec: dict[str, Json]) -> Json:
    return {"learned": True} | {key: value for key, value in spec.items() if value}


def _names(atoms: Sequence[Atom], wishes: Sequence[str]) -> list[str]:
    """For the variables. A quantifier's own are taken."""
    taken = {name for shape, _ in atoms for name in re.findall(r"\$([^\s()]+)", shape)}
    names: list[str] = []
    for wish in wishes:
        names.append(fresh("n" if wish == NUMBER else wish or "x", taken, names))
    return names


def _line(atom: Atom, names: Sequence[str]) -> str:
    terms = [term if isinstance(term, str) else f"${names[term]}" for term in atom[1]]
    return atom[0].removeprefix(GOAL).format(*terms)


def gist(shape: str) -> str:
    words = [_COMPARISONS.get(word, word) for word in shape.removeprefix(GOAL).split()]
    return "-".join([word for word in words if is_name(word)][:3])
