"""k-means of pairs whose features are a row of one table beside a row of another."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy

from mirlink._kernels.simd cimport dispatched

# Centres handled together, in registers.
cdef enum:
    PANEL = 32


cdef dispatched _distances(
    const double* table, Py_ssize_t n, Py_ssize_t width, const double* centres, const double* padding,
    double* out,
) noexcept nogil:
    """Squared distances from each row to a panel of centres, which is stored as [feature, centre]."""
    cdef Py_ssize_t row, feature, c
    cdef double total[PANEL]
    cdef double value, gap
    for row in range(n):
        for c in range(PANEL):
            total[c] = padding[c]
        for feature in range(width):
            value = table[row * width + feature]
            for c in range(PANEL):
                gap = value - centres[feature * PANEL + c]
                total[c] += gap * gap
        for c in range(PANEL):
            out[row * PANEL + c] = total[c]


cdef dispatched _keep_nearest(
    const double* left, const double* right, const Py_ssize_t* rows, const Py_ssize_t* columns, Py_ssize_t n,
    int64_t first, int64_t mask, int64_t* nearest,
) noexcept nogil:
    # Distances order as their bits do. With the centre's number in the lowest bits, one integer minimum,
    # which compilers vectorise, finds the centre and gives ties to the first.
    cdef Py_ssize_t pair, c
    cdef int64_t best, bits
    cdef double distance
    for pair in range(n):
        best = nearest[pair]
        for c in range(PANEL):
            distance = left[rows[pair] * PANEL + c] + right[columns[pair] * PANEL + c]
            memcpy(&bits, &distance, 8)
            bits = (bits & ~mask) | (first + c)
            best = bits if bits < best else best
        nearest[pair] = best


cdef dispatched _add(double* total, const double* values, double sign, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        total[i] += sign * values[i]


def k_means(
    const double[:, ::1] left, const double[:, ::1] right,
    const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns, const Py_ssize_t[::1] starts, int iterations,
):
    """Each pair's group after at most `iterations` of Lloyd's assignments, from the pairs `starts`.

    A centre that loses all its pairs stays where it is.
    """
    cdef Py_ssize_t n = rows.shape[0], k = starts.shape[0], panels = (k + PANEL - 1) // PANEL
    cdef Py_ssize_t split = left.shape[1], width = split + right.shape[1]
    cdef Py_ssize_t pair, panel, c, feature, old, moved
    result = np.full(n, k, np.intp)
    if n == 0:
        return result
    cdef Py_ssize_t[::1] group = result
    # Group k holds the pairs that are not assigned yet.
    cdef Py_ssize_t[::1] sizes = np.zeros(k + 1, np.intp)
    cdef double[:, ::1] totals = np.zeros((k + 1, width))
    cdef double[:, :, ::1] centres = np.zeros((panels, width, PANEL))
    cdef double[::1] padding = np.zeros(panels * PANEL)
    cdef double[:, ::1] to_left = np.empty((left.shape[0], PANEL))
    cdef double[:, ::1] to_right = np.empty((right.shape[0], PANEL))
    cdef int64_t[::1] nearest = np.empty(n, np.int64)
    cdef int64_t mask = 2 ** int(panels * PANEL - 1).bit_length() - 1
    for c in range(k, panels * PANEL):
        padding[c] = INFINITY
    for c in range(k):
        centres[c // PANEL, :split, c % PANEL] = left[rows[starts[c]]]
        centres[c // PANEL, split:, c % PANEL] = right[columns[starts[c]]]

    for _ in range(iterations):
        with nogil:
            nearest[:] = INT64_MAX
            for panel in range(panels):
                _distances(
                    &left[0, 0], left.shape[0], split, &centres[panel, 0, 0], &padding[panel * PANEL],
                    &to_left[0, 0],
                )
                _distances(
                    &right[0, 0], right.shape[0], width - split, &centres[panel, split, 0],
                    &padding[panel * PANEL], &to_right[0, 0],
                )
                _keep_nearest(
                    &to_left[0, 0], &to_right[0, 0], &rows[0], &columns[0], n, panel * PANEL, mask,
                    &nearest[0],
                )
            moved = 0
            for pair in range(n):
                old, c = group[pair], nearest[pair] & mask
                if c == old:
                    continue
                moved += 1
                group[pair] = c
                sizes[c] += 1
                sizes[old] -= 1
                _add(&totals[c, 0], &left[rows[pair], 0], 1, split)
                _add(&totals[c, split], &right[columns[pair], 0], 1, width - split)
                if old < k:
                    _add(&totals[old, 0], &left[rows[pair], 0], -1, split)
                    _add(&totals[old, split], &right[columns[pair], 0], -1, width - split)
            for c in range(k):
                if sizes[c]:
                    for feature in range(width):
                        centres[c // PANEL, feature, c % PANEL] = totals[c, feature] / sizes[c]
        if not moved:
            break
        PyErr_CheckSignals()
    return result
