"""The estimators of van de Geer's slides "M-estimation and Complexity Regularization" (2008).

They keep the slides' scaling: the loss is the mean squared error, with no factor 1/2.
"""
