"""Semantic, functional and Gaussian similarity in NumPy and SciPy."""

from collections import defaultdict

import numpy as np
from scipy import sparse

from mirlink import Ontology


def ancestor_distances(ontology: Ontology, names: list[str]) -> list[dict[str, set[int]]]:
    """For each heading, every distance at which it reaches itself and each ancestor."""
    heading = {number: term.name for term in ontology.terms for number in term.tree_numbers}
    by_name = {term.name: term for term in ontology.terms}
    by_id = {term.id: term for term in ontology.terms}
    reached = []
    for name in names:
        distances = defaultdict(set)
        for number in by_name[name].tree_numbers:
            parts = number.split(".")
            for distance in range(len(parts)):
                if (prefix := ".".join(parts[: len(parts) - distance])) in heading:
                    distances[heading[prefix]].add(distance)
        level, distance = {by_name[name]}, 0
        while level:
            for term in level:
                distances[term.name].add(distance)
            level, distance = {by_id[p] for term in level for p in term.parents if p in by_id}, distance + 1
        reached.append(distances)
    return reached


def semantic(ontology: Ontology, names: list[str], method: str) -> np.ndarray:
    if method == "mean":
        return (semantic(ontology, names, "decay") + semantic(ontology, names, "information")) / 2
    columns: dict[str, int] = {}
    entries = [
        (
            row,
            columns.setdefault(term, len(columns)),
            sum(0.5**k for k in ks) if method == "decay_sum" else 0.5 ** min(ks),
        )
        for row, distances in enumerate(ancestor_distances(ontology, names))
        for term, ks in distances.items()
    ]
    rows, terms, weights = map(np.array, zip(*entries, strict=True))
    if method == "information":
        weights = -np.log(np.bincount(terms)[terms] / len(names))
    contribution = sparse.csr_array((weights, (rows, terms)))
    member = sparse.csr_array((np.ones(len(rows)), (rows, terms)))
    shared = (sparse.hstack([contribution, member]) @ sparse.hstack([member, contribution]).T).toarray()
    totals = contribution.sum(axis=1)
    totals = totals[:, None] + totals
    shared[totals == 0] = 1
    return np.divide(shared, totals, out=shared, where=totals > 0)


def functional(known: np.ndarray, between: np.ndarray) -> np.ndarray:
    """For a disease similarity without NaN."""
    best = np.array([between[row > 0].max(axis=0, initial=0) for row in known])
    matched = sparse.csr_array(known).astype(float) @ best.T
    sizes = np.where(known.any(axis=1), known.sum(axis=1), np.nan)
    return (matched + matched.T) / (sizes[:, None] + sizes)


def gaussian(profiles: np.ndarray) -> np.ndarray:
    squares = np.square(profiles[:, None] - profiles).sum(axis=2)
    return np.exp(-squares / (np.square(profiles).sum(axis=1).mean() or 1))
