"""Equivalent CVXPY problems, for where the rounding in CVXPY's compilation would do harm.

An objective can be flat along a direction, as when columns of X are dependent. Compiling rounds its
coefficients, which tilts it along that direction, and the compiled program then has no lower bound.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import cvxpy as cp
from scipy import sparse

# Atoms that their arguments and their shape describe in full, so that equal ones can be recognised.
_PLAIN = ("MulExpression", "multiply", "AddExpression", "NegExpression", "Promote")


def nodes(problem: cp.Problem) -> Iterator[Any]:
    """Every constraint and subexpression, once."""
    seen, waiting = set(), [problem.objective, *problem.constraints]
    while waiting:
        node = waiting.pop()
        if id(node) not in seen:
            seen.add(id(node))
            waiting.extend(node.args)
            yield node


def without_sums_of_all_the_largest(problem: cp.Problem) -> cp.Problem:
    """The last term of SLOPE is a plain sum, but CVXPY would give it a threshold that can fall for ever."""

    def is_whole(node: Any) -> bool:
        return isinstance(node, cp.sum_largest) and node.shape == () and node.k == node.args[0].size

    if not any(map(is_whole, nodes(problem))):
        return problem
    return _rewritten(problem, lambda node, copy: cp.sum(copy.args[0]) if is_whole(node) else copy, id)


def with_shared_expressions_named(problem: cp.Problem) -> cp.Problem:
    """Each affine expression that is used twice becomes a variable.

    `exp(eta) - y * eta` compiles to X in one place and a rounded X'y in another, unless eta is a variable.
    """
    numbers: dict[Hashable, int] = {}
    number_of: dict[int, int] = {}
    uses: Counter[int] = Counter()

    def numbered(node: Any) -> int:
        """Equal expressions get one number, and each distinct expression is one use of its arguments."""
        if id(node) not in number_of:
            arguments = tuple(numbered(argument) for argument in node.args)
            key: Any = id(node)
            if isinstance(node, cp.Constant) and not sparse.issparse(node.value):
                key = (node.shape, node.value.dtype, node.value.tobytes())
            elif type(node).__name__ in _PLAIN:
                key = (type(node), node.shape, arguments)
            if key not in numbers:
                uses.update(arguments)
            number_of[id(node)] = numbers.setdefault(key, len(numbers))
        return number_of[id(node)]

    definitions = []

    def named(node: Any, copy: Any) -> Any:
        if uses[number_of[id(node)]] > 1 and _is_plainly_affine(node):
            name = cp.Variable(node.shape)
            definitions.append(name == copy)
        elif isinstance(node, cp.dotsort) and not (node.is_constant() or node.is_nonpos()):
            name = cp.Variable(nonneg=node.is_nonneg())  # so that lam is not multiplied by the counts of ties
            definitions.append(name >= copy)
        else:
            return copy
        return name

    for part in (problem.objective, *problem.constraints):
        numbered(part)
    restated = _rewritten(problem, named, lambda node: number_of[id(node)])
    return cp.Problem(restated.objective, restated.constraints + definitions)


def _rewritten(problem: cp.Problem, rule: Callable[[Any, Any], Any], key: Callable[[Any], int]) -> cp.Problem:
    """`rule` gets each atom and its copy on rewritten arguments. Nodes with one key are rewritten once."""
    done: dict[int, Any] = {}

    def rewrite(node: Any) -> Any:
        if node.args and key(node) not in done:
            done[key(node)] = rule(node, node.copy([rewrite(argument) for argument in node.args]))
        return done.get(key(node), node)

    return cp.Problem(rewrite(problem.objective), [rewrite(constraint) for constraint in problem.constraints])


def _is_plainly_affine(node: Any) -> bool:
    """A variable would lose a known sign, on which the problem's convexity may rest."""
    return (
        isinstance(node, cp.Expression)
        and node.is_affine()
        and node.is_real()
        and not (node.is_constant() or node.is_nonneg() or node.is_nonpos())
    )
