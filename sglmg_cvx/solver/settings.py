"""The tolerances and limits of the solver that `solve` and `solve_path` run.

None of them is trusted: a poor value costs time or a `CertificationError`, never a wrong bound.
An error is the length of a Newton step in the Hessian's norm, over the square root of the objective's size.
"""

# The choice of start. Clarabel's time grows far faster than Newton's, so by default it gets small problems.
CONIC_MOST_ROWS = 500
CONIC_MOST_CELLS = 20_000
CONIC_MOST_MEMBERS = 2_000
CONIC_LAST_RESORT_CELLS = 5_000_000  # of the working set on which Newton failed
CONIC_DEFAULT_TOLERANCE = 1e-5
CONIC_TIGHT_TOLERANCE = 1e-8  # when Clarabel is asked for, or is the last resort

# From one lam to the next.
SMALLEST_LAM_RATIO = 0.5  # a longer fall is walked in stages
CLOSE_LAM_RATIO = 0.85
TRUSTED_ERROR = 0.1  # of the tangent step between lams that close, for it to need no line search
MOST_STAGES = 100
MOST_FAILED_STAGES = 2  # then the rest are skipped
STAGE_ERROR = 3e-2  # enough to go on to the next stage
CELLS_PER_PROOF = 2_000_000  # rows plus columns, times the lams of a path that are proved together
FEWEST_LAMS_PER_PROOF = 8

# The working set.
ROUNDING = 2e-15  # a relative violation this small brings no group in
NEARLY_TIGHT = 0.95  # a group whose ||g[N_j]|| is this share of lam d_j comes in with the violators
FEWEST_NEWCOMERS = 20  # at most this many come in at once, or half as many as are active

# When Newton stops.
MOST_STEPS = 400
CONVERGED_ERROR = 1e-11  # after such a step with fresh factors, only rounding is left
NEGLIGIBLE_ERROR = 2e-16  # with old factors, it stops once the next step would be this short
STALL_ERROR = 1e-6  # below this, steps that no longer shrink are rounding
MOST_STALLS = 4
MOST_STEPS_AFTER_RESCALING = 50
SMALL_OBJECTIVE = 1e-4  # once the objective is this share of its assumed size, that size is set again
SMALLEST_SIZE = 1e-10  # but to no less than this share of eta'H eta, whose rounding would then show

# When Newton keeps its factors.
CHORD_ERROR = 2e-2
STIFFEST_CHORD = 1e3  # the z H up to which the shorter form of those steps keeps its digits
CHORD_CONTRACTION = 0.08  # each step with old factors must be this much shorter than the last

# The line search.
UNSEEN_ERROR = 1e-8  # the merit cannot resolve a shorter step, so it is taken on trust
MERIT_NOISE = 1e-14
SUFFICIENT_DECREASE = 0.02
BACKTRACKING = 0.4
MOST_BACKTRACKS = 60

# The Newton system.
DAMPING = 1e-12  # of the Hessian in t, which is singular where t is not unique
STRONG_DAMPING = 1e-6  # after a stall
COLUMN_DAMPING = 1e-13  # of columns that only a kink or a bound holds, which may be dependent
RIGID = 1e30  # a column with z = 0 gets this many times its curvature as 1 / z
STIFFEST_BY_ROWS = 1e9  # past this z H, the system over the rows loses too many digits
SMALLEST_PIVOT = 1e-9  # relative to its diagonal entry; below it, QR takes over from Cholesky
MOST_QR_MULTIPLICATIONS = 2e9  # about half a second
MOST_GRAM_COLUMNS = 500  # of an X whose Gram matrix is formed whole
MOST_EXCHANGES = 8  # of blocks of multipliers, before a method that cannot cycle takes over
MOST_FACES = 200  # of a box, for one step

# Factors or conjugate gradients. The seconds are rough, and only their ratios matter.
SECONDS_PER_MULTIPLICATION = 4e-11  # in a dense factorisation
SECONDS_PER_GATHERED_CELL = 8e-9
SECONDS_PER_ENTRY = 5e-10  # of X, in one iteration
SECONDS_PER_ITERATION = 1e-4
TYPICAL_ITERATIONS = 100  # that one factorisation saves
MOST_ITERATIONS = 5_000
ROUGHEST_ACCURACY, FINEST_ACCURACY = 1e-2, 1e-4  # of one solve; between them it follows Newton's error
MOST_SETBACKS = 2  # after so many failed steps, the solves are careful
CAREFUL_ACCURACY = 1e-8
MOST_FACTORED_CELLS = 40_000_000  # in any one dense matrix
FEW_CELLS = 200_000  # a working set this small is gathered densely, however sparse X is

# The witness.
GRADIENT_NOISE = 4e-15  # what the proof allows for the rounding of g_k, over ||X_k|| ||r||
HARMLESS_NOISE = 3e-13  # as a share of lam d_j

# Beyond float64.
GUARD_BITS = 64
BITS_AHEAD = 512  # early steps work at only this many bits more than they have reached
PRECISE_NEARLY_TIGHT = 0.99
MOST_ARB_STALLS = 40  # steps whose linear algebra is in `arb` may first have to move t a long way
MOST_ARB_COLUMNS = 300
CANCELLATION = 1e13  # eta'H eta over the deviance, past which float64 blurs the small coefficients
BLURRED_ERROR = 1e-9  # and so does a stall at this error
BLURRED_VIOLATION = 5e-7  # of Proposition 1, as a share of lam d_j; such a fit is refined in `arb` too
MOST_POLISHED_CELLS = 1_000_000  # of a working set that is refined in `arb` for that reason alone

# The null model.
SMALLEST_LOSS_UNIT = 1e-290  # Newton divides by it
EXACT_FIT = 1e-28  # a deviance below this share of the squared terms of eta is their rounding
LAMBDA_MAX_MARGIN = 2.0**-44
