"""python -m validation.mutants: does the suite catch each planted bug, and does the diagnosis name it?"""

import argparse
from collections import Counter

from tqdm import tqdm

from sglmg_cvx.datasets import reference_problems
from validation.markdown import markdown
from validation.mutants.bugs import BUGS, DESCENT, GRADIENT
from validation.mutants.study import NO_BLAME, OUTCOMES, early_stops, solved_cases, try_bug


def main():
    parser = argparse.ArgumentParser(prog="python -m validation.mutants", description=__doc__)
    parser.add_argument("bugs", nargs="*", help="the bugs to plant; by default, all")
    parser.add_argument("--stops", type=int, default=1000, help="how many early stops to diagnose")
    parser.add_argument("--seed", type=int, default=0, help="of the choice of problems and of stops")
    parser.add_argument("--failures", type=int, default=20, help="how many to diagnose for each bug")
    options = parser.parse_args()
    if unknown := set(options.bugs) - set(BUGS):
        parser.error(f"no such bug: {sorted(unknown)}. They are {list(BUGS)}.")

    # 1. A bug is tried only where the correct solver passes, so that each failure is the bug's.
    cases, solved = reference_problems(without="large"), {}
    for solver in (GRADIENT, DESCENT):
        solved[solver], tried = solved_cases(solver, cases)
        print(f"Without a bug, {solver} solves {len(solved[solver])} of the {tried} problems that it takes.")

    # 2. The bugs.
    found, faults = {}, []
    for bug in tqdm(options.bugs or BUGS, disable=None):
        found[bug], false = try_bug(bug, solved[BUGS[bug][0]], options.failures, options.seed)
        faults += false if found[bug] else [f"{bug}: the suite does not fail it"]
    total = sum(found.values(), Counter())
    rows = [(bug, BUGS[bug][0], counts) for bug, counts in found.items()] + [("all", "", total)]
    cells = ([bug, solver, str(x.total()), *(str(x[key]) for key in OUTCOMES)] for bug, solver, x in rows)
    print(f"\n{markdown(['bug', 'solver', 'failures', *OUTCOMES], cells)}\n")
    named = (total["cause"] + total["listed"] + total["condition"]) / max(total.total(), 1)
    print(f"The suite fails {sum(map(bool, found.values()))} of {len(found)} bugs.")
    print(
        f"The diagnosis names the cause or a broken condition for {named:.1%} of {total.total():,} failures."
    )
    print(f"It names the cause of {sum(x['cause'] > 0 for x in found.values())} bugs on some problem.")
    faults += ["fewer than 90% are named"] * (named < 0.9)

    # 3. The early stops.
    stops = early_stops(cases, options.stops, options.seed)
    print(f"Of {len(stops):,} early stops: {dict(Counter(diagnosis.cause for _, diagnosis in stops))}")
    faults += [f"{run}: {diagnosis.cause}" for run, diagnosis in stops if diagnosis.cause not in NO_BLAME]
    print("\n".join([f"Faults: {len(faults)}", *faults]))
    return bool(faults)


if __name__ == "__main__":
    raise SystemExit(main())
