"""The cones' logarithmic barrier F, in plain floats. Nothing here is trusted."""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.proof.cones import BASE, EXPONENTIAL, NONNEGATIVE, TAIL, ZERO, Cones


class Barrier:
    """F adds up one term for each cone:

    nonnegative    -log s
    norm           -log(prod u^(2 power) - ||w||^2) - sum (1 - power) log u
    exponential    -log(y log(z / y) - x) - log y - log z
    """

    def __init__(self, cones: Cones) -> None:
        kind, self.owner, self.count = cones.kind, cones.owner, cones.members.shape[0]
        self.linear, self.base, self.tail = (np.flatnonzero(kind == k) for k in (NONNEGATIVE, BASE, TAIL))
        self.exp = np.flatnonzero(kind == EXPONENTIAL).reshape(-1, 3).T
        self.proper = kind != ZERO
        self.norm_ids, self.of_base, bases = np.unique(
            self.owner[self.base], return_inverse=True, return_counts=True
        )
        self.of_tail = np.searchsorted(self.norm_ids, self.owner[self.tail])
        self.power = cones.power[self.base]
        rotated = (bases[self.of_base] == 2) & (self.power == 0.5)  # a second-order cone needs no logs of u
        self.log_weight = np.where(rotated, 0.0, 1 - self.power)
        self.ids = np.concatenate([self.owner[self.linear], self.norm_ids, self.owner[self.exp[0]]])
        self.degrees = np.ones(self.count)
        self.degrees[self.norm_ids] = 2 + self._per_norm_cone(self.of_base, self.log_weight)
        self.degrees[self.owner[self.exp[0]]] = 3
        self.degree = self.degrees[self.ids].sum()
        self.centre = np.where((kind == TAIL) | (kind == ZERO), 0.0, 1.0)  # inside K and inside its dual
        self.centre[self.exp] = np.array([[-1.05], [0.56], [1.26]])

    def _per_norm_cone(self, of_row: Array, values: Array) -> Array:
        return np.bincount(of_row, values, len(self.norm_ids))

    def _sides(self, u: Array, w: Array) -> tuple[Array, Array]:
        product = np.multiply.reduceat(u**self.power, np.flatnonzero(np.diff(self.of_base, prepend=-1)))
        return product, np.sqrt(self._per_norm_cone(self.of_tail, w * w))

    def margins(self, v: Array, dual: bool) -> Array:
        """How far v is inside each cone of `ids`: negative or NaN where it is outside."""
        product, length = self._sides(v[self.base] / self.power if dual else v[self.base], v[self.tail])
        x, y, z = v[self.exp]
        if dual:
            x, y = x - y, -x
        exponential = np.where(y > 0, y * np.log(z / y) - x, np.nan)
        return np.concatenate([v[self.linear], product - length, exponential])

    def against_curvature(self, v: Array, step: Array, dual: bool) -> Array:
        """A move that gives each cone back the margin that this step loses to the boundary's curvature."""
        here, ahead, behind = (self.margins(v + share * step, dual) for share in (0.0, 0.25, -0.25))
        lost, move = np.zeros(self.count), np.zeros(len(v))
        lost[self.ids] = np.nan_to_num(np.maximum(8 * (2 * here - ahead - behind), 0), posinf=0)
        u = v[self.base]
        product = self._sides(u / self.power if dual else u, v[self.tail])[0]
        move[self.base] = u * (lost[self.norm_ids] / product)[self.of_base]
        move[self.exp[1 if dual else 0]] = lost[self.owner[self.exp[0]]] * (1 if dual else -1)
        return move

    def derivatives(self, s: Array, z: Array) -> tuple[Array, sparse.csr_array, Array]:
        """-grad F(s), G and signs. `G' diag(signs) G` is each cone's Hessian times its s'z / degree."""
        base, tail, of_base, of_tail = self.base, self.tail, self.of_base, self.of_tail
        descent, diagonal = np.zeros(len(s)), np.zeros(len(s))
        descent[self.linear] = 1 / s[self.linear]
        diagonal[self.linear] = descent[self.linear] ** 2

        u, w = s[base], s[tail]
        product, length = self._sides(u, w)
        room = (product - length) * (product + length)
        ratio = (product**2 / room)[of_base]
        normal_u, normal_w = 2 * ratio * self.power / u, -2 * w / room[of_tail]
        descent[base], descent[tail] = normal_u + self.log_weight / u, normal_w
        diagonal[base], diagonal[tail] = descent[base] / u, 2 / room[of_tail]

        x, y, height = s[self.exp]
        log_ratio = np.log(height / y)
        slack = y * log_ratio - x
        normal = np.array([-np.ones(len(y)), log_ratio - 1, y / height]) / slack
        logs = np.array([0 * y, 1 / y, 1 / height])
        descent[self.exp], diagonal[self.exp] = normal + logs, logs**2
        bend = logs[1:] * np.array([[1], [-1]]) * np.sqrt(y / slack)

        # The Hessian is a diagonal plus outer products. Each block: its rows, columns, entries and sign.
        used = np.flatnonzero(diagonal)
        each_exp = np.arange(len(y))
        blocks = [
            (np.arange(len(used)), used, np.sqrt(diagonal[used]), 1.0),
            (np.append(of_base, of_tail), np.append(base, tail), np.append(normal_u, normal_w), 1.0),
            (of_base, base, 2 * np.sqrt(ratio) * self.power / u, -1.0),
            (np.tile(each_exp, 3), self.exp.ravel(), normal.ravel(), 1.0),
            (np.tile(each_exp, 2), self.exp[1:].ravel(), bend.ravel(), 1.0),
        ]
        heights = [rows.max(initial=-1) + 1 for rows, *_ in blocks]
        rows = np.concatenate(
            [block[0] + top for block, top in zip(blocks, np.cumsum([0, *heights]), strict=False)]
        )
        columns, entries = (np.concatenate([block[k] for block in blocks]) for k in (1, 2))
        own_mu = np.bincount(self.owner, s * z, self.count) / self.degrees
        G = sparse.csr_array(
            (entries * np.sqrt(own_mu[self.owner[columns]]), (rows, columns)), (sum(heights), len(s))
        )
        return descent, G, np.repeat([block[3] for block in blocks], heights)
