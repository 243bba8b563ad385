"""The l1-norm graph method as published: plain re-weighting, with dense matrices."""

import numpy as np
from scipy import linalg

from reference.similarity import gaussian


def objective(similarity: np.ndarray, labels: np.ndarray, solution: np.ndarray, alpha: float = 1.0) -> float:
    i, j = np.nonzero(np.triu(similarity, 1))
    lengths = np.linalg.norm(solution[i] - solution[j], axis=1)
    return alpha * similarity[i, j] @ lengths + np.square(solution - labels).sum()


def _smooth(weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    system = np.diag(weights.sum(axis=1) + 1) - weights
    return linalg.cho_solve(linalg.cho_factor(system, check_finite=False), labels, check_finite=False)


def _squared_distances(rows: np.ndarray) -> np.ndarray:
    gram = rows @ rows.T
    return np.maximum(gram.diagonal()[:, None] + gram.diagonal() - 2 * gram, 0)


def published_iteration(
    similarity: np.ndarray, labels: np.ndarray, *, smoothing: float = 2.0**-26, least_gain: float = 1e-6
) -> np.ndarray:
    """Re-weight until the objective falls by `least_gain` or less."""
    similarity = similarity - np.diag(similarity.diagonal())
    solution, previous = _smooth(similarity, labels), np.inf
    while True:
        lengths = np.sqrt(_squared_distances(solution) + smoothing**2)
        value = (similarity * lengths).sum() / 2 + np.square(solution - labels).sum()
        if previous - value <= least_gain:
            return solution
        solution, previous = _smooth(similarity / (2 * lengths), labels), value


def published_scores(known: np.ndarray, functional: np.ndarray, semantic: np.ndarray) -> np.ndarray:
    by_mirna = published_iteration(np.nan_to_num(functional), known)
    return (by_mirna + published_iteration(np.nan_to_num(semantic), known.T).T) / 2


def nearest_links(known: np.ndarray, alone: np.ndarray, count: int) -> np.ndarray:
    """Gaussian weights from each disease in `alone` to its nearest larger diseases."""
    profiles = known.T.astype(float)
    kernel, links = gaussian(profiles), np.zeros((len(profiles),) * 2)
    sizes, commonness = profiles.sum(axis=1), profiles @ profiles.sum(axis=0)
    for disease in alone:
        larger = sizes > sizes[disease]
        others = np.flatnonzero(larger if larger.any() else (profiles > profiles[disease]).any(axis=1))
        keys = [(np.abs(profiles[other] - profiles[disease]).sum(), -commonness[other]) for other in others]
        for other, key in zip(others, keys, strict=True):
            places = count - sum(rival < key for rival in keys)
            links[disease, other] = kernel[disease, other] * np.clip(places / keys.count(key), 0, 1)
    return np.maximum(links, links.T)


def exact_solution(similarity: np.ndarray, labels: np.ndarray, alpha: float = 1.0) -> np.ndarray:
    """The optimum from a general interior-point solver, for small graphs."""
    import cvxpy

    i, j = np.nonzero(np.triu(similarity, 1))
    if not len(i):
        return labels
    rows = cvxpy.Variable(labels.shape)
    lengths = cvxpy.norm(rows[i] - rows[j], axis=1)
    problem = cvxpy.Problem(
        cvxpy.Minimize(alpha * similarity[i, j] @ lengths + cvxpy.sum_squares(rows - labels))
    )
    problem.solve(solver=cvxpy.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
    return rows.value
