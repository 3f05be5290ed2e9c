import numpy as np
import pytest

from validation.paper import protocol


@pytest.fixture
def small_protocol(monkeypatch):
    for name, value in {"GRID_SIZE": 5, "FOLDS": 3, "SCREENED_GENES": 8}.items():
        monkeypatch.setattr(protocol, name, value)


@pytest.fixture
def expression():
    """133 subjects, 34 with pCR, and 40 probes of which the first five differ between the classes."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(133) < 34).astype(float)
    return (8 + rng.standard_normal((133, 40)) + np.outer(y, np.arange(40) < 5)).round(4), y
