"""Similarities between the rows of a sparse 0/1 matrix, given as CSR index arrays."""

import numpy as np

from cython.parallel cimport prange, threadid
from libc.math cimport NAN, exp

from mirlink._kernels.simd cimport dispatched

# Columns handled together: their running values fit in registers and their panel in the L2 cache.
cdef enum:
    PANEL = 32


cdef dispatched _best_matches(
    const int* start, const int* columns, Py_ssize_t n_rows,
    const double* similarity, Py_ssize_t n, Py_ssize_t first, double* panel, double* best,
) noexcept nogil:
    """For PANEL columns from `first`, each row's best match, stored as [row panel, column, row]."""
    cdef Py_ssize_t width = min(<Py_ssize_t>PANEL, n - first), row, t, c
    cdef double top[PANEL]
    cdef double value
    cdef const double* source
    cdef double* target
    for t in range(n):
        for c in range(width):
            value = similarity[t * n + first + c]
            panel[t * PANEL + c] = value if value > 0 else 0
    for c in range(width):
        if similarity[(first + c) * (n + 1)] != similarity[(first + c) * (n + 1)]:
            panel[(first + c) * PANEL + c] = 1
    for row in range(n_rows):
        for c in range(PANEL):
            top[c] = 0
        for t in range(start[row], start[row + 1]):
            source = panel + <Py_ssize_t>columns[t] * PANEL
            for c in range(PANEL):
                top[c] = source[c] if source[c] > top[c] else top[c]
        target = best + ((row // PANEL) * n + first) * PANEL + row % PANEL
        for c in range(width):
            target[c * PANEL] = top[c]


cdef dispatched _sum_matches(
    const int* start, const int* columns, Py_ssize_t n_rows, const double* best, Py_ssize_t first, double* out
) noexcept nogil:
    cdef Py_ssize_t width = min(<Py_ssize_t>PANEL, n_rows - first), row, t, c
    cdef double total[PANEL]
    cdef const double* source
    for row in range(n_rows):
        for c in range(PANEL):
            total[c] = 0
        for t in range(start[row], start[row + 1]):
            source = best + <Py_ssize_t>columns[t] * PANEL
            for c in range(PANEL):
                total[c] += source[c]
        for c in range(width):
            out[row * n_rows + first + c] = total[c]


cdef dispatched _average_both_ways(
    const double* sizes, Py_ssize_t n, Py_ssize_t first, double* out
) noexcept nogil:
    cdef Py_ssize_t last = min(first + PANEL, n), block, corner, i, j
    cdef double value
    for block in range(first // PANEL, (n + PANEL - 1) // PANEL):
        corner = block * PANEL
        for i in range(first, last):
            for j in range(max(i, corner), min(corner + PANEL, n)):
                value = (out[i * n + j] + out[j * n + i]) / (sizes[i] + sizes[j])
                out[i * n + j] = value
                out[j * n + i] = value


def functional(const int[::1] start, const int[::1] columns, const double[:, ::1] similarity, int threads):
    """Best-match average of each two rows' columns; NaN for an empty row."""
    cdef Py_ssize_t n_rows = start.shape[0] - 1, n = similarity.shape[0], block
    cdef Py_ssize_t row_blocks = (n_rows + PANEL - 1) // PANEL
    if columns.shape[0] == 0:
        return np.full((n_rows, n_rows), NAN)
    result = np.empty((n_rows, n_rows))
    cdef double[:, ::1] out = result
    cdef double[:, ::1] panels = np.zeros((threads, n * PANEL))
    cdef double[:, ::1] best = np.empty((row_blocks, n * PANEL))
    degrees = np.diff(start)
    cdef const double[::1] sizes = np.where(degrees > 0, degrees, NAN)
    best[row_blocks - 1, :] = 0
    with nogil:
        for block in prange((n + PANEL - 1) // PANEL, num_threads=threads, schedule="static"):
            _best_matches(
                &start[0], &columns[0], n_rows, &similarity[0, 0], n, block * PANEL,
                &panels[threadid(), 0], &best[0, 0],
            )
        for block in prange(row_blocks, num_threads=threads, schedule="static"):
            _sum_matches(&start[0], &columns[0], n_rows, &best[block, 0], block * PANEL, &out[0, 0])
        for block in prange(row_blocks, num_threads=threads, schedule="dynamic"):
            _average_both_ways(&sizes[0], n_rows, block * PANEL, &out[0, 0])
    return result


cdef dispatched _shift(int* out, const int* values, int by, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n):
        out[j] = values[j] + by


def gaussian(
    const int[::1] start, const int[::1] columns, const int[::1] member_start, const int[::1] members,
    double gamma, int threads,
):
    """exp(-gamma * Hamming distance) between rows. The same matrix comes by row and by column."""
    cdef Py_ssize_t n = start.shape[0] - 1, i, j, entry
    result = np.empty((n, n))
    cdef double[:, ::1] out = result
    degrees = np.diff(start)
    cdef const int[::1] sizes = degrees
    cdef double[::1] table = np.empty(2 * degrees.max(initial=0) + 1)
    cdef int[:, ::1] scratch = np.empty((threads, n + 16), np.intc)
    cdef int* distance
    for i in range(table.shape[0]):
        table[i] = exp(-gamma * i)
    for i in prange(n, nogil=True, num_threads=threads, schedule="dynamic", chunksize=128):
        distance = &scratch[threadid(), 0]
        _shift(distance, &sizes[0], sizes[i], n)
        for entry in range(start[i], start[i + 1]):
            for j in range(member_start[columns[entry]], member_start[columns[entry] + 1]):
                distance[members[j]] -= 2
        for j in range(n):
            out[i, j] = table[distance[j]]
    return result
