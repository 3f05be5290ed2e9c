"""What proposes an answer: the CVXPY model and Newton refinement. Nothing here is trusted."""
