"""Proved bounds on a cone program: minimise c'x subject to s = b - Ax in K.

Any feasible x bounds the optimum from above by c'x. Any z in the dual cone with A'z + c = 0 bounds it from
below by -b'z. A guess meets its equations only to rounding, so each bound takes three steps: enclose an
exact solution of the equations, check the whole enclosure inside the cone, and evaluate.
docs/cone-proof.md has the argument.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import arb
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import precision
from sglmg_cvx.proof.sparse_equations import RowBasis, residual, step_to_solution

ZERO, NONNEGATIVE, BASE, TAIL, EXPONENTIAL = range(5)


@dataclass(frozen=True, eq=False)
class Cones:
    """K, row by row. The rows of one cone are consecutive and share a number in `owner`.

    - ZERO: s = 0.
    - NONNEGATIVE: s >= 0.
    - BASE rows u >= 0, then TAIL rows w: `prod u^power >= ||w||`, where the powers add up to 1. This is a
      second-order cone with one base row, and a rotated one or a power cone with more.
    - EXPONENTIAL, three rows (x, y, z): the closure of `y e^(x/y) <= z, y > 0`.
    """

    kind: Array
    owner: Array
    power: Array

    @cached_property
    def members(self) -> sparse.csr_array:
        """A 0/1 matrix with a row for each cone."""
        rows = np.arange(len(self.owner))
        shape = (self.owner.max(initial=-1) + 1, len(rows))
        return sparse.csr_array((np.ones(len(rows)), (self.owner, rows)), shape=shape)


@dataclass(frozen=True, eq=False)
class ConeProgram:
    A: sparse.csr_array
    b: Array
    c: Array
    cones: Cones


@dataclass(frozen=True, eq=False)
class Guess:
    """`value + correction` is about x, or about z. Nothing in it is trusted."""

    value: Array
    correction: Array
    zeros: Array  # a mask of the rows where s, or z, is to be exactly 0
    basis: RowBasis  # of the equations that this leaves


@precision(64)
@np.errstate(all="ignore")
def upper_bound(program: ConeProgram, x: Guess) -> tuple[arb, Array] | None:
    """For some feasible x*, a ball that holds c'x*, and bounds on |x* - x.value|. None if undecided."""
    A, b, zeros = program.A, program.b, x.zeros | (program.cones.kind == ZERO)
    # 1. Some x* = value + step has s = 0 on those rows, exactly.
    step = step_to_solution(A[zeros], b[zeros], x.value, x.correction, x.basis)
    # 2. Its other rows are in their cones.
    if step is None or not _inside(program.cones, -residual(A, b, x.value, step), zeros, dual=False):
        return None
    # 3. Its objective.
    return _dot(program.c, x.value, step), step.magnitude().mid


@precision(64)
@np.errstate(all="ignore")
def lower_bound(program: ConeProgram, z: Guess) -> arb | None:
    """For some dual feasible z*, a ball that holds -b'z*. None if undecided."""
    # 1. Some z* = value + step has A'z* + c = 0 exactly, if it is taken to be 0 on the rows of `zeros`.
    step = step_to_solution(dual_equations(program, z.zeros), -program.c, z.value, z.correction, z.basis)
    # 2. It is in the dual cone.
    if step is None or not _inside(program.cones, step + z.value, z.zeros, dual=True):
        return None
    # 3. Its objective.
    return _dot(np.where(z.zeros, 0.0, -program.b), z.value, step)


def dual_equations(program: ConeProgram, zeros: Array) -> sparse.csr_array:
    """A', with nothing in the columns where z is 0."""
    return (sparse.diags_array(1.0 * ~zeros) @ program.A).T.tocsr()


def _dot(weights: Array, value: Array, step: FloatBalls) -> arb:
    return residual(sparse.csr_array(weights[None]), np.zeros(1), value, step).to_arb()[0]


def _inside(cones: Cones, v: FloatBalls, zeros: Array, dual: bool) -> bool:
    """Whether all of v, with 0 on the rows of `zeros`, is in K or in its dual, ZERO rows aside."""
    v, kind = v.where(~zeros, 0.0), cones.kind
    has_tail = (cones.members @ ((kind == TAIL) & ~zeros) > 0)[cones.owner]
    signed = (kind == NONNEGATIVE) | (kind == BASE)  # where w = 0, that is all that a norm cone asks
    return bool(
        v[signed].is_nonnegative().all()
        and _inside_norm_cones(cones, v, (kind == BASE) & has_tail, kind == TAIL, dual)
        and _inside_exponential_cones(v[kind == EXPONENTIAL], zeros[kind == EXPONENTIAL], dual)
    )


def _inside_norm_cones(cones: Cones, v: FloatBalls, base: Array, tail: Array, dual: bool) -> bool:
    """Compare the logarithms of the two sides. The dual cone has u / power in place of u."""
    owners, position = np.unique(cones.owner[base], return_inverse=True)
    bases, tails = cones.members[owners][:, base], cones.members[owners][:, tail]
    # Powers such as 0.1 and 0.9 add up to 1 only to rounding. Each ball holds the power that makes up for it.
    power = FloatBalls(cones.power[base])
    power = power.widened((power.sums(bases) - 1.0)[position])
    u = v[base] / power if dual else v[base]
    squared_length = (v[tail] * v[tail]).sums(tails).magnitude()
    return bool(((power * u.log()).sums(bases) * 2.0 - squared_length.log()).is_nonnegative().all())


def _inside_exponential_cones(v: FloatBalls, zeros: Array, dual: bool) -> bool:
    """(x, y, z) is in the dual cone exactly when (x - y, -x, z) is in the cone."""
    x, y, z = v[0::3], v[1::3], v[2::3]
    y_is_zero = zeros[0::3] if dual else zeros[1::3]
    if dual:
        x, y = (-y).where(y_is_zero, x - y), -x
    in_interior = y.is_positive() & (y * (z / y).log() - x).is_nonnegative()
    on_face = y_is_zero & (-x).is_nonnegative() & z.is_nonnegative()
    return bool((in_interior | on_face).all())
