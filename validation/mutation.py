"""python -m validation.mutation [FILE ...]: remove each check and each outward rounding of proof/ in turn.

Some test of tests/proof must then fail. A fault that none catches is printed, and the exit status is 1.
It needs `fork`, so that each fault is planted in a fresh import without loading the libraries again.
"""

from __future__ import annotations

import argparse
import ast
import os
import signal
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path

import pytest
from tqdm import tqdm

ROOT = Path(__file__).parent.parent
PROOF, TESTS = ROOT / "sglmg_cvx" / "proof", ROOT / "tests" / "proof"
LIBRARIES = ("cvxpy", "flint", "hypothesis", "mpmath", "networkx", "pandas", "scipy.optimize", "scipy.stats")
MOST_SECONDS = 300

# What a call turns into. {0} is the object of a method, or the first argument of a function.
METHODS = {
    "only_where": "{0}",
    "widened": "{0}",
    "is_nonnegative": "__import__('numpy').ones(({0}).shape, dtype=bool)",
    "is_positive": "__import__('numpy').ones(({0}).shape, dtype=bool)",
    "magnitude": "type({0})(abs(({0}).mid))",
}
FUNCTIONS = {
    "_outward": "{0}",
    "nextafter": "{0}",
    "float_above": "float(({0}).mid())",
    "float_below": "float(({0}).mid())",
    "require_ordered": "None",
    "_check_arithmetic": "None",
}


@dataclass(frozen=True)
class Fault:
    file: Path
    node: ast.expr | ast.stmt
    replacement: str

    def __str__(self) -> str:
        original = ast.unparse(self.node).splitlines()[0]
        return (
            f"{self.file.relative_to(PROOF)}:{self.node.lineno}: {original[:90]}  ->  {self.replacement[:60]}"
        )

    def source(self) -> bytes:
        node, lines = self.node, self.file.read_bytes().splitlines(keepends=True)
        before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
        after = lines[node.end_lineno - 1][node.end_col_offset :] + b"".join(lines[node.end_lineno :])
        text = f"({self.replacement})" if isinstance(node, ast.expr) else self.replacement
        return before + text.encode() + after


def _weakened(condition: ast.expr) -> Iterator[tuple[ast.expr, str]]:
    """The condition without one of its requirements."""
    if isinstance(condition, ast.BinOp) and isinstance(condition.op, ast.BitAnd):
        yield from ((condition, ast.unparse(side)) for side in (condition.left, condition.right))


def _changes(node: ast.AST) -> Iterator[tuple[ast.expr | ast.stmt, str]]:
    if isinstance(node, ast.Call):
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        arguments = [ast.unparse(argument) for argument in node.args]
        if name in METHODS and isinstance(node.func, ast.Attribute):
            yield node, METHODS[name].format(ast.unparse(node.func.value))
        elif name in FUNCTIONS:
            yield node, FUNCTIONS[name].format(*arguments)
        elif name == "_rounding":
            yield node, f"_rounding({', '.join([f'0 * {arguments[0]}', *arguments[1:]])})"
        elif name == "where" and len(arguments) == 3 and "nan" in arguments[2]:  # NaN unless a check holds
            yield node.args[0], f"({arguments[0]}) | True"
            yield from _weakened(node.args[0])
    elif isinstance(node, ast.AugAssign) and ast.unparse(node.target).startswith("rad"):
        yield node, "pass"
    elif isinstance(node, ast.If) and _refuses(node.body[-1]):
        yield node.test, "False"


def _refuses(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Raise) or ast.unparse(statement) in ("return None", "return False")


def faults_in(file: Path) -> list[Fault]:
    nodes = ast.walk(ast.parse(file.read_bytes()))
    found = [Fault(file, *change) for node in nodes for change in _changes(node)]
    return sorted(found, key=lambda fault: fault.node.lineno)


def _tests_for(file: Path) -> list[str]:
    """All of them; first those that are named for the file, and then those that import it."""
    module = ".".join(file.relative_to(ROOT).with_suffix("").parts)

    def rank(test: Path) -> tuple[bool, bool, str]:
        return test.stem[5:] not in module, module not in test.read_text(), test.name

    return [str(test) for test in sorted(TESTS.glob("test_*.py"), key=rank)]


def tests_pass(file: Path, source: bytes) -> bool:
    """Run the tests in a child process, where the file has this source."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    read_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> object:
        return compile(source, file, "exec") if Path(loader.path) == file else read_code(loader, name)

    SourceFileLoader.get_code = get_code
    signal.alarm(MOST_SECONDS)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    options = ["-x", "--tb=no", "-p", "no:cacheprovider", "--hypothesis-profile", "mutation"]
    tests = _tests_for(file)
    os._exit(any(pytest.main([*options, *chosen]) for chosen in (tests[:1], tests[1:])))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", help="in sglmg_cvx/proof, such as dual.py or dual.py:57; by default, all"
    )
    options = parser.parse_args()
    faults = []
    for name in options.files or sorted(str(file.relative_to(PROOF)) for file in PROOF.rglob("*.py")):
        file, _, line = name.partition(":")
        faults += [fault for fault in faults_in(PROOF / file) if line in ("", str(fault.node.lineno))]
    for library in LIBRARIES:
        import_module(library)
    if not tests_pass(faults[0].file, faults[0].file.read_bytes()):
        sys.exit("The tests fail before any fault is planted.")
    survivors = 0
    for fault in tqdm(faults, disable=None):
        if tests_pass(fault.file, fault.source()):
            survivors += 1
            tqdm.write(f"SURVIVED {fault}")
            sys.stdout.flush()
    print(f"{len(faults) - survivors} of {len(faults)} planted faults were caught.")
    return int(survivors > 0)


if __name__ == "__main__":
    sys.exit(main())
