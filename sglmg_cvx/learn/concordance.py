"""Harrell's concordance index, in O(n log^2 n)."""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array


def concordance(y: Array, risks: Array, weights: Array, strata: Array | None = None) -> float:
    """The weighted share of comparable pairs in which the row with the event has the higher risk.

    y has the columns (time, event) or (start, stop, event). An event is compared with each row of its stratum
    that is then at risk and has no event at the same time. Equal risks count half. With no pair it is NaN.
    """
    # 1. Number the times so that a row is comparable with an event if its number is higher. A start cancels
    #    its row for the events up to that time.
    n, event = len(y), y[:, -1] == 1
    times = 2 * np.unique(y[:, -2::-1].T.ravel(), return_inverse=True)[1] + 1
    times[:n] -= event
    signed = np.concatenate([weights, -weights])[: len(times)]

    # 2. Rank the risks, one stratum after the other.
    stratum = np.zeros(n, dtype=int) if strata is None else np.unique(strata, return_inverse=True)[1]
    ranks = stratum * n + np.unique(risks, return_inverse=True)[1]
    limits = np.array([stratum * n, ranks, ranks + 1, (stratum + 1) * n])[:, event]

    # 3. For each event, weigh the comparable rows below each of those four limits.
    below = _weight_later_and_below(times, np.resize(ranks, len(times)), signed, times[:n][event], limits)
    first, lower, lower_or_equal, last = below @ weights[event]
    pairs = last - first
    return float(((lower + lower_or_equal) / 2 - first) / pairs) if pairs > 1e-12 * last else np.nan


def _weight_later_and_below(times: Array, ranks: Array, weights: Array, after: Array, limits: Array) -> Array:
    """The total weight of the points with `time > after` and `rank < limit`, for each row of `limits`.

    The ranks below a limit fall into one block of width 2^b for each bit b that is set in it.
    """
    span, totals = times.max() + 1, np.zeros(limits.shape)
    for bit in range(int(limits.max(initial=0)).bit_length()):
        keys = (ranks >> bit) * span + times
        order = np.argsort(keys)
        keys, running = keys[order], np.append(0.0, weights[order].cumsum())
        block_end = (limits >> bit) * span
        start, end = (
            np.searchsorted(keys, block_end - span + after, "right"),
            np.searchsorted(keys, block_end),
        )
        totals += ((limits >> bit) & 1) * (running[end] - running[start])
    return totals
