"""The design contract: products with X and its transpose, in floats or in balls, and a gather of columns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.arithmetic import Numbers, transposed, where


class Design(ABC):
    """The products take one vector, or one in each row. Balls must come in rows."""

    shape: tuple[int, int]
    stored: int  # how many numbers `matrix` holds

    @property
    @abstractmethod
    def matrix(self) -> Array | sparse.csc_array:
        """X itself, for CVXPY."""

    @abstractmethod
    def times(self, coef: Numbers, columns: Array | None = None) -> Numbers:
        """X coef. With `columns`, in increasing order, coef holds only those, and the others are zero."""

    @abstractmethod
    def transposed_times(self, r: Numbers) -> Numbers:
        """X' r."""

    @abstractmethod
    def columns(self, index: Array) -> Array:
        """A dense copy of X[:, index]."""

    @abstractmethod
    def squares(self, weights: Array) -> Array:
        """sum_i weights_i X_ik^2 for each column k."""

    def take(self, index: Array) -> Design:
        """The design of these columns, which stays sparse if this one is."""
        return design_of(self.matrix[:, index])

    def around(self, index: Array) -> tuple[Design, Array]:
        """A design of this kind with these columns and few others, and their places in it."""
        return self.take(index), np.arange(len(index))

    @property
    def product_cost(self) -> float:
        """About the time of one product, in entries of a dense matrix. A sparse entry takes longer."""
        return min(4 * self.stored, self.shape[0] * self.shape[1])


class _Matrix(Design):
    def __init__(self, matrix: Any) -> None:
        self._matrix, self.shape, self.stored = matrix, matrix.shape, matrix.size

    @property
    def matrix(self) -> Any:
        return self._matrix

    def times(self, coef: Numbers, columns: Array | None = None) -> Numbers:
        whole = columns is None or len(columns) == self.shape[1]
        return coef @ (self._matrix if whole else self._matrix[:, columns]).T

    def transposed_times(self, r: Numbers) -> Numbers:
        return r @ self._matrix


class Dense(_Matrix):
    def columns(self, index: Array) -> Array:
        return self._matrix.take(index, axis=1)

    def squares(self, weights: Array) -> Array:
        return np.einsum("i,ik,ik->k", weights, self._matrix, self._matrix)


class Sparse(_Matrix):
    """Held by columns, each entry once."""

    def columns(self, index: Array) -> Array:
        return self._matrix[:, index].toarray()

    def squares(self, weights: Array) -> Array:
        return weights @ self._matrix.power(2)


class SeveralResponses(Design):
    """The Kronecker product of a design with the identity of order K, which is never stored.

    Row i K + k is row i for response k, and column j K + k is column j for response k.
    """

    def __init__(self, base: Design, count: int) -> None:
        self.base, self.count = base, count
        self.shape, self.stored = (base.shape[0] * count, base.shape[1] * count), base.stored * count

    @property
    def matrix(self) -> sparse.csc_array:
        return sparse.csc_array(sparse.kron(self.base.matrix, sparse.eye_array(self.count), format="csc"))

    def around(self, index: Array) -> tuple[Design, Array]:
        used, places = np.unique(index // self.count, return_inverse=True)
        return SeveralResponses(self.base.take(used), self.count), places * self.count + index % self.count

    @property
    def product_cost(self) -> float:
        return self.base.product_cost * self.count / 2

    def _for_each_response(self, product: Any, values: Numbers) -> Numbers:
        *batch, length = values.shape
        count, vectors = self.count, int(np.prod(batch))
        apart = transposed(values.reshape(vectors, length // count, count))
        result = product(apart.reshape(vectors * count, length // count))
        width = result.shape[1]
        return transposed(result.reshape(vectors, count, width)).reshape(*batch, width * count)

    def times(self, coef: Numbers, columns: Array | None = None) -> Numbers:
        used = None
        if columns is not None:
            used = np.unique(columns // self.count)
            wanted = (used[:, None] * self.count + np.arange(self.count)).ravel()
            places = np.searchsorted(columns, wanted).clip(max=len(columns) - 1)
            coef = where(columns[places] == wanted, coef[..., places], 0.0)
        return self._for_each_response(lambda rows: self.base.times(rows, used), coef)

    def transposed_times(self, r: Numbers) -> Numbers:
        return self._for_each_response(self.base.transposed_times, r)

    def columns(self, index: Array) -> Array:
        sources, responses = np.divmod(index, self.count)
        result = np.zeros((self.base.shape[0], self.count, len(index)))
        result[:, responses, np.arange(len(index))] = self.base.columns(sources)
        return result.reshape(self.shape[0], len(index))

    def squares(self, weights: Array) -> Array:
        return np.column_stack([self.base.squares(w) for w in weights.reshape(-1, self.count).T]).ravel()


def design_of(matrix: Array | sparse.sparray) -> Design:
    return Sparse(sparse.csc_array(matrix)) if sparse.issparse(matrix) else Dense(matrix)
