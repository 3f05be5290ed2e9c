"""The simulation of van de Geer's slides "M-estimation and Complexity Regularization" (2008)."""
