"""The G,d-norm and the quantities of the theory."""
