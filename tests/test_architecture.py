import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "gda"
ROOMS = [
    "cli",
    "engines",
    "experiments",
    "inspector",
    "domains",
    "assembly",
    "runtime",
    "learning",
    "cycle",
    "expectations",
    "planners",
    "verification",
    "simulation",
    "inference",
    "knowledge",
    "errors",
]


def imports(room):
    for path in (PACKAGE / room).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield node.module
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


def test_imports_point_down_only():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(ROOMS[:-1])
    for level, room in enumerate(ROOMS[1:], 1):
        used = {f"{name}.".split(".")[1] for name in imports(room) if name.split(".")[0] == "gda"}
        assert used <= set(ROOMS[level:]), room


def test_the_verifier_shares_only_the_model_with_the_planners():
    used = {name.split(".")[1] for name in imports("verification") if name.startswith("gda.")}
    assert used == {"verification", "knowledge", "errors"}


def test_the_cycle_and_what_it_calls_have_no_clock_no_dice_and_no_io():
    forbidden = {"asyncio", "os", "pathlib", "random", "secrets", "socket", "time"}
    for room in "cycle", "expectations", "planners":
        assert not forbidden & set(imports(room)), room
