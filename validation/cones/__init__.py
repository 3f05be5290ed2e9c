"""`certify` on changed models: how many it proves, and whether any exact optimum contradicts it."""
