"""What the known pairs say about each other pair.

Nearly every feature compares what an item's relatives are known for with what their popularity alone
would give. No feature of a pair reads that pair's own entry, except through the degrees. Each is a sparse
or narrow matrix product, so the work grows with the number of cells and no faster.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from mirlink._types import Bools, Floats, Ints
from mirlink.models.stacked.evidence import Evidence
from mirlink.models.stacked.relations import Relations, without_diagonal

Singles: TypeAlias = NDArray[np.float32]

#: Profiles are compared on, and with, at most this many of the best-studied items.
ANCHORS = 400
BLOCK_CELLS = 2**17
_KINSHIP = {
    "loci": 1, "namesakes": 1, "family": 1, "cluster": 2, "seed": 0.5, "sequence": 2, "mirna_similarity": 4,
    "semantic": 2, "words": 2,
}  # fmt: skip


class Cells(NamedTuple):
    """Some cells, seen from one axis: their bounding box, and where in it each one lies."""

    own: Ints
    other: Ints
    own_span: slice
    other_span: slice
    offsets: Ints

    @classmethod
    def at(cls, own: Ints, other: Ints) -> "Cells":
        tall, wide = slice(own.min(), own.max() + 1), slice(other.min(), other.max() + 1)
        return cls(own, other, tall, wide, (own - tall.start) * (wide.stop - wide.start) + other - wide.start)

    def of_product(self, left: Any, right: Singles) -> Singles:
        values: Singles = (left[self.own_span] @ right[:, self.other_span]).take(self.offsets)
        return values


Feature: TypeAlias = Callable[[Cells], Any]


class PairFeatures:
    """The features of any cells, from one body of evidence."""

    def __init__(
        self, evidence: Evidence, mirnas: Relations, diseases: Relations, exclude: frozenset[str]
    ) -> None:
        known = evidence.known.astype(np.float32)
        by_mirna, by_disease = _propensities(evidence.known)
        expected = np.outer(by_mirna, by_disease)
        expected /= 1 + expected
        surprise = (known - expected) / np.sqrt(expected * (1 - expected) + 0.02)
        self._levels = np.log(by_mirna), np.log(by_disease)
        sides = (
            _Side(known, expected, surprise, *self._levels),
            _Side(known.T, expected.T, surprise.T, *self._levels[::-1]),
        )
        entries = evidence.rows, evidence.columns
        self._features = [
            {
                **dict(side.popularity()),
                **dict(side.kin(relations)),
                **dict(side.profiles() if "profiles" not in exclude else ()),
                **dict(side.papers(*ends, evidence.pmids, relations) if "papers" not in exclude else ()),
            }
            for side, relations, ends in zip(sides, (mirnas, diseases), (entries, entries[::-1]), strict=True)
        ]
        self._features[0]["expected"] = lambda cells: np.log(expected[cells.own, cells.other])
        self.names = [
            f"{axis} {name}" for axis, own in zip("md", self._features, strict=True) for name in own
        ]

    def popularity(self, rows: Ints, columns: Ints) -> Singles:
        """The log-odds of each pair, from the two degrees alone."""
        return self._levels[0][rows] + self._levels[1][columns]

    def at(self, rows: Ints, columns: Ints) -> Singles:
        """Cells × features. The cells come in order of row."""
        table = np.empty((len(self.names), len(rows)), dtype=np.float32)
        height = max(BLOCK_CELLS * 4 // len(self._levels[1]), 1)
        edges = np.unique(np.searchsorted(rows, np.arange(0, len(self._levels[0]) + height, height)))
        for part in map(slice, edges[:-1], edges[1:]):
            views = Cells.at(rows[part], columns[part]), Cells.at(columns[part], rows[part])
            jobs = [
                (f, cells) for own, cells in zip(self._features, views, strict=True) for f in own.values()
            ]
            for values, (feature, cells) in zip(table, jobs, strict=True):
                values[part] = feature(cells)
        return table.T


def _propensities(known: Bools) -> tuple[Singles, Singles]:
    """x and y such that pairs with odds x·y have, on average, the smoothed degrees of `known`."""
    (rows, row_of, n_rows), (columns, column_of, n_columns) = (
        np.unique(known.sum(axis=axis) + 0.5, return_inverse=True, return_counts=True) for axis in (1, 0)
    )
    x, y = rows / np.sqrt(rows @ n_rows), columns / np.sqrt(rows @ n_rows)
    for _ in range(8):
        x = rows / ((y / (1 + np.outer(x, y))) @ n_columns)
        y = columns / (n_rows @ (x[:, None] / (1 + np.outer(x, y))))
    # Only the product is determined. Fixing the split keeps folds comparable.
    balance = np.sqrt((y @ n_columns) / (x @ n_rows))
    return (x * balance).astype(np.float32)[row_of], (y / balance).astype(np.float32)[column_of]


def _of_item(values: Any) -> Feature:
    return lambda cells: values[cells.own]


def _unit_rows(matrix: Singles) -> Singles:
    unit: Singles = matrix / (np.linalg.norm(matrix, axis=1, keepdims=True) + 1e-6)
    return unit


def _scale_rows(weights: Any, factors: Any) -> Any:
    return sparse.diags_array(factors.astype(np.float32)) @ weights


def _kinship(relations: Relations, size: int) -> sparse.csr_array:
    """All kinds of relatives in one matrix, with the members of large groups counting for less."""
    total = sparse.csr_array((size, size), dtype=np.float32)
    for kind, weights in relations.weights.items():
        if kind in _KINSHIP:
            damping = sparse.diags_array((weights.sum(axis=1) + 1) ** -0.25)
            total += damping @ weights @ damping * (_KINSHIP[kind] / 7)
    return total


class _Side:
    """Features that draw on the other items of one axis. Every matrix has that axis in its rows."""

    def __init__(
        self, known: Singles, expected: Singles, surprise: Singles, level: Singles, other_level: Singles
    ) -> None:
        self.known, self.expected, self.surprise = known, expected, surprise
        self.level, self.other_level = level, other_level
        self.degree = known.sum(axis=1)
        self.anchors = np.argsort(-level, kind="stable")[:ANCHORS]
        self.landmarks = np.argsort(-other_level, kind="stable")[:ANCHORS]
        self.profile = np.ascontiguousarray(surprise[:, self.landmarks])

    def popularity(self) -> Iterator[tuple[str, Feature]]:
        yield "level", _of_item(self.level)
        yield "empty", _of_item(self.degree == 0)
        yield (
            "partners",
            _of_item((self.known @ self.other_level + self.other_level.mean()) / (self.degree + 1)),
        )
        yield "peers", self._band_lift(self.level, 0.7)

    def kin(self, relations: Relations) -> Iterator[tuple[str, Feature]]:
        for kind, weights in relations.weights.items():
            yield f"{kind} lift", self._lift(weights, 0.3)
            yield f"{kind} size", _of_item(np.log1p(weights.sum(axis=1)))
        for kind, values in relations.traits.items():
            yield kind, _of_item(values)
            if kind in ("number", "accession"):
                yield f"{kind} lift", self._band_lift(values, 0.07)
                bands = _bands(values, 0.07)
                own = np.square(bands).sum(axis=1)
                yield (
                    f"{kind} level",
                    _of_item(
                        (bands @ (self.level @ bands) - own * self.level)
                        / (bands @ bands.sum(axis=0) - own + 1)
                    ),
                )
        kinship = _kinship(relations, len(self.level))
        if not kinship.nnz:
            return
        total = kinship.sum(axis=1)
        mean = _scale_rows(kinship, 1 / (total + 0.7))
        sharp = kinship.power(2)
        sharp = _scale_rows(sharp, 1 / (sharp.sum(axis=1) + 0.1))
        yield "kin level", _of_item(mean @ (self.level - self.level.mean()))
        yield "kin surprise", lambda cells: cells.of_product(mean, self.surprise)
        yield "sharp surprise", lambda cells: cells.of_product(sharp, self.surprise)
        yield "sharp share", lambda cells: cells.of_product(sharp, self.known)
        yield "sharp lift", self._lift(sharp, 0.03)
        unit, pairs = _unit_rows(self.profile), kinship.tocoo()
        agreement = np.concatenate(
            [
                np.einsum("ij,ij->i", unit[pairs.row[i : i + 512]], unit[pairs.col[i : i + 512]])
                for i in range(0, pairs.nnz, 512)
            ]
        )
        confirmed = sparse.csr_array((pairs.data * np.maximum(agreement, 0), pairs.coords), shape=pairs.shape)
        confirmed.eliminate_zeros()
        yield "confirmed lift", self._lift(confirmed, 0.01)
        yield "confirmed surprise", lambda cells: cells.of_product(confirmed, self.surprise)

    def profiles(self) -> Iterator[tuple[str, Feature]]:
        anchors = self.anchors
        known, expected = self.known[anchors], self.expected[anchors]

        def to_anchors(left: Singles, right: Singles) -> Singles:
            weights = left @ right[anchors].T
            weights[anchors, np.arange(len(anchors))] = 0
            return weights

        unit = _unit_rows(self.profile)
        alike = np.square(np.maximum(to_anchors(unit, unit), 0))
        yield (
            "alike lift",
            lambda cells: np.log(
                (cells.of_product(alike, known) + 0.02) / (cells.of_product(alike, expected) + 0.02)
            ),
        )
        plain = np.ascontiguousarray(self.known[:, self.landmarks])
        unit = plain / np.sqrt(np.maximum(self.degree, 1))[:, None]
        close = np.square(np.square(to_anchors(unit, unit)))
        close /= close.sum(axis=1, keepdims=True) + 0.01
        yield "close share", lambda cells: cells.of_product(close, known)
        usual = np.ascontiguousarray(self.expected[:, self.landmarks])
        overlap = np.log((to_anchors(plain, plain) + 1) / (to_anchors(usual, usual) + 1))
        spread = known / np.sqrt(known.sum(axis=0) + 1)
        yield "overlap", lambda cells: cells.of_product(overlap, spread)
        yield (
            "ridge",
            self._ridge(self.profile, self.surprise, 4 * np.square(self.profile).sum(axis=1).mean()),
        )
        yield "plain ridge", self._ridge(plain, self.known, 6 * plain.sum(axis=1).mean())

    def papers(
        self, own: Ints, other: Ints, pmids: Ints, relations: Relations
    ) -> Iterator[tuple[str, Feature]]:
        if not len(pmids):
            return
        n = len(self.level)
        _, paper, sizes = np.unique(pmids, return_inverse=True, return_counts=True)
        age = 1 - np.cumsum(sizes)[paper] / len(pmids)
        focus = 1 / sizes[paper]
        is_first = np.zeros(len(pmids))
        is_first[np.unique(own * len(self.other_level) + other, return_index=True)[1]] = 1

        def attention(weights: Floats, memory: float) -> Floats:
            weights = weights * np.exp(-age / memory)
            scale = len(pmids) * min(memory, 1) / weights.sum()
            logged: Floats = np.log(np.bincount(own, weights * scale, n) + 0.5)
            return logged

        for memory in (0.04, 0.15, 0.5, np.inf):
            yield f"papers {memory}", _of_item(attention(focus, memory))
            yield f"news {memory}", _of_item(attention(is_first, memory))
        yield "entries", _of_item(attention(np.ones(len(pmids)), np.inf))
        oldest, newest = np.zeros(n), np.ones(n)
        np.maximum.at(oldest, own, age)
        np.minimum.at(newest, own, age)
        yield "oldest", _of_item(oldest)
        yield "newest", _of_item(np.log(newest + 0.01))

        mentions = sparse.csr_array((np.sqrt(focus), (own, paper)), shape=(n, len(sizes)))
        together = mentions @ mentions.T
        damping = sparse.diags_array((together.diagonal() + 1) ** -0.5)
        yield "co-reported lift", self._lift(without_diagonal(damping @ together @ damping), 0.1)

        kinship = _kinship(relations, n)
        for name, weights in (("studied", focus), ("recent", np.exp(-age / 0.2))):
            amounts = sparse.csr_array(
                (weights, (own, other)), shape=self.known.shape, dtype=np.float32
            ).log1p()
            yield f"kin {name}", _amount_lift(kinship, amounts)
        recent = attention(focus, 0.15)
        yield "kin attention", _of_item(kinship @ (recent - recent.mean()) / (kinship.sum(axis=1) + 0.3))

    def _lift(self, weights: sparse.csr_array, prior: float) -> Feature:
        """The log of how much more the relatives are known for a partner than expected."""
        return lambda cells: np.log(
            (cells.of_product(weights, self.known) + prior)
            / (cells.of_product(weights, self.expected) + prior)
        )

    def _band_lift(self, values: Any, width: float) -> Feature:
        """`_lift` with the items of about the same value as relatives."""
        bands = _bands(values, width)
        seen, usual = (_among_others(bands, matrix) for matrix in (self.known, self.expected))
        return lambda cells: np.log((seen(cells) + 1) / (usual(cells) + 1))

    def _ridge(self, profile: Singles, target: Singles, penalty: float) -> Feature:
        """Each row of `target` by ridge regression on the other rows, with weights fitted to `profile`."""
        gram = profile.T @ profile
        gram[np.diag_indices_from(gram)] += penalty + 1
        basis = linalg.solve_triangular(linalg.cholesky(gram), profile.T, trans="T").T
        others, leverage = _among_others(basis, target), np.square(basis).sum(axis=1)
        return lambda cells: others(cells) / (1 - leverage[cells.own])


def _bands(values: Any, width: float) -> Singles:
    """Items × overlapping bands of `values`. The product of two rows falls from one as their values part."""
    centres = np.arange(values.min() - width, values.max() + width, width / 2)
    return _unit_rows(
        np.exp(-np.square(np.clip((values[:, None] - centres) / width, -4, 4)) * 2).astype(np.float32)
    )


def _among_others(basis: Singles, matrix: Singles) -> Feature:
    """(basis · basisᵀ, less its diagonal) · matrix."""
    projected, own = basis.T @ matrix, np.square(basis).sum(axis=1)
    return lambda cells: cells.of_product(basis, projected) - own[cells.own] * matrix[cells.own, cells.other]


def _amount_lift(weights: sparse.csr_array, amounts: sparse.csr_array) -> Feature:
    seen = weights @ amounts
    own, other = weights @ amounts.sum(axis=1), amounts.sum(axis=0) / amounts.sum()
    return lambda cells: np.log(
        (seen[cells.own_span, cells.other_span].toarray().take(cells.offsets) + 0.1)
        / (own[cells.own] * other[cells.other] + 0.1)
    )
