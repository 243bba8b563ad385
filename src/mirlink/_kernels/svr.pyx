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
    STEPS_BETWEEN_SHRINKS = 16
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


# The variables that have not been shrunk away come first in each array.
cdef struct Problem:
    const double* left
    const double* right
    Py_ssize_t n_left, n_right, active
    Py_ssize_t* row
    Py_ssize_t* column
    Py_ssize_t* origin
    double* residual
    double* room_up
    double* room_down
    double* rising_row
    # The variable with the largest residual among those that can rise, and the best one to lower with it.
    Py_ssize_t rising, falling
    # The smallest residual among the variables that can fall.
    double lowest
    int64_t mask


cdef inline int64_t _tagged(double value, Py_ssize_t index, int64_t mask) noexcept nogil:
    """An integer that orders as `value` does and ends in `index`: an argmax that compilers vectorise."""
    cdef int64_t bits
    memcpy(&bits, &value, 8)
    return ((bits ^ ((bits >> 63) & INT64_MAX)) & ~mask) | index


cdef dispatched _kernel_row(const Problem* p, Py_ssize_t of, double* out) noexcept nogil:
    cdef const double* left = p.left + p.row[of] * p.n_left
    cdef const double* right = p.right + p.column[of] * p.n_right
    cdef const Py_ssize_t* row = p.row
    cdef const Py_ssize_t* column = p.column
    cdef Py_ssize_t t
    for t in range(p.active):
        out[t] = left[row[t]] * right[column[t]]


cdef dispatched _update_and_choose_rising(Problem* p, const double* falling_row, double step) noexcept nogil:
    cdef double* residual = p.residual
    cdef const double* rising_row = p.rising_row
    cdef const double* room_up = p.room_up
    cdef const double* room_down = p.room_down
    cdef int64_t mask = p.mask, top = INT64_MIN, bottom = INT64_MAX, key, up, down
    cdef Py_ssize_t t
    cdef double value
    for t in range(p.active):
        value = residual[t] - step * (rising_row[t] - falling_row[t])
        residual[t] = value
        key = _tagged(value, t, mask)
        up = key if room_up[t] > 0 else INT64_MIN
        down = key if room_down[t] > 0 else INT64_MAX
        top = up if up > top else top
        bottom = down if down < bottom else bottom
    p.rising = top & mask if top != INT64_MIN else -1
    p.lowest = residual[bottom & mask] if bottom != INT64_MAX else INFINITY


cdef inline double _curvature(double kernel) noexcept nogil:
    # Two pairs with equal features have none.
    cdef double value = 2 - 2 * kernel
    return value if value > 1e-12 else 1e-12


cdef dispatched _choose_falling(Problem* p) noexcept nogil:
    """The partner whose unclipped step gains most."""
    cdef const double* residual = p.residual
    cdef const double* rising_row = p.rising_row
    cdef const double* room_down = p.room_down
    cdef double highest = residual[p.rising], gap
    cdef int64_t mask = p.mask, top = INT64_MIN, key
    cdef Py_ssize_t t
    for t in range(p.active):
        gap = highest - residual[t]
        gap = gap if (gap > 0) & (room_down[t] > 0) else 0
        key = _tagged(gap * gap / _curvature(rising_row[t]), t, mask)
        top = key if key > top else top
    p.falling = top & mask


cdef void _shrink(Problem* p, double* room_up, double highest) noexcept nogil:
    """Set aside the variables at a bound that no step would move now, and record where they are."""
    cdef Py_ssize_t t, kept = 0
    for t in range(p.active):
        room_up[p.origin[t]] = p.room_up[t]
        p.row[kept], p.column[kept], p.origin[kept] = p.row[t], p.column[t], p.origin[t]
        p.residual[kept], p.room_up[kept], p.room_down[kept] = p.residual[t], p.room_up[t], p.room_down[t]
        kept += (
            ((p.room_up[t] > 0) & (p.residual[t] >= p.lowest))
            | ((p.room_down[t] > 0) & (p.residual[t] <= highest))
        )
    p.active = kept


cdef inline void _move(double* shrinking, double* growing, double step) noexcept nogil:
    # A variable within rounding error of its bound is at it: left free, it would pin the intercept.
    if shrinking[0] - step < 1e-11 * (shrinking[0] + growing[0]):
        step = shrinking[0]
    shrinking[0] -= step
    growing[0] += step


def smo(
    const double[:, ::1] left, const double[:, ::1] right, rows, columns, residuals, room_up, room_down,
    double tolerance, Py_ssize_t max_steps,
):
    """Lower ½ dᵀKd − residualsᵀd over −room_down ≤ d ≤ room_up and Σd = 0, two variables at a time.

    K has a unit diagonal. Returns the new `room_up` and the steps taken. Variables that look settled are set
    aside for good, so the caller checks the result and calls again.
    """
    cdef Py_ssize_t n = len(rows), steps = 0, work = 0
    result = np.array(room_up, np.float64)
    if n == 0:
        return result, 0
    cdef double[::1] out = result
    cdef Py_ssize_t[:, ::1] indices = np.array([rows, columns, np.arange(n)], np.intp)
    cdef double[:, ::1] values = np.array([residuals, room_up, room_down], np.float64)
    cdef double[:, ::1] kernel_rows = np.zeros((2, n))
    cdef double* falling_row = &kernel_rows[1, 0]
    cdef double step
    cdef Problem p
    p.left, p.n_left, p.right, p.n_right = &left[0, 0], left.shape[1], &right[0, 0], right.shape[1]
    p.row, p.column, p.origin = &indices[0, 0], &indices[1, 0], &indices[2, 0]
    p.residual, p.room_up, p.room_down = &values[0, 0], &values[1, 0], &values[2, 0]
    p.rising_row, p.active, p.mask = &kernel_rows[0, 0], n, 2 ** int(n).bit_length() - 1
    with nogil:
        _update_and_choose_rising(&p, falling_row, 0)
        while steps < max_steps and p.rising >= 0 and p.residual[p.rising] - p.lowest > tolerance:
            if steps % STEPS_BETWEEN_SHRINKS == 0:
                _shrink(&p, &out[0], p.residual[p.rising])
                _update_and_choose_rising(&p, falling_row, 0)
            _kernel_row(&p, p.rising, p.rising_row)
            _choose_falling(&p)
            _kernel_row(&p, p.falling, falling_row)
            step = (p.residual[p.rising] - p.residual[p.falling]) / _curvature(p.rising_row[p.falling])
            step = min(step, p.room_up[p.rising], p.room_down[p.falling])
            _move(&p.room_up[p.rising], &p.room_down[p.rising], step)
            _move(&p.room_down[p.falling], &p.room_up[p.falling], step)
            _update_and_choose_rising(&p, falling_row, step)
            steps += 1
            work += p.active + 100
            if work > WORK_BETWEEN_SIGNAL_CHECKS:
                work = 0
                with gil:
                    PyErr_CheckSignals()
        _shrink(&p, &out[0], INFINITY)
    return result, steps
