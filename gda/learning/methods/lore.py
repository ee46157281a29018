"""All that has been learned about methods, and how one example adds to it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from gda.errors import InputError
from gda.knowledge.model import Call, Method, Model
from gda.knowledge.syntax import fresh
from gda.knowledge.values import Json
from gda.learning.episodes import Example
from gda.learning.methods import orders, writing
from gda.learning.methods.causes import Causes
from gda.learning.methods.drafts import GOAL, Atom, Draft
from gda.learning.methods.hints import MOST_ASIDE
from gda.learning.methods.library import MOST_METHODS, Library
from gda.learning.methods.needs import START, Need
from gda.learning.methods.regression import Regression

_MOST_AIMS = 40
"""Of one kind, from one plan. A long plan repeats itself."""
_MOST_STARTS = 16
_MOST_STEPS = 10


class Lore:
    def __init__(self, model: Model) -> None:
        self._model, self._library = model, Library(model)
        self._pairs: dict[orders.Pair, None] = {}
        self._compiled: dict[tuple[str, str], Method] = {}
        self._dormant: list[Json] = []
        """Stored methods that do not fit the model as it is now. It may change back."""
        self.skipped = Counter[str]()
        """How often each reason has kept something from being learned."""
        self.specs: dict[str, Json] = {}
        self.advice = model.advice

    def take(self, example: Example) -> Iterator[None]:
        """It pauses after each small piece of work."""
        causes, had = Causes(example), (self._library.drafts(), len(self._pairs))
        for work, _ in example.wanted:
            if isinstance(work, Call) and not (work.action or work.name in self._model.annotations):
                self.skipped[f"'tasks' does not say what {work.name} brings about"] += 1
        yield from causes.trace()
        for aim in self._aims(causes):
            starts = causes.starts(aim, aim.since)[:_MOST_STARTS]
            variants = [(starts[-1], need) for need in causes.independent(aim, starts[-1])]
            for start, given in [*[(start, None) for start in starts], *variants]:
                self._consider(Regression(causes, aim, start, given).draft())
                yield
        self._pairs |= {pair: None for goal in causes.goals for pair in orders.seen_in(goal)}
        if had != (self._library.drafts(), len(self._pairs)):
            yield from self._publish()

    def _aims(self, causes: Causes) -> list[Need]:
        by_tasks = bool(self._model.annotations)
        for part in (part for goal in causes.goals for part in goal if part.source != START):
            if not (part.head or part.inner):
                self.skipped["no method can claim a goal that is not about one fact"] += 1
            elif by_tasks and not any(need.task or need.annotation for need in part.within()):
                self.skipped[f"no task has the effect {writing.gist(part.phrase.shape)}"] += 1
        aims = [need for need in causes.made if need.head and bool(need.annotation) == by_tasks]
        kinds: defaultdict[str, list[Need]] = defaultdict(list)
        for (head, _), aim in {(aim.head, aim.source): aim for aim in reversed(aims)}.items():
            kinds[head.shape if head else ""].append(aim)
        return [aim for own in kinds.values() for aim in own[:: len(own) // _MOST_AIMS + 1]]

    def _consider(self, draft: Draft) -> None:
        library = self._library
        if len(draft.steps) > _MOST_STEPS:
            self.skipped[f"a method may have {_MOST_STEPS} steps"] += 1
        elif not library.covers(draft):
            draft = library.hints.trim(draft)
            if draft.aside > MOST_ASIDE:
                self.skipped["a long chain of facts, such as a route, is left to search"] += 1
            elif len(library) >= MOST_METHODS:
                self.skipped[f"it keeps at most {MOST_METHODS} methods"] += 1
            elif fault := self._fault(draft := library.generalised(draft)):
                self.skipped[f"a method could not be written: {fault}"] += 1
            else:
                library.add(draft)

    def _fault(self, draft: Draft) -> str | None:
        """Why the model cannot take it."""
        (name, *slots), tasks = draft.head[0].split(), self._model.annotations
        if not (
            name.startswith(GOAL) or (name in tasks and len(tasks[name].task_args) == len(slots))
        ):
            return f"there is no such task as {name}"
        try:
            writing.compiled(self._model, *writing.of_draft(draft, self._model))
        except InputError as error:
            return error.problems[0].message
        return None

    def _publish(self) -> Iterator[None]:
        """Plans go on using the old methods until all the new ones are ready."""
        model, drafts = self._model, self._library.drafts()
        taught = {draft.head[0].partition(" ")[0] for draft in drafts}
        tasks = [annotation for task, annotation in model.annotations.items() if task in taught]
        found = [writing.of_pair(pair) for pair in orders.agreed(self._pairs)]
        found += [each for annotation in tasks for each in writing.of_task(annotation)]
        found += [writing.of_draft(draft, model) for draft in drafts]
        specs: dict[str, Json] = {}
        compiled: dict[tuple[str, str], Method] = {}
        for wish, spec in found:
            name = fresh(wish, specs, model.methods)
            key = name, repr(spec)
            with suppress(InputError):
                compiled[key] = self._compiled.get(key) or writing.compiled(model, name, spec)
                specs[name] = spec
            yield
        # The knowledge may include an earlier version of these very methods.
        included = [method for method in model.advice if method.name not in specs]
        self._compiled, self.specs, self.advice = compiled, specs, (*compiled.values(), *included)

    def table(self) -> Json:
        drafts = [
            asdict(draft) | {"types": list(map(sorted, draft.types))}
            for draft in self._library.drafts()
        ]
        drafts += self._dormant
        return {"methods": drafts, "orders": list(self._pairs), "skipped": dict(self.skipped)}

    def recall(self, table: Json) -> None:
        self.skipped = Counter(table["skipped"])
        self._pairs = {(_atom(first), _atom(then)): None for first, then in table["orders"]}
        for row in table["methods"]:
            steps, needs, hints = (tuple(map(_atom, row[k])) for k in ("steps", "needs", "hints"))
            types, names = tuple(map(frozenset, row["types"])), tuple(row["names"])
            draft = Draft(_atom(row["head"]), steps, needs, hints, types, names, row["length"])
            if self._fault(draft):
                self._dormant.append(row)
            else:
                self._library.add(draft)
        for _ in self._publish():
            pass


def _atom(stored: Json) -> Atom:
    shape, terms = stored
    return shape, tuple(terms)
