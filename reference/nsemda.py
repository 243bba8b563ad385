"""NSEMDA's stages and kernels in plain NumPy, on a full pairs × features matrix."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import normalize

Array = np.ndarray


def specificity(positive: Array, unlabelled: Array) -> Array:
    """Equations 15 to 17."""
    in_p, in_u = positive.sum(axis=0), unlabelled.sum(axis=0)
    return (in_p + in_u) * np.log(len(positive) / in_p + len(unlabelled) / in_u)


def spy_negatives(positive: Array, unlabelled: Array, spies: Array, quantile: float) -> Array:
    labels = np.repeat([1, 0], [len(positive), len(unlabelled)])
    labels[spies] = 0
    vectors = np.vstack([positive, unlabelled])
    odds = GaussianNB().fit(vectors, labels).predict_joint_log_proba(vectors) @ [-1, 1]
    return odds[len(positive) :] < np.quantile(odds[spies], quantile)


def prototypes(positive: Array, negative: Array, alpha: float = 16, beta: float = 4) -> tuple[Array, Array]:
    """Equations 18 and 19."""
    p, n = normalize(positive).mean(axis=0), normalize(negative).mean(axis=0)
    return alpha * p - beta * n, alpha * n - beta * p


def rocchio_negatives(positive: Array, unlabelled: Array) -> Array:
    to_positive, to_unlabelled = cosine_similarity(prototypes(positive, unlabelled), unlabelled)
    return to_unlabelled > to_positive


def k_means(vectors: Array, starts: Array, iterations: int) -> Array:
    """Lloyd's algorithm."""
    centres = vectors[starts]
    for _ in range(iterations):
        groups = cdist(vectors, centres, "sqeuclidean").argmin(axis=1)
        for group in np.unique(groups):
            centres[group] = vectors[groups == group].mean(axis=0)
    return groups


def similarity_weights(
    positive: Array, negative: Array, negative_groups: Array, ambiguous: Array, ambiguous_groups: Array
) -> tuple[Array, Array]:
    """LswP and GswP of each ambiguous pair."""
    p, n = zip(
        *(prototypes(positive, negative[negative_groups == g]) for g in set(negative_groups)), strict=True
    )
    to_p, to_n = cosine_similarity(ambiguous, p), cosine_similarity(ambiguous, n)
    votes = to_p.max(axis=1) > to_n.max(axis=1)
    local = np.array([votes[ambiguous_groups == group].mean() for group in ambiguous_groups])
    with np.errstate(invalid="ignore"):
        overall = to_p.sum(axis=1) / (to_p + to_n).sum(axis=1)
    return local, np.nan_to_num(overall, nan=0.5).clip(0, 1)


def spread(left: Array, rows: Array, columns: Array, values: Array, n_columns: int) -> Array:
    summed = np.zeros((len(left), n_columns))
    np.add.at(summed, (rows, columns), values)
    return left.T @ summed


def row_dots(left: Array, right: Array, rows: Array, columns: Array) -> Array:
    return (left @ right.T)[rows, columns]


def smo(kernel: Array, residuals: Array, room_up: Array, room_down: Array, tolerance: float) -> Array:
    """The d that minimises ½ dᵀKd − residualsᵀd in its box with Σd = 0, by the worst violating pair."""
    up, down, residuals = room_up.copy(), room_down.copy(), residuals.copy()
    while up.any() and down.any():
        i, j = np.where(up > 0, residuals, -np.inf).argmax(), np.where(down > 0, residuals, np.inf).argmin()
        if residuals[i] - residuals[j] <= tolerance:
            break
        step = min((residuals[i] - residuals[j]) / max(2 - 2 * kernel[i, j], 1e-12), up[i], down[j])
        up[[i, j]] += [-step, step]
        down[[i, j]] += [step, -step]
        residuals -= step * (kernel[i] - kernel[j])
    return room_up - up
