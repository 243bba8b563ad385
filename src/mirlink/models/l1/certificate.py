"""Proves that contracted groups of rows are fused at the optimum, for one problem and those near it.

A group is fused if its edges can carry the forces on its rows, none more than its weight. The flow tried
here is the electrical one, in which an edge's load is the distance between the potentials of its ends.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mirlink._kernels import fusion, inverse
from mirlink._types import Bools, Floats, Ints
from mirlink.models.l1.problem import Graph, Labels
from mirlink.models.l1.solver import Solution, Stopping, iterate, threads_for

#: Smaller groups cost more to check than they save.
SMALLEST_GROUP = 16
#: Rows this close are worth trying as a group.
NEAR = 1e-3
_ROUNDS = 6


class _Flow(NamedTuple):
    rows: Ints
    graph: Graph
    loads: Floats
    potentials: Floats
    #: How far a unit force on one row can move another's potential.
    response: Floats
    #: The weight between each row and each node of the contracted graph.
    outside: Floats

    def overloaded(self, limit: float) -> Ints:
        """Of each edge loaded above `limit`, the end with the larger potential."""
        heads, tails = (ends[self.loads > limit] for ends in (self.graph.heads, self.graph.tails))
        return self.rows[np.where(self.potentials[heads] >= self.potentials[tails], heads, tails)]

    def absorbs(self, forces: Floats) -> bool:
        """Whether the edges have room for extra forces of these sizes, in any directions."""
        shift = self.response @ forces
        return bool((self.loads + shift[self.graph.heads] + shift[self.graph.tails] <= 1).all())


class Certificate:
    """A solution on a contracted graph, in which no edge inside a group is loaded above `limit`."""

    def __init__(self, weights: Floats, labels: Labels, rough: Solution, limit: float, stopping: Stopping) -> None:
        self._floor = stopping.floor
        self.solution = rough
        self.residuals: list[float] = []
        # Releasing the rows near the limit too spares rounds, as each release loads the rest a little more.
        release_above = 0.9 * limit
        admitted = _lightly_loaded(weights, labels, rough, release_above)
        for attempt in range(_ROUNDS + 1):
            self.groups = groups_among(rough, admitted) if attempt < _ROUNDS else []
            self.solution = iterate(Graph.of(weights, self.groups), labels, stopping, self.solution)
            self.residuals += self.solution.residuals
            self._flows = [self._flow(weights, labels, node) for node in range(len(self.groups))]
            if all(flow.loads.max() <= limit for flow in self._flows):
                return
            for flow in self._flows:
                admitted[flow.overloaded(release_above) if np.isfinite(flow.loads).all() else flow.rows] = False

    def allows(self, change: Floats, solution: Solution | None = None) -> bool:
        """Whether the groups stay fused in `solution` of a problem whose rows' labels and weights differ by
        at most `change`. Without a solution, whether they could."""
        for node, flow in enumerate(self._flows):
            forces = change[flow.rows]
            if solution is not None:
                turns = fusion.turns(self.solution.positions, solution.positions, node, self._floor)
                forces = forces + flow.outside @ turns
            if forces.any() and not flow.absorbs(forces):
                return False
        return True

    def _flow(self, weights: Floats, labels: Labels, node: int) -> _Flow:
        rows, nodes, positions = self.groups[node], self.solution.graph.nodes, self.solution.positions
        n, threads = len(rows), threads_for(len(rows))
        graph = Graph.of(weights[np.ix_(rows, rows)], [])
        # A constant added to the Laplacian makes it invertible, and comes off the inverse again.
        response, level = np.zeros((n, n)), graph.weights.sum() / n**2
        fusion.laplacian(graph.heads, graph.tails, graph.weights, np.ones_like(graph.weights), np.zeros(n), response)
        response += level
        inverse.invert(response, threads)
        response -= 1 / (level * n**2)

        members = sparse.csr_array((np.ones(len(nodes)), (nodes, np.arange(len(nodes)))))
        others = np.flatnonzero(nodes != node)
        outside = np.ascontiguousarray((members[:, others] @ weights[np.ix_(others, rows)]).T)
        near = np.flatnonzero(outside.any(axis=0))
        directions = positions[near] - positions[node]
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), self._floor)
        own = labels.take(rows)
        potentials = fusion.new_positions(n, labels.n_columns)
        fusion.spread(response, own.start, own.rows, potentials, threads)
        potentials += np.linalg.multi_dot([response, outside[:, near], directions])
        loads = fusion.distances(potentials, graph.heads, graph.tails, threads)
        sizes = np.linalg.norm(potentials, axis=1)
        return _Flow(rows, graph, loads, sizes, np.abs(response, out=response), outside)


def groups_among(rough: Solution, admitted: Bools) -> list[Ints]:
    """The large sets of `admitted` nodes that short edges join in an uncontracted solution, largest first."""
    graph = rough.graph
    lengths = np.where(admitted[graph.heads] & admitted[graph.tails], rough.measured, np.inf)
    first = fusion.clumps(len(admitted), graph.heads, graph.tails, lengths, NEAR)
    sizes = np.bincount(first)
    large = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= SMALLEST_GROUP)]
    return [np.flatnonzero(first == root) for root in large]


def _lightly_loaded(weights: Floats, labels: Labels, rough: Solution, limit: float) -> Bools:
    """A cheap first guess: rows whose edges within their clump outweigh the forces on them."""
    graph, tight = rough.graph, rough.measured <= NEAR
    first = rough.clumps(NEAR)
    inside = first[graph.heads] == first[graph.tails]
    forces = fusion.pulls(rough.positions, graph.mass, labels.start, labels.rows)
    admitted = np.ones(len(first), dtype=bool)
    heads, tails, held = graph.heads[inside], graph.tails[inside], graph.weights[inside]
    while True:
        capacity = np.bincount(heads, held * admitted[tails], len(first))
        capacity += np.bincount(tails, held * admitted[heads], len(first))
        light = admitted & (forces <= limit * capacity)
        if light.sum() >= 0.99 * admitted.sum():
            return light
        admitted = light
