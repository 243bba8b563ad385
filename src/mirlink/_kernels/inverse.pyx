"""The inverse of a positive definite matrix, on several threads and the same for any number of them."""

import numpy as np

from cython.parallel cimport prange
from scipy.linalg.cython_blas cimport dgemm

from mirlink._kernels.simd cimport dispatched


cdef void _product(
    char transpose, int rows, int columns, int inner, double factor,
    const double* left, const double* right, double keep, double* out, int out_stride,
) noexcept nogil:
    """out = factor * left @ right (or right.T) + keep * out, in row-major order."""
    cdef char plain = b"N"
    dgemm(
        &transpose, &plain, &columns, &rows, &inner, &factor,
        <double*>right, &inner, <double*>left, &inner, &keep, out, &out_stride,
    )


cdef dispatched _invert_small(double* a, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t pivot, i, j
    cdef double factor
    for pivot in range(n):
        factor = 1 / a[pivot * n + pivot]
        a[pivot * n + pivot] = 1
        for j in range(n):
            a[pivot * n + j] *= factor
        for i in range(n):
            if i != pivot:
                factor = a[i * n + pivot]
                a[i * n + pivot] = 0
                for j in range(n):
                    a[i * n + j] -= factor * a[pivot * n + j]


cdef void _gather(
    const double* a, Py_ssize_t n, Py_ssize_t first, Py_ssize_t width, Py_ssize_t top, Py_ssize_t bottom,
    double* out,
) noexcept nogil:
    cdef Py_ssize_t i, c
    for i in range(top, bottom):
        for c in range(width):
            out[(i - top) * width + c] = a[i * n + first + c] if i >= first + c else a[(first + c) * n + i]


cdef void _sweep_rows(
    double* a, Py_ssize_t n, Py_ssize_t first, Py_ssize_t width, Py_ssize_t top, Py_ssize_t bottom,
    const double* column, const double* pivot, double* solved,
) noexcept nogil:
    cdef Py_ssize_t i, c
    if top == first:
        for i in range(width):
            for c in range(width):
                a[(first + i) * n + first + c] = -pivot[i * width + c]
        return
    _product(b"N", bottom - top, width, width, 1, column + top * width, pivot, 0, solved + top * width, width)
    _product(b"T", bottom - top, bottom, width, -1, solved + top * width, column, 1, a + top * n, n)
    for i in range(top, bottom):
        for c in range(width):
            a[i * n + first + c if top > first else (first + c) * n + i] = solved[i * width + c]


cdef void _negate_and_mirror(
    double* a, Py_ssize_t n, Py_ssize_t top, Py_ssize_t bottom
) noexcept nogil:
    cdef Py_ssize_t i, j
    for j in range(bottom):
        for i in range(max(top, j), bottom):
            a[i * n + j] = -a[i * n + j]
            a[j * n + i] = a[i * n + j]


def invert(double[:, ::1] matrix, int threads):
    """Replace a matrix, read from its lower triangle, by its inverse. Hold BLAS to one thread around this.

    Block Gauss-Jordan sweeps take the n³ operations of a Cholesky inverse, all in independent products.
    """
    cdef Py_ssize_t n = matrix.shape[0]
    if n == 0:
        return
    cdef Py_ssize_t size = 48 if n < 1200 else 96
    cdef Py_ssize_t blocks = (n + size - 1) // size, sweep, block, first, width, top
    cdef double[:, ::1] work = np.empty((3, n * size))
    cdef double* a = &matrix[0, 0]
    cdef double* column = &work[0, 0]
    cdef double* pivot = &work[1, 0]
    cdef double* solved = &work[2, 0]
    with nogil:
        for sweep in range(blocks):
            first = sweep * size
            width = min(size, n - first)
            for block in prange(blocks + 1, num_threads=threads, schedule="dynamic"):
                if block == 0:
                    _gather(a, n, first, width, first, first + width, pivot)
                    _invert_small(pivot, width)
                else:
                    top = (block - 1) * size
                    _gather(a, n, first, width, top, min(top + size, n), column + top * width)
            for block in prange(blocks, num_threads=threads, schedule="dynamic"):
                top = (blocks - 1 - block) * size
                _sweep_rows(a, n, first, width, top, min(top + size, n), column, pivot, solved)
        for block in prange(blocks, num_threads=threads, schedule="dynamic"):
            _negate_and_mirror(a, n, block * size, min((block + 1) * size, n))
