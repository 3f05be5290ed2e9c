"""Small seeded problems for testing other solvers, and their export."""
