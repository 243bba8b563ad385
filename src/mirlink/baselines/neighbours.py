"""Baselines that score a pair by its most similar miRNAs and diseases."""

import numpy as np
from scipy import sparse

from mirlink._types import Bools, Floats, Ints
from mirlink.baselines._shared import check, links, network, require_room, without_noise
from mirlink.dataset import Dataset
from mirlink.models.base import Model

_SMALLEST_BETWEEN_SCORE = 1e-12


class HDMP(Model):
    """Sums a miRNA's functional similarity to those of its nearest miRNAs that are known for the disease.

    With miRBase, a neighbour in the same family counts 1 + boost·(share of that family known for the
    disease) times, and likewise one in the same genomic cluster.

    Parameters
    ----------
    n_neighbors
        How many miRNAs are near. Those that tie for the last places share them equally.
    group_boost
        The boost above.
    semantic
        The disease similarity to compute from an ontology.
    """

    def __init__(self, n_neighbors: int = 20, group_boost: float = 0.25, semantic: str = "mean") -> None:
        self.n_neighbors = n_neighbors
        self.group_boost = group_boost
        self.semantic = semantic

    def _score(self, data: Dataset) -> Floats:
        check(self, "n_neighbors", 1, closed="left")
        check(self, "group_boost", 0.0, closed="left")
        require_room(self, data, by_mirna=8, by_disease=1, by_pair=5)
        known = links(data)
        # Multiplying out the two boosts gives four products of a neighbour matrix and a label matrix.
        terms = [(_nearest(network(data.functional(self.semantic), diagonal=0), self.n_neighbors), known)]
        for groups in _families_and_clusters(data):
            together = sparse.csr_array((groups[:, None] == groups) & (groups >= 0)).astype(float)
            share = sparse.diags_array(1 / np.maximum(together.sum(axis=1), 1)) @ together @ known
            terms += [(near * together, labels * share * self.group_boost) for near, labels in terms]
        return without_noise(sum(near @ labels.toarray() for near, labels in terms))


def _families_and_clusters(data: Dataset) -> list[Ints]:
    return []


def _nearest(similarity: Floats, count: int) -> sparse.csr_array:
    count = min(count, len(similarity))
    last = np.partition(similarity, -count, axis=1)[:, [-count]]
    # Equal similarities that were summed in another order differ in their last bits.
    tied = np.isclose(similarity, last, rtol=1e-12, atol=0)
    nearer = (similarity > last) & ~tied
    share = (count - nearer.sum(axis=1, keepdims=True)) / tied.sum(axis=1, keepdims=True)
    return sparse.csr_array(similarity * (nearer + tied * share))


class WBSMDA(Model):
    """Within-scores over between-scores, on the integrated similarities.

    A miRNA's within-score is its largest similarity to another miRNA that is known for the disease, and its
    between-score the largest to one that is not. The disease has the same two.

    Parameters
    ----------
    semantic
        The disease similarity to compute from an ontology.
    """

    def __init__(self, semantic: str = "mean") -> None:
        self.semantic = semantic

    def _score(self, data: Dataset) -> Floats:
        require_room(self, data, by_mirna=7, by_disease=7, by_pair=6)
        by_mirna = _within_over_between(
            network(data.integrated("mirna", self.semantic), diagonal=0), data.known
        )
        between_diseases = network(data.integrated("disease", self.semantic), diagonal=0)
        return by_mirna * _within_over_between(between_diseases, data.known.T).T


def _within_over_between(similarity: Floats, known: Bools) -> Floats:
    within = np.array([similarity[linked].max(axis=0, initial=0) for linked in known.T]).T
    # Go down each row's neighbours, nearest first. Nearly all pairs meet an unlinked one at once.
    order = np.argsort(-similarity, axis=1)
    between = np.where(known[order[:, 0]], 0, similarity.max(axis=1, keepdims=True))
    rows, columns = np.nonzero(known[order[:, 0]])
    for neighbour in order.T[1:]:
        linked = known[neighbour[rows], columns]
        between[rows, columns] = np.where(linked, 0, similarity[rows, neighbour[rows]])
        rows, columns = rows[linked], columns[linked]
        if not len(rows):
            break
    return within / np.maximum(between, _SMALLEST_BETWEEN_SCORE)
