"""The re-weighted Laplacian iteration, accelerated."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mirlink._kernels import fusion, inverse
from mirlink._resources import kernel_threads
from mirlink._types import Floats, Ints
from mirlink.models.l1.problem import Graph, Labels

_HISTORY = 5
_SMALL_GRAPH = 150
GROSS, NET = 1.0, 1.0
DEBUG = None


class Stopping(NamedTuple):
    """When the iteration ends (docs/l1-graph.md)."""

    tol: float
    max_iter: int

    @property
    def floor(self) -> float:
        """Edges count as no shorter than this. Below 1e-8, rounding would outweigh the gain."""
        return max(self.tol / 10, 1e-8)


class Solution(NamedTuple):
    """`positions` = `inverse` @ labels, where `inverse` is that of the Laplacian re-weighted by `lengths`."""

    graph: Graph
    positions: Floats
    inverse: Floats
    lengths: Floats
    measured: Floats
    residuals: list[float]
    converged: bool

    def clumps(self, reach: float) -> Ints:
        """For each node, the first that edges within `reach` join it to."""
        return fusion.clumps(len(self.graph.mass), self.graph.heads, self.graph.tails, self.measured, reach)

    def distances(self, graph: Graph) -> Floats:
        """How long the edges of another graph on the same rows are in this solution."""
        own = np.empty(len(graph.mass), dtype=np.intc)
        own[graph.nodes] = self.graph.nodes
        return fusion.distances(self.positions, own[graph.heads], own[graph.tails], threads_for(len(own)))


def threads_for(n_nodes: int) -> int:
    return 1 if n_nodes < _SMALL_GRAPH else kernel_threads()


def iterate(
    graph: Graph,
    labels: Labels,
    stopping: Stopping,
    start: Solution | None = None,
    interrupt: Callable[[Solution], bool] | None = None,
) -> Solution:
    """Re-weight until `stopping` or `interrupt` says so, from unit lengths or from a nearby solution."""
    n, floor = len(graph.mass), stopping.floor
    threads, edges = threads_for(n), (graph.heads, graph.tails, graph.weights)
    columns = labels.start, graph.nodes[labels.rows]
    positions, matrix = fusion.new_positions(n, labels.n_columns), np.empty((n, n))
    mixer, residuals = _Anderson(graph.weights), list[float]()
    if start is None:
        lengths = np.ones(len(graph.weights))
    else:
        lengths = start.lengths if start.graph is graph else np.maximum(start.distances(graph), floor)

    while True:
        if start is not None and lengths is start.lengths:
            inverted = start.inverse
        else:
            fusion.laplacian(*edges, lengths, graph.mass, matrix)
            inverse.invert(inverted := matrix, threads)
        fusion.spread(inverted, *columns, positions, threads)
        measured = fusion.distances(positions, graph.heads, graph.tails, threads)
        pulls = fusion.pulls(positions, graph.mass, *columns)
        proposed, net, gross, stiffness = fusion.propose(*edges, lengths, measured, graph.mass, pulls, floor)
        a, b = (gross / (graph.mass + stiffness)).max(), (abs(net) / graph.mass).max()
        if DEBUG: DEBUG(positions, graph, a, b, (gross / graph.mass).max())
        residuals.append(max(a / 3, b / 30))
        solution = Solution(graph, positions, inverted, lengths, measured, residuals, residuals[-1] <= stopping.tol)
        if solution.converged or len(residuals) >= stopping.max_iter or (interrupt and interrupt(solution)):
            return solution
        lengths = np.maximum(mixer.mix(lengths, proposed), floor)


class _Anderson:
    """Anderson acceleration on the square roots of the lengths, in which the iteration is nearly linear."""

    def __init__(self, weights: Floats) -> None:
        self._scale = np.sqrt(weights / weights.max(initial=1e-300))
        self._image_steps, self._residual_steps = np.empty((2, _HISTORY, len(weights)))
        self._last: tuple[Floats, Floats] | None = None
        self._count = 0

    def mix(self, lengths: Floats, proposed: Floats) -> Floats:
        image = np.sqrt(proposed)
        residual = (image - np.sqrt(lengths)) * self._scale
        last, self._last = self._last, (image, residual)
        if last is None:
            return proposed
        np.subtract(image, last[0], out=self._image_steps[self._count % _HISTORY])
        np.subtract(residual, last[1], out=self._residual_steps[self._count % _HISTORY])
        self._count += 1
        steps = self._residual_steps[: self._count]
        gram = steps @ steps.T
        gram.flat[:: len(gram) + 1] = gram.diagonal() * (1 + 1e-8) + 1e-300
        mixed = image - np.linalg.solve(gram, steps @ residual) @ self._image_steps[: self._count]
        squares: Floats = np.square(np.minimum(np.maximum(mixed, image / 2), image * 2))
        return squares
