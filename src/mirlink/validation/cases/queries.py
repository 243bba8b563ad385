"""The diseases and miRNAs that a study lists candidates for."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mirlink._types import Axis
from mirlink.dataset import Dataset
from mirlink.errors import InputError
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
        asked = np.array([label in self.labels for label in data.labels(self.axis)])
        for positions in data.match(self.axis, self.labels).values():
            asked[positions] = True
        rows, columns = np.nonzero(data.known & (asked[:, None] if self.axis == "mirna" else asked))
        return Fold(rows, columns)


def resolve_queries(
    data: Dataset, disease: Any, mirna: Any, *, newcomers: bool
) -> tuple[list[Query], Dataset]:
    """A query per distinct name, or with no names per disease, and a data set that has all their labels.

    With `newcomers`, a name may also be one that only the ontology or miRBase has.
    """
    if disease is None and mirna is None:
        return [Query("disease", label, (label,)) for label in data.diseases], data
    asked: dict[Axis, list[Any]] = {"disease": _listed(disease), "mirna": _listed(mirna)}
    if not any(asked.values()):
        raise InputError("The list of names is empty. Leave it out to get candidates for every disease.")
    if newcomers:
        from mirlink.models.stacked.newcomers import with_newcomers

        data = with_newcomers(data, asked["mirna"], asked["disease"])
    queries: dict[Hashable, Query] = {}
    for axis, names in asked.items():
        for name in names:
            labels = tuple(data.labels(axis)[data.locate(axis, name)])
            queries.setdefault((axis, labels), Query(axis, name, labels))
    return list(queries.values()), data


def _listed(names: Any) -> list[Any]:
    return list(names) if pd.api.types.is_list_like(names) else [names] * (names is not None)
