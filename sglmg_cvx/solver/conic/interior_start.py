"""Clarabel on a `ConeProgram`, and units in which to give it a badly scaled one."""

from __future__ import annotations

from dataclasses import dataclass

import clarabel
import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.sparse.linalg import lsqr

from sglmg_cvx.proof.cones import BASE, EXPONENTIAL, NONNEGATIVE, ZERO, ConeProgram
from sglmg_cvx.solver.conic.clarabel import Outcome, call_clarabel


def clarabel_on(program: ConeProgram, tol: float) -> Outcome:
    cones, count = program.cones, len(program.b)
    order = np.argsort(np.minimum(cones.kind, BASE), kind="stable")
    kind, owner, power = cones.kind[order], cones.owner[order], cones.power[order]
    zero, linear = int(np.sum(kind == ZERO)), int(np.sum(kind == NONNEGATIVE))
    listed = [clarabel.ZeroConeT(zero)] * (zero > 0) + [clarabel.NonnegativeConeT(linear)] * (linear > 0)
    _, starts, sizes = np.unique(owner[zero + linear :], return_index=True, return_counts=True)
    rotated = []
    for start, size in zip((starts + zero + linear).tolist(), sizes.tolist(), strict=True):
        if kind[start] == EXPONENTIAL:
            listed.append(clarabel.ExponentialConeT())
        elif power[start] == 1 or power[start] == power[start + 1] == 0.5:
            listed.append(clarabel.SecondOrderConeT(size))
            rotated += [start] * bool(power[start] == 0.5)
        elif size == 3:
            listed.append(clarabel.PowerConeT(power[start]))
        else:
            powers = power[start : start + size - 1]
            listed.append(clarabel.GenPowerConeT((powers / powers.sum()).tolist(), 1))
    # Clarabel's rows are ours in its order, with a rotated cone's bases (p, q) as (p + q, p - q) / 2.
    first, each = np.array(rotated, dtype=int), np.arange(count)
    diagonal, weights = np.ones(count), np.ones(count)
    diagonal[first], diagonal[first + 1], weights[first], weights[first + 1] = 0.5, -0.5, 2, 2
    places = (np.concatenate([each, first, first + 1]), order[np.concatenate([each, first + 1, first])])
    rows = sparse.csr_array((np.append(diagonal, np.full(2 * len(first), 0.5)), places), (count, count))
    found = call_clarabel(
        None, program.c, rows @ program.A, rows @ program.b, listed, tol, max_step_fraction=0.9
    )
    return found._replace(s=rows.T @ (weights * found.s), z=rows.T @ found.z)


@dataclass(frozen=True, eq=False)
class Units:
    """Exponents of 2 that rescale a program and map each cone onto itself."""

    rows: Array
    columns: Array
    cost: int

    @classmethod
    def as_given(cls, program: ConeProgram) -> Units:
        return cls(np.zeros(len(program.b), dtype=int), np.zeros(len(program.c), dtype=int), 0)

    @classmethod
    def balancing(cls, program: ConeProgram) -> Units:
        """Those that bring the logarithms of all the numbers nearest to 0 (Curtis and Reid's scaling)."""
        A, cones, n = program.A.tocoo(), program.cones, len(program.c)
        b, c = np.flatnonzero(program.b), np.flatnonzero(program.c)
        # The unknowns: an exponent for each column, for each cone, and for the cost; and for each cone with
        # two bases, a tilt that raises one base and lowers the other.
        count, each = cones.members.shape[0], np.arange(len(cones.kind))
        halves = (cones.power == 0.5) & ((cones.members @ (cones.kind == BASE))[cones.owner] == 2)
        tilt = halves * np.where(np.roll(cones.kind, -1) == BASE, 1.0, -1.0)
        shape = (len(each), n + 2 * count + 1)
        of_row = sparse.csr_array((np.ones(len(each)), (each, n + cones.owner)), shape)
        of_row += sparse.csr_array((tilt, (each, n + count + cones.owner)), shape)
        unknowns = sparse.eye_array(shape[1], format="csr")
        of_cost = unknowns[np.full(len(c), shape[1] - 1)]
        system = sparse.vstack(
            [of_row[A.row] + unknowns[A.col], of_row[b], of_cost + unknowns[c]], format="csr"
        )
        logs = np.log2(np.abs(np.concatenate([A.data, program.b[b], program.c[c]])))
        lengths = np.sqrt(np.maximum(abs(system).sum(axis=0), 1))
        found = lsqr(system @ sparse.diags_array(1 / lengths), -logs, atol=1e-7, btol=1e-7, iter_lim=500)[0]
        found = np.rint(found / lengths)
        return cls((of_row @ found).astype(int), found[:n].astype(int), int(found[-1]))

    def applied(self, program: ConeProgram) -> ConeProgram:
        rows, columns = np.ldexp(1.0, self.rows), np.ldexp(1.0, self.columns)
        A = sparse.diags_array(rows) @ program.A @ sparse.diags_array(columns)
        return ConeProgram(
            A.tocsr(), rows * program.b, np.ldexp(columns * program.c, self.cost), program.cones
        )
