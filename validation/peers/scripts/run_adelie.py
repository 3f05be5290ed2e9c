"""Usage: python run_adelie.py FOLDER. It runs in adelie's environment, without this package."""

import sys
import time
from pathlib import Path

import numpy as np

try:
    import adelie
    from scipy import sparse
except ModuleNotFoundError:
    sys.exit(3)

folder = Path(sys.argv[1])
settings = dict(line.split(": ") for line in (folder / "settings").read_text().splitlines())
given = {file.name: np.fromfile(file) for file in folder.iterdir() if file.name != "settings"}
family, n, sizes = settings["family"], int(settings["n"]), given["sizes"].astype(int)
y = np.ascontiguousarray(given["y"].reshape(-1, n).T)
K = 1 if family == "cox" else y.shape[1]
if "X" in given:
    X = given["X"].reshape(-1, n).T
else:
    stored = given["X_data"], given["X_rows"].astype(np.int32), given["X_starts"].astype(np.int32)
    X = adelie.matrix.sparse(sparse.csc_matrix(stored, shape=(n, sizes.sum())))


def glm():
    weights = given.get("sample_weight")
    if family == "cox":
        start = y[:, 0] if y.shape[1] == 3 else np.zeros(n)
        strata = given["strata"].astype(int) if "strata" in given else None
        times = (np.ascontiguousarray(column) for column in (start, y[:, -2], y[:, -1]))
        return adelie.glm.cox(*times, strata=strata, weights=weights, tie_method=settings["ties"])
    if K > 1:
        return (adelie.glm.multinomial if family == "multinomial" else adelie.glm.multigaussian)(
            y, weights=weights
        )
    if family == "probit":
        return adelie.glm.binomial(y[:, 0], weights=weights, link="probit")
    return getattr(adelie.glm, family)(y[:, 0], weights=weights)


def constraints():
    if "lower" not in given and "upper" not in given:
        return None
    lower, upper = (
        given.get("lower", np.full(sizes.sum(), -np.inf)),
        given.get("upper", np.full(sizes.sum(), np.inf)),
    )
    tight = (
        {"tol": float(settings["tol"]), "pinball_tol": float(settings["tol"])} if "tol" in settings else None
    )
    boxes = zip(*(np.split(side, sizes.cumsum()[:-1]) for side in (lower, upper)), strict=True)
    return [adelie.constraint.box(*box, configs=tight) for box in boxes]


options = {"groups": sizes.cumsum() - sizes, "penalty": given["weights"], "offsets": given.get("offset")}
options |= {"intercept": family != "cox", "early_exit": False, "progress_bar": False}
if "tol" in settings:
    options |= {"tol": float(settings["tol"]), "irls_tol": float(settings["tol"]), "max_iters": 10**8}


def fit(lams):
    """adelie divides a loss of K responses by K."""
    deadline = time.process_time() + float(settings["patience"])
    stop = {"exit_cond": lambda _: time.process_time() > deadline} if np.isfinite(deadline) else {}
    return adelie.grpnet(X, glm(), constraints=constraints(), lmda_path=lams / K, **options, **stop)


fit(given["lams"][:1])  # the first call pays for loading
start = time.process_time()
state = fit(given["lams"])
seconds = time.process_time() - start
np.column_stack([state.intercepts, state.betas.toarray()]).tofile(folder / "fits")
(folder / "run").write_text(f"{adelie.__version__} {seconds}")
