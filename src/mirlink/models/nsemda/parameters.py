"""The values that NSEMDA's parameters may take."""

from collections.abc import Callable
from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from mirlink.errors import InputError
from mirlink.similarity import check_method

Rule = tuple[str, Callable[[Any], bool]]


def _whole(least: int) -> Rule:
    return (
        f"a whole number from {least} to 1,000,000",
        lambda v: isinstance(v, Integral) and least <= int(v) <= 10**6,
    )


def _number(wording: str, allowed: Callable[[float], bool]) -> Rule:
    return f"a number {wording}", lambda v: isinstance(v, Real) and isfinite(v) and allowed(float(v))


_SHARE = _number("from 0 to 1", lambda v: 0 <= v <= 1)
_SCALE = _number("from 1e-6 to 1e6", lambda v: 1e-6 <= v <= 1e6)
_RULES: dict[str, Rule] = {
    "borrowed_neighbours": _whole(0),
    "unlabelled_ratio": _number("above 0", lambda v: v > 0),
    "n_mirna_features": _whole(1),
    "n_disease_features": _whole(1),
    "spy_share": _number("above 0 and below 1", lambda v: 0 < v < 1),
    "spy_quantile": _SHARE,
    "alpha": _SCALE,
    "beta": _number("from 0 to 1e6", lambda v: 0 <= v <= 1e6),
    "n_clusters": _whole(1),
    "kmeans_iterations": _whole(1),
    "global_share": _SHARE,
    "C": _SCALE,
    "epsilon": _number("of at least 0 and below 0.5, as the labels are 0 and 1", lambda v: 0 <= v < 0.5),
    "gamma": (
        "None or a number from 1e-6 to 1,000",
        lambda v: v is None or (isinstance(v, Real) and 1e-6 <= float(v) <= 1000),
    ),
    "tol": _number("from 1e-8 to 0.1", lambda v: 1e-8 <= v <= 0.1),
    "solver": ("'auto', 'sklearn' or 'compiled'", lambda v: v in ("auto", "sklearn", "compiled")),
    "random_state": (
        "a whole number, a numpy.random.RandomState or None",
        lambda v: v is None or isinstance(v, Integral | np.random.RandomState),
    ),
}


def check_parameters(parameters: dict[str, Any]) -> None:
    """Refuse the first parameter that is out of range."""
    check_method(parameters["semantic"])
    for name, (wording, allowed) in _RULES.items():
        if not allowed(parameters[name]):
            raise InputError(f"{name} must be {wording}; got {parameters[name]!r}.")
