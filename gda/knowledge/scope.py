"""The parameters of one definition, and the types that their uses give them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gda.errors import WordingError, suggest
from gda.knowledge.state import State
from gda.knowledge.syntax import NUMBER, OBJECT, Params
from gda.knowledge.vocabulary import Vocabulary

MAX_PARAMS = 32


@dataclass
class Slot:
    type: str | None = None
    declared: bool = False


class Scope:
    """In an `open` scope, using a parameter is enough to introduce it."""

    def __init__(
        self, vocabulary: Vocabulary, objects: State, declared: Params = (), open: bool = False
    ) -> None:
        self.vocabulary = vocabulary
        self.objects = objects
        self.open = open
        self.truths = False
        """Whether a parameter may stand for true or false, as a column of a table may."""
        self._own = {name: Slot(type_, True) for name, type_ in declared}
        self._quantified: dict[str, Slot] = {}
        self._retired: set[str] = set()

    @property
    def params(self) -> Params:
        return tuple((name, slot.type or OBJECT) for name, slot in self._own.items())

    def use(self, name: str, type_: str | None, offset: int) -> str | None:
        """Note a use of `$name` where a `type_` belongs. Returns its type, if known so far."""
        slot = self._quantified.get(name) or self._own.get(name)
        if slot is None:
            if name in self._retired:
                message = f"${name} has a value only inside its quantifier; choose another name"
                raise WordingError(message, offset)
            if not self.open:
                known = [f"${other}" for other in (*self._own, *self._quantified)]
                hint = suggest(f"${name}", known) or "; name an object, or declare it under params"
                raise WordingError(f"nothing gives ${name} a value here{hint}", offset)
            if len(self._own) == MAX_PARAMS:
                raise WordingError(f"at most {MAX_PARAMS} parameters are allowed", offset)
            slot = self._own[name] = Slot()
        if type_ is None:
            return slot.type
        if slot.type is not None and not self.overlap(slot.type, type_):
            raise WordingError(f"${name} is a {slot.type}, but a {type_} belongs here", offset)
        if slot.type is None or (not slot.declared and self.vocabulary.is_within(type_, slot.type)):
            slot.type = type_
        return slot.type

    def overlap(self, a: str, b: str) -> bool:
        """Whether one thing can be of both types."""
        if self.vocabulary.is_within(a, b) or self.vocabulary.is_within(b, a):
            return True
        return NUMBER not in (a, b) and any(
            self.objects.is_a(name, b) for name in self.objects.members(a)
        )

    @contextmanager
    def quantify(self, name: str, type_: str | None, offset: int) -> Iterator[Slot]:
        """Bring `$name` into scope for the body of a quantifier, which settles its type."""
        if name in self._quantified or name in self._own:
            raise WordingError(f"${name} is already in use here; choose another name", offset)
        slot = self._quantified[name] = Slot(type_, type_ is not None)
        yield slot
        del self._quantified[name]
        self._retired.add(name)
        if slot.type in (None, NUMBER):
            raise WordingError(f"say what ${name} ranges over, as in '${name} in room'", offset)
