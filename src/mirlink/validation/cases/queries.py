"""The diseases and miRNAs that a study lists candidates for."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mirlink._types import Axis
from mirlink.dataset import Dataset
from mirlink.errors import InputError, UnknownNameError
from mirlink.fold import Fold


class Query(NamedTuple):
    """One list of candidates: the name as asked, and the labels that it stands for."""

    axis: Axis
    name: Any
    labels: tuple[Hashable, ...]

    @property
    def title(self) -> str:
        return ", ".join(map(str, self.labels))

    def pairs(self, data: Dataset) -> Fold:
        """All its known pairs, under any label of the same disease or miRNA."""
        asked = data.labels(self.axis).isin(self.labels)
        for positions in data.match(self.axis, self.labels).values():
            asked[positions] = True
        rows, columns = np.nonzero(data.known & (asked[:, None] if self.axis == "mirna" else asked))
        return Fold(rows, columns)


def resolve_queries(data: Dataset, disease: Any, mirna: Any, *, newcomers: bool) -> list[Query]:
    """A query per distinct name; with no names, one per disease.

    With `newcomers`, a name may also be one that only the ontology or miRBase has.
    """
    if disease is None and mirna is None:
        return [Query("disease", label, (label,)) for label in data.diseases]
    asked: dict[Axis, Any] = {"disease": disease, "mirna": mirna}
    queries: dict[Hashable, Query] = {}
    for axis, names in asked.items():
        for name in names if pd.api.types.is_list_like(names) else [names] * (names is not None):
            query = _query(data, axis, name, newcomers)
            queries.setdefault((axis, query.labels), query)
    if not queries:
        raise InputError("The list of names is empty. Leave it out to get candidates for every disease.")
    return list(queries.values())


def _query(data: Dataset, axis: Axis, name: Any, newcomers: bool) -> Query:
    try:
        return Query(axis, name, tuple(data.labels(axis)[data.locate(axis, name)]))
    except UnknownNameError:
        if newcomers and axis == "disease" and data.ontology and (term := data.ontology.resolve(name)):
            return Query(axis, term.name, (term.name,))
        if newcomers and axis == "mirna" and data.mirbase and name in data.mirbase:
            label = data.mirbase.current_name(name) or name
            return Query(axis, label, (label,))
        raise
