"""Generalized linear models with a predictor graph, solved in CVXPY and proved in ball arithmetic."""

import sys

import lazy_loader

from sglmg_cvx.migration import OldModules

__version__ = "0.2.0"

# The public names are listed in __init__.pyi, where type checkers read them too. Each loads on first use, so
# that importing the package does not load CVXPY or scikit-learn.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("datasets", "elementary", "plot", "testing")]

sys.meta_path.insert(0, OldModules)  # so that the pickles of release 0.1.0 load
