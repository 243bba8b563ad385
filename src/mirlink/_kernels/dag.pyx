"""Ancestor contributions in an ontology, and the semantic similarity built from them."""

import numpy as np

from cython.parallel cimport prange, threadid
from libc.string cimport memset

from mirlink._kernels.simd cimport dispatched


def contributions(
    const int[::1] terms,
    const int[::1] node_start, const int[::1] nodes,
    const int[::1] parent_start, const int[::1] parents,
    const int[::1] node_term,
    double decay, bint every_distance,
):
    """Walk up an acyclic graph from each term's nodes, one distance at a time.

    Returns CSR arrays (weights, ancestors, row starts), one row per term; a negative term gets an
    empty row. An ancestor weighs decay**k at its nearest distance k, or the sum over all its distances.
    """
    cdef Py_ssize_t n_nodes = node_term.shape[0], n_terms = node_start.shape[0] - 1
    cdef int[:, ::1] levels = np.empty((2, n_nodes), np.intc)
    cdef long long[::1] node_seen = np.zeros(n_nodes, np.longlong)
    cdef long long[::1] term_seen = np.zeros(n_terms, np.longlong)
    cdef int[::1] slot = np.full(n_terms, -1, np.intc)
    cdef int[::1] row_start = np.zeros(terms.shape[0] + 1, np.intc)
    cdef int[::1] found = np.empty(0, np.intc)
    cdef double[::1] weights = np.empty(0)
    cdef long long visit = 0
    cdef int size = 0, side, width, next_width, node, term
    cdef Py_ssize_t row, i, edge
    cdef double weight

    for row in range(terms.shape[0]):
        if size + n_terms > found.shape[0]:
            found = np.resize(found, 2 * (size + n_terms))
            weights = np.resize(weights, found.shape[0])
        side, width, weight = 0, 0, 1.0
        if terms[row] >= 0:
            for i in range(node_start[terms[row]], node_start[terms[row] + 1]):
                levels[0, width] = nodes[i]
                width += 1
        while width:
            visit += 1
            next_width = 0
            for i in range(width):
                node = levels[side, i]
                term = node_term[node]
                if term >= 0 and term_seen[term] != visit:
                    term_seen[term] = visit
                    if slot[term] < row_start[row]:
                        slot[term], found[size], weights[size] = size, term, weight
                        size += 1
                    elif every_distance:
                        weights[slot[term]] += weight
                for edge in range(parent_start[node], parent_start[node + 1]):
                    if node_seen[parents[edge]] != visit:
                        node_seen[parents[edge]] = visit
                        levels[1 - side, next_width] = parents[edge]
                        next_width += 1
            side, width, weight = 1 - side, next_width, weight * decay
        row_start[row + 1] = size
    return np.array(weights[:size]), np.array(found[:size]), np.asarray(row_start)


cdef dispatched _write_shares(
    double* out, const double* shared, const double* totals, double own, double scale, Py_ssize_t n, bint add
) noexcept nogil:
    cdef Py_ssize_t j
    cdef double total, share
    for j in range(n):
        total = own + totals[j]
        share = shared[j] / total
        # Two ancestries without any information are the same ancestry.
        share = scale * (1.0 if total == 0 else share)
        out[j] = out[j] + share if add else share


def shared_ancestry(
    const int[::1] row_start, const int[::1] ancestors, const double[:, ::1] weights,
    const int[::1] member_start, const int[::1] members, const double[:, ::1] member_weights,
    const double[:, ::1] totals, int threads,
):
    """The share of two rows' weight that lies on common ancestors, averaged over several weightings.

    The same sparse matrix comes by row and by ancestor. A NaN total gives a NaN row and column.
    """
    cdef Py_ssize_t n = row_start.shape[0] - 1, measures = weights.shape[0], i, measure, entry, k
    result = np.empty((n, n))
    cdef double[:, ::1] out = result
    cdef double[:, ::1] scratch = np.empty((threads, n + 8))
    cdef double* shared
    cdef double weight
    for i in prange(n, nogil=True, num_threads=threads, schedule="static"):
        shared = &scratch[threadid(), 0]
        for measure in range(measures):
            memset(shared, 0, n * sizeof(double))
            for entry in range(row_start[i], row_start[i + 1]):
                weight = weights[measure, entry]
                for k in range(member_start[ancestors[entry]], member_start[ancestors[entry] + 1]):
                    shared[members[k]] += weight + member_weights[measure, k]
            _write_shares(
                &out[i, 0], shared, &totals[measure, 0], totals[measure, i], 1.0 / measures, n, measure > 0
            )
        out[i, i] = 1
    return result
