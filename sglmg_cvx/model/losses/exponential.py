"""The gamma loss: the shape only scales the likelihood, and the paper has no dispersion parameter."""

from sglmg_cvx.model.losses.gamma import Gamma


class Exponential(Gamma):
    name = "exponential"
