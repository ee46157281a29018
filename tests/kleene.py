"""Random conditions and effects as tuples, their words, and a naive interpreter for them.

It shares no code with gda. `None` is unknown, a number is `(low, high)`, and a world is a dict
that gives every fact.
"""

import operator
from itertools import count, product

MEMBERS = {"room": ["r1", "r2", "r3"], "thing": ["t1", "b1", "b2"], "box": ["b1", "b2"]}
VARIABLES = {
    "lit": ((), "boolean"),
    "open": (("room",), "boolean"),
    "wet": (("room",), "boolean"),
    "door": (("room", "room"), "boolean"),
    "heavy": (("thing",), "boolean"),
    "sealed": (("box",), "boolean"),
    "here": ((), "room"),
    "place": (("thing",), "room"),
    "next": (("room",), "room"),
    "fuel": ((), "number"),
    "mass": (("thing",), "number"),
}
SENSED = "wet"


def ref(name, *args):
    return ("ref", name, *args)


_STEP = ("and", ref("door", "$a", "$m"), ("and", ref("usable", "$m"), ref("reach", "$m", "$b")))
AXIOMS = {
    "usable": (("$a",), "boolean", ("and", ref("open", "$a"), ("not", ref("wet", "$a")))),
    "reach": (("$a", "$b"), "boolean", ("or", ("is", "$a", "$b"), ("exists", "$m", "room", _STEP))),
    "exits": (("$a",), "number", ("count", "$m", "room", ref("door", "$a", "$m"))),
}
SIGNATURES = VARIABLES | {n: (("room",) * len(ps), value) for n, (ps, value, _) in AXIOMS.items()}
_SIGNS = {"is": "=", "is-not": "!="}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ARITHMETIC |= {"min": min, "max": max}


def text(tree):
    """Words for a condition, a term or an effect, with brackets around every part."""
    if isinstance(tree, str | int):
        return str(tree)
    op, *args = tree
    if op == "ref":
        return " ".join([args[0], *map(_inner, args[1:])])
    if op in ("forall", "exists", "count"):
        return f"{op} {args[0]} in {args[1]} ({text(args[2])})"
    if op == "if":
        return f"if {_inner(args[0])} then ({text(args[1])})"
    if op in ("unknown", "clear"):
        return f"{'not' if op == 'clear' else op} {text(args[0])}"
    if op == "set":
        margin = f" +- {args[3]}" if args[3] else ""
        return f"{text(args[0])} {args[1]} {_inner(args[2])}{margin}"
    if op in ("not", "abs", "min", "max"):
        return " ".join([op, *map(_inner, args)])
    return f"{_inner(args[0])} {_SIGNS.get(op, op)} {_inner(args[1])}"


def _inner(tree):
    return text(tree) if isinstance(tree, str | int) else f"({text(tree)})"


def sections():
    """The vocabulary, as sections of a knowledge file."""
    variables = {name: {"args": list(a), "value": value} for name, (a, value) in VARIABLES.items()}
    variables[SENSED]["sense"] = {"cost": 1}
    axioms = {
        name: {"params": {p[1:]: "room" for p in params}}
        | ({"value": text(body)} if value == "number" else {"holds": [text(body)]})
        for name, (params, value, body) in AXIOMS.items()
    }
    objects = {"room": MEMBERS["room"], "thing": ["t1"], "box": MEMBERS["box"]}
    return {"types": {"box": "thing"}, "objects": objects, "variables": variables, "axioms": axioms}


class Writer:
    """Random trees over the given variables and axioms. A scope maps parameters to types."""

    def __init__(self, random, names=tuple(SIGNATURES)):
        self.random, self.names, self._fresh = random, names, count()

    def ref(self, values, scope, depth, stored=False):
        names = [n for n in self.names if SIGNATURES[n][1] in values]
        name = self.random.choice([n for n in names if n in VARIABLES or not stored])
        return ref(name, *[self.term(type_, scope, depth - 1) for type_ in SIGNATURES[name][0]])

    def term(self, type_, scope, depth):
        if type_ == "room" and depth > 0 and self.random.random() < 0.3:
            return self.ref(["room"], scope, depth)
        params = [p for p, t in scope.items() if t == type_ or (t, type_) == ("box", "thing")]
        return self.random.choice(params * 6 + MEMBERS[type_])

    def quantify(self, op, scope, body):
        types = sorted({type_ for name in self.names for type_ in SIGNATURES[name][0]})
        name, type_ = f"$q{next(self._fresh)}", self.random.choice(types)
        return op, name, type_, body(scope | {name: type_})

    def number(self, scope, depth):
        op = self.random.choice(["n", "ref", "ref", *_ARITHMETIC, "abs", "count"])
        if op == "ref" or (depth <= 0 and self.random.random() < 0.4):
            return self.ref(["number"], scope, depth + 1)
        if op == "n" or depth <= 0:
            return self.random.randint(-1, 3)
        if op == "count":
            return self.quantify(op, scope, lambda inner: self.condition(inner, depth - 1))
        return op, *[self.number(scope, depth - 1) for _ in range(1 if op == "abs" else 2)]

    def condition(self, scope, depth):
        choose = self.random.choice
        leaves = ["ref", "ref", "ref", "negative", "negative", "is", "is", "compare", "unknown"]
        op = choose(leaves + ["not", "and", "or", "if", "forall", "exists"] * 2 * (depth > 0))
        if op in ("ref", "negative"):
            atom = self.ref(["boolean"], scope, depth + 1)
            return atom if op == "ref" else ("not", atom)
        if op == "unknown":
            return op, self.ref(["boolean", "room", "number"], scope, depth + 1)
        if op == "is":
            left = choose([self.ref(["room"], scope, depth), self.term("room", scope, depth)])
            return choose(["is", "is", "is-not"]), left, self.term("room", scope, depth)
        if op == "compare":
            sign = choose(["=", "!=", "<", "<=", ">", ">="])
            return sign, self.number(scope, depth), self.number(scope, depth - 1)
        if op in ("forall", "exists"):
            return self.quantify(op, scope, lambda inner: self.condition(inner, depth - 1))
        return op, *[self.condition(scope, depth - 1) for _ in range(1 if op == "not" else 2)]

    def effect(self, scope, depth, values=("boolean", "room", "number")):
        choose = self.random.choice
        op = choose(["set"] * 7 + ["unknown"] + ["forall", "if", "if"] * (depth > 0))
        if op == "forall":
            return self.quantify(op, scope, lambda inner: self.effect(inner, depth - 1, values))
        if op == "if":
            return op, self.condition(scope, depth - 1), self.effect(scope, depth - 1, values)
        target = self.ref(values, scope, depth + 1, stored=True)
        value = VARIABLES[target[1]][1]
        if op == "unknown":
            return op, target
        if value == "boolean":
            return choose([target, ("clear", target)])
        if value == "room":
            return "set", target, "=", self.term("room", scope, depth), 0
        amount = choose([0, self.number(scope, 1), self.number(scope, 1)])
        return "set", target, choose(["=", "+=", "-="]), amount, choose([0, 0, 1])


def random_value(random, fact, doubt=0.15):
    type_ = VARIABLES[fact[0]][1]
    if random.random() < doubt * (2 if fact[0] == SENSED else 1):
        return None
    if type_ == "number":
        low = float(random.randint(0, 3))
        return low, low + (random.random() < doubt)
    return random.choice([True, False] if type_ == "boolean" else MEMBERS[type_])


def random_world(random, doubt=0.15):
    facts = [
        (name, *args)
        for name, (types, _) in VARIABLES.items()
        for args in product(*[MEMBERS[type_] for type_ in types])
    ]
    return {fact: random_value(random, fact, doubt) for fact in facts}


def bindings(scope):
    rows = product(*[MEMBERS[type_] for type_ in scope.values()])
    return [dict(zip(scope, row, strict=True)) for row in rows]


def _not(truth):
    return None if truth is None else not truth


def _any(truths):
    truths = list(truths)
    return True if True in truths else None if None in truths else False


def _all(truths):
    return _not(_any(map(_not, truths)))


def _compare(op, a, b):
    if op in (">", ">=", "!="):
        return _not(_compare({">": "<=", ">=": "<", "!=": "="}[op], a, b))
    if op == "=":
        return _all([_compare("<=", a, b), _compare("<=", b, a)])
    test = operator.lt if op == "<" else operator.le
    truths = {test(x, y) for x in a for y in b}
    return truths.pop() if len(truths) == 1 else None


def _calculate(op, a, b):
    if a is None or b is None or (op == "/" and b[0] <= 0 <= b[1]):
        return None
    corners = [_ARITHMETIC[op](x, y) for x in a for y in b]
    return min(corners), max(corners)


def evaluate(tree, world, binding, proving=()):
    if isinstance(tree, str):
        return binding.get(tree, tree)
    if isinstance(tree, int):
        return float(tree), float(tree)
    op, *args = tree
    if op in ("forall", "exists", "count"):
        name, type_, body = args
        truths = [evaluate(body, world, binding | {name: m}, proving) for m in MEMBERS[type_]]
        if op == "count":
            return float(truths.count(True)), float(len(truths) - truths.count(False))
        return _all(truths) if op == "forall" else _any(truths)
    if op == "ref":
        fact = (args[0], *[evaluate(arg, world, binding) for arg in args[1:]])
        if None in fact or fact[0] in VARIABLES:
            return world.get(fact)
        # In a least fixed point, nothing is proved from itself.
        if fact in proving:
            return False
        params, _, body = AXIOMS[fact[0]]
        return evaluate(body, world, dict(zip(params, fact[1:], strict=True)), (*proving, fact))
    values = [evaluate(arg, world, binding, proving) for arg in args]
    a, b = values[0], values[-1]
    if op in ("and", "or", "if"):
        return _all(values) if op == "and" else _any([_not(a) if op == "if" else a, b])
    if op == "unknown":
        return a is None
    if a is None or b is None:
        return None
    if op == "not":
        return not a
    if op in _SIGNS:
        return (a == b) == (op == "is")
    if op == "abs":
        return 0.0 if a[0] <= 0 <= a[1] else min(map(abs, a)), max(map(abs, a))
    return _calculate(op, a, b) if op in _ARITHMETIC else _compare(op, a, b)


def holds(trees, world, binding):
    return all(evaluate(tree, world, binding) is True for tree in trees)


def _firing(effect, world, binding, surely=True):
    if effect[0] == "forall":
        for member in MEMBERS[effect[2]]:
            yield from _firing(effect[3], world, binding | {effect[1]: member}, surely)
    elif effect[0] != "if":
        yield effect, binding, surely
    elif (truth := evaluate(effect[1], world, binding)) is not False:
        yield from _firing(effect[2], world, binding, surely and truth is True)


def _either(a, b):
    if isinstance(a, tuple) and isinstance(b, tuple):
        return min(a[0], b[0]), max(a[1], b[1])
    return a if a == b else None


def changes(effects, world, binding):
    """Effects read the world before. They apply in order, except that `not` comes first.

    Those that only may happen come last, and leave the fact with either value.
    """
    fired = [entry for effect in effects for entry in _firing(effect, world, binding)]
    out = {}
    for effect, inner, surely in sorted(fired, key=lambda e: (not e[2], e[0][0] != "clear")):
        target = effect if effect[0] == "ref" else effect[1]
        fact = (target[1], *[evaluate(arg, world, inner) for arg in target[2:]])
        if None in fact:
            continue
        if effect[0] != "set":
            value = {"ref": True, "clear": False, "unknown": None}[effect[0]]
            out[fact] = value if surely else _either(out.get(fact, world[fact]), value)
            continue
        sign, amount, margin = effect[2:]
        value = evaluate(amount, world, inner)
        if VARIABLES[fact[0]][1] == "number":
            value = _calculate("+", value, (-margin, margin))
            if sign != "=":
                value = _calculate(sign[0], out.get(fact, world[fact]), value)
            value = value and (round(value[0], 9), round(value[1], 9))
        out[fact] = value if surely else _either(out.get(fact, world[fact]), value)
    return out


def initial(world):
    """The world as the lines of a file's `initial` section."""
    lines = []
    for fact, value in world.items():
        name = " ".join(fact)
        if value is None or isinstance(value, bool):
            lines.append({None: "unknown ", False: "not ", True: ""}[value] + name)
        else:
            lines.append(f"{name} = {value if isinstance(value, str) else value[0]}")
    return lines
