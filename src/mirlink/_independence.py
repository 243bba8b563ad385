"""Finds the entries of a supplied similarity that were computed from the associations themselves."""

from collections.abc import Iterable

import numpy as np

from mirlink._types import Bools, Floats
from mirlink.errors import InputError

# Values within this of 0 or 1 agree between unrelated similarities, so they are no evidence.
_MARGIN = 0.02


def derived_entries(supplied: Floats, gaussian: Floats, functional: Iterable[Floats], what: str) -> Bools:
    """Where `supplied` repeats the Gaussian similarity, at any bandwidth, or a functional one."""
    tolerance = _rounding(supplied)
    derived = np.zeros(supplied.shape, dtype=bool)
    for candidate in (gaussian, _at_fitted_bandwidth(supplied, gaussian), *functional):
        remaining = np.where(derived, np.nan, supplied)
        if _agrees_beyond_chance(remaining, candidate, tolerance):
            derived |= _gaps(np.abs(supplied - candidate) <= tolerance, supplied)
        elif _agrees_beyond_chance(remaining, candidate / 2, tolerance):
            raise InputError(
                f"{what} is averaged with a similarity computed from these associations, which would leak "
                "held-out pairs. Pass only its independent part, or use protocol='published'."
            )
    np.fill_diagonal(derived, False)
    return derived


def _rounding(values: Floats) -> float:
    known = values[~np.isnan(values)]
    for decimals in range(2, 7):
        if np.abs(known - known.round(decimals)).max(initial=0) < 1e-7:
            return 0.51 * 10.0**-decimals
    return 1e-6


def _informative(values: Floats) -> Bools:
    return (values > _MARGIN) & (values < 1 - _MARGIN)


def _at_fitted_bandwidth(supplied: Floats, gaussian: Floats) -> Floats:
    """Another bandwidth raises the kernel to a power: take the power that most entries point to."""
    usable = _informative(supplied) & (gaussian > 0) & (gaussian < 1)
    powers = np.log(supplied[usable]) / np.log(gaussian[usable])
    if not len(powers):
        return gaussian
    rounded = np.log(powers).round(3)
    values, counts = np.unique(rounded, return_counts=True)
    return gaussian ** np.median(powers[rounded == values[counts.argmax()]])


def _agrees_beyond_chance(supplied: Floats, candidate: Floats, tolerance: float) -> bool:
    informative = _informative(candidate) & ~np.isnan(supplied)
    np.fill_diagonal(informative, False)
    if not informative.any():
        return False
    # Chance is how often the same values agree when paired with the wrong entries.
    expected, given = candidate[informative], supplied[informative]
    agree = np.abs(given - expected) <= tolerance
    chance = np.count_nonzero(np.abs(np.random.default_rng(0).permutation(given) - expected) <= tolerance)
    # Unrelated similarities share simple fractions such as 1/2; only a copy agrees on many other values.
    variety = len(np.unique(expected[agree].round(9)))
    by_row = np.bincount(np.nonzero(informative)[0], agree, minlength=len(supplied))
    whole_row = ((by_row >= 8) & (by_row == informative.sum(axis=1))).any()
    return bool(
        (agree.all() and variety > 1)
        or (whole_row and variety >= 4)
        or (variety >= 8 and agree.sum() > 10 * chance + 0.02 * len(agree))
    )


def _gaps(agree: Bools, supplied: Floats) -> Bools:
    """The filled gaps, without the entries that agree by accident: their pattern would depend on the pairs."""
    rows = (agree | np.isnan(supplied)).all(axis=1)
    whole = rows[:, None] | rows[None, :]
    rest = _informative(supplied) & ~whole
    return agree if np.count_nonzero(agree & rest) > 0.05 * np.count_nonzero(rest) or not rows.any() else whole
