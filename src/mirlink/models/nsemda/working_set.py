"""The compiled solver of SVM-SW: exact SMO on the few dual variables that a first guess leaves in doubt.

Each sample has two dual variables, one for each edge of the ε-tube. A variable ends at its upper bound if its
edge lies above the fitted function, at its lower bound if below, and between them only on it. So a rough
function settles nearly all of them. The rest are the working set, which grows until every variable meets the
optimality conditions: the guess changes the time taken, and not the answer.
"""

import warnings

import numpy as np

from mirlink._kernels import svr
from mirlink._types import Floats, Ints
from mirlink.errors import MirlinkWarning
from mirlink.models.nsemda.kernel import PairKernel
from mirlink.models.nsemda.svm import Samples, Solution

# Without a guess, one comes from a rough solution of every fourth sample, down to this many or to one per
# row of the kernel, whose size then sets the cost.
_THINNING = 4
_FEW_SAMPLES = 600
_ROUGH_TOLERANCE = 0.02
# Such a guess is off by about 1/√n, so about √n variables are in doubt. This many times that, on each side.
_DOUBT = 12
_MAX_ROUNDS = 100
_MAX_STEPS = 10**7
# A variable this close to a bound is at it. Taken as free, it would pin the intercept to its edge.
_ROUNDING = 1e-9


def solve(
    kernel: PairKernel,
    samples: Samples,
    *,
    cost: float,
    epsilon: float,
    tolerance: float,
    guess: Floats | None = None,
) -> Solution:
    """The solution, by LIBSVM's stopping rule. `guess` estimates the function at each sample."""
    pairs, n = samples.pairs, len(samples.pairs)
    if guess is None and n > max(_FEW_SAMPLES, len(kernel.long)):
        every = np.arange(0, n, _THINNING)
        few = Samples(pairs[every], samples.labels[every], samples.weights[every])
        rough = solve(kernel, few, cost=cost * _THINNING, epsilon=epsilon, tolerance=_ROUGH_TOLERANCE)
        guess = kernel.at(pairs, few.pairs, rough.coefficients)

    edges = samples.labels + np.array([[-epsilon], [epsilon]])
    bounds = cost * samples.weights
    widths, doubt = np.tile(bounds, 2), int(_DOUBT * n**0.5)
    if guess is None:
        room_up, working = np.concatenate([bounds, np.zeros(n)]), np.arange(2 * n)
    else:
        room_up, working = _start((edges - guess).ravel(), widths, doubt)
    room_down = widths - room_up

    coefficients = bounds - room_up[:n] - room_up[n:]
    residuals = (edges - kernel.at(pairs, pairs, coefficients)).ravel()
    steps_left, slack = _MAX_STEPS, _ROUNDING * widths
    for _ in range(_MAX_ROUNDS):
        room_up[working], room_down[working], intercept, steps = svr.smo(
            kernel.long,
            kernel.short,
            *kernel.positions(pairs[working % n]),
            residuals[working],
            room_up[working],
            room_down[working],
            # A little tighter, so that rounding cannot fail the check below.
            0.9 * tolerance,
            steps_left,
        )
        steps_left -= steps
        previous, coefficients = coefficients, bounds - room_up[:n] - room_up[n:]
        residuals -= np.tile(kernel.at(pairs, pairs, coefficients - previous), 2)
        rising = np.where(room_up > slack, residuals, -np.inf)
        falling = np.where(room_down > slack, residuals, np.inf)
        highest, lowest = rising.max(), falling.min()
        if highest - lowest <= tolerance or not steps_left:
            break
        working = _widen(working, np.maximum(rising - intercept, intercept - falling), doubt)

    if highest - lowest > tolerance:
        warnings.warn(
            f"NSEMDA's solver stopped {highest - lowest:.2g} from its optimum. Lower C, or raise tol.",
            MirlinkWarning,
            stacklevel=2,
        )
    return Solution(coefficients, float(highest + lowest) / 2)


def _start(residuals: Floats, widths: Floats, doubt: int) -> tuple[Floats, Ints]:
    """Each variable's room to rise, and the working set, at the intercept that makes the variables sum to 0."""
    order = np.argsort(residuals)
    filled = np.cumsum(widths[order])
    middle = int(np.searchsorted(filled, filled[-1] / 2))
    room_up = widths.copy()
    room_up[order[middle + 1 :]] = 0
    room_up[order[middle]] = max(room_up[order[middle]] - (filled[middle] - filled[-1] / 2), 0)
    return room_up, order[max(middle - doubt, 0) : middle + doubt]


def _widen(working: Ints, violations: Floats, doubt: int) -> Ints:
    """The working set with the worst violations and the near misses. Dropping none ensures an end."""
    count = min(np.count_nonzero(violations > 0) + doubt, 2 * len(working), len(violations))
    chosen = violations >= np.partition(violations, -count)[-count]
    chosen[working] = True
    return np.flatnonzero(chosen)
