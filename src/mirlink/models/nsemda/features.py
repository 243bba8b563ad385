"""Steps 2 and 3: integrated similarities as features, and the most specific of them."""

from dataclasses import dataclass

import numpy as np

from mirlink._types import Floats, Ints
from mirlink.dataset import Dataset
from mirlink.errors import InputError
from mirlink.models.nsemda.sampling import Tickets

# Past this, squared distances lose the digits that the kernel needs.
_LARGEST_FEATURE = 1000


@dataclass(frozen=True)
class Selection:
    """The chosen columns of one similarity matrix, best first, with their scores and values."""

    columns: Ints
    specificity: Floats
    table: Floats


def disease_similarity(data: Dataset, method: str, neighbours: int) -> Floats:
    """Integrated disease similarity, where a disease with no pairs borrows a profile from its neighbours.

    Its own all-zero profile would make it look like a rare disease, which inverts its ranking.
    """
    integrated: Floats = data.integrated("disease", method).to_numpy()
    studied = data.known.any(axis=0)
    if studied.all() or not neighbours:
        return integrated
    semantic = data.semantic(method).to_numpy()
    empty = np.flatnonzero(~studied)
    if not (np.isnan(semantic[empty]).any() or np.isnan(semantic[:, empty]).any()):
        return integrated
    weights = np.where(studied & (semantic[empty] > 0), semantic[empty], 0)
    if neighbours < len(studied):
        # Neighbours tied with the last one count too, so that their order does not matter.
        weights[weights < np.partition(weights, -neighbours)[:, [-neighbours]] * (1 - 1e-12)] = 0
    borrowers, weights = empty[weights.any(axis=1)], weights[weights.any(axis=1)]
    lenders = np.flatnonzero(weights.any(axis=0))

    profiles = data.known.T.astype(float)
    gamma = len(profiles) / profiles.sum()
    profiles[borrowers] = weights[:, lenders] @ profiles[lenders] / weights.sum(axis=1, keepdims=True)
    lengths = np.einsum("ij,ij->i", profiles, profiles)
    gaussian = np.exp(-gamma * (lengths[borrowers, None] + lengths - 2 * profiles[borrowers] @ profiles.T))
    integrated = integrated.copy()
    for values, known in ((integrated, semantic), (integrated.T, semantic.T)):
        values[borrowers] = np.where(np.isnan(known[borrowers]), gaussian, known[borrowers])
    return integrated


def specificity(similarity: Floats, positive: Ints, unlabelled: Ints) -> Floats:
    """Equation 17 for each column, given the row of each pair in P and in U."""
    counts = np.array(
        [np.bincount(rows, minlength=len(similarity)) for rows in (positive, unlabelled)], float
    )
    in_positive, in_unlabelled = counts @ similarity
    # A column that is zero throughout one set would score infinity, however little it holds in the other.
    with np.errstate(all="ignore"):
        scores = (in_positive + in_unlabelled) * np.log(
            len(positive) / in_positive + len(unlabelled) / in_unlabelled
        )
    return np.where(np.isfinite(scores), scores, -np.inf)


def select(similarity: Floats, positive: Ints, unlabelled: Ints, count: int, tickets: Tickets) -> Selection:
    """The `count` most specific columns, or all if there are fewer. The lower ticket wins a tie."""
    scores = specificity(similarity, positive, unlabelled)
    # In single precision, scores that differ by rounding alone are tied.
    with np.errstate(over="ignore"):
        columns = np.lexsort((tickets, -scores.astype(np.float32)))[:count]
    table = similarity.take(columns, axis=1)
    if table.max() > _LARGEST_FEATURE:
        raise InputError(f"NSEMDA needs similarities of about 0 to 1; found {table.max():g}. Rescale them.")
    return Selection(columns, scores[columns], table)
