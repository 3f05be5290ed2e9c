"""The commands and their options. Nothing heavy is imported here, so that --help starts at once."""

from __future__ import annotations

import argparse
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from sglmg_cvx import __version__
from sglmg_cvx.errors import InputError

EXIT_STATUS = (
    "Exit status: 0 done, or the answers passed; 1 they did not pass; 2 a mistake in the input; "
    "3 no minimiser exists, or none was proved."
)
FAMILIES = (
    *("gaussian", "huber", "binomial", "probit", "multinomial", "poisson", "negative-binomial", "tweedie"),
    *("gamma", "gamma-log", "exponential", "weibull", "cox"),
)


def refuse_unused(options: argparse.Namespace, names: Sequence[str], needed: str) -> None:
    for name in names:
        if getattr(options, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} applies only {needed}.")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf)", re.IGNORECASE)  # -1e-3 is no option

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _within(kind: type, rule: str, low: float, high: float = math.inf) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high or value == math.inf:
            raise argparse.ArgumentTypeError(f"must be {rule}; got {text!r}")
        return value

    return parse


_NONNEGATIVE = _within(float, "a number of at least 0, such as 0.05", 0)
_POSITIVE = _within(float, "a positive number, such as 0.05", math.ulp(0))
_SHARE = _within(float, "a number from 0 to 1", 0, 1)


def _whole(low: int, high: float = math.inf) -> Callable[[str], Any]:
    limits = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    return _within(int, f"a whole number {limits}", low, high)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="sglmg-cvx",
        description="Generalized linear models with a predictor graph, with a proved bound on every fit.",
        epilog=EXIT_STATUS,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *sections: Callable[[Any], None]) -> None:
        subparser = commands.add_parser(name, help=purpose, description=purpose, epilog=EXIT_STATUS)
        subparser.set_defaults(json=False, out=None, plot=None, figures=None, weights=None)
        for add_section in sections:
            add_section(subparser)

    problem = _data, _model, _penalty
    command("demo", "fit scikit-learn's breast cancer data, with an estimated graph", _output)
    command("fit", "fit at one lambda, or cross-validate it", *problem, _tuning, _fit, _after_fit, _output)
    command("path", "fit along a grid of lambdas", *problem, _lams, _fit, _output)
    command("predict", "predict for new rows, from the result.json of a fit", _predict)
    command("audit", "bound how far another solver's answers are from optimal", *problem, _audit, _output)
    command("export", "write the reference problems with their proved optima", _export)
    command("score", "judge a folder of answers to the reference problems", _score)
    command("explore", "write a web page for exploring the norm", _explore)
    return parser


def _data(parser: Any) -> None:
    parser.add_argument("data", metavar="DATA", help="CSV, TSV, Excel, Parquet, GCT, GEO or Matrix Market")
    add = parser.add_argument_group("data (VALUES is a column of DATA, a file, or FILE:COLUMN)").add_argument
    add("--response", action="append", metavar="VALUES", help="A,B for several; for cox, [START,]TIME,EVENT")
    add("--positive", metavar="LABEL", help="the label that counts as 1 (default: the later), or the event")
    add("--weights", metavar="VALUES", help="sample weights")
    add("--offset", metavar="VALUES", help="added to the linear predictor, such as the log of exposure")
    add("--strata", metavar="VALUES", help="for cox: labels, each with its own baseline hazard")
    columns = {"action": "extend", "nargs": "+", "default": [], "metavar": "COLUMN"}
    add("--ignore", **columns, help="columns that are not predictors")
    add("--keep", **columns, help="predictors that look like identifiers")
    add("--categorical", **columns, help="categories that are coded as numbers")
    add("--unpenalized", **columns, help="covariates that escape the penalty")
    _reading(add)


def _reading(add: Any) -> None:
    add("--transpose", action="store_true", help="DATA has a row per predictor and a column per case")
    add("--drop-missing", action="store_true", help="leave out the rows that have a missing value")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, for files that leave it in doubt")
    add("--encoding", default="utf-8", help="of all input files (default: utf-8)")


def _model(parser: Any) -> None:
    add = parser.add_argument_group("loss").add_argument
    add("--family", type=str.lower, help=f"{', '.join(FAMILIES)} (default: gaussian)")
    add("--delta", type=_POSITIVE, help="for huber: the residual at which the loss turns linear")
    add("--theta", type=_POSITIVE, help="for negative-binomial: variance = mean + mean^2 / theta")
    add("--power", type=_POSITIVE, help="for tweedie: between 1 and 2")
    add("--shape", type=_POSITIVE, help="for weibull: the known shape")
    add("--ties", type=str.lower, choices=("efron", "breslow"), help="for cox (default: efron)")
    add("--no-intercept", action="store_true")


def _penalty(parser: Any) -> None:
    section = parser.add_argument_group("penalty (with neither --graph nor --groups, the lasso)")
    add, one_of = section.add_argument, section.add_mutually_exclusive_group().add_argument
    one_of("--graph", metavar="FILE", help="an edge list, a matrix, SIF, GraphML, GML, ...; or 'estimate'")
    one_of("--groups", metavar="FILE", help="GMT, GMX, labels, or the columns group and feature")
    add("--group-weights", metavar="RULE", help="paper (default), sqrt, unit, calibrated, or a file")
    add("--min-score", type=_NONNEGATIVE, metavar="S", help="keep edges with at least this score")
    add("--first-index", type=int, choices=(0, 1), help="read numbers as column positions, counted from this")
    add("--graph-method", choices=("glasso", "nodewise"), help="of --graph estimate (default: by size)")
    estimated = section.add_mutually_exclusive_group().add_argument
    estimated("--graph-alpha", type=_POSITIVE, metavar="A", help="the graphical lasso's penalty")
    estimated("--graph-criterion", choices=("bic", "ebic", "cv"), help="how to choose it")
    add("--standardize", action="store_true", help="penalise columns of unit variance; report original units")
    add("--l1-ratio", type=_SHARE, default=1.0, metavar="R", help="the norm's share; the rest is ridge")
    add(
        "--l1-weights", metavar="C", help="add lambda C |coefficient|; C is a number, or a file with one each"
    )
    add("--lower", metavar="BOUND", help="of the coefficients, such as 0; a number, or a file with one each")
    add("--upper", metavar="BOUND", help="likewise")


def _grid(add: Any) -> None:
    add("--n-lams", type=_whole(1), metavar="N", help="values on the grid (default: 50)")
    add("--min-ratio", type=_POSITIVE, metavar="R", help="its end over its start (default: from the data)")


def _tuning(parser: Any) -> None:
    section = parser.add_argument_group("lambda (give --lam or --cv)")
    add, one_of = section.add_argument, section.add_mutually_exclusive_group(required=True).add_argument
    one_of("--lam", type=_NONNEGATIVE, metavar="L")
    one_of("--cv", type=_whole(2), metavar="K", help="choose lambda on K shuffled folds")
    _grid(add)
    add("--rule", choices=("min", "1se"), help="the least loss (default), or the one-standard-error rule")
    add("--scoring", help="deviance (default), squared_error, misclassification, roc_auc, ...")
    add("--seed", type=_whole(0, 2**32 - 1), help="of the folds and the rewiring (default: 0)")
    add("--jobs", type=_whole(1), metavar="N", help="folds to fit at once (default: 1)")


def _after_fit(parser: Any) -> None:
    add = parser.add_argument_group("after the fit").add_argument
    add("--compare", action="store_true", help="does the graph help? Compare with none and with rewired ones")
    add("--rewirings", type=_whole(1), metavar="N", help="how many rewired graphs (default: 5)")
    add("--times", nargs="+", type=_NONNEGATIVE, metavar="T", help="for cox: store the baseline at these")


def _lams(parser: Any) -> None:
    add = parser.add_argument_group("lambdas").add_argument
    add("--lam", nargs="+", metavar="L", help="numbers or a file, in place of the grid")
    _grid(add)


def _fit(parser: Any) -> None:
    add = parser.add_argument_group("fit").add_argument
    add("--adaptive", action="store_true", help="adaptive group weights, from a ridge pilot")
    add("--tol", type=_POSITIVE, default=1e-12, help="the relative gap to prove (default: 1e-12)")
    add("--method", choices=("newton", "conic", "literal"), default="newton", help="the last two use CVXPY")


def _predict(parser: Any) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="the result.json of fit or path, or its folder")
    add("data", metavar="DATA", help="a table with the columns that the model uses, in any order")
    add("--lam", type=_NONNEGATIVE, metavar="L", help="which fit of a path")
    add("--offset", metavar="VALUES", help="a column of DATA, a file, FILE:COLUMN or a number")
    add("--times", nargs="+", type=_NONNEGATIVE, metavar="T", help="for cox: also the survival at these")
    add("--strata", metavar="VALUES", help="for the survival under a stratified cox model")
    _reading(add)
    _output(parser, has_figures=False)


def _audit(parser: Any) -> None:
    add = parser.add_argument_group("the answers (DATA may also be one problem of an export)").add_argument
    add("--coef", required=True, metavar="FILE", help="coefficients, as from R's coef() or broom's tidy()")
    add("--lam", nargs="+", metavar="L", help="numbers or a file, unless --coef holds the lambdas")
    add("--ridge", metavar="R", help="the problem's ridge term: a number, or a file with one per column")
    add("--tol", type=_POSITIVE, default=1e-8, help="the relative excess that passes (default: 1e-8)")


def _export(parser: Any) -> None:
    add, one_of = parser.add_argument, parser.add_mutually_exclusive_group(required=True).add_argument
    one_of("folder", nargs="?", metavar="FOLDER", help="new or empty")
    one_of("--list", action="store_true", help="only print the problems")
    add("--names", nargs="+", metavar="NAME", help="only these problems")
    add("--family", type=str.lower, help="only those of this family")
    add("--level", choices=("easy", "hard", "degenerate"))
    add("--form", choices=("lasso", "disjoint", "overlap"), help="only those with this kind of groups")
    add("--without", nargs="+", metavar="FEATURE", help="such as offset, ridge, bounds, path or large")
    add("--suite-version", dest="version", type=_whole(1), metavar="N", help="default: the latest")
    add("--digits", type=_whole(1), default=30, help="of each optimum (default: 30)")
    add("--overwrite", action="store_true", help="replace the files of an earlier export")
    add("--json", action="store_true", help="print the names as one JSON object")


def _score(parser: Any) -> None:
    add = parser.add_argument
    add("folder", metavar="FOLDER", help="holds NAME.csv or NAME/answer.csv for each problem answered")
    add("--problems", metavar="EXPORT", help="default: FOLDER if it is an export, else the built-in suite")
    add("--tol", type=_POSITIVE, default=1e-8, help="the relative excess that passes (default: 1e-8)")
    add("--coef-tol", type=_POSITIVE, metavar="T", help="also limit the error of the coefficients")
    add("--same-support", action="store_true", help="also require the same zeros as the optimum")
    add("--encoding", default="utf-8", help="of the answers (default: utf-8)")
    _output(parser, has_figures=False)


def _explore(parser: Any) -> None:
    add = parser.add_argument
    add("--out", dest="page", default="norm.html", metavar="FILE", help="the page (default: norm.html)")
    add("--graph", metavar="FILE", help="of 3 to 30 nodes (default: a path of four)")
    add("--min-score", type=_NONNEGATIVE, metavar="S", help="keep edges with at least this score")
    add("--encoding", default="utf-8", help="of the graph's file (default: utf-8)")


def _output(parser: Any, has_figures: bool = True) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object in place of the report")
    add("--out", metavar="PATH", help="a folder for all results, or one .json or .csv file")
    if has_figures:
        add("--plot", metavar="FILE", help="draw the main figure in a .png, .pdf or .svg file")
        add("--figures", choices=("png", "pdf", "svg"), help="draw every figure, in the folder of --out")
