import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from validation import theory


def test_exponents_recover_a_known_power_law():
    errors = pd.DataFrame(theory.GRID + theory.TALL, columns=["n", "p"])
    rate = np.log(2 * errors.p) / errors.n
    found = theory.exponents(errors.assign(norm=3 * rate**0.5, l2=rate**0.5, prediction=rate))
    powers = [[row[name][0] for name in ("n", "log_p", "tall_n")] for row in found]
    assert powers == [[-0.5, 0.5, -0.5], [-0.5, 0.5, -0.5], [-1, 1, -1]]


@pytest.mark.parametrize(("shift", "normal"), [(0, True), (0.5, False)])
def test_the_normality_summary_notices_a_bias(shift, normal):
    z = shift + np.random.default_rng(0).standard_normal((300, theory.RELEVANT))
    runs = pd.DataFrame({"z": z.tolist(), "distance": (z**2).sum(axis=1)})
    (row,) = theory.normality(runs.assign(weights="any", family="any", n=1, exact=True))
    assert (row["ks_p_value"] > 0.01, abs(row["coverage"] - 0.95) < 0.01) == (normal, normal)


def test_the_stored_results_come_from_this_code():
    stored = json.loads((theory.ROOT / "validation" / "results" / "theory.json").read_text())
    means = pd.DataFrame(stored["mean_errors"]).set_index(["design", "family", "n", "p"])
    for cell in product(theory.DESIGNS, ["binomial"], [250], [20]):
        runs = [theory.measure_errors(*cell, seed)["norm"] for seed in range(stored["runs"]["rate"])]
        assert np.mean(runs) == pytest.approx(means.loc[cell, "norm"], abs=1e-5)
    assert [row["weights"] for row in theory.measure_limit("gaussian", 250, 0)] == ["adaptive", "paper"]
    assert len(theory.draw(stored).axes) == 3
