"""Support vector regression on pairs, whose kernel is left[row, row'] * right[column, column']."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t
from libc.string cimport memcpy

from mirlink._kernels.simd cimport dispatched

cdef enum:
    # Sums that run together, in registers.
    PANEL = 32
    # Columns of a matrix that are read together, so that they stay in the cache.
    SLICE = 128
    STEPS_BETWEEN_SHRINKS = 24
    WORK_BETWEEN_SIGNAL_CHECKS = 20_000_000


cdef dispatched _spread_panel(
    const double* left, Py_ssize_t n, Py_ssize_t first, const Py_ssize_t* start, const Py_ssize_t* rows,
    const double* values, Py_ssize_t n_columns, double* panel, double* out,
) noexcept nogil:
    cdef Py_ssize_t width = min(<Py_ssize_t>PANEL, n - first), row, column, entry, c
    cdef double total[PANEL]
    cdef const double* source
    cdef double value
    for row in range(n):
        for c in range(width):
            panel[row * PANEL + c] = left[row * n + first + c]
    for column in range(n_columns):
        for c in range(PANEL):
            total[c] = 0
        for entry in range(start[column], start[column + 1]):
            source = panel + rows[entry] * PANEL
            value = values[entry]
            for c in range(PANEL):
                total[c] += value * source[c]
        for c in range(width):
            out[(first + c) * n_columns + column] = total[c]


def spread(
    const double[:, ::1] left, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns,
    const double[::1] values, Py_ssize_t n_columns, int threads,
):
    """leftᵀ · C, where C is the sparse matrix that sums `values` at (`rows`, `columns`)."""
    cdef Py_ssize_t n = left.shape[0], entry, column, place, block
    if values.shape[0] == 0:
        return np.zeros((n, n_columns))
    result = np.empty((n, n_columns))
    cdef double[:, ::1] out = result
    cdef double[:, ::1] panels = np.zeros((threads, n * PANEL))
    cdef Py_ssize_t[::1] start = np.zeros(n_columns + 2, np.intp)
    cdef Py_ssize_t[::1] sorted_rows = np.empty(values.shape[0], np.intp)
    cdef double[::1] sorted_values = np.empty(values.shape[0])
    with nogil:
        for entry in range(values.shape[0]):
            start[columns[entry] + 2] += values[entry] != 0
        for column in range(n_columns):
            start[column + 2] += start[column + 1]
        for entry in range(values.shape[0]):
            if values[entry] != 0:
                place = start[columns[entry] + 1]
                start[columns[entry] + 1] += 1
                sorted_rows[place] = rows[entry]
                sorted_values[place] = values[entry]
        for block in prange((n + PANEL - 1) // PANEL, num_threads=threads, schedule="static"):
            _spread_panel(
                &left[0, 0], n, block * PANEL, &start[0], &sorted_rows[0], &sorted_values[0], n_columns,
                &panels[threadid(), 0], &out[0, 0],
            )
    return result


cdef dispatched _add_dots(
    const double* left, const double* right, Py_ssize_t stride, Py_ssize_t width,
    const Py_ssize_t* rows, const Py_ssize_t* columns, Py_ssize_t n, double* out,
) noexcept nogil:
    cdef Py_ssize_t pair, block, c
    cdef double total[8]
    cdef double rest
    cdef const double* a
    cdef const double* b
    for pair in range(n):
        a = left + rows[pair] * stride
        b = right + columns[pair] * stride
        for c in range(8):
            total[c] = 0
        for block in range(width // 8):
            for c in range(8):
                total[c] += a[block * 8 + c] * b[block * 8 + c]
        rest = 0
        for c in range(width // 8 * 8, width):
            rest += a[c] * b[c]
        out[pair] += rest + (
            ((total[0] + total[4]) + (total[2] + total[6])) + ((total[1] + total[5]) + (total[3] + total[7]))
        )


def row_dots(
    const double[:, ::1] left, const double[:, ::1] right,
    const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns, int threads,
):
    """The entries (`rows`, `columns`) of left · rightᵀ."""
    cdef Py_ssize_t n = rows.shape[0], width = left.shape[1], part, piece, first
    cdef Py_ssize_t share = max((n + threads - 1) // threads, 1)
    result = np.zeros(n)
    cdef double[::1] out = result
    for part in prange((n + share - 1) // share, nogil=True, num_threads=threads, schedule="static"):
        first = part * share
        for piece in range((width + SLICE - 1) // SLICE):
            _add_dots(
                &left[0, piece * SLICE], &right[0, piece * SLICE], width,
                min(<Py_ssize_t>SLICE, width - piece * SLICE),
                &rows[first], &columns[first], min(share, n - first), &out[first],
            )
    return result


cdef struct Variables:
    Py_ssize_t n
    Py_ssize_t* row
    Py_ssize_t* column
    double* residual
    double* room_up
    double* room_down


cdef struct Problem:
    const double* left
    const double* right
    Py_ssize_t n_left, n_right
    # All variables as of the last round, and copies of those that this round still moves.
    Variables whole, active
    Py_ssize_t* origin
    double* moved
    double* rising_row
    double* falling_row
    # The variable with the largest residual among those that can rise, and the best one to lower with it.
    Py_ssize_t rising, falling
    # That residual, and the smallest among the variables that can fall. At the optimum they meet.
    double highest, lowest
    int64_t mask
    Py_ssize_t steps, work


cdef inline int64_t _tagged(double value, Py_ssize_t index, int64_t mask) noexcept nogil:
    """An integer that orders as `value` does and ends in `index`: an argmax that compilers vectorise."""
    cdef int64_t bits
    memcpy(&bits, &value, 8)
    return ((bits ^ ((bits >> 63) & INT64_MAX)) & ~mask) | index


cdef void _kernel_row(
    const Problem* p, const Variables* variables, Py_ssize_t of, double* out
) noexcept nogil:
    cdef const double* left = p.left + variables.row[of] * p.n_left
    cdef const double* right = p.right + variables.column[of] * p.n_right
    cdef const Py_ssize_t* row = variables.row
    cdef const Py_ssize_t* column = variables.column
    cdef Py_ssize_t t
    for t in range(variables.n):
        out[t] = left[row[t]] * right[column[t]]


cdef dispatched _subtract(double* residual, const double* row, double step, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t t
    for t in range(n):
        residual[t] -= step * row[t]


cdef dispatched _update_and_choose_rising(Problem* p, double step) noexcept nogil:
    cdef double* residual = p.active.residual
    cdef const double* room_up = p.active.room_up
    cdef const double* room_down = p.active.room_down
    cdef const double* rising_row = p.rising_row
    cdef const double* falling_row = p.falling_row
    cdef int64_t mask = p.mask, top = INT64_MIN, bottom = INT64_MAX, up, down
    cdef Py_ssize_t t
    cdef double value
    for t in range(p.active.n):
        value = residual[t] - step * (rising_row[t] - falling_row[t])
        residual[t] = value
        up = _tagged(value + (0.0 if room_up[t] > 0 else -INFINITY), t, mask)
        down = _tagged(value + (0.0 if room_down[t] > 0 else INFINITY), t, mask)
        top = up if up > top else top
        bottom = down if down < bottom else bottom
    p.rising = top & mask
    p.highest = residual[p.rising] if room_up[p.rising] > 0 else -INFINITY
    p.lowest = residual[bottom & mask] if room_down[bottom & mask] > 0 else INFINITY


cdef inline double _curvature(double kernel) noexcept nogil:
    # Two pairs with equal features have none.
    cdef double value = 2 - 2 * kernel
    return value if value > 1e-12 else 1e-12


cdef dispatched _choose_falling(Problem* p) noexcept nogil:
    """The partner whose unclipped step gains most."""
    cdef const double* residual = p.active.residual
    cdef const double* room_down = p.active.room_down
    cdef const double* rising_row = p.rising_row
    cdef double highest = p.highest, gap
    cdef int64_t mask = p.mask, top = INT64_MIN, key
    cdef Py_ssize_t t
    for t in range(p.active.n):
        gap = highest - residual[t]
        gap = gap if (gap > 0) & (room_down[t] > 0) else 0
        key = _tagged(gap * gap / _curvature(rising_row[t]), t, mask)
        top = key if key > top else top
    p.falling = top & mask


cdef inline void _copy(const Variables* source, Py_ssize_t t, Variables* target, Py_ssize_t u) noexcept nogil:
    target.row[u], target.column[u], target.residual[u] = source.row[t], source.column[t], source.residual[t]
    target.room_up[u], target.room_down[u] = source.room_up[t], source.room_down[t]


cdef void _shrink(Problem* p) noexcept nogil:
    """Set aside the variables at a bound that no step would move now."""
    cdef Variables* v = &p.active
    cdef Py_ssize_t t, kept = 0
    for t in range(v.n):
        _copy(v, t, v, kept)
        p.origin[kept] = p.origin[t]
        kept += (
            ((v.room_up[t] > 0) & (v.residual[t] >= p.lowest))
            | ((v.room_down[t] > 0) & (v.residual[t] <= p.highest))
        )
    v.n = kept
    _update_and_choose_rising(p, 0)


cdef inline void _move(Problem* p, Py_ssize_t t, double step) noexcept nogil:
    cdef double up = p.active.room_up[t] - step, down = p.active.room_down[t] + step
    # A variable within rounding error of its bound is at it: left free, it would pin the intercept.
    if up < 1e-11 * down:
        up, down = 0, up + down
    elif down < 1e-11 * up:
        up, down = up + down, 0
    p.active.room_up[t] = p.whole.room_up[p.origin[t]] = up
    p.active.room_down[t] = p.whole.room_down[p.origin[t]] = down
    p.moved[p.origin[t]] += step


cdef void _step(Problem* p) noexcept nogil:
    cdef Variables* v = &p.active
    _kernel_row(p, v, p.rising, p.rising_row)
    _choose_falling(p)
    _kernel_row(p, v, p.falling, p.falling_row)
    cdef double step = (p.highest - v.residual[p.falling]) / _curvature(p.rising_row[p.falling])
    step = min(step, v.room_up[p.rising], v.room_down[p.falling])
    _move(p, p.rising, step)
    _move(p, p.falling, -step)
    _update_and_choose_rising(p, step)
    p.steps += 1


cdef int _count_work(Problem* p, Py_ssize_t work) except -1 nogil:
    p.work += work + 100
    if p.work > WORK_BETWEEN_SIGNAL_CHECKS:
        p.work = 0
        with gil:
            PyErr_CheckSignals()
    return 0


cdef int _start_round(Problem* p) except -1 nogil:
    """Bring every residual up to date, and make every variable active."""
    cdef Py_ssize_t t
    for t in range(p.whole.n):
        if p.moved[t] != 0:
            _kernel_row(p, &p.whole, t, p.rising_row)
            _subtract(p.whole.residual, p.rising_row, p.moved[t], p.whole.n)
            p.moved[t] = 0
            _count_work(p, p.whole.n)
    for t in range(p.whole.n):
        _copy(&p.whole, t, &p.active, t)
        p.origin[t] = t
    p.active.n = p.whole.n
    _update_and_choose_rising(p, 0)
    return 0


cdef Variables _variables(Py_ssize_t[:, ::1] indices, double[:, ::1] values):
    return Variables(
        values.shape[1], &indices[0, 0], &indices[1, 0], &values[0, 0], &values[1, 0], &values[2, 0]
    )


def smo(
    const double[:, ::1] left, const double[:, ::1] right, rows, columns, residuals, room_up, room_down,
    double tolerance, Py_ssize_t max_steps,
):
    """Minimise ½ dᵀKd − residualsᵀd over −room_down ≤ d ≤ room_up and Σd = 0, two variables at a time.

    K has a unit diagonal. Stops when no variable that can rise has a residual more than `tolerance` above
    one that can fall. Returns the new `room_up` and `room_down`, the residual at which they meet, and the
    steps taken.
    """
    cdef Py_ssize_t n = len(rows), first
    indices = np.array([rows, columns, np.arange(n)], np.intp)
    values = np.array([residuals, room_up, room_down], np.float64)
    if n == 0:
        return values[1], values[2], 0.0, 0
    cdef Py_ssize_t[:, ::1] active_indices = indices.copy()
    cdef double[:, ::1] active_values = values.copy()
    cdef double[:, ::1] scratch = np.zeros((3, n))
    cdef double goal
    cdef Problem p
    p.left, p.n_left, p.right, p.n_right = &left[0, 0], left.shape[1], &right[0, 0], right.shape[1]
    p.whole, p.active = _variables(indices, values), _variables(active_indices, active_values)
    p.origin, p.mask = &active_indices[2, 0], 2 ** int(n).bit_length() - 1
    p.moved, p.rising_row, p.falling_row = &scratch[0, 0], &scratch[1, 0], &scratch[2, 0]
    p.steps = p.work = 0
    with nogil:
        _start_round(&p)
        while p.highest - p.lowest > tolerance and p.steps < max_steps:
            # Shrinking guesses, so a round ends before much work is spent on a wrong guess.
            goal, first = max(tolerance, (p.highest - p.lowest) / 20), p.steps
            while p.highest - p.lowest > goal and p.steps < max_steps:
                if (p.steps - first) % STEPS_BETWEEN_SHRINKS == 0:
                    _shrink(&p)
                _step(&p)
                _count_work(&p, p.active.n)
            _start_round(&p)
    return values[1], values[2], (p.highest + p.lowest) / 2, p.steps
