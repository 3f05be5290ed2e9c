"""Families by name and parameter, as the command line and the stored results give them."""

from __future__ import annotations

from typing import Any

import sglmg_cvx
from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.responses import family_from

# The public class of each family that has a parameter, and the parameter's name.
PARAMETERS = {
    "cox": ("Cox", "ties"),
    "huber": ("Huber", "delta"),
    "negative-binomial": ("NegativeBinomial", "theta"),
    "tweedie": ("Tweedie", "power"),
    "weibull": ("Weibull", "shape"),
}


def named_family(name: str, value: Any = None) -> Any:
    if name in PARAMETERS and value is not None:
        return getattr(sglmg_cvx, PARAMETERS[name][0])(value)
    return family_from(name)


def stored_family(record: dict[str, Any]) -> Any:
    """Release 0.1.0 stored only the text, such as "weibull(1.5)"."""
    name, _, text = record["family"].removesuffix(")").partition("(")
    parameters = record.get("family_parameters", {"shape": float(text)} if name == "weibull" else {})
    try:
        return named_family(name, next(iter(parameters.values()), None))
    except InputError:
        raise InputError(
            f"the family must be one of this package's; got {record['family']!r}. Pickle the model."
        ) from None
