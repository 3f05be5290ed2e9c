"""Other packages, set up to solve problem (7). `python -m validation.peers` audits them."""
