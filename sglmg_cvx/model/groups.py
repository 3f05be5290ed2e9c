"""Overlapping groups of columns, as two flat arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.records import read_only
from sglmg_cvx.pickling import ReadOnly


@dataclass(frozen=True, eq=False, repr=False)
class Groups(ReadOnly, Sequence[Array]):
    """A sequence of sorted index arrays: group j is `members[starts[j]:starts[j + 1]]`.

    `members` is also the duplicated layout of problem (7): one entry per latent variable.
    """

    members: Array
    starts: Array
    n_columns: int

    @classmethod
    def from_pairs(cls, owners: Array, members: Array, n_groups: int, n_columns: int) -> Groups:
        """Column `members[i]` is in group `owners[i]`; a repeated pair counts once."""
        keys = np.sort(owners.astype(np.int64) * n_columns + members)
        owners, members = np.divmod(keys[np.diff(keys, prepend=-1) > 0], n_columns)
        return cls(members, np.searchsorted(owners, np.arange(n_groups + 1)), n_columns)

    def __post_init__(self) -> None:
        self.members.flags.writeable = self.starts.flags.writeable = False

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        j = range(len(self))[index]
        return self.members[self.starts[j] : self.starts[j + 1]]

    def __iter__(self) -> Iterator[Array]:
        return (self.members[start:end] for start, end in zip(self.starts, self.starts[1:], strict=False))

    def __repr__(self) -> str:
        shown = ", ".join(str(self[j].tolist()) for j in range(min(len(self), 8)))
        return f"Groups({shown}{f', ... {len(self)} in all' if len(self) > 8 else ''})"

    @cached_property
    def sizes(self) -> Array:
        return read_only(self.starts[1:] - self.starts[:-1])

    @cached_property
    def owners(self) -> Array:
        """The group of each entry of `members`."""
        return np.arange(len(self)).repeat(self.sizes)

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """E: one row per group, one column per column."""
        return self.matrix(np.ones(len(self.members)))

    def matrix(self, entries: Array) -> sparse.csr_array:
        """E with the given value at each entry."""
        shape = (len(self), self.n_columns)
        return sparse.csr_array((entries, self.members.copy(), self.starts.copy()), shape=shape)

    def sums(self, per_column: Array) -> Array:
        """E x."""
        return np.bincount(self.owners, per_column[self.members], len(self))

    def spread(self, per_group: Array) -> Array:
        """E' t."""
        return np.bincount(self.members, per_group[self.owners], self.n_columns)

    def norms(self, per_column: Array) -> Array:
        """||x[N_j]|| for each group."""
        return np.sqrt(self.sums(per_column * per_column))

    def entries(self, chosen: Array) -> tuple[Array, Array]:
        """The chosen groups' positions in `members`, and where each group starts among those."""
        sizes = self.sizes[chosen]
        starts = np.zeros(len(sizes) + 1, dtype=np.intp)
        sizes.cumsum(out=starts[1:])
        return np.arange(starts[-1]) + (self.starts[chosen] - starts[:-1]).repeat(sizes), starts

    def take(self, chosen: Array) -> Groups:
        positions, starts = self.entries(chosen)
        return Groups(self.members[positions], starts, self.n_columns)

    def keeping(self, columns: Array) -> Groups:
        """The same groups with only the columns of this mask. Some may end up empty."""
        kept = columns[self.members]
        return Groups(self.members[kept], np.append(0, kept.cumsum())[self.starts], self.n_columns)

    def renumbered(self, columns: Array) -> Groups:
        """The same groups over `columns`, a list that holds every member."""
        position = np.empty(self.n_columns, dtype=np.intp)
        position[columns] = np.arange(len(columns))
        return Groups(position[self.members], self.starts, len(columns))

    def for_responses(self, count: int, extra: int = 0) -> Groups:
        """With column k as the columns from k * count on, and `extra` more columns that are in no group."""
        members = (self.members[:, None] * count + np.arange(count)).ravel()
        return Groups(members, self.starts * count, self.n_columns * count + extra)

    def covered(self, chosen: Array | None = None) -> Array:
        """A mask of the columns that lie in some group, or in some group of the mask `chosen`."""
        mask = np.zeros(self.n_columns, dtype=bool)
        mask[self.members if chosen is None else self.members[chosen[self.owners]]] = True
        return mask

    def smallest_weight(self, weights: Array) -> Array:
        """For each column, the least weight of a group that holds it; infinite if none does."""
        smallest = np.full(self.n_columns, np.inf)
        np.minimum.at(smallest, self.members, weights[self.owners])
        return smallest

    def representatives(self, weights: Array) -> Array:
        """For each group, the first of the cheapest groups with the same members."""
        first: dict[bytes, int] = {}
        raw, bounds = self.members.tobytes(), (self.starts * self.members.itemsize).tolist()
        order = np.argsort(weights, kind="stable")
        result = np.empty(len(self), dtype=np.intp)
        result[order] = [first.setdefault(raw[bounds[j] : bounds[j + 1]], j) for j in order.tolist()]
        return result


def group_lengths(groups: Groups, entries: Array) -> Array:
    """The length of each group's entries, along the last axis. No square overflows or underflows."""
    lengths, filled = np.zeros((*entries.shape[:-1], len(groups))), groups.sizes > 0
    lengths[..., filled] = np.hypot.reduceat(np.abs(entries), groups.starts[:-1][filled], axis=-1)
    return lengths
