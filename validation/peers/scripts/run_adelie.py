"""Usage: python run_adelie.py FOLDER FAMILY TOL. It runs in adelie's environment, without this package."""

import sys
import time
from pathlib import Path

import numpy as np

try:
    import adelie
except ModuleNotFoundError:
    sys.exit(3)

folder, family, tol = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
X, y, lams, sizes, weights = (np.fromfile(folder / name) for name in ("X", "y", "lams", "sizes", "weights"))
settings = {"groups": (sizes.cumsum() - sizes).astype(int), "penalty": weights, "early_exit": False}
if tol != "default":
    settings |= {"tol": float(tol), "irls_tol": float(tol), "max_iters": 10**8}


def fit(path):
    design, glm = X.reshape(-1, len(y)).T, getattr(adelie.glm, family)(y)
    return adelie.grpnet(design, glm, lmda_path=path, progress_bar=False, **settings)


fit(lams[:1])  # the first call pays for loading
start = time.process_time()
state = fit(lams)
seconds = time.process_time() - start
np.column_stack([state.intercepts, state.betas.toarray()]).tofile(folder / "fits")
(folder / "run").write_text(f"{adelie.__version__} {seconds}")
