"""K_G, supports, Theorems 5 and 6, and compatibility constants."""
