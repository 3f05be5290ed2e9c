"""The G,d-norm: its value, dual, proximal operator and decomposition."""
