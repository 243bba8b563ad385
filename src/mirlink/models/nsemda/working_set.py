"""The compiled solver of SVM-SW."""

import warnings

import numpy as np

from mirlink._kernels import svr
from mirlink._types import Floats
from mirlink.errors import MirlinkWarning
from mirlink.models.nsemda.kernel import PairKernel
from mirlink.models.nsemda.svm import Samples, Solution

_THINNING = 4
_FEW_SAMPLES = 600
_MAX_STEPS = 10**8
W = 12
TRACE = False


def solve(
    kernel: PairKernel,
    samples: Samples,
    *,
    cost: float,
    epsilon: float,
    tolerance: float,
    guess: Floats | None = None,
) -> Solution:
    pairs, n = samples.pairs, len(samples.pairs)
    if guess is None and n > _FEW_SAMPLES:
        every = slice(None, None, _THINNING)
        few = Samples(pairs[every], samples.labels[every], samples.weights[every])
        rough = solve(kernel, few, cost=cost * _THINNING, epsilon=epsilon, tolerance=max(tolerance, 1e-2))
        guess = kernel.at(pairs, few.pairs, rough.coefficients)
    targets = samples.labels + np.array([[-epsilon], [epsilon]])
    bounds = cost * samples.weights
    widths = np.tile(bounds, 2)
    if guess is None:
        room_up, working = np.concatenate([bounds, np.zeros(n)]), np.arange(2 * n)
    else:
        order = np.argsort((targets - guess).ravel())
        filled = np.cumsum(widths[order])
        middle = int(np.searchsorted(filled, filled[-1] / 2))
        room_up = np.zeros(2 * n)
        room_up[order[: middle + 1]] = widths[order[: middle + 1]]
        room_up[order[middle]] -= filled[middle] - filled[-1] / 2
        reach = int(W * n**0.5)
        working = order[max(middle - reach, 0) : middle + reach]
    coefficients, fitted = np.zeros(n), np.zeros(n)
    steps_left = _MAX_STEPS
    while True:
        previous, coefficients = coefficients, bounds - room_up[:n] - room_up[n:]
        fitted += kernel.at(pairs, pairs, coefficients - previous)
        residuals = (targets - fitted).ravel()
        rising, falling = (
            np.where(room_up > 0, residuals, -np.inf),
            np.where(room_up < widths * (1 - 1e-11), residuals, np.inf),
        )
        highest, lowest = rising.max(), falling.min()
        if TRACE:
            print(n, len(working), highest - lowest, _MAX_STEPS - steps_left)
        if highest - lowest <= tolerance or not steps_left:
            break
        if steps_left < _MAX_STEPS:
            level = np.median([rising[working].max(), falling[working].min()])
            excess = np.maximum(rising - level, level - falling)
            size = max(1000, 2 * int((excess > 0).sum()))
            working = np.argsort(-excess)[:size]
        room_up[working], steps = svr.smo(
            kernel.long,
            kernel.short,
            *kernel.positions(pairs[working % n]),
            residuals[working],
            room_up[working],
            widths[working] - room_up[working],
            tolerance * 0.9,
            steps_left,
        )
        steps_left -= max(steps, 1)
    if not steps_left:
        warnings.warn("NSEMDA's solver stopped before it converged.", MirlinkWarning, stacklevel=2)
    return Solution(coefficients, (highest + lowest) / 2)
