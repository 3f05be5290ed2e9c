"""The CVXPY model, and Clarabel."""
