"""A CVXPY problem as a `ConeProgram`, or the reason why it cannot be proved.

The bounds are about this program, so this file is trusted. It moves and doubles numbers, and rounds none.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.quad_form import QuadForm, decomp_quad
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.errors import InputError
from sglmg_cvx.proof.cones import BASE, EXPONENTIAL, NONNEGATIVE, TAIL, ZERO, ConeProgram, Cones
from sglmg_cvx.solver.conic.clarabel import set_values
from sglmg_cvx.solver.conic.restated import nodes, without_sums_of_all_the_largest

MOST_NONZEROS, MOST_VARIABLES, LARGEST_NUMBER = 1_000_000, 50_000, 1e100
_APPROXIMATE_CONES = ("RelEntrConeQuad", "OpRelEntrConeQuad", "PowCone3DApprox")
# These two functions leave no atom of their own, only a formula. Each is known by one of its constants.
_FITTED_CONSTANTS = {"loggamma": 3.62887, "log_normcdf": np.sqrt(0.02301291)}


@dataclass(frozen=True, eq=False)
class Compiled:
    """The problem's objective is `sign * (c'x + constant)`."""

    program: ConeProgram
    sign: int
    constant: float
    rows: sparse.csr_array  # the program's rows as combinations of CVXPY's
    pairs: (
        Array  # CVXPY's rows of equal bounds: those that became equalities, and their dropped mirror images
    )
    shown: Array  # a mask of the columns that may stand for the problem's own variables
    chain: Any
    inverse: Any

    def set_values(self, problem: cp.Problem, x: Array, z: Array) -> None:
        duals = self.rows.T @ z
        duals[self.pairs] = np.maximum(duals[self.pairs[0]] * [[1], [-1]], 0)
        set_values(problem, self.chain, self.inverse, x, duals)


def compile_problem(problem: cp.Problem) -> Compiled:
    _check_model(problem)
    # A copy, so that the user's problem keeps its cached compilation.
    fresh = without_sums_of_all_the_largest(cp.Problem(problem.objective, problem.constraints))
    try:
        with np.errstate(all="ignore"):
            data, chain, inverse = fresh.get_problem_data(
                cp.CLARABEL, ignore_dpp=True, solver_opts={"use_quad_obj": False}
            )
    except (cp.SolverError, cp.DCPError, ValueError) as error:
        raise InputError(f"problem must compile to a cone program; CVXPY says: {error}") from error
    if data["dims"].psd:
        raise InputError(
            "problem must not need a semidefinite cone, which certify has no check for; it has "
            f"{len(data['dims'].psd)}. Matrix inequalities, eigenvalues, log_det and matrix norms need one."
        )
    A, b, c, constant = sparse.csr_array(data["A"]), data["b"], data["c"], float(inverse[-1]["offset"])
    cones = _cones(data["dims"])
    kept = ~((cones.kind == NONNEGATIVE) & (b == np.inf))  # x <= inf says nothing
    b = np.where(kept, b, 0.0)
    _check_size(A, np.concatenate([A.data, b, c, [constant]]))
    rotation, cones = _rotated(sparse.hstack([A, b[:, None]], format="csr"), cones)
    pairs = _equal_bounds(A, b, (cones.kind == NONNEGATIVE) & kept)
    cones.kind[pairs[0]], kept[pairs[1]] = ZERO, False
    rows = rotation[kept]
    program = ConeProgram((rows @ A).sorted_indices(), rows @ b, c, on_rows(cones, kept))
    sign = -1 if isinstance(problem.objective, cp.Maximize) else 1
    return Compiled(program, sign, constant, rows, pairs, _own_columns(problem, data), chain, inverse)


def _own_columns(problem: cp.Problem, data: Any) -> Array:
    first, own = data["param_prob"].var_id_to_col, np.zeros(len(data["c"]), dtype=bool)
    for variable in problem.variables():
        if variable.id not in first:  # CVXPY has replaced it by others
            return np.ones_like(own)
        own[first[variable.id] : first[variable.id] + variable.size] = True
    return own


def on_rows(cones: Cones, rows: Array) -> Cones:
    """The cones of a mask that takes each cone whole or not at all."""
    return Cones(cones.kind[rows], np.unique(cones.owner[rows], return_inverse=True)[1], cones.power[rows])


def _cones(dims: Any) -> Cones:
    """In the order of Clarabel's rows. Each entry is a cone's kinds of row, and the powers of its bases."""
    cones: list[tuple[list[int], list[float]]] = [([ZERO], [0.0])] * dims.zero + [
        ([NONNEGATIVE], [0.0])
    ] * dims.nonneg
    cones += [([BASE] + [TAIL] * (size - 1), [1.0] + [0.0] * (size - 1)) for size in dims.soc]
    cones += [([EXPONENTIAL] * 3, [0.0] * 3)] * dims.exp
    for powers in [[a, 1 - a] for a in dims.p3d] + list(dims.pnd):
        cones.append(([BASE] * len(powers) + [TAIL], [*powers, 0.0]))
    return Cones(
        np.array([kind for kinds, _ in cones for kind in kinds], dtype=int),
        np.array([k for k, (kinds, _) in enumerate(cones) for _ in kinds], dtype=int),
        np.array([power for _, powers in cones for power in powers], dtype=float),
    )


def _rotated(table: sparse.csr_array, cones: Cones) -> tuple[sparse.csr_array, Cones]:
    """CVXPY writes `||w||^2 <= 4 p q` as `||(p - q, w)|| <= p + q`, where a large p swamps q. Undo that.

    Where a cone's first two rows differ only in signs, their sum and their difference are exact.
    """
    first = np.flatnonzero((cones.power == 1) & (np.diff(cones.owner, prepend=-1) > 0))
    first = first[np.bincount(cones.owner)[cones.owner[first]] >= 3]
    first = first[cones.kind[first + 1] == TAIL]
    first = first[(abs(table[first]) != abs(table[first + 1])).sum(axis=1) == 0]
    second, each = first + 1, np.arange(table.shape[0])
    kind, power, diagonal = cones.kind.copy(), cones.power.copy(), np.ones(len(each))
    kind[second], power[first], power[second], diagonal[second] = BASE, 0.5, 0.5, -1.0
    places = (np.concatenate([each, first, second]), np.concatenate([each, second, first]))
    rotation = sparse.csr_array(
        (np.append(diagonal, np.ones(2 * len(first))), places), (len(each), len(each))
    )
    return rotation, Cones(kind, cones.owner, power)


def _equal_bounds(A: sparse.csr_array, b: Array, inequalities: Array) -> Array:
    """Pairs of rows `a x_k <= b` and `-a x_k <= -b`, which leave no interior, as two rows of positions."""
    unmatched: dict[tuple[int, float, float], int] = {}
    pairs = []
    for row in np.flatnonzero(inequalities & (np.diff(A.indptr) == 1)).tolist():
        k, a = A.indices[A.indptr[row]], A.data[A.indptr[row]]
        if (k, -a, -b[row]) in unmatched:
            pairs.append((unmatched.pop((k, -a, -b[row])), row))
        else:
            unmatched[k, a, b[row]] = row
    return np.array(pairs, dtype=int).reshape(-1, 2).T


def _check_size(A: sparse.csr_array, numbers: Array) -> None:
    if A.nnz > MOST_NONZEROS or A.shape[1] > MOST_VARIABLES:
        raise InputError(
            f"problem must compile to at most {MOST_VARIABLES:,} variables and {MOST_NONZEROS:,} nonzero "
            f"coefficients; it has {A.shape[1]:,} and {A.nnz:,}. Use fewer rows or columns."
        )
    if not (np.abs(numbers) <= LARGEST_NUMBER).all():
        raise InputError(
            f"problem's numbers must be finite and at most {LARGEST_NUMBER:g} in size; it compiles to one of "
            f"{np.abs(numbers).max():g}. Remove missing values, or change the units."
        )


def _check_model(problem: cp.Problem) -> None:
    if not isinstance(problem, cp.Problem):
        raise InputError(
            f"problem must be a cvxpy.Problem; got {type(problem).__module__}.{type(problem).__name__}. "
            "For problem (6), pass latent_model(problem, lam).problem, or call solve."
        )
    if not any(variable.size for variable in problem.variables()):
        raise InputError("problem must have a variable; it has none, so its objective is a constant.")
    for parameter in problem.parameters():
        if parameter.value is None:
            raise InputError(
                f"problem's parameters must have values; {parameter.name()} has none. Set its .value."
            )
    if problem.is_mixed_integer() or any(isinstance(x, cp.FiniteSet) for x in problem.constraints):
        raise InputError(
            "problem must not have integer or boolean variables, for which duality gives no tight bound. "
            "Fix them, or relax them to an interval."
        )
    if not problem.is_dcp():
        raise InputError(
            "problem must be convex by CVXPY's rules, but problem.is_dcp() is False. Rewrite it."
        )
    for node in nodes(problem):
        if reason := _approximation(node):
            raise InputError(f"problem must not use what CVXPY only approximates; it has {reason}.")


def _approximation(node: Any) -> str | None:
    name = type(node).__name__
    if name in _APPROXIMATE_CONES:
        return f"a {name} constraint. State the exact cone"
    if getattr(node, "approx_error", 0) > 1e-15:  # more than the rounding of an exponent such as 1/3
        return f"a {name.removesuffix('Approx')} whose exponent is replaced by a fraction. Pass approx=False"
    if isinstance(node, cp.Constant) and node.size <= 49:
        value = node.value.data if sparse.issparse(node.value) else node.value
        for function, constant in _FITTED_CONSTANTS.items():
            if np.any(value == constant):
                return f"{function}, which is a fitted formula. It has no exact conic form"
    if isinstance(node, QuadForm):
        P = node.args[1].value
        scale, plus, minus = decomp_quad(P)
        P, plus, minus = (M.toarray() if sparse.issparse(M) else M for M in (P, plus, minus))
        rebuilt = scale * (
            plus @ plus.conj().T if plus.size else -minus @ minus.conj().T if minus.size else 0
        )
        sizes = np.sqrt(np.abs(np.diag(P)))
        if (np.abs(rebuilt - P) > 1e-13 * len(P) * np.outer(sizes, sizes)).any():
            return "a quad_form whose small eigenvalues are dropped. Write it as sum_squares(R @ x)"
    return None
