"""The l_gamma, log and l_0 penalties."""
