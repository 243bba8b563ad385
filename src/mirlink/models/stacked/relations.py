"""Which miRNAs, and which diseases, are related for reasons that owe nothing to the known pairs."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from mirlink import similarity
from mirlink._types import Floats
from mirlink.dataset import Dataset
from mirlink.implied import covered_diseases, other_loci
from mirlink.loci import looks_like_mirna, parse_mirna
from mirlink.mirbase import Precursor

NEIGHBOURS = 40
CLUSTER_SPAN = 10_000
REGION_SPAN = 200_000
_WORD_LENGTH = 6
_ROWS_AT_ONCE = 512


class Relations(NamedTuple):
    """Sparse weights from each item to its relatives, by kind, and facts about single items."""

    weights: dict[str, sparse.csr_array]
    traits: dict[str, Floats]


def mirna_relations(data: Dataset) -> Relations:
    """Relatives by name, by miRBase and by a supplied similarity."""
    names = [parse_mirna(name) if looks_like_mirna(name) else None for name in data.mirnas]
    numbered = [name and re.match(r"\D*(\d+)", name.stem) for name in names]
    weights = {
        "loci": other_loci(data),
        "namesakes": _sharing(_incidence([[match[0]] if match else [] for match in numbered])),
    }
    traits = {
        "names_a_locus": np.array([bool(name and name.locus) for name in names], dtype=float),
        "number": _quantiles([float(match[1]) if match else np.nan for match in numbered]),
    }
    if data.mirbase is not None:
        loci = [data.mirbase.precursors(name) for name in data.mirnas]
        products = [[m for m in data.mirbase.matures(name) if m.sequence] for name in data.mirnas]
        words = _incidence(
            [{w for m in own for w in _substrings(m.sequence, _WORD_LENGTH)} for own in products]
        )
        weights |= {
            "family": _sharing(_incidence([{p.family for p in own if p.family} for own in loci])),
            "cluster": _nearby(loci, CLUSTER_SPAN),
            "region": _nearby(loci, REGION_SPAN),
            "seed": _sharing(_incidence([{m.seed for m in own} for own in products])),
            "sequence": _cosines(words).power(2),
        }
        traits["loci_named"] = np.log1p([len(own) for own in loci])
        traits["accession"] = _quantiles([min((p.accession for p in own), default=None) for own in loci])
    if (supplied := data.mirna_similarity) is not None:
        weights["mirna_similarity"] = _nearest(supplied.to_numpy()).power(2)
    return _informative(weights, traits)


def disease_relations(data: Dataset) -> Relations:
    """Relatives by the ontology, by a supplied similarity and by the words of their names."""
    words = _incidence([set(re.findall(r"[^\W\d_]{2,}", str(name).casefold())) for name in data.diseases])
    weights = {"words": _cosines(TfidfTransformer().fit_transform(words))} if words.nnz else {}
    between = None
    if data.ontology is not None:
        between = similarity.semantic(data.ontology, data.diseases, "mean").to_numpy()
        weights |= {"narrower": covered_diseases(data), "broader": covered_diseases(data).T}
    if (supplied := data.supplied("disease_similarity")) is not None:
        between = supplied.to_numpy() if between is None else np.where(supplied.isna(), between, supplied)
    if between is not None:
        weights["semantic"] = _nearest(between)
    return _informative(weights, {})


def without_diagonal(matrix: Any) -> sparse.csr_array:
    """A square sparse matrix in single precision, with no item as its own relative."""
    return sparse.csr_array(sparse.triu(matrix, 1) + sparse.tril(matrix, -1), dtype=np.float32)


def _informative(weights: dict[str, Any], traits: dict[str, Floats]) -> Relations:
    return Relations(
        {kind: without_diagonal(matrix) for kind, matrix in weights.items() if matrix.nnz},
        {kind: values for kind, values in traits.items() if np.ptp(values)},
    )


def _quantiles(values: Sequence[Any]) -> Floats:
    quantiles: Floats = pd.Series(values).rank(pct=True, na_option="bottom").to_numpy()
    return quantiles


def _substrings(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(len(text) - length + 1)]


def _incidence(groups: Sequence[Iterable[Any]]) -> sparse.csr_array:
    """Items × the groups that they belong to, the groups in sorted order."""
    column: dict[Hashable, int] = {key: i for i, key in enumerate(sorted(set().union(*groups)))}
    cells = np.array([(row, column[key]) for row, own in enumerate(groups) for key in own], dtype=np.intc)
    return sparse.csr_array(
        (np.ones(len(cells)), tuple(cells.reshape(-1, 2).T)), shape=(len(groups), max(len(column), 1))
    )


def _sharing(members: sparse.csr_array) -> sparse.csr_array:
    return without_diagonal(members @ members.T > 0)


def _nearby(loci: Sequence[Sequence[Precursor]], span: int) -> sparse.csr_array:
    placed = [{(p.chromosome, p.start) for p in own if p.chromosome} for own in loci]
    places = sorted(set().union(*placed))
    if not places:
        return sparse.csr_array((len(loci), len(loci)))
    chromosomes, starts = map(np.array, zip(*places, strict=True))
    close = sparse.csr_array((chromosomes[:, None] == chromosomes) & (abs(starts[:, None] - starts) <= span))
    members = _incidence(placed)
    return without_diagonal(members @ close @ members.T > 0)


def _cosines(vectors: Any) -> sparse.csr_array:
    unit = sparse.csr_array(normalize(vectors))
    starts = range(0, unit.shape[0], _ROWS_AT_ONCE)
    return _stack([_strongest((unit[i : i + _ROWS_AT_ONCE] @ unit.T).toarray(), i) for i in starts])


def _nearest(between: Floats) -> sparse.csr_array:
    """The strongest entries of each row of a similarity matrix, on a scale that ends at one."""
    starts = range(0, len(between), _ROWS_AT_ONCE)
    kept = _stack([_strongest(np.nan_to_num(between[i : i + _ROWS_AT_ONCE]), i) for i in starts])
    return kept / kept.max() if kept.nnz else kept


def _strongest(block: Floats, first_row: int) -> sparse.csr_array:
    np.fill_diagonal(block[:, first_row:], 0)
    if block.shape[1] > NEIGHBOURS:
        # Ties at the cut all go: which of them stayed would be arbitrary.
        block[block <= np.sort(block, axis=1)[:, [-NEIGHBOURS - 1]]] = 0
    return sparse.csr_array(block)


def _stack(blocks: Sequence[sparse.csr_array]) -> sparse.csr_array:
    return sparse.csr_array(sparse.vstack(blocks, format="csr"))
