"""The loss contract (`contract.py`) and its members, one file each."""

from functools import cache
from typing import Any

from sglmg_cvx.model.losses.binomial import Binomial
from sglmg_cvx.model.losses.cox import Cox
from sglmg_cvx.model.losses.exponential import Exponential
from sglmg_cvx.model.losses.family import BaseFamily, Family
from sglmg_cvx.model.losses.gamma import Gamma
from sglmg_cvx.model.losses.gamma_log import GammaLog
from sglmg_cvx.model.losses.gaussian import Gaussian
from sglmg_cvx.model.losses.multinomial import Multinomial
from sglmg_cvx.model.losses.poisson import Poisson
from sglmg_cvx.model.losses.probit import Probit

__all__ = ["BaseFamily", "Family", "Gamma", "named_families"]


@cache
def named_families() -> dict[str, Any]:
    """The families that a string selects."""
    kinds = (Gaussian, Binomial, Probit, Multinomial, Poisson, Gamma, Exponential, GammaLog, Cox)
    return {kind.name: kind() for kind in kinds}
