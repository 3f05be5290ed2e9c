"""Every choice that the results depend on. The paper leaves most of them open."""

SEED = 2019
REPETITIONS = 100
QUICK_REPETITIONS = 2

CASES = {"A": 40, "B": 80, "C": 120}  # training rows, and as many validation rows
TEST_ROWS = 400
STRONG_SIGNAL = 3.0  # Tables 10 and 11

GRID_SIZE = 100
GRID_END = 0.01  # as a share of lambda_max
L1_RATIO = 0.5
GRAPH_CRITERION = "bic"

TEST_PCR, TEST_RD = 5, 16
SCREENED_GENES = 113
FOLDS = 10

LASSO, RIDGE, ADAPTIVE, ELASTIC = "lasso", "ridge", "adaptive lasso", "elastic net"
TRUE_GRAPH, ESTIMATED_GRAPH = "sGLMg-O", "sGLMg"
UNIT = ", unit weights"
NULL = "no predictor"
METHODS = (
    *(LASSO, RIDGE, ADAPTIVE, ELASTIC),
    *(TRUE_GRAPH, TRUE_GRAPH + UNIT, ESTIMATED_GRAPH, ESTIMATED_GRAPH + UNIT),
)


def settings() -> dict:
    """The constants above, but for the number of repetitions, on which no single repetition depends."""
    return {name: value for name, value in globals().items() if name.isupper() and "REPETITIONS" not in name}
