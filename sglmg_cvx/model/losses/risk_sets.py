"""Sums over the risk sets of Cox's model, in O(n) after one sort."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.arithmetic import Numbers, range_sums, span_many_magnitudes, where


class RiskSets:
    """The event times of all strata are numbered in order. Row i is at risk at `first[i] <= t < last[i]`.

    That is, at the event times of its own stratum that are after its start and not after its stop.
    """

    def __init__(self, start: Array, stop: Array, event: Array, strata: Array) -> None:
        # 1. Give each pair of a stratum and a time a whole number that sorts as the pair does.
        ranks = np.unique([start, stop], return_inverse=True)[1].reshape(2, -1)
        entries, exits = strata.astype(np.int64) * ranks.size + ranks
        times = np.unique(exits[event])
        self.count = len(times)
        self.first, self.last = np.searchsorted(times, [entries, exits], side="right")

        # 2. The events in order of time, and where each time's tied events begin among them.
        self.events = np.flatnonzero(event)[np.argsort(self.last[event], kind="stable")]
        self.event_times = self.last[self.events] - 1
        self.edges = np.searchsorted(self.event_times, np.arange(self.count + 1))

        # 3. Times that no row spans split the rest into parts. A row that is never at risk is a part alone.
        self.ever = self.first < self.last
        spanning = np.bincount(self.first[self.ever] + 1, minlength=self.count + 1)
        spanning -= np.bincount(self.last[self.ever], minlength=self.count + 1)
        opens = spanning.cumsum()[:-1] == 0
        self.part_of_time, part_starts = opens.cumsum() - 1, np.flatnonzero(opens)
        self.parts = len(part_starts) + (~self.ever).cumsum() - 1
        self.parts[self.ever] = self.part_of_time[self.first[self.ever]]

        # 4. Going back in time, a row joins at its stop, and leaves at its start if its part goes on.
        joining = np.flatnonzero(self.ever)
        leaving = joining[self.first[joining] > part_starts[self.parts[joining]]]
        when = np.concatenate([self.last[joining], self.first[leaving]]) - 1
        order = np.argsort(-when, kind="stable")
        self._rows, self._joins = np.concatenate([joining, leaving])[order], order < len(joining)
        self._ends = np.searchsorted(-when[order], -np.arange(self.count), side="right")
        part_ends = np.append(part_starts[1:], self.count)
        self._starts = np.searchsorted(-when[order], -part_ends, side="right")[self.part_of_time]

    def over_risk_sets(self, values: Numbers) -> Numbers:
        """For each time, the sum of the values of the rows at risk."""
        if not self._joins.all() and span_many_magnitudes(values):
            spans, times = self._spans
            return (values.reshape(-1, len(self.first)) @ spans @ times).reshape(
                *values.shape[:-1], self.count
            )
        changes = values[..., self._rows]
        return range_sums(
            changes if self._joins.all() else where(self._joins, changes, -changes), self._starts, self._ends
        )

    @cached_property
    def _spans(self) -> tuple[sparse.csc_array, sparse.csc_array]:
        """0/1 matrices from the rows to spans of 1, 2, 4, ... times that tile theirs, and on to the times.

        Sums through them cost n log n, but subtract no row that leaves, which could swamp those that stay.
        """
        first, last, times, count = self.first, self.last, np.arange(self.count), self.count
        tiles, holders = [], []
        while (live := first < last).any():
            left, right = np.flatnonzero(live & (first % 2 == 1)), np.flatnonzero(live & (last % 2 == 1))
            places = (np.append(left, right), np.append(first[left], last[right] - 1))
            tiles.append(sparse.csc_array((np.ones(len(places[0])), places), (len(first), count)))
            holders.append(sparse.eye_array(count, format="csc")[:, times])
            first, last, times, count = (first + 1) // 2, last // 2, times // 2, (count + 1) // 2
        return sparse.hstack(tiles, format="csc"), sparse.vstack(holders, format="csc")

    def over_ties(self, per_event: Numbers) -> Numbers:
        """For each time, the sum over its events."""
        return range_sums(per_event, self.edges[:-1], self.edges[1:])

    def while_at_risk(self, per_event: Numbers) -> Numbers:
        """For each row, the sum over the events at whose times it is at risk."""
        return range_sums(per_event, self.edges[self.first], self.edges[self.last])

    def rows_at_risk(self, time: int) -> Array:
        return np.flatnonzero((self.first <= time) & (time < self.last))

    @cached_property
    def ties(self) -> Array:
        """For each event, how many share its time, itself included."""
        return np.diff(self.edges)[self.event_times].astype(float)

    def needed_pairs(self) -> tuple[Array, Array]:
        """Pairs of an event and a row at risk then, from which every other such pair follows by chaining."""
        leaders = self.events[self.edges[:-1]]
        # A time passes its rows on to the next one if the next one's event is at risk already.
        breaks = np.flatnonzero(self.first[leaders[1:]] > np.arange(self.count - 1))
        rows = np.flatnonzero(self.ever)
        low, high = np.searchsorted(breaks, [self.first[rows], self.last[rows] - 1])
        counts = high - low
        crossed = breaks[np.arange(counts.sum()) + (low - counts.cumsum() + counts).repeat(counts)]
        chained = np.setdiff1d(np.arange(self.count - 1), breaks)
        events = [leaders[self.last[rows] - 1], leaders[crossed], leaders[chained], self.events]
        others = [rows, rows.repeat(counts), leaders[chained + 1], leaders[self.event_times]]
        return np.concatenate(events), np.concatenate(others)
